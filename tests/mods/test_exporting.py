import zipfile

import pytest

from notewright.connectors.accounts import host_variable
from notewright.errors import BadInput
from tests.mods import kit

CASE = {"request": "Hello", "notes": {"Diary.md": "PRIVATE"}, "expect": {"status": "done"}}


def test_a_zip_holds_the_mod_alone_and_installs_elsewhere(open_with, home, tmp_path, monkeypatch):
    mods, out = open_with()[0].mods, tmp_path / "out.zip"
    files = {
        "voice.md": "Be kind.",
        "tests/saved.json": CASE,
        "saved.json": CASE,
        "Diary.md": "PRIVATE",
        ".env": "PRIVATE",
    }
    settings = {"type": "object", "properties": {"city": {"type": "string"}}}
    kit.write(
        home / "mods" / "a",
        kit.scene("hi"),
        files=files,
        settings=settings,
        agents=[{"id": "b", "prompt": "voice.md"}],
    )
    mods.enable("a")
    mods.configure("a", {"city": "PRIVATE"})
    assert mods.export("a", out)["left_out"] == ["Diary.md", "saved.json", "tests/saved.json"]
    with zipfile.ZipFile(out) as archive:
        assert archive.namelist() == ["mod.json", "scenes/hi.json", "voice.md"]
        assert not any(b"PRIVATE" in archive.read(name) for name in archive.namelist())
    with pytest.raises(BadInput, match="exists already"):
        mods.export("a", out)
    assert "tests/saved.json" in mods.export("a", tmp_path / "all.zip", tests=True)["files"]
    monkeypatch.setenv("NOTEWRIGHT_HOME", str(tmp_path / "other"))
    there = open_with()[0]
    assert not there.mods.install(out)["enabled"] and there.mods.settings("a")["values"] == {}
    there.mods.enable("a")
    assert there.run_scene("a/hi")[1] == "hi"


def test_every_bundled_mod_is_whole_in_its_zip(open_with, tmp_path):
    mods = open_with()[0].mods
    for mod in mods.list():
        made = mods.export(mod["id"], tmp_path / f"{mod['id']}.zip", tests=True)
        assert made["left_out"] == []


def test_a_secret_that_was_pasted_in_stops_it(open_with, home, tmp_path, monkeypatch):
    workspace, _ = open_with()
    workspace.connectors.accounts.connect("http", {"host": "a.invalid"})
    monkeypatch.setenv(host_variable("a.invalid"), "Bearer hunter22")
    kit.write(home / "mods" / "a", files={"README.md": "The key is hunter22."})
    request = kit.capability("http.request", url="https://a.invalid", headers={"X-Api-Key": "other"})
    kit.write(home / "mods" / "b", kit.scene("get", request), permissions=["http.request"])
    request = kit.capability("http.request", url="https://a.invalid/v1?q=1&api_key=other")
    kit.write(home / "mods" / "c", kit.scene("get", request), permissions=["http.request"])
    for name, said in (
        ("a", "README.md holds one of your saved secrets"),
        ("b", "X-Api-Key"),
        ("c", "api_key"),
    ):
        with pytest.raises(BadInput, match=said):
            workspace.mods.export(name, tmp_path / "out.zip")
    assert not (tmp_path / "out.zip").exists()
