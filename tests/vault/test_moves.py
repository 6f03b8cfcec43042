import random
from datetime import datetime

import pytest

from notewright.blocks.replies import render
from notewright.errors import BadInput, Conflict, Forbidden, NotewrightError, OutOfScope
from notewright.gate.grant import Grant
from notewright.vault import files
from notewright.vault.links import Links
from notewright.vault.markdown import front_matter
from notewright.vault.seals import is_untouched
from notewright.vault.written import written_links
from notewright.workspace import Workspace
from tests.dying import killed
from tests.scripted import Scripted
from tests.scripted import call as tool


def everything(root):
    found = (each for each in root.rglob("*") if ".trash" not in each.parts)
    return {each.relative_to(root).as_posix(): each.is_file() and each.read_bytes() for each in found}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "😀 [[old]] ![[Old#A#B|see]] [[ Old.md #^id]]",
            "😀 [[New (1)]] ![[New (1)#A#B|see]] [[ New (1).md #^id]]",
        ),
        (
            r"| [[Old\|x]] | [[A/Old|Old]] [[Old|Old]]",
            r"| [[New (1)\|x]] | [[B/New (1)|New (1)]] [[New (1)|Old]]",
        ),
        (
            "[[A/Old|Old:12]] [[./A/Old]] [[/A/Old]]",
            "[[B/New (1)|New (1):12]] [[./B/New (1)]] [[/B/New (1)]]",
        ),
        ('[Old](A/Old.md#x%20y "t") [a](<Old>)', '[Old](B/New%20%281%29.md#x%20y "t") [a](<New (1)>)'),
        ("[r]: A/Old.md\n[^1]: Old\n", "[r]: B/New%20%281%29.md\n[^1]: Old\n"),
        ("\ufeff[[Old]]\r\n\u00a0\r[[Old]]\n\n", "\ufeff[[New (1)]]\r\n\u00a0\r[[New (1)]]\n\n"),
        ("- a `\n- [[Old]] `\n\n\\` [[Old]] `", "- a `\n- [[New (1)]] `\n\n\\` [[New (1)]] `"),
        ("`[[Old]]` ``a ` [[Old]]`` `a\n[[Old]]`\n\n    [[Old]]\n\n> ~~~\n> [[Old]]\n", None),
        (r"\[[Old]] [[Older]] [[X/Old]] [a](https://x.org/Old.md) [[Gone]](Old) Old", None),
    ],
)
def test_links_are_rewritten_and_nothing_else(vault, put, get, root, before, after):
    put("A/Old.md")
    put("Note.md", before)
    start = everything(root)
    vault.moves.rename("A/Old.md", "B/New (1).md")
    assert get("Note.md") == (after or before)
    vault.moves.undo(vault.moves.last())
    assert everything(root) == start and vault.moves.last() is None


def test_front_matter_stays_valid(vault, put, get):
    put("Old.md")
    put("Note.md", "---\na: '[[Old]]' # why\nb: [\"[[Old|x]]\"]\nc:\n    - see [[Old]]\n---\n")
    vault.moves.rename("Old.md", "Bob's.md")
    assert front_matter(get("Note.md")) == {"a": "[[Bob's]]", "b": ["[[Bob's|x]]"], "c": ["see [[Bob's]]"]}
    vault.moves.rename("Bob's.md", "Ann.md")
    assert get("Note.md").startswith("---\na: '[[Ann]]' # why\n")
    put("Bare.md", "---\nup: [[Ann]]\n---\n")
    with pytest.raises(BadInput, match=r"Bare\.md cannot be written"):
        vault.moves.rename("Ann.md", "'Tis.md")


def test_a_namesake_captures_no_link(vault, put, get):
    for path in ("Deep/Plan.md", "Old.md"):
        put(path)
    put("Note.md", "[[Plan]] [[Old]]")
    vault.moves.rename("Old.md", "Plan.md")
    assert get("Note.md") == "[[Deep/Plan]] [[Plan]]"


def test_a_folder_takes_its_attachments_and_its_own_links(vault, put, get):
    put("Trip/pic 1.png", b"\x89PNG\xff")
    put("Trip/Day.md", "![](pic%201.png) [up](../Note.md) [[Note]]")
    put("Note.md", "[[Day]] [[Trip/Day]] ![[Trip/pic 1.png|200]]")
    plan = vault.moves.rename("Trip", "2026/Rome")
    assert get("Note.md") == "[[Day]] [[2026/Rome/Day]] ![[2026/Rome/pic 1.png|200]]"
    assert get("2026/Rome/Day.md") == "![](pic%201.png) [up](../../Note.md) [[Note]]" and plan.links == 3
    vault.moves.rename("2026/Rome/pic 1.png", "2026/Rome/Forum.png")
    assert get("2026/Rome/Day.md").startswith("![](Forum.png)")


