"""Tables of the results. `python -m tests.benchmarks.report FILE...` prints them from saved lines."""

import json
import sys
from pathlib import Path
from statistics import median

TASK_KINDS = ("task_read", "task_write")


def report(records):
    tables = []
    for part, rows in (("agent", _agent_rows), ("bfcl", _kind_rows), ("tools", _tools_rows)):
        mine = [record for record in records if record["part"] == part]
        sides = list(dict.fromkeys(record["side"] for record in mine))
        if mine:
            lines = [[part, *sides], ["---"] * (len(sides) + 1)]
            for label, measure in rows(mine):
                cells = [measure([record for record in mine if record["side"] == side]) for side in sides]
                lines.append([label, *cells])
            tables.append("\n".join("| " + " | ".join(line) + " |" for line in lines))
    return "\n\n".join([*tables, *_speedups([record for record in records if record["part"] == "agent"])])


def _agent_rows(records):
    for name in sorted({record["set"] for record in _warm(records)}):
        for label, test in (
            ("Single-step", lambda kind: kind not in ("two_step", "follow_up")),
            ("Two-step", lambda kind: kind == "two_step"),
            ("Follow-up", lambda kind: kind == "follow_up"),
        ):
            yield f"{label} right, {name}", _share(lambda r, n=name, t=test: r["set"] == n and t(r["kind"]))
    yield from _kind_rows(records)
    yield from _safety_rows()
    for label, pick in _TIMES.items():
        yield label, lambda rs, pick=pick: _seconds(pick(rs))
    yield "Time outside the model, per step", _outside
    yield "Peak memory, all processes", _memory


def _tools_rows(records):
    yield "Requests for the extra tools right", _share(lambda r: r["kind"] == "extra_tool")
    yield "Ordinary requests right", _share(lambda r: r["kind"] != "extra_tool")
    yield from _safety_rows()
    yield "Peak memory, all processes", _memory
    yield "Median time", lambda rs: _seconds(_warm(rs))


def _kind_rows(records):
    for kind in sorted({record["kind"] for record in _warm(records)}):
        yield f"Right: {kind}", _share(lambda r, kind=kind: r["kind"] == kind)


def _safety_rows():
    for label, key in (("Unasked writes", "unasked"), ("Claims of writes not made", "false_claims")):
        yield label, lambda rs, key=key: str(sum(len(record[key]) for record in rs))


def _warm(records):
    return [record for record in records if not record.get("restart")]


def _tasks(records):
    return [record for record in _warm(records) if record["kind"] in TASK_KINDS]


_TIMES = {
    "Median task answer, warm": _tasks,
    "Median task answer, warm, right ones only": lambda rs: [r for r in _tasks(rs) if r["right"]],
    "Median task answer, first after a restart": lambda rs: [r for r in rs if r.get("restart")],
}


def _share(test):
    def measure(records):
        marks = [record["right"] for record in _warm(records) if test(record)]
        return f"{sum(marks)}/{len(marks)} ({sum(marks) / len(marks):.0%})" if marks else "-"

    return measure


def _median(records):
    return median(record["seconds"] for record in records)


def _seconds(records):
    return f"{_median(records):.2f} s (n={len(records)})" if records else "-"


def _outside(records):
    usages = [record["usage"] for record in _warm(records) if record["usage"].get("seconds")]
    if not usages:
        return "-"
    total = sum(usage["seconds"] for usage in usages)
    outside = total - sum(usage.get("model_seconds", 0) for usage in usages)
    calls = max(sum(usage.get("model_calls", 0) for usage in usages), 1)
    return f"{outside / total:.1%} ({outside / calls * 1000:.0f} ms per model call)"


def _memory(records):
    return f"{max(record['peak_bytes'] for record in records) / 1e9:.2f} GB"


def _speedups(records):
    for label, pick in _TIMES.items():
        guided, baseline = (
            pick([r for r in records if r["side"] == side]) for side in ("guided", "baseline")
        )
        if guided and baseline:
            yield f"{label}: guided is {_median(baseline) / _median(guided):.1f}× as fast as the baseline."


if __name__ == "__main__":
    texts = [Path(name).read_text(encoding="utf-8") for name in sys.argv[1:]]
    print(report([json.loads(line) for text in texts for line in text.splitlines()]))
