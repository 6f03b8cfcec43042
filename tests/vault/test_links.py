import pytest

from notewright.vault.links import Links, split_link
from notewright.vault.sections import block_ids, lines_of

PATHS = [
    "Plan.md",
    "A/Plan.md",
    "A/Deep/Idea.md",
    "B/Idea.md",
    "B/pic.png",
    "B/pic.png.md",
    "Todo",
    "Todo.md",
]
NOTE = """---
id: ^front
---
# Trip: day 1

One
and two ^Para

## Food
- bread
  - rye ^rye
    - dark
- milk

```
# Code ^code
```

^fence

# Home
## Food
> a
> b

^quote
"""


@pytest.mark.parametrize(
    ("link", "source", "meant"),
    [
        ("plan", "A/x.md", "Plan.md"),
        ("./Plan", "A/x.md", "A/Plan.md"),
        ("../Plan.md#Food|see", "A/Deep/x.md", "A/Plan.md"),
        ("Idea", "A/x.md", "A/Deep/Idea.md"),
        ("Idea", "x.md", "B/Idea.md"),
        ("Deep/Idea", "x.md", "A/Deep/Idea.md"),
        ("/Idea", "B/x.md", None),
        ("![[pic.png|200]]", "x.md", "B/pic.png"),
        ("Todo", "x.md", "Todo.md"),
        ("#Food", "x.md", "x.md"),
    ],
)
def test_which_file_a_link_means(link, source, meant):
    assert Links(PATHS).resolve(link, source) == meant


def test_the_shortest_name_means_its_file_from_anywhere():
    links = Links(PATHS)
    names = {path: links.shortest(path) for path in PATHS if "." in path}
    assert list(names.values()) == [
        "Plan",
        "A/Plan",
        "A/Deep/Idea",
        "B/Idea",
        "pic.png",
        "pic.png.md",
        "Todo",
    ]
    assert all(links.find(name, source) == path for path, name in names.items() for source in PATHS)


def test_a_link_in_a_table_is_split():
    assert split_link(r"![[A/Plan#Food#Rye\|the rye]]") == ("A/Plan", "Food#Rye", "the rye")


@pytest.mark.parametrize(
    ("part", "lines"),
    [
        ("", (4, 26)),
        ("Trip day 1", (4, 20)),
        ("trip-day-1", (4, 20)),
        ("food", (9, 20)),
        ("Home#Food", (22, 26)),
        ("^para", (6, 7)),
        ("^rye", (11, 12)),
        ("^fence", (15, 17)),
        ("^quote", (23, 24)),
        ("Code", None),
        ("^code", None),
        ("Food#Home", None),
    ],
)
def test_the_lines_that_a_part_means(part, lines):
    assert lines_of(NOTE, part) == lines
    assert lines_of("\ufeff" + NOTE.replace("\n", "\r\n"), part) == lines


def test_block_ids_are_listed_in_order():
    assert list(block_ids(NOTE)) == ["para", "rye", "fence", "quote"]
