"""An open table follows the vault, and always shows what a new one would."""

import os
import queue
import random

import pytest

from notewright.errors import BadInput
from notewright.tables import facts
from notewright.tables.tables import Tables
from tests.conftest import NOW
from tests.tables.shown import column, names

BASE = """\
filters: n != 3 && file.ext == "md"
formulas:
  far: to.to.n
  sum: n + (to.formula.sum || 0)
  from: file.backlinks.filter(value.to == file).map(value.n)
  host: this.n
views:
  - order: [n, to, formula.far, formula.sum, formula.from, formula.host, file.tags]
    sort: [formula.far]
    summaries: {n: Sum}
  - order: [n, formula.from]
    groupBy: to
    limit: 4
"""


@pytest.mark.parametrize("seed", range(3))
def test_any_changes_give_what_opening_anew_does(put, tables, vault, answers, seed):
    chance = random.Random(seed)
    put("T.base", BASE), put("host.md")
    views = ("Table", "View 2")
    opened = [tables.open("T", view, this="host.md") for view in views]
    for _ in range(40):
        path = chance.choice(["host", "a", "b", "c", "d", "x/a", "x/e"]) + ".md"
        value = chance.choice([1, 2, 3, 4, "true", "word", "[1, 2]", "[oops"])
        text = f'---\nn: {value}\nto: "[[{chance.choice("abcdez")}]]"\n---\n{chance.choice(["", "#t [[b]]"])}'
        before = vault.read(path).text if vault.exists(path) else None
        is_deleted = before and path != "host.md" and chance.random() < 0.3
        vault.write(path, before, None if is_deleted else text, "person")
        for table, view in zip(opened, views, strict=True):
            if chance.random() < 0.8:
                fresh = Tables(vault, lambda: NOW, answers).open("T", view, this="host.md")
                assert table.result().to_json() == fresh.result().to_json()


def test_an_open_note_is_read_from_its_buffer(books, vault):
    class Buffer:
        typed = "---\npages: 1\n---\n"

        def text(self):
            return self.typed

        def replace(self, before, after):
            self.typed = after
            return True

    vault.attach("Books/Solaris.md", buffer := Buffer())
    assert column(books, "pages")["Solaris"] == 1
    books.set_cell("Books/Solaris.md", "pages", 2)
    assert (buffer.typed, column(books, "pages")["Solaris"]) == ("---\npages: 2\n---\n", 2)
    vault.detach("Books/Solaris.md")
    assert column(books, "pages")["Solaris"] == 204


def test_other_programs_changes_to_the_base_are_heard(books, put, vault):
    heard = queue.Queue()
    vault.subscribe(heard.put)
    vault.watch()
    put("Books.base", "filters: pages > 300\n")
    assert heard.get(timeout=60) == {"Books.base"}
    assert names(books) == ["The Dispossessed"]


def test_a_base_that_breaks_or_goes_says_so_and_can_come_back(books, put, root):
    put("Books.base", "filters: [")
    with pytest.raises(BadInput, match="not valid YAML"):
        books.result()
    (root / "Books.base").unlink()
    with pytest.raises(BadInput, match="moved or deleted"):
        books.result([""])
    put("Books.base", "filters: done")
    assert len(books.result([""]).rows) == 1


def test_the_next_process_reads_only_what_changed(books, vault, answers, root, home, put, monkeypatch):
    def pages():
        tables = Tables(vault, lambda: NOW, answers, home)
        shown = column(tables.open("Books"), "pages")
        tables.close()
        return shown

    for file in root.rglob("*.md"):
        os.utime(file, (1e9, 1e9))
    before, read, front_of = pages(), [], facts.front_of
    monkeypatch.setattr(facts, "front_of", lambda text: read.append(text) or front_of(text))
    os.utime(put("Books/Solaris.md", "---\npages: 1\n---\n"), (1e9, 1e9))
    assert (pages(), len(read)) == (before | {"Solaris": 1}, 1)
    cache = home / "tables.cache"
    cache.write_bytes(cache.read_bytes().replace(b"205", b"999"))
    assert pages() == before | {"Solaris": 1}
