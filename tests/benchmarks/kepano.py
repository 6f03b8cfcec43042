"""Evaluates every view of kepano's vault template, and checks the rows of some against the notes.

Each view is opened alone, and from each note that embeds it. The expected rows and cells come from rules in
plain Python over ruamel.yaml's reading of the notes, which share no code with the tables. They are
model-written from the bases, and were not compared with a running Obsidian.
"""

import re
import shutil
from datetime import date, datetime

from ruamel.yaml import YAML, YAMLError

from notewright.tables.places import tables_in
from notewright.workspace import Workspace

NOW = datetime(2023, 10, 15, 12).astimezone()


class Note(dict):
    def __init__(self, file, root):
        self.path, self.name = file.relative_to(root).as_posix(), file.stem
        self.text = file.read_text(encoding="utf-8")
        front = re.match(r"---\n(.*?)\n---", self.text, re.DOTALL)
        # A template's placeholders are no YAML.
        source = re.sub(r"(?m)(?<=: )\{\{.*", lambda found: repr(found[0]), front[1]) if front else ""
        try:
            self.update(YAML(typ="safe").load(source) or {})
        except YAMLError as error:
            raise SystemExit(f"{self.path}: {error}") from None

    def has(self, key, name):
        values = self.get(key) if isinstance(self.get(key), list) else [self.get(key)]
        return any(re.fullmatch(rf"\[\[{re.escape(name)}(\|.*)?\]\]", str(each), re.I) for each in values)

    def is_a(self, category):
        return self.has("categories", category) and "Template" not in self.name

    def links_to(self, name):
        return bool(re.search(rf"\[\[{re.escape(name)}[\]|#]", self.text, re.I))


def age(note):
    born = note.get("birthday")
    return {"formula.Age": born and NOW.year - born.year - (NOW.timetuple()[1:3] < born.timetuple()[1:3])}


def latest(key):
    """Newest first, then those with something else, then those with nothing, and by name among equals."""

    def place(note):
        value = note.get(key)
        return (0, -value.toordinal()) if isinstance(value, date) else (1 if value else 2, 0), by_name(note)

    return place


def by_name(note):
    return note.name.lower()


def rules(notes):
    """By view and `this`: which notes are rows, their order, and their computed cells."""
    named = {note.name: note for note in notes}

    def icon(note):
        kind = named.get((note.get("type") or [""])[0][2:-2], {})
        return {"formula.Icon": kind.get("icon")}

    def rated(note):
        return (note.get("rating") or 0) > 0

    return {
        ("Books#Books", None): (lambda n: n.is_a("Books"), by_name, None),
        ("Books#Author", "Kevin Kelly"): (
            lambda n: n.is_a("Books") and n.has("author", "Kevin Kelly"),
            None,
            None,
        ),
        ("Movies#Favorites", None): (
            lambda n: n.is_a("Movies") and (n.get("rating") or 0) > 6,
            by_name,
            None,
        ),
        ("Shows#Last seen", None): (lambda n: n.is_a("Shows") and n.get("last"), latest("last"), None),
        ("Ratings#Ratings", None): (rated, latest("last"), None),
        ("Ratings#Recent", None): (
            lambda n: rated(n) and isinstance(n.get("last"), date) and (NOW.date() - n["last"]).days < 60,
            latest("last"),
            None,
        ),
        ("People#All people", None): (lambda n: n.is_a("People"), by_name, age),
        ("Map#Map", None): (lambda n: n.is_a("Places"), None, icon),
        ("Places#Location", "Kyoto"): (lambda n: n.is_a("Places") and n.has("loc", "Kyoto"), None, None),
        ("Genre#Genre", "Sci-fi"): (lambda n: n.has("genre", "Sci-fi"), None, None),
        ("Backlinks#Backlinks", "Kevin Kelly"): (
            lambda n: n.links_to("Kevin Kelly"),
            latest("created"),
            None,
        ),
        ("Evergreen#Evergreen", None): (
            lambda n: "0🌲" in (n.get("tags") or []) and "Template" not in n.name,
            latest("created"),
            None,
        ),
    }


def differences(shown, notes, is_row, order, computed):
    expected = sorted(filter(is_row, notes), key=order or by_name)
    rows = {row["path"]: row["cells"] for row in shown["rows"]}
    paths, arrange = [note.path for note in expected], list if order else sorted
    if not paths or arrange(rows) != arrange(paths):
        yield f"has {list(rows)}, and the notes say {paths}"
        return
    for note in expected:
        keys = [key for key in shown["columns"] if not key.startswith(("file.", "formula."))]
        cells = {key: note.get(key.removeprefix("note.")) for key in keys}
        cells = {key: str(value) if isinstance(value, date) else value for key, value in cells.items()}
        for key, value in (cells | (computed(note) if computed else {})).items():
            if rows[note.path][key] != value:
                yield f"has {key} = {rows[note.path][key]!r} for {note.path}, and the note says {value!r}"


def check(folder, scratch):
    """Prints the outcome, and gives whether all is right."""
    root = shutil.copytree(folder, scratch / "kepano", ignore=shutil.ignore_patterns(".git"))
    notes = [Note(file, root) for file in sorted(root.rglob("*.md"))]
    faults = []
    with Workspace(root, clock=lambda: NOW) as workspace:
        tables, bases = workspace.tables, workspace.tables.listing()
        faults += [base["error"] for base in bases if base["error"]]
        alone = [tables.open(base["path"], view).result() for base in bases for view in base["views"]]
        places = [(note.path, place) for note in notes for place in tables_in(note.text)]
        embedded = [tables.open(path, line=place.line).result() for path, place in places]
        faults += [str(problem) for result in alone + embedded for problem in result.errors]
        checked = 0
        for (name, this), rule in (expected := rules(notes)).items():
            shown = tables.open(name, this=this).result().to_json()
            faults += [f"{name} {each}" for each in differences(shown, notes, *rule)]
            checked += len(shown["rows"])
    for what, results in ((f"views of {len(bases)} bases", alone), ("embeds", embedded)):
        sound, filled = sum(not each.errors for each in results), sum(bool(each.rows) for each in results)
        print(f"{sound} of {len(results)} {what} evaluate with no error; {filled} have rows.")
    print(f"Checked against the notes: {checked} rows of {len(expected)} views. Faults: {len(faults)}.")
    for fault in faults:
        print(fault)
    return bool(alone) and not faults