def test_undo_keeps_later_typing_and_takes_newer_links_along(vault, put, get):
    put("Old.md")
    put("Note.md", "[[old]]\n[[Old]]\n[[New]] dangled\n")
    vault.moves.rename("Old.md", "New.md")
    put("Note.md", get("Note.md") + "and [[New]]\n")
    vault.moves.undo(vault.moves.last())
    assert get("Note.md") == "[[old]]\n[[Old]]\n[[New]] dangled\nand [[Old]]\n"


def test_a_reply_stays_the_agents_and_what_is_left_is_named(vault, put, get):
    put("Old.md")
    reply = "\n".join(render("assistant", datetime(2026, 3, 2).astimezone(), "See [[Old|Old:3]]."))
    put("Note.md", f"```ask\nSum up [[Old]]\n```\n{reply}\n")
    put("Board.canvas", '{"file": "Old.md"}')
    assert vault.moves.rename("Old.md", "New.md").left == ["Board.canvas", "Note.md"]
    assert "[[New|New:3]]" in get("Note.md") and is_untouched(get("Note.md").splitlines()[3:])


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("Old.md", "note.md", "Note.md exists already"),
        ("Old.md", "a/Old.md", "A exists already"),
        ("Old.md", "a#b.md", "cannot hold '#'"),
        ("Old.md", "../Old.md", "not a place"),
        ("Old.md", ".obsidian/Old.md", "hidden"),
        ("Old.md", "Old.sh", "Keep the ending"),
        ("Old.md", "con.md", "every system"),
        ("Old.md", "Out/Old.md", "linked folder"),
        ("A", "A/B", "into itself"),
        ("Gone.md", "New.md", "no longer there"),
        ("Note.md", "New.md", "Alias.md is a symbolic link"),
        ("Old.md", "New.md", "Latin.md would break"),
    ],
)
def test_a_refused_move_changes_nothing(vault, put, root, tmp_path, old, new, why):
    for path, text in {"Old.md": "", "Note.md": "[[Old]]", "A/Latin.md": b"caf\xe9 [[Old]]"}.items():
        put(path, text)
    (tmp_path / "out").mkdir()
    (root / "Out").symlink_to(tmp_path / "out")
    (root / "Alias.md").symlink_to("Note.md")
    start = everything(root)
    with pytest.raises(BadInput, match=why):
        vault.moves.rename(old, new)
    assert everything(root) == start and vault.moves.last() is None


def test_a_name_taken_at_the_last_moment_is_not_overwritten(vault, put, get):
    put("Old.md", "mine")
    plan = vault.moves.plan("Old.md", "New.md")
    put("New.md", "theirs")
    with pytest.raises(NotewrightError, match="has been taken"):
        vault.moves.apply(plan, "agent", None)
    assert (get("Old.md"), get("New.md"), vault.moves.last()) == ("mine", "theirs", None)


def test_a_full_disk_is_reported_and_finished_later(vault, put, get, monkeypatch):
    put("Old.md")
    put("Note.md", "[[Old]]")

    def full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patched, pytest.raises(NotewrightError, match="disk is full"):
        patched.setattr(files, "drafted", full)
        vault.moves.rename("Old.md", "New.md")
    vault.moves.finish()
    assert get("Note.md") == "[[New]]"


@pytest.mark.parametrize("seed", range(8))
def test_random_moves_keep_every_links_meaning_and_undo_to_the_byte(vault, put, root, seed):
    chance = random.Random(seed)
    folders, titles = ["", "A/", "A/B/", "C d/"], ["Plan", "Idée 😀", "v1.2", "100%"]
    paths = chance.sample([f"{folder}{title}.md" for folder in folders for title in titles], 7)
    for path in paths:
        names = [chance.choice(["", "", "./", "../", *folders]) + chance.choice(titles) for _ in range(8)]
        forms = ["[[{}]]", "![[{}#h|l]]", "[t](<{}.md>)", "`[[{}]]`"]
        put(path, "".join(chance.choice(forms).format(n) + chance.choice([" ", "\n", "\r\n"]) for n in names))

    def meanings():
        links = Links.of(root)
        return {
            p: [links.find(each.name, p) for each in written_links(vault.read(p).text)] for p in vault.notes()
        }

    states = []
    for number in range(4):
        old = chance.choice(vault.notes() + vault.folders())
        free = [name for f in folders for t in titles if not vault.exists(name := f"{f}{t}.md")]
        before, start = meanings(), everything(root)
        plan = vault.moves.rename(old, chance.choice(free) if old.endswith(".md") else f"F{number}/G")
        states.append(start)
        after, moved = meanings(), plan.relinker.moved
        for path, meant in before.items():
            assert all(now == moved(was) for was, now in zip(meant, after[moved(path)], strict=True) if was)
    for start in reversed(states):
        vault.moves.undo(vault.moves.last())
        assert everything(root) == start


