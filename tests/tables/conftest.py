import json

import pytest

from notewright.tables.answers import Answers
from notewright.tables.tables import Tables
from tests.conftest import NOW
from tests.vault import conftest

state, vault, put, get = conftest.state, conftest.vault, conftest.put, conftest.get

LIBRARY = {
    "People/Ursula Le Guin.md": "---\nborn: 1929-10-21\ncountry: US\n---\n",
    "People/Stanisław Lem.md": "---\nborn: 1921-09-12\ncountry: PL\n---\n",
    "Books/Earthsea.md": '---\nauthor: "[[Ursula Le Guin]]"\npages: 205\nprice: 7.1\ndone: true\n'
    "bought: 2026-01-05\nshelf: hall\ntags: [fantasy, classic]\n---\nA wizard.\n",
    "Books/The Dispossessed.md": "---\nauthor: [[Ursula Le Guin|UKL]]\npages: 387\nprice: 9.2\n"
    "done: false\nbought: 2026-02-20\nshelf: study\n---\nTwo worlds. #politics/anarchy\n",
    "Books/Solaris.md": '---\nauthor: "[[Stanisław Lem]]"\npages: 204\n'
    "bought: 2025-02-11\nshelf: hall\n---\n",
    "Books.base": """\
# My books
filters: file.inFolder("Books")
formulas:
  double: pages * 2
  country: author.country
views:
  - type: table
    name: All
    order: [file.name, author, pages, formula.double]
""",
}


@pytest.fixture
def answers(state):
    return Answers(state, lambda: "model")


@pytest.fixture
def tables(vault, answers):
    return Tables(vault, lambda: NOW, answers)


@pytest.fixture
def books(put, tables):
    for path, text in LIBRARY.items():
        put(path, text)
    return tables.open("Books")


@pytest.fixture
def view(books, put, tables):
    """A view of the books as JSON data, with the given keys. `base` adds keys to the base."""

    def view(base=None, **keys):
        put("V.base", json.dumps({"filters": 'file.inFolder("Books")', **(base or {}), "views": [keys]}))
        return tables.open("V.base").result().to_json()

    return view
