"""Each llama.cpp option beside the default: python -m tests.benchmarks.runtime [MODEL] [--only SECTION]

A cell is "wall / CPU" seconds of the model's process. On a busy machine, trust the CPU time.
"""

import argparse
import os
import tempfile
import time
from dataclasses import replace
from unittest import mock

import psutil

from notewright.cancel import Cancel
from notewright.models.base import Message, Request
from notewright.models.bundled import Bundled
from notewright.runs.events import ignore
from tests.runtimes import model_file

NOTE = (
    "The boiler was serviced on 12 January by Hartley Heating. The engineer replaced the pressure valve and "
    "said that the flue must be checked again before next winter."
)
WISH = "remind me to call the plumber about the leaking tap on friday"
SPANS = [" ".join(WISH.split()[i:j]) for i in range(12) for j in range(i + 1, 13)]
SCHEMA = {
    "type": "object",
    "properties": {"task_text": {"enum": SPANS}, "due_date": {"enum": SPANS}},
    "required": ["task_text", "due_date"],
    "additionalProperties": False,
}
EXAMPLE = [
    Message("user", "remind me to buy milk tomorrow"),
    Message("assistant", '{"task_text": "buy milk", "due_date": "tomorrow"}'),
]
SETUPS = {
    "default": {},
    "mapped weights": {"repack": False},
    "flash attention": {"flash_attention": True},
    "+ 8-bit cache": {"flash_attention": True, "quantised_cache": True},
    "batch 32": {"batch": 32},
    "1 thread": {"threads": 1},
}


class Bench:
    """A model process, for the length of a `with`."""

    def __init__(self, path, **options):
        self.model = Bundled("bench", path, 4096, 60)
        self.model.options = replace(self.model.options, **options)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.model.close()

    def cpu(self):
        return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())

    def megabytes(self):
        return sum(child.memory_info().rss for child in psutil.Process().children()) // 10**6

    def time(self, method, *args):
        wall, cpu = time.perf_counter(), self.cpu()
        self.result = getattr(self.model, method)(*args, Cancel(), ignore)
        return f"{time.perf_counter() - wall:5.2f} / {self.cpu() - cpu:5.2f}"


def row(*cells):
    print("".join(f"{cell!s:18}" for cell in cells), flush=True)


def setups(path):
    story = [
        Message("user", f"{NOTE} Write a long story about that day in the voice of the house's old cat.")
    ]
    row("", "start", "read about 85", "write 8", "MB")
    for name, options in SETUPS.items():
        with Bench(path, draft=False, **options) as bench:
            start = bench.time("warm", Request([]))
            read = bench.time("chat", Request(story, max_tokens=1))
            row(name, start, read, bench.time("chat", Request(story, max_tokens=8)), bench.megabytes())


def writing(path):
    system = Message("system", "Do as asked.")
    fill = Request([system, *EXAMPLE, Message("user", WISH)], schema=SCHEMA)
    copy = Request([system, Message("user", f"Repeat this word for word: {NOTE}")], max_tokens=36)
    row("", "fill", "copy", "tokens")
    for name, options in {"default": {}, "neither": {"draft": False, "batch_forced": False}}.items():
        with Bench(path, **options) as bench:
            cells, tokens = [], []
            for request in (fill, copy):
                bench.time("chat", replace(request, schema=None, max_tokens=1))
                cells.append(bench.time("chat", request))
                tokens.append(bench.result.tokens.reply)
            row(name, *cells, tokens)
    print("neither: forced tokens are generated one by one (fill), and nothing is drafted (copy)")


def prefixes(path):
    examples = [Message("user", "what is due this week"), Message("assistant", "list_tasks")] * 12
    request = Request([*examples, Message("user", "which notes do I have")], stable=len(examples))
    choices = ["list_tasks", "list_notes", "add_task", "read_note"]
    row("", "start and score", "after another", "prompt tokens")
    for name in ("nothing saved", "prefix saved"):
        with Bench(path) as bench:
            first = bench.time("score", request, choices)
            bench.time("chat", Request([Message("system", "Hi")], max_tokens=1))
            row(name, first, bench.time("score", request, choices), bench.result.tokens.prompt)


def main():
    sections = {section.__name__: section for section in (setups, writing, prefixes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="smollm2-1.7b")
    parser.add_argument("--only", choices=sections)
    args = parser.parse_args()
    path = model_file(args.model)
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, NOTEWRIGHT_CACHE=cache):
        for name in [args.only] if args.only else sections:
            print(f"\n{name} (load average {psutil.getloadavg()[0]:.1f})")
            sections[name](path)


if __name__ == "__main__":
    main()
