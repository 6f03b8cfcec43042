"""How fast a large table opens and follows an edit, and whether real bases give the right rows.

    python -m tests.benchmarks.tables [--only speed|kepano] [--rounds 5] [--kepano DIR]

The view is of orders, with a relation to a customer, two formulas of which one reads through the relation,
and a sort by that one. Each round is a new process, timed from after its imports until every cell is there.
"First" has never seen the vault; "again" follows a process that has. The files are in the page cache.
An edit is timed from the call that saves the cell until the view has the new rows in their new order.

The baseline reads each note with ruamel.yaml and works the same rows out in plain Python, as it must again
after an edit. The two are checked to agree.

--kepano names a copy of github.com/kepano/kepano-obsidian: see tests/benchmarks/kepano.py.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.benchmarks import kepano
from tests.benchmarks.automations import table

SIZES = (1000, 10_000)
CUSTOMERS = 100
BASE = """\
filters:
  and:
    - file.inFolder("Orders")
formulas:
  total: price * quantity
  due: (formula.total * (1 - customer.asFile().properties.discount)).round(2)
views:
  - type: table
    name: Orders
    order: [file.name, customer, ordered, status, price, quantity, formula.total, formula.due]
    sort:
      - property: formula.due
        direction: DESC
"""
CHILD = """
import json, sys, time
import lark, ruamel.yaml, notewright.tables.tables
from notewright.workspace import Workspace

def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return result, [(time.perf_counter() - wall) * 1000, (time.process_time() - cpu) * 1000]

def opened():
    table = workspace.tables.open("Orders.base")
    return table, table.result()

def edited(path, field, value):
    table.set_cell(path, field, value)
    return table.result()

def related(text):
    workspace.vault.update("Customers/Customer 0.md", lambda _: text, "person")
    return table.result()

with Workspace(sys.argv[1]) as workspace:
    (table, result), spans = timed(opened)
    assert not result.errors
    dues = {row.path: float(row.cells["formula.due"]) for row in result.rows}
    found = {"open": [spans], "cell": [], "related": [], "dues": list(dues.items())}
    if sys.argv[2] == "edit":
        for row in result.rows[-5:]:
            after, spans = timed(lambda: edited(row.path, "price", 10**6))
            assert after.rows[0].path == row.path
            found["cell"].append(spans)
            edited(row.path, "price", row.cells["price"])
        before = workspace.vault.read("Customers/Customer 0.md").text
        for _ in range(5):
            after, spans = timed(lambda: related("---\\ndiscount: 1\\n---\\n"))
            assert after.rows[-1].cells["formula.due"] == 0
            found["related"].append(spans)
            related(before)
print(json.dumps(found))
"""


def make_vault(root, size):
    chance = random.Random(size)
    notes = {"Orders.base": BASE}
    for number in range(CUSTOMERS):
        notes[f"Customers/Customer {number}.md"] = f"---\ndiscount: {chance.randrange(30) / 100}\n---\n"
    for number in range(size):
        notes[f"Orders/Order {number}.md"] = (
            f'---\ncustomer: "[[Customer {chance.randrange(CUSTOMERS)}]]"\n'
            f"ordered: 2025-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}\n"
            f"status: {chance.choice(['open', 'sent', 'paid'])}\n"
            f"price: {chance.randrange(100, 50_000) / 100}\nquantity: {chance.randint(1, 20)}\n"
            f"tags:\n  - order\n---\n\nOrder {number} came by telephone, and goes out with the next van.\n"
        )
    for path, text in notes.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")
        # A file that is seconds old is never taken from a cache.
        os.utime(root / path, (time.time() - 60,) * 2)


def baseline(root):
    from ruamel.yaml import YAML

    yaml = YAML(typ="safe")
    notes = {
        file.stem: yaml.load(file.read_text(encoding="utf-8").split("---\n")[1])
        for file in root.rglob("*.md")
    }
    dues = {
        f"Orders/{name}.md": note["price"]
        * note["quantity"]
        * (1 - notes[note["customer"][2:-2]]["discount"])
        for name, note in notes.items()
        if "price" in note
    }
    return dict(sorted(dues.items(), key=lambda each: -each[1]))


def measure(scratch, size, rounds):
    """The median milliseconds of each measure: by the clock, and of CPU."""
    make_vault(root := scratch / str(size), size)
    wall, cpu = time.perf_counter(), time.process_time()
    expected = baseline(root)
    spans = {"baseline": [[(time.perf_counter() - wall) * 1000, (time.process_time() - cpu) * 1000]]}
    for number in range(rounds):
        env = os.environ | {"NOTEWRIGHT_HOME": str(scratch / f"home {size} {number}")}
        for name, work in (("first", "open"), ("again", "edit")):
            line = [sys.executable, "-c", CHILD, root, work]
            found = json.loads(subprocess.run(line, env=env, stdout=subprocess.PIPE, check=True).stdout)
            dues = dict(found.pop("dues"))
            assert dues.keys() == expected.keys()
            assert all(abs(due - expected[path]) < 0.0051 for path, due in dues.items())
            assert list(dues.values()) == sorted(dues.values(), reverse=True)
            for key, each in found.items():
                spans.setdefault(name if key == "open" else key, []).extend(each)
    return {key: [median(part) for part in zip(*each, strict=True)] for key, each in spans.items()}


def speed(scratch, rounds):
    small, large = (measure(scratch, size, rounds) for size in SIZES)
    measures = {
        "first": ("Open, the first time", 1000),
        "again": ("Open, in a later process", 1000),
        "cell": ("Save a cell and show the rows", 100),
        "related": ("The same for a note that 1% of the rows link to", 100),
        "baseline": ("Baseline, to open or after an edit", None),
    }

    def row(key, name, target):
        ratios = [big / little for big, little in zip(large[key], small[key], strict=True)]
        missed = target and (large[key][0] >= target or ratios[0] > 12)
        return [
            name,
            *("{:.0f} / {:.0f}".format(*each[key]) for each in (small, large)),
            "{:.1f}× / {:.1f}×".format(*ratios),
            f"{target} ms, 12×{', **missed**' * missed}" if target else "",
        ]

    head = ["Median ms: clock / CPU", *(f"{size:,} rows" for size in SIZES), "Growth", "Target"]
    table(head, (row(key, *each) for key, each in measures.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", choices=["speed", "kepano"])
    parser.add_argument("--rounds", type=int, default=5, help="how many times each is timed")
    parser.add_argument("--kepano", type=Path, metavar="DIR", help="the vault's folder")
    options = parser.parse_args()
    if options.only == "kepano" and not options.kepano:
        parser.error("--only kepano needs --kepano DIR")
    with tempfile.TemporaryDirectory() as scratch:
        # No model is called. Naming one keeps anything from looking for an Ollama.
        os.environ.update(
            NOTEWRIGHT_HOME=f"{scratch}/home",
            NOTEWRIGHT_CACHE=f"{scratch}/cache",
            NOTEWRIGHT_MODEL="bundled:smollm2-1.7b",
        )
        if options.only != "kepano":
            speed(Path(scratch), options.rounds)
        if options.kepano and options.only != "speed" and not kepano.check(options.kepano, Path(scratch)):
            sys.exit(1)


if __name__ == "__main__":
    main()
