"""How often the right skill is loaded, and a wrong one: `python -m tests.benchmarks.skills --help`.

The language model takes no part in matching, so a scripted one stands in. Its strategy is direct, under
which every request is matched.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path
from unittest import mock

from notewright.skills.skill import FILE, compose
from notewright.workspace import Workspace
from tests import runtimes
from tests.benchmarks import cases
from tests.scripted import Scripted

HERE = Path(__file__).parent
DATA = json.loads((HERE / "skills.json").read_text(encoding="utf-8"))


def requests(name):
    """Each with the skill that it calls for."""
    if name != "ordinary":
        return [(say, skill) for skill, says in DATA[name].items() for say in says]
    questions = json.loads((HERE / "library/tuning.json").read_text(encoding="utf-8"))
    says = [*(case.say for case in cases.load("tuning")), *(each["ask"] for each in questions)]
    return [(say, "none") for say in says]


def loaded(workspace, model, say):
    model.replies = ["Here it is."]
    trail = workspace.runs.trail(workspace.ask(say).id)
    return next((entry["data"]["result"][0]["name"] for entry in trail if entry["kind"] == "skills"), "none")


def measure(workspace, model, name, misses):
    results = [(say, wanted, loaded(workspace, model, say)) for say, wanted in requests(name)]
    for say, wanted, got in results if misses else ():
        if wanted != got:
            print(f"    {say!r}: {got}, not {wanted}")
    calling = [got == wanted for _, wanted, got in results if wanted != "none"]
    wrong = sum(got not in (wanted, "none") for _, wanted, got in results)
    print(f"  {name}: the right skill {sum(calling)}/{len(calling)}, a wrong one {wrong}/{len(results)}")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.skills", description=__doc__)
    parser.add_argument("--sets", default="tuning,fresh,ordinary")
    parser.add_argument("--misses", action="store_true", help="print each one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ, NOTEWRIGHT_HOME=scratch):
        for name, description in DATA["skills"].items():
            (folder := Path(scratch, "skills", name)).mkdir(parents=True)
            (folder / FILE).write_text(compose(name, description, "Be brief."), encoding="utf-8")
        (root := Path(scratch, "vault")).mkdir()
        for title, embedder in (("With the embedder", runtimes.embedder()), ("By words alone", None)):
            print(title)
            with Workspace(root, model=(model := Scripted())) as workspace:
                workspace.models.embedder = lambda embedder=embedder: embedder
                for name in options.sets.split(","):
                    measure(workspace, model, name, options.misses)


if __name__ == "__main__":
    main()
