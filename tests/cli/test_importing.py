from tests import lending
from tests.connectors.accounts.conftest import secrets  # noqa: F401


def test_list_import_export_and_install(cli, tmp_path, home):
    (spec := tmp_path / "library.yaml").write_text(lending.SPEC)
    listed = cli("mods", "import", spec, "--list")
    assert "search_books" in listed.out and "image/png" in listed.err and not (home / "mods").exists()
    made = cli(
        "mods", "import", spec, "--operation", "getBook", "--url", "https://b.invalid/x", "--json"
    ).json[0]
    assert (made["tools"], made["hosts"], made["enabled"]) == (
        ["lending-library/get_book"],
        ["b.invalid"],
        False,
    )
    assert "scenes/get_book.json" in cli("mods", "export", made["id"], tmp_path / "a.zip").out
    cli("mods", "remove", made["id"])
    assert "host=b.invalid" in cli("mods", "install", tmp_path / "a.zip", "--json").json[0]["needs"][0]
    assert "There is no file" in cli("mods", "import", tmp_path / "none.json").err


def test_hosts_are_set_up_and_forgotten_one_by_one(cli, home, secrets):  # noqa: F811
    home.mkdir(exist_ok=True)
    (home / "connectors.json").write_text('{"http": {"host": "a.invalid", "header": "X-Key"}}')
    cli("connectors", "connect", "http", "host=b.invalid", "scheme=bearer", "--secret", typed="two\n")
    now = cli("connectors", "connect", "http", "host=a.invalid", "--secret", "--json", typed="one\n").json[0]
    assert now["settings"] == {"hosts": {"a.invalid": {"name": "X-Key"}, "b.invalid": {"scheme": "bearer"}}}
    assert "Give the host" in cli("connectors", "connect", "http", "--secret", typed="three\n").err
    cli("connectors", "disconnect", "http", "--host", "a.invalid")
    assert secrets == {"http b.invalid": "two"}
    cli("connectors", "disconnect", "http")
    assert secrets == {}
