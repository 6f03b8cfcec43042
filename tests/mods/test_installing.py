import json
import shutil
import stat
import zipfile

import pytest

from notewright.errors import BadInput, NotewrightError
from notewright.mods import files, mods
from tests.mods import kit
from tests.mods.kit import scene

MANIFEST = json.dumps({"format": 1, "id": "a", "version": "2"})
SETTINGS = {"type": "object", "properties": {"n": {"default": 1}}}


def tree(folder):
    return {str(path): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def zipped(file, entries):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return file


def link(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize("top", ["", "./", "a-main/", "a\\"])
def test_a_zip_as_people_make_them(workspace, tmp_path, home, top):
    entries = {
        f"{top}mod.json": MANIFEST,
        f"{top}scenes/": "",
        f"{top}scenes/hi.json": json.dumps(scene("hi")),
    }
    file = zipped(tmp_path / "a.zip", entries | {"__MACOSX/a/._mod.json": "", f"{top}.key": "0" * 32})
    assert workspace.mods.check(file)["errors"] == []
    assert workspace.mods.install(file)["status"] == "off"
    assert kit.held(home / "mods" / "a") == ["mod.json", "scenes"]


@pytest.mark.parametrize(
    ("entries", "fault"),
    [
        ({"../out.md": ""}, "points outside"),
        ({"scenes/../../out.md": ""}, "points outside"),
        ({"..\\out.md": ""}, "points outside"),
        ({"C:/out.md": ""}, "points outside"),
        ({"{}/out.md": ""}, "points outside"),
        ({link("prompts"): ".."}, "only plain files"),
        ({"x": "", "x/y": ""}, "twice"),
        ({"./mod.json": MANIFEST}, "twice"),
        ({"big.md": " " * 5001}, "at most"),
        ({f"{n}.md": "" for n in range(21)}, "at most"),
        ({"scenes/x.json": "{"}, r"new\.zip/scenes/x\.json: line 1"),
        ({"mod.json": json.dumps({"format": 1, "id": "../a"})}, "lower-case letters"),
        ({"mod.json": json.dumps({"format": 1, "id": "a\n"})}, "lower-case letters"),
        ({"mod.json": json.dumps({"format": 2, "id": "a"})}, "newer Notewright"),
    ],
)
def test_a_bad_zip_changes_nothing(workspace, enable, tmp_path, monkeypatch, entries, fault):
    monkeypatch.setattr(files, "MOST_BYTES", 5000)
    monkeypatch.setattr(files, "MOST_FILES", 20)
    folder = enable("a", scene("hi"))
    entries = {k.format(tmp_path) if isinstance(k, str) else k: v for k, v in entries.items()}
    file, before = zipped(tmp_path / "new.zip", {"mod.json": MANIFEST} | entries), tree(folder.parent)
    with pytest.raises(BadInput, match=fault):
        workspace.mods.install(file)
    assert tree(folder.parent) == before and not list(tmp_path.rglob("out.md"))
    assert workspace.run_scene("hi")[1] == "hi"


def test_what_is_no_mod(workspace, tmp_path):
    whole = zipped(tmp_path / "whole.zip", {"mod.json": MANIFEST * 50}).read_bytes()
    (tmp_path / "cut.zip").write_bytes(whole[:-30])
    (tmp_path / "spoilt.zip").write_bytes(whole[:45] + bytes(8) + whole[53:])
    zipped(tmp_path / "two.zip", {"a/mod.json": MANIFEST, "b/mod.json": MANIFEST})
    (kit.write(tmp_path / "linked") / "x.md").symlink_to(tmp_path / "cut.zip")
    faults = {"cut.zip": "can be read", "spoilt.zip": "can be read", "two.zip": "no mod.json"}
    faults |= {"vault": "no mod.json", "absent": "no folder or zip", "linked": "only plain files"}
    for name, fault in faults.items():
        with pytest.raises(BadInput, match=fault):
            workspace.mods.install(tmp_path / name)
    assert not any(not each["bundled"] for each in workspace.mods.list())


@pytest.mark.parametrize("swaps", [True, False])
def test_an_upgrade_keeps_the_yes_and_the_settings(workspace, enable, tmp_path, home, monkeypatch, swaps):
    if not swaps:
        monkeypatch.setattr(mods, "swap", lambda *_: False)
    enable("a", scene("old"), settings=SETTINGS)
    workspace.mods.configure("a", {"n": 7})
    newer = kit.write(tmp_path / "a", scene("new", output="$settings.n"), settings=SETTINGS)
    assert workspace.mods.install(newer)["tools"] == ["a/new"] and workspace.run_scene("new")[1] == 7
    assert (home / "mods-old" / "a" / "scenes" / "old.json").exists() and kit.held(home / "mods") == ["a"]
    kit.edit(newer, permissions=["notes.read"])
    assert workspace.mods.install(newer / "mod.json")["status"] == "asks_more"
    workspace.mods.remove("a")
    assert workspace.mods.install(home / "mods-old" / "a")["status"] == "off"
    assert workspace.mods.settings("a")["values"] == {"n": 1}


def test_an_upgrade_that_cannot_keep_the_old_one_is_taken_back(workspace, enable, tmp_path, home):
    enable("a", scene("old"))
    (home / "mods-old").write_text("In the way.")
    with pytest.raises(NotewrightError, match="Cannot change the mods"):
        workspace.mods.install(kit.write(tmp_path / "a", scene("new")))
    assert workspace.run_scene("a/old")[1] == "old"


def test_installing_a_mod_over_itself_and_removing_a_linked_one_lose_nothing(workspace, drop, home, tmp_path):
    folder = drop("a", files={".git/HEAD": "main"})
    workspace.mods.install(folder)
    shutil.move(folder, tmp_path / "a")
    folder.symlink_to(tmp_path / "a")
    workspace.mods.remove("a")
    assert (tmp_path / "a" / ".git" / "HEAD").exists() and kit.held(home / "mods") == []
