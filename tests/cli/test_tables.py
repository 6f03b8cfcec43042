import pytest

BASE = """\
filters: cost
formulas:
  share: 10 / (cost - 2)
views:
  - name: All
    order: [file.name, cost, formula.share]
    summaries: {cost: Sum}
  - name: Mine
    filters: who == this
    groupBy: who
"""


@pytest.fixture
def costs(root):
    (root / "Costs.base").write_text(BASE)
    (root / "Tea.md").write_text('---\ncost: 2\nwho: "[[Inbox]]"\n---\n')
    (root / "=Cake.md").write_text("---\ncost: 4.5\n---\n")


def test_a_view_as_json_text_and_csv(cli, costs):
    shown = cli("table", "Costs.base", "--json").json
    assert shown["columns"] == ["file.name", "cost", "formula.share"]
    assert shown["rows"][0] == {
        "path": "=Cake.md",
        "cells": {"file.name": "=Cake", "cost": 4.5, "formula.share": 4},
    }
    assert [(each["path"], each["field"]) for each in shown["errors"]] == [("Tea.md", "formula.share")]
    text = cli("table", "Costs")
    assert text.status == 0
    assert (
        text.out == "Name   cost      share\n=Cake  4.5       4\nTea    2         (error)\n       Sum: 6.5\n"
    )
    assert "Cannot divide by zero" in text.err
    assert cli("table", "Costs", "--csv").out.startswith("Name,cost,share\n'=Cake,4.5,4\n")
    assert cli("table", "Costs", "--view", "Mine", "--this", "Inbox.md").out.split() == [
        "Name",
        "Inbox",
        "Tea",
    ]
    assert cli("tables", "list", "--json").json == [
        {"path": "Costs.base", "views": ["All", "Mine"], "error": None}
    ]


@pytest.mark.parametrize(
    "args",
    [
        ["Nothing"],
        ["Inbox.md"],
        ["../Costs.base"],
        ["Costs", "--view", "X"],
        ["Costs", "--this", "X"],
        ["Costs", "--csv"],
    ],
)
def test_bad_input_exits_with_2(cli, costs, args):
    done = cli("table", *args, "--json")
    assert (done.status, list(done.json)) == (2, ["error"])


def test_import_asks_or_names_the_option(cli, root, tmp_path):
    (file := tmp_path / "Trips.csv").write_text("Name,Day,Seat\nRome,03/04/2026,12\n")
    refused = cli("tables", "import", file)
    assert refused.status == 2
    assert 'Give --date-order "dmy" or "mdy".' in refused.err
    planned = cli(
        "tables", "import", file, "--date-order", "mdy", "--type", "Seat=text", "--dry-run", "--json"
    )
    assert planned.json["rows"] == [{"path": "Trips/Rome.md", "cells": {"Day": "2026-03-04", "Seat": "12"}}]
    assert not (root / "Trips").exists()
    assert cli("tables", "import", file, typed="dmy\n", terminal=True).status == 0
    assert (root / "Trips/Rome.md").read_text() == "---\nDay: 2026-04-03\nSeat: 12\n---\n"
    assert cli("table", "Trips", "--csv").out == "Name,Day,Seat\nRome,2026-04-03,12\n"


def test_export_replaces_a_file_only_when_told(cli, costs, tmp_path):
    (file := tmp_path / "out.csv").write_text("mine")
    assert (cli("tables", "export", "Costs", file).status, file.read_text()) == (2, "mine")
    assert cli("tables", "export", "Costs", file, "--force", "--json").json["rows"] == 2
    assert file.read_bytes().startswith(b"\xef\xbb\xbfName,cost,share\r\n")


def test_the_notes_capabilities_do_not_reach_a_base(cli, costs, root):
    assert cli("tool", "notes.trash", '{"path": "Costs.base"}').status == 2
    assert (root / "Costs.base").read_text() == BASE
