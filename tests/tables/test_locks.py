"""A base with `agentWrites: false` binds the tools that know nothing of tables."""

import pytest

from notewright.runs.run import every_step
from tests.scripted import call

LOCKED = 'agentWrites: false\nfilters: file.inFolder("Books")\n'
APPEND = call("append_note", title="Solaris", text="x")


@pytest.fixture
def attempt(root, open_with):
    """Gives the error of an agent's approved call, if it had one."""

    def attempt(base, tool, solaris="---\nshelf: hall\n---\n"):
        (root / "Books").mkdir()
        files = {"Books.base": base, "Books/Solaris.md": solaris, "Loose.md": "Text.\n"}
        for path, text in files.items():
            (root / path).write_text(text)
        workspace, _ = open_with(tool, "That is all.")
        [step] = every_step(workspace.ask("Change it", approve=True).steps)
        return step.get("error", "")

    return attempt


@pytest.mark.parametrize(
    "tool",
    [call("create_note", title="Books/New", text="x"), call("rename_note", title="Loose", to="Books/New")],
)
def test_no_row_is_added_by_way_of_its_folder(root, attempt, tool):
    assert "agentWrites" in attempt(LOCKED, tool)
    assert not (root / "Books/New.md").exists()


@pytest.mark.parametrize(
    "tool", [call("create_note", title="New", text="x"), call("trash_note", title="Loose")]
)
def test_other_notes_are_free(attempt, tool):
    assert attempt(LOCKED + "views: [{name: All}, {filters: 'oops('}]", tool) == ""


@pytest.mark.parametrize(
    "base",
    [
        'agentWrites: false\nfilters: file.inFoldr("Books")',
        "agentWrites: false\nfilters: formula.gone",
        "agentWrites: no\nviews: [",
        LOCKED + "views: [{name: A, filters: shelf == 'study'}, {name: A, filters: shelf == 'hall'}]",
    ],
)
def test_a_slip_in_the_base_does_not_open_it(attempt, base):
    assert "agentWrites" in attempt(base, APPEND)


def test_a_slip_in_a_row_does_not_free_it(attempt):
    assert "agentWrites" in attempt("agentWrites: false\nfilters: shelf", APPEND, "---\nshelf: [hall\n---\n")


@pytest.mark.parametrize("line", ["agentWrites: true", "# agentWrites: false"])
def test_a_broken_base_that_denies_nothing_stops_nothing(attempt, line):
    assert attempt(f"{line}\nviews: [", APPEND) == ""


@pytest.mark.parametrize(
    ("filters", "tool"),
    [
        ('file.hasTag("book")', call("create_note", title="New", text="A #book")),
        ('file.hasTag("book")', call("append_note", title="Loose", text="A #book")),
        ('shelf == "attic"', call("create_note", title="New", text="---\nshelf: attic\n---\n")),
        ('shelf == "attic"', call("edit_note", title="Solaris", old="hall", new="attic")),
        ('shelf == "hall"', call("edit_note", title="Solaris", old="hall", new="attic")),
        ('file.inFolder("Kept")', call("rename_note", title="Books/", to="Kept/Books")),
        ('file.inFolder("Kept") && shelf', call("rename_note", title="Solaris", to="Kept/Solaris.md")),
    ],
)
def test_no_note_joins_or_leaves_by_its_text_or_a_move(root, attempt, filters, tool):
    assert "agentWrites" in attempt(f"agentWrites: false\nfilters: {filters}", tool)
    notes = {file.relative_to(root).as_posix(): file.read_text() for file in root.rglob("*.md")}
    assert (notes["Loose.md"], notes["Books/Solaris.md"]) == ("Text.\n", "---\nshelf: hall\n---\n")
    assert "New.md" not in notes


@pytest.mark.parametrize(
    "tool",
    [call("create_note", title="New", text="A #film"), call("rename_note", title="Books/", to="Kept/Books")],
)
def test_a_note_that_would_be_no_row_is_free(attempt, tool):
    assert attempt('agentWrites: false\nfilters: file.hasTag("book")', tool) == ""
