import pytest

from notewright.errors import BadInput, Question


@pytest.fixture
def people(workspace, root):
    (root / "People.base").write_text('filters: file.inFolder("People")\nviews: [{type: table, name: All}]\n')
    workspace.connect("contacts", {})
    for name in ("Ana Reyes", "Ana Wolf"):
        workspace.call(
            "contacts.add", {"name": name, "email": f"{name[4:].lower()}@example.org", "company": "Acme"}
        )
    return root / "People"


def test_a_log_goes_under_its_heading(workspace, people):
    (people / "Bo.md").write_bytes(b"## Interactions\r\n\r\n- 2026-01-05: Met\r\n\r\n## Family\r\nTwo cats")
    for name in ("Bo", "Reyes", "Reyes"):
        workspace.call("contacts.log", {"name": name, "text": "Rang\nback"})
    assert b"Met\r\n- 2026-03-23: Rang back\r\n\r\n## Family" in (people / "Bo.md").read_bytes()
    assert (
        (people / "Ana Reyes.md")
        .read_text()
        .endswith("## Interactions\n\n" + "- 2026-03-23: Rang back\n" * 2)
    )
    assert [each["text"] for each in workspace.call("contacts.read", {"name": "bo"})["interactions"]] == [
        "Rang back",
        "Met",
    ]


def test_names_are_never_guessed(workspace, people, post):
    assert len(workspace.call("contacts.find", {"query": "acme"})) == 2
    with pytest.raises(BadInput, match="already"):
        workspace.call("contacts.add", {"name": "ana wolf"})
    with pytest.raises(Question):
        workspace.call("mail.send", {"to": "Ana", "text": "Hi"})
    assert workspace.call("mail.send", {"to": "Ana Wolf", "text": "Hi"})["to"] == "wolf@example.org"


def test_a_small_word_is_not_taken_for_the_only_contact(workspace, people, post):
    (people / "Ana Wolf.md").unlink()
    for name in ("me", "them", "Will", "Will Reyes"):
        with pytest.raises(Question):
            workspace.call("mail.send", {"to": name, "text": "Hi"})
        with pytest.raises(Question):
            workspace.call("contacts.log", {"name": name, "text": "Rang"})
    assert workspace.call("contacts.read", {"name": "her at Acme"})["name"] == "Ana Reyes"


def test_a_name_may_be_a_small_word(workspace, people):
    for name in ("Will Wolf", "An", "Mai", "Mai Do"):
        workspace.call("contacts.add", {"name": name})
    for said, name in (("will", "Will Wolf"), ("An", "An"), ("Mai Do", "Mai Do"), ("Mai", "Mai")):
        assert workspace.call("contacts.read", {"name": said})["name"] == name
