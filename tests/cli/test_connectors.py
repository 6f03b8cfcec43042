from tests.connectors.accounts.conftest import secrets  # noqa: F401

MAIL = (
    "connectors",
    "connect",
    "mail",
    "address=me@example.org",
    "imap_host=127.0.0.1",
    "smtp_host=127.0.0.1",
)


def test_connecting_changing_and_disconnecting(cli, secrets, home):  # noqa: F811
    assert cli(*MAIL, "--secret", typed="hunter2\n").status == 0
    [mail] = cli("connectors", "connect", "mail", "name=Me", "--json").json
    assert (mail["settings"]["address"], list(secrets.values())) == ("me@example.org", ["hunter2"])
    assert "hunter2" not in cli("connectors", "list", "--json").out + (home / "connectors.json").read_text()
    assert not cli("connectors", "disconnect", "mail", "--json").json[0]["connected"] and not secrets
    assert "is off" in cli("connectors", "test", "mail").err


def test_a_mistake_connects_nothing_and_repeats_no_secret(cli):
    for extra in ("password=hunter2", "hunter2", "--secret"):
        result = cli(*MAIL, extra)
        assert result.status and "hunter2" not in result.err
    assert not any(each["connected"] for each in cli("connectors", "list", "--json").json)