@pytest.mark.parametrize(
    ("path", "to", "new"),
    [
        ("plan", "Scheme", "A/Scheme.md"),
        ("A/Plan.md", "Scheme.md", "Scheme.md"),
        ("Plan", "archive", "Archive/Plan.md"),
        ("Plan", "the Ideas folder", "Ideas/Plan.md"),
        ("Plan", "archive/Old plan", "Archive/Old plan.md"),
        ("Plan", "/", "Plan.md"),
        ("Plan", "PLAN", "A/PLAN.md"),
        ("A", "B", "B"),
        ("the A folder", "Archive/", "Archive/A"),
    ],
)
def test_the_capability_takes_titles_paths_and_folders(call, put, root, path, to, new):
    put("A/Plan.md")
    put("Archive/Other.md")
    assert call("notes.rename", path=path, to=to)["path"] == new and (root / new).exists()


def test_the_capability_keeps_to_its_grant(prepare, put):
    for path, text in {
        "A/Plan.md": "",
        "A/Idea.md": "",
        "A/In.md": "[[Idea]]",
        "Secret.md": "[[Plan]]",
    }.items():
        put(path, text)
    put("A/pic.png")
    branch = Grant(folder="A")
    with pytest.raises(OutOfScope, match="would break links") as refusal:
        prepare("notes.rename", grant=branch, path="Plan", to="Scheme")
    assert "Secret" not in str(refusal.value)
    with pytest.raises(Forbidden):
        prepare("notes.rename", grant=Grant(folders=("A",)), path="Idea", to="B/Idea.md")
    with pytest.raises(OutOfScope):
        prepare("notes.rename", grant=branch, path="A/", to="B")
    with pytest.raises(BadInput, match="not a note"):
        prepare("notes.rename", path="A/pic.png", to="A/other.png")
    assert prepare("notes.rename", grant=branch, path="Idea", to="Thought").result["notes"] == ["A/In.md"]


def test_a_run_shows_its_diff_and_is_undone_whole(open_with, put, get, root):
    put("Old.md", "text\n")
    put("Note.md", "[[old]]\n")
    start = everything(root)
    calls = tool("rename_note", title="Old", to="New"), tool("append_note", title="New", text="[[New]]")
    workspace, _ = open_with(*calls, "Finished.")
    run = workspace.ask("Rename it, then add to it")
    approval = workspace.approvals.get(run.approval)
    assert approval.summary == "Rename Old.md to New.md, and rewrite 1 link in 1 note"
    assert "-[[old]]\n+[[New]]" in approval.diff and everything(root) == start
    run = workspace.decide(workspace.decide(run.approval, True).approval, True)
    assert get("Note.md") == "[[New]]\n" and workspace.versions.of("New.md")
    put("Old.md")
    with pytest.raises(Conflict, match=r"another Old\.md"):
        workspace.undo(run.id)
    (root / "Old.md").unlink()
    assert workspace.undo(run.id).said[-1] == "Moved New.md back to Old.md."
    assert everything(root) == start and workspace.versions.of("Old.md")


@pytest.mark.parametrize(
    "first", [tool("create_note", title="A", text="x"), tool("rename_note", title="Old", to="A")]
)
def test_a_run_that_made_or_moved_what_it_then_moved_is_undone(open_with, put, root, first):
    put("Old.md")
    start = everything(root)
    workspace, _ = open_with(first, tool("rename_note", title="A", to="B"), "Finished.")
    run = workspace.ask("Do both", approve=True)
    assert (root / "B.md").exists()
    workspace.undo(run.id)
    assert everything(root) == start


@pytest.mark.parametrize(
    ("death", "text"),
    [
        ("files, 'move', False", "[[Plan]] [[Old]]"),
        ("files, 'move', True", "[[X/Plan]] [[Plan]]"),
        ("Vault, 'update', True", "[[X/Plan]] [[Plan]]"),
    ],
)
def test_a_killed_move_is_whole_or_absent_at_the_next_start(root, put, get, death, text):
    for path in ("Old.md", "X/Plan.md", "One.md", "Two.md"):
        put(path, "[[Plan]] [[Old]]")
    script = f"from notewright.vault.vault import Vault\ndie({death})\n"
    killed(root, script + "opened().call('notes.rename', {'path': 'Old.md', 'to': 'Plan.md'})")
    with Workspace(root, model=Scripted()) as workspace:
        assert get("One.md") == get("Two.md") == get("X/Plan.md") == text
        assert (root / "Old.md").exists() == ("Old" in text) == (workspace.vault.moves.last() is None)
