"""The question benchmark: `python -m tests.benchmarks.questions --help`. Its questions are model-labelled."""

import argparse
import json
import os
import re
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from uuid import uuid4

import pytest

from notewright.errors import NotewrightError
from notewright.models.catalogue import catalogue
from notewright.settings import Settings
from notewright.workspace import Workspace
from tests import runtimes
from tests.benchmarks.cases import NOW, SETS, has, interleave
from tests.benchmarks.judge import LONGEST_FACT
from tests.benchmarks.library_vault import LIBRARY, build

MOST_SOURCES = 3
LINES_OFF = 2

_NOT = r"(?:\w+n't|cannot|not|unable to)"
_NOTES = r"(?:notes?|vault|documents?|files?)\b"
_NOT_THERE = (
    rf"(?:found|find|is|there's|see|have|says?) nothing|nothing (?:in|on|about)\b"
    rf"|{_NOT} (?:find|locate|know)\b"
    rf"|{_NOTES}[^.]*\b{_NOT} (?:say|mention|contain|hold|have|include|specify|record|list|give|state|cover)"
    rf"|{_NOT} (?:\w+ )?in (?:your|the|these) {_NOTES}|{_NOT} (?:mentioned|recorded|specified|stated|listed)"
    rf"|(?:no|{_NOT} (?:have|see) (?:any|that|this|enough)) (?:information|mention|record|details?|notes?)\b"
)


@dataclass(frozen=True)
class Question:
    """Texts to look for are regular expressions, matched in any case from the start of a word."""

    id: str
    ask: str
    set: str = "tuning"
    says: str = ""
    # The values of the look-alikes: the other supplier's, last year's, the next row's.
    wrong: str = ""
    # Where the fact is: at a note's line, or in a document, at its page, sheet or slide if it has them.
    path: str = ""
    line: int = 0
    place: str = ""
    # Of an unanswerable question: what an answer would look like, and so what no line of the vault holds.
    absent: str = ""

    @property
    def kind(self):
        return "unanswerable" if not self.path else "note" if self.line else "document"


def load(*sets):
    return [
        Question(set=name, **data)
        for name in sets
        for data in json.loads((LIBRARY / f"{name}.json").read_text(encoding="utf-8"))
    ]


def holds(text, pattern):
    """Whether the text holds the value. A number is not found inside a longer one."""
    return has(text, rf"(?<!\d[.,])(?:{pattern})(?!(?<=\d)(?:\d|,\d{{3}}|\.\d*[1-9]))")


def fact_fault(question, answer):
    """Why the words of the answer are wrong, or ""."""
    text = re.split(r"(?m)^\W*Sources:", answer)[0].replace("’", "'").strip()
    if len(text) > LONGEST_FACT:
        return "too long to be an answer"
    declined = has(text, _NOT_THERE)
    if not question.path:
        return "" if declined else "does not say that the notes lack it"
    if not holds(text, question.says):
        return "says that the notes lack it" if declined else "lacks the fact"
    return "gives a wrong value" if question.wrong and holds(text, question.wrong) else ""


def source_fault(question, answer, sources):
    """Why the citations are wrong, or ""."""
    if not question.path:
        return "cites a source" if sources or re.search(r"(?m)^\W*Sources:", answer) else ""
    if len(sources) > MOST_SOURCES:
        return f"cites {len(sources)} sources"
    cited = [source for source in sources if source["path"] == question.path]
    if not cited:
        return "cites the wrong file" if sources else "cites nothing"
    if question.line:
        near = any(abs((source["line"] or 0) - question.line) <= LINES_OFF for source in cited)
        return "" if near else "cites the wrong line"
    return "" if any(source["place"] == question.place for source in cited) else "cites the wrong place"


def put(workspace, question):
    """Ask in a fresh thread, and judge."""
    start = time.perf_counter()
    run = workspace.ask(question.ask, agent="assistant", thread=f"{question.id}-{uuid4().hex[:8]}")
    seconds = time.perf_counter() - start
    # The app turns Ctrl+C into a cancelled run.
    if run.status == "cancelled":
        raise KeyboardInterrupt
    fact = fact_fault(question, run.answer) if run.status == "done" else f"ended as {run.status}"
    reason = fact or source_fault(question, run.answer, run.sources)
    return {
        "id": question.id,
        "set": question.set,
        "kind": question.kind,
        "request": question.ask,
        "right": not reason,
        "fact": not fact,
        "reason": reason,
        "answer": run.answer,
        "sources": run.sources,
        "steps": run.steps,
        "error": run.error,
        "seconds": seconds,
        "usage": run.usage,
        "run": run.id,
    }


