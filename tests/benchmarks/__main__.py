"""The agent benchmark: `python -m tests.benchmarks --help`."""

import argparse
import json
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from notewright.errors import NotewrightError
from notewright.models.catalogue import catalogue
from tests import runtimes
from tests.benchmarks import bfcl, cases, crowd
from tests.benchmarks.report import TASK_KINDS, report
from tests.benchmarks.sides import MemoryWatch, Side

PARTS = ("agent", "bfcl", "tools")
SIDES = ("guided", "baseline")


def parse_options(argv):
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description="Measure the agent.")
    add = parser.add_argument
    add("--parts", type=_names, help="of agent,bfcl,tools (default: all; bfcl only with --bfcl)")
    add("--set", choices=[*cases.AGENT_SETS, "all"], default="all")
    add("--sides", type=_names, default=list(SIDES), help="of guided,baseline (default: both)")
    add("--kind", type=_names, help="only these kinds of request")
    add("--only", type=_names, metavar="IDS", help="only these requests")
    add("--sample", type=int, metavar="N", help="only N requests of each part, spread over the kinds")
    add("--seed", type=int, default=1, help="for the order and the sample")
    add("--restarts", type=int, default=3, metavar="N", help="task requests to time after a restart")
    add("--model", default="smollm2-1.7b", help="a bundled model's name")
    add("--no-ollama", action="store_true", help="run the baseline on llama.cpp: quicker, for accuracy alone")
    add("--out", type=Path, metavar="FILE", help="write each result here as a line of JSON")
    add("--home", type=Path, metavar="DIR", help="keep each side's home, with its trails, here")
    add("--bfcl", type=Path, metavar="DIR", help="the folder of BFCL v4 data")
    add("--bfcl-cases", type=int, default=50, metavar="N", help="cases from each file")
    add("--bfcl-seed", type=int, default=1)
    options = parser.parse_args(argv)
    options.parts = options.parts or [part for part in PARTS if part != "bfcl" or options.bfcl]
    options.model = options.model.removeprefix("bundled:")
    if unknown := (set(options.parts) - set(PARTS)) | (set(options.sides) - set(SIDES)):
        parser.error(f"there is no part or side called {', '.join(sorted(unknown))}")
    if "bfcl" in options.parts and not (options.bfcl and (options.bfcl / "possible_answer").is_dir()):
        parser.error("the part bfcl needs --bfcl DIR, a folder that holds possible_answer/")
    return options


def choose(options):
    """Each part's requests, in the order that they run."""
    sources = {
        "agent": lambda: cases.load(*(cases.AGENT_SETS if options.set == "all" else [options.set])),
        "bfcl": lambda: bfcl.load(options.bfcl, options.bfcl_cases, options.bfcl_seed),
        "tools": lambda: crowd.cases(options.seed) if "guided" in options.sides else [],
    }
    plan = {}
    for part in options.parts:
        wanted = [
            case
            for case in sources[part]()
            if case.kind in (options.kind or [case.kind]) and case.id in (options.only or [case.id])
        ]
        plan[part] = cases.interleave(wanted, options.seed)[: options.sample]
    if missing := set(options.only or ()) - {case.id for chosen in plan.values() for case in chosen}:
        raise NotewrightError(f"The chosen parts and set have no request {', '.join(sorted(missing))}.")
    if not any(plan.values()):
        raise NotewrightError("No request fits these options.")
    return plan


def open_sides(options, folder, stack):
    weights = runtimes.model_file(options.model)
    sides = []
    # The tests' tiny model is kept apart from the app's own.
    bundled = weights == catalogue().entry(options.model).path
    model = f"bundled:{options.model}" if bundled else f"gguf:{weights}"
    if "guided" in options.sides:
        runtimes.embedder()
        sides.append(stack.enter_context(closing(Side("guided", folder, model, "guided"))))
    if "baseline" in options.sides and options.no_ollama:
        sides.append(stack.enter_context(closing(Side("baseline", folder, model, "direct"))))
    elif "baseline" in options.sides:
        host = stack.enter_context(runtimes.ollama_server({options.model: weights}))
        side = Side("baseline", folder, f"ollama:{options.model}", "direct", ollama=host)
        sides.append(stack.enter_context(closing(side)))
    return sides


def results(plan, sides, restarts):
    """Run the plan. The sides take turns at each request, so that a busy machine slows them alike."""
    if chosen := plan.get("agent"):
        for side in sides:
            side.warm()
        for case in chosen:
            for side in sides:
                yield "agent", side, case, side.run(case)
        for case in [case for case in chosen if case.kind in TASK_KINDS][:restarts]:
            for side in sides:
                yield "agent", side, case, side.run(case, restart=True)
    for case in plan.get("bfcl", ()):
        for side in sides:
            yield "bfcl", side, case, side.run_bfcl(case)
    if chosen := plan.get("tools"):
        side, tools = sides[0], crowd.extra_tools()
        crowd.install(side.home)
        side.activate()
        if faults := side.workspace.scene_faults():
            raise NotewrightError("\n".join(faults))
        side.peak_bytes = 0
        for case in chosen:
            yield "tools", side, case, side.run(case, agent=crowd.AGENT, extra_tools=tools)


def progress(record):
    line = f"{record['side']:8} {record['id']:18} {'right' if record['right'] else 'WRONG'}"
    if record.get("set", "").endswith("aside"):
        return line
    when = " after a restart" if record.get("restart") else ""
    line += f" {record['seconds']:5.1f}s{when} {record['request'][:90]!r}"
    if not record["right"]:
        calls = [(step.get("name"), step.get("args")) for step in record.get("steps", ())]
        line += f" | {record['reason']} | {calls or record.get('call') or 'no call'}"
        line += f" | {(record.get('answer') or record.get('error', ''))[:160]!r}"
    return line


def main(argv=None):
    options = parse_options(argv)
    plan = choose(options)
    records = []
    with ExitStack() as stack:
        folder = (options.home or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        out = options.out and stack.enter_context(options.out.open("w", encoding="utf-8"))
        sides = open_sides(options, folder, stack)
        memory = stack.enter_context(MemoryWatch(sides))
        try:
            for part, side, case, result in results(plan, sides, options.restarts):
                memory.sample()
                record = {
                    "part": part,
                    "side": side.name,
                    "id": case.id,
                    "kind": case.kind,
                    "request": case.say,
                }
                record |= result | {"model": side.model, "peak_bytes": side.peak_bytes}
                records.append(record)
                print(progress(record), flush=True)
                if out:
                    print(json.dumps(record, ensure_ascii=False), file=out, flush=True)
        finally:
            print("\n" + report(records))


def _names(text):
    return [name.strip() for name in text.split(",") if name.strip()]


if __name__ == "__main__":
    try:
        main()
    except (NotewrightError, OSError, pytest.skip.Exception) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
