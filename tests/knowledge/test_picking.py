import pytest

LEASE = "The rent is 500 euros a month. The garden is shared with the neighbours."


def test_two_texts_are_compared_by_sentence(open_with):
    second = LEASE.replace("500", "600") + " Dogs are welcome here."
    assert open_with()[0].call("text.compare", {"first": LEASE, "second": second}) == {
        "same": 1,
        "changed": [{"first": "The rent is 500 euros a month.", "second": "The rent is 600 euros a month."}],
        "removed": [],
        "added": ["Dogs are welcome here."],
    }


def test_the_nearest_sentence_comes_with_its_link(open_with):
    page = {"url": "https://example.org/a b", "title": "[Lease]", "text": LEASE}
    [found] = open_with()[0].call("text.sentences", {"sources": [page], "about": "garden", "limit": 1})
    assert "garden" in found["text"] and found["link"] == "[Lease](<https://example.org/a%20b>)"


@pytest.mark.parametrize("name", ["text.sentences", "text.key_points"])
@pytest.mark.parametrize("sources", [None, [], {"x": 1}, [{"text": None}], ""])
def test_nothing_gives_nothing(open_with, name, sources):
    assert open_with()[0].call(name, {"sources": sources}) == []


def test_a_table_that_is_cut_below_its_header_takes_no_row_for_one(open_with):
    found = open_with()[0].call("text.sentences", {"sources": "|---|---|\n| Ana | 3 |\n| Bo | 4 |"})
    assert [each["text"] for each in found] == ["| Ana | 3 |", "| Bo | 4 |"]
