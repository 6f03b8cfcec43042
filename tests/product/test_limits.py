"""Input far past each limit gets a message, from a real process that may not take 1 GB."""

import pytest

from notewright.errors import BadInput
from notewright.tables.front import front_of, remove_property, set_property
from tests.product.past_limits import CAP, DEEP_JSON, LAUGHS, YAML, bomb, command, endless, huge, model_server

pytest.importorskip("resource")


def test_a_huge_note_is_refused_and_hides_no_other(root):
    huge(root / "Big.md")
    huge(root / "Big.pdf")
    (root / "Small.md").write_text("- [ ] Mend the fence\n")
    assert "over 20 MB" in command(root, "tool", "notes.append", '{"path": "Big.md", "text": "x"}')
    assert "100 MB" in command(root, "tool", "documents.read", '{"path": "Big.pdf"}')
    assert "100 MB" in command(root, "index", "--keywords-only")
    assert "Mend the fence" in command(root, "tasks")
    assert "Mend the fence" in command(root, "search", "fence")
    assert (root / "Big.md").stat().st_size == 3 * CAP


def test_scenes_and_settings(root, tmp_path, home):
    assert "over 20 MB" in command(root, "scenes", "check", huge(tmp_path / "big.json"))
    (deep := tmp_path / "deep.json").write_text(DEEP_JSON)
    assert "nested too deeply" in command(root, "scenes", "check", deep)
    huge(home / "settings.json")
    assert "over 20 MB" in command(root, "tasks")


def test_a_zip_that_unpacks_to_a_gigabyte(root, tmp_path):
    file = bomb(tmp_path / "bomb.zip")
    assert "20 MB" in command(root, "mods", "install", file)
    file.rename(root / "Bomb.docx")
    assert "MB when unpacked" in command(root, "tool", "documents.read", '{"path": "Bomb.docx"}')


@pytest.mark.parametrize("kind", YAML)
def test_yaml(root, kind):
    yaml, limit = YAML[kind]
    (root / "Bad.base").write_text(yaml)
    assert limit in command(root, "table", "Bad.base")

    (root / "Bad.md").write_text(f"---\n{yaml}---\n")
    (root / "Good.base").write_text("filters: price > 1\n")
    assert limit in command(root, "table", "Good.base")


def test_front_matter_past_the_limits_hides_no_note(root):
    (root / "Bad.md").write_text(f"---\n{LAUGHS}tags: {{k: *a25}}\n---\nMend the fence.\n")
    assert "Bad.md:" in command(root, "search", "fence")


@pytest.mark.parametrize("kind", ["aliases", "brackets", "length of plain keys"])
def test_the_limit_is_named_wherever_properties_are_missed(root, open_with, kind):
    yaml, limit = YAML[kind]
    text = f"---\nprice: 4\ntags: [tool]\n{yaml[:250_000].rpartition(chr(10))[0]}\n---\nMend the fence.\n"
    (root / "Bad.md").write_text(text)
    workspace, _ = open_with()

    for number, filters in enumerate(['file.hasTag("tool")', "price > 1", 'file.ext == "md"']):
        (root / f"{number}.base").write_text(f"filters: {filters}\nviews: [{{order: [price]}}]\n")
        [error] = workspace.tables.open(f"{number}.base").result().errors
        assert error.path == "Bad.md" and limit in error.message
    with pytest.raises(BadInput, match=limit):
        workspace.call("tables.set_cell", {"table": "2.base", "row": "Bad", "field": "price", "value": 5})
    with pytest.raises(BadInput, match=limit):
        remove_property(text, "price")
    assert limit in command(root, "export", "Bad.md", root / "Bad.html") + (root / "Bad.html").read_text()
    assert workspace.call("notes.read", {"path": "Bad.md"})["text"] == text == (root / "Bad.md").read_text()


def test_no_edit_takes_front_matter_past_a_limit():
    with pytest.raises(BadInput, match="over 200,000 characters"):
        set_property("---\na: 1\n---\n", "b", "x" * 200_000)


def test_aliases_within_the_limits_are_read():
    front = front_of("---\na: [&x [1, 2, 3, 4], &y [*x, *x, *x, *x], &z [*y, *y, *y], [*z, *z]]\n---\n")
    assert front.properties["a"][3][1][2][3] == [1, 2, 3, 4] and not front.broken


@pytest.mark.parametrize(("packing", "fault"), [("identity", "over 20 MB"), ("gzip", "compressed its reply")])
def test_a_model_that_never_stops(root, packing, fault):
    with model_server(lambda: endless(packing), packing) as chosen:
        assert fault in command(root, "ask", "Hello", **chosen)