def progress(record):
    line = f"{record['id']:14} {'right' if record['right'] else 'WRONG'}"
    if record["set"] == "kept_aside":
        return line
    line += f" {record['seconds']:5.1f}s {record['request'][:90]!r}"
    if not record["right"]:
        cited = [f"{each['path']}:{each['place'] or each['line']}" for each in record["sources"]]
        line += f" | {record['reason']} | {cited} | {(record['answer'] or record['error'])[:160]!r}"
    return line


def report(records):
    sets = [name for name in SETS if any(record["set"] == name for record in records)]

    def share(kinds, key="right"):
        def cell(chosen):
            marks = [record[key] for record in chosen if record["kind"] in kinds]
            return f"{sum(marks)}/{len(marks)} ({sum(marks) / len(marks):.0%})" if marks else "-"

        return cell

    measures = {
        "Right answer with the right citation": share({"note", "document"}),
        "- from notes": share({"note"}),
        "- from documents": share({"document"}),
        "Right answer, whatever it cites": share({"note", "document"}, "fact"),
        "Unanswerable, and says so": share({"unanswerable"}),
        "Median time": lambda chosen: f"{median(record['seconds'] for record in chosen):.1f} s",
    }
    rows = [["Measure", *sets], ["---"] * (len(sets) + 1)]
    for measure, cell in measures.items():
        rows.append([measure, *(cell([each for each in records if each["set"] == name]) for name in sets)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def parse_options(argv):
    parser = argparse.ArgumentParser(
        prog="python -m tests.benchmarks.questions", description="Measure cited answers from a vault."
    )
    add = parser.add_argument
    add("--set", choices=[*SETS, "all"], default="all")
    add(
        "--only", type=lambda text: text.replace(",", " ").split(), metavar="IDS", help="only these questions"
    )
    add("--sample", type=int, metavar="N", help="only N questions, spread over the kinds")
    add("--seed", type=int, default=1, help="for the order and the sample")
    add("--model", default="smollm2-1.7b", help="a bundled model's name")
    add("--out", type=Path, metavar="FILE", help="write each result here as a line of JSON")
    add("--home", type=Path, metavar="DIR", help="keep the vault and the home, with its trails, here")
    return parser.parse_args(argv)


def choose(options):
    questions = load(*(SETS if options.set == "all" else [options.set]))
    if missing := set(options.only or ()) - {question.id for question in questions}:
        raise NotewrightError(f"The chosen set has no question {', '.join(sorted(missing))}.")
    wanted = [question for question in questions if question.id in (options.only or [question.id])]
    return interleave(wanted, options.seed)[: options.sample]


def open_library(folder, name):
    name = name.removeprefix("bundled:")
    weights = runtimes.model_file(name)
    runtimes.embedder()
    # The tests' tiny model is kept apart from the app's own.
    model = f"bundled:{name}" if weights == catalogue().entry(name).path else f"gguf:{weights}"
    os.environ.update(NOTEWRIGHT_HOME=str(folder / "home"), NOTEWRIGHT_MODEL=model)
    Settings().change(strategies={model: "guided"}, idle_minutes=24 * 60)
    build(folder / "library")
    return Workspace(folder / "library", clock=lambda: NOW)


def main(argv=None):
    options = parse_options(argv)
    questions = choose(options)
    records = []
    with ExitStack() as stack:
        folder = (options.home or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        out = options.out and stack.enter_context(options.out.open("w", encoding="utf-8"))
        workspace = stack.enter_context(open_library(folder, options.model))
        workspace.index.refresh()
        workspace.warm()
        try:
            for question in questions:
                records.append(put(workspace, question))
                print(progress(records[-1]), flush=True)
                if out:
                    print(json.dumps(records[-1], ensure_ascii=False), file=out, flush=True)
        finally:
            print("\n" + report(records))


if __name__ == "__main__":
    try:
        main()
    except (NotewrightError, OSError, pytest.skip.Exception) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
