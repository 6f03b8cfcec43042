"""Files as people and their programs save them."""

import json
import os
import unicodedata

import pytest

from notewright.errors import BadInput, NotewrightError
from notewright.settings import Settings
from notewright.tables.front import front_of


def mixed(text):
    return "".join(line + ("\r\n", "\n")[number % 2] for number, line in enumerate(text.splitlines()))


FORMS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mixed": lambda text: mixed(text).encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "tabs": lambda text: text.replace("  ", "\t").encode(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
}
NOTE = "---\nprice: 4\n---\n# Café\n\n- Errands\n  - [ ] Visit the café 📅 2026-03-01\n"


@pytest.fixture(params=FORMS)
def save(request):
    def save(file, text):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(FORMS[request.param](text))
        return file

    save.form = request.param
    return save


def test_a_note(save, root, open_with):
    before = save(file := root / "Note.md", NOTE).read_bytes()
    workspace, _ = open_with()
    workspace.index.refresh()
    assert [hit["path"] for hit in workspace.search("café")] == ["Note.md"]
    assert [task["due"] for task in workspace.call("tasks.list", {})] == ["2026-03-01"]
    if save.form == "utf-16":
        with pytest.raises(NotewrightError, match="not UTF-8"):
            workspace.call("tasks.complete", {"text": "visit the café"})
    else:
        workspace.call("tasks.complete", {"text": "visit the café"})
        before = before.replace(b"[ ]", b"[x]").replace(b"03-01", "03-01 ✅ 2026-03-02".encode())
    assert file.read_bytes() == before


def test_a_table(save, root, open_with):
    save(root / "Note.md", NOTE)
    save(root / "Prices.base", 'filters: file.ext == "md"\nviews:\n  - type: table\n    order: [price]\n')
    workspace, _ = open_with()
    if save.form == "tabs":
        with pytest.raises(BadInput, match=r"line 3.*\btab"):
            workspace.call("tables.query", {"table": "Prices"})
    else:
        assert (
            workspace.call("tables.query", {"table": "Prices", "total": "sum", "of": "price"})["total"] == 4
        )


def test_a_mod_a_skill_and_the_settings(save, home, open_with):
    agent = {"id": "host", "description": "Greets.", "prompt": "prompts/host.md"}
    save(home / "mods/cafe/mod.json", json.dumps({"format": 1, "id": "cafe", "agents": [agent]}, indent=2))
    save(home / "mods/cafe/prompts/host.md", "You run a café.\nBe brief.\n")
    save(
        home / "skills/menu/SKILL.md",
        "---\nname: menu\ndescription: Writing a menu.\n---\n\nKeep it short.\n",
    )
    save(home / "settings.json", json.dumps({"keep_days": 45}, indent=2))
    workspace, model = open_with("Hello.")
    workspace.mods.enable("cafe")
    assert workspace.ask("Hi", agent="host").answer == "Hello."
    assert "You run a café.\nBe brief." in unicodedata.normalize("NFC", model.requests[0].messages[0].text)
    assert [each["description"] for each in workspace.skills() if each["name"] == "menu"] == [
        "Writing a menu."
    ]
    assert Settings.load().keep_days == 45


def test_names_that_look_alike_reach_the_right_note(root, open_with):
    names = ["plan", "Plan", "Plan.sync-conflict-20260301-101500-ABC", "Plan (conflicted copy)", "Cafe\u0301"]
    for name in names:
        (root / f"{name}.md").write_text(f"In {name}.\n", encoding="utf-8")
    if len(list(root.iterdir())) < len(names):
        pytest.skip("This file system ignores case.")
    workspace, _ = open_with()
    for asked, name in [*zip(names, names, strict=True), ("Café", "Cafe\u0301")]:
        assert workspace.call("notes.read", {"path": f"{asked}.md"})["text"] == f"In {name}.\n"
    with pytest.raises(BadInput, match=r"(?s)(?=.*plan)(?=.*Plan)"):
        workspace.call("notes.append", {"path": "PLAN", "text": "x"})
    with pytest.raises(BadInput, match="already"):
        workspace.call("notes.create", {"path": "Café.md", "text": "x"})


def test_a_sync_conflict_copy_is_named_and_takes_no_ones_place(root, home, open_with):
    block = "```automation\nid: late\nevery: hourly\ndo: tool tasks.list{}\n```\n"
    (root / "Jobs.md").write_text(block)
    workspace, _ = open_with()
    workspace.automations.approve(workspace.automations.current()[0])
    (root / "Jobs (conflicted copy).md").write_text(block)
    assert [each.status for each in workspace.automations.current()] == ["invalid"] * 2
    assert any(
        "also used in Jobs (conflicted copy).md" in each.error for each in workspace.automations.current()
    )
    (root / "Jobs (conflicted copy).md").unlink()
    assert [each.status for each in workspace.automations.current()] == ["active"]

    workspace.mods.new("late")
    scene = home / "mods/late/scenes/late_report.json"
    scene.with_name("late_report (conflicted copy).json").write_bytes(scene.read_bytes())
    assert "conflicted copy" in " ".join(workspace.mods.check("late")["errors"])


@pytest.mark.skipif(os.name == "nt", reason="Links need a privilege there.")
def test_read_only_files_and_loops(root, home, open_with):
    (root / "Fixed.md").write_text("- [ ] Keep\n")
    (root / "Fixed.md").chmod(0o444)
    for folder in (root, root / ".notewright/skills", home / "skills", home / "mods", home / "scenes"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "around").symlink_to(folder)
        for name in ("Self.md", "self.json", "self"):
            (folder / name).symlink_to(name)
    workspace, _ = open_with()
    assert [task["path"] for task in workspace.call("tasks.list", {})] == ["Fixed.md"]
    assert workspace.skills() and workspace.mods.list() and workspace.agents()
    with pytest.raises(NotewrightError, match="read-only"):
        workspace.call("tasks.complete", {"text": "Keep"})
    with pytest.raises(NotewrightError, match="Self"):
        workspace.call("notes.append", {"path": "Self.md", "text": "x"})
    assert (root / "Self.md").is_symlink()


@pytest.mark.parametrize("line", ["  a:\xa0b", "\xa0\xa0a: b", "  -\xa0b", "  - a:\xa0b", "a:\xa0b\nc: d"])
def test_a_no_break_space_in_yaml_is_named(root, open_with, line):
    (root / "T.base").write_text(f"formulas:\n{line}\n", encoding="utf-8")
    with pytest.raises(BadInput, match="line 2: it has a no-break space"):
        open_with()[0].tables.open("T.base")


def test_a_no_break_space_in_a_value_stays():
    front = front_of("---\na: Prix:\xa04\xa0€\nb: |\n  Prix:\xa04\n---\n")
    assert (front.properties, front.broken) == ({"a": "Prix:\xa04\xa0€", "b": "Prix:\xa04\n"}, {})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": 1,}', "comma"),
        ('{"a": 1 // why\n}', "comments"),
        ("```json\n{}\n```", "```"),
        ("{“a”: 1}", "straight double quotes"),
        ('{"a":\xa01}', "no-break space"),
    ],
)
def test_slips_in_json_are_named(home, tmp_path, open_with, text, cause):
    workspace, _ = open_with()
    for file in (tmp_path / "scene.json", home / "mcp.json", home / "settings.json"):
        file.write_text(text, encoding="utf-8")
    assert cause in workspace.check_scene(tmp_path / "scene.json")[0]
    for read in (workspace.servers.list, Settings.load):
        with pytest.raises(BadInput, match=cause):
            read()


def test_a_bad_id_is_told_the_rule(install, open_with):
    file = install("late report", {"text": {"type": "template", "text": "Hi."}}, "$text")
    assert "a letter, then letters" in open_with()[0].check_scene(file)[0]
