"""How long it takes to refuse input past each limit, beside accepting an ordinary file of that kind.

python -m tests.benchmarks.limits [WORD]

Each is a whole command, start-up included, that may not take 1 GB. WORD picks the lines that have it.
"""

import json
import os
import resource
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import docx

from notewright.folders import shipped
from tests.product.past_limits import DEEP_JSON, YAML, bomb, command, endless, huge, model_server

TRIES = 3
BASE = "filters: price > 1\n"


def written(file, text):
    file.write_text(text, encoding="utf-8")
    return file


def cases(root):
    """(kind, input, what must be said, the command, its variables). Files are made on the way."""

    def tool(name, file, **more):
        return "tool", name, json.dumps({"path": file.name, **more})

    note = root / "Note.md"
    yield "note", "ordinary", "Note.md", tool("notes.append", written(note, "Dig.\n" * 500), text="x"), {}
    yield "note", "3 GB", "over 20 MB", tool("notes.append", huge(note), text="x"), {}
    note.unlink()

    letter = docx.Document()
    letter.add_paragraph("Mend the fence.")
    letter.save(file := root / "Letter.docx")
    yield "document", "ordinary", "Mend the fence", tool("documents.read", file), {}
    yield "document", "ordinary, indexed", "1", ("index", "--keywords-only"), {}
    yield "document", "3 GB", "100 MB", tool("documents.read", huge(file)), {}
    yield "document", "3 GB, indexed", "100 MB", ("index", "--keywords-only"), {}
    yield "document", "1 GB unpacked", "MB when unpacked", tool("documents.read", bomb(file)), {}

    file = file.rename(root.parent / "mod.zip")
    yield "zip", "1 GB unpacked", "20 MB", ("mods", "install", file), {}
    with zipfile.ZipFile(file, "w") as archive:
        agent = {"id": "host", "description": "Greets.", "prompt": "Greet."}
        archive.writestr("mod.json", json.dumps({"format": 1, "id": "cafe", "agents": [agent]}))
    yield "zip", "ordinary", "cafe", ("mods", "install", file), {}

    file, ordinary = root.parent / "scene.json", next(shipped("scenes").rglob("list_tasks.json"))
    yield "scene", "ordinary", "[]", ("scenes", "check", ordinary, "--json"), {}
    yield "scene", "3 GB", "over 20 MB", ("scenes", "check", huge(file)), {}
    yield "scene", "nesting", "nested too deeply", ("scenes", "check", written(file, DEEP_JSON)), {}

    base, table = written(root / "Prices.base", BASE), ("table", "Prices.base")
    written(note, "---\nprice: 4\n---\n")
    yield "base", "ordinary", "Note", table, {}
    for name, (yaml, limit) in YAML.items():
        written(base, yaml)
        yield "base", name, limit, table, {}
    written(base, BASE)
    yield "front matter", "ordinary", "Note", table, {}
    for name, (yaml, limit) in YAML.items():
        written(note, f"---\n{yaml}---\n")
        yield "front matter", name, limit, table, {}
    note.unlink()

    reply = {"choices": [{"delta": {"content": "Good day."}, "finish_reason": "stop"}]}
    with model_server(lambda: [f"data: {json.dumps(reply)}\n\ndata: [DONE]\n\n".encode()]) as chosen:
        yield "model reply", "ordinary", "Good day.", ("ask", "Hello"), chosen
    with model_server(lambda: endless("identity")) as chosen:
        yield "model reply", "endless", "over 20 MB", ("ask", "Hello"), chosen
    with model_server(lambda: endless("gzip"), "gzip") as chosen:
        yield "model reply", "endless, gzip", "compressed its reply", ("ask", "Hello"), chosen


def processor_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def timed(root, expected, words, variables):
    # What was read of a file is kept, and would spare the later tries the work.
    for kept in [*root.parent.rglob("tables.cache"), *root.parent.rglob("index.sqlite*")]:
        kept.unlink()
    start, used = time.perf_counter(), processor_seconds()
    said = command(root, *words, **variables)
    assert expected in said, said
    return time.perf_counter() - start, processor_seconds() - used


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"NOTEWRIGHT_HOME": f"{folder}/home", "NOTEWRIGHT_CACHE": f"{folder}/cache"}
        (root := Path(folder, "vault")).mkdir()
        print(f"{f'The least of {TRIES}, in seconds':<36}{'clock':>6}{'processor':>11}")
        for kind, name, *run in cases(root):
            if " ".join(sys.argv[1:]) in (label := f"{kind}: {name}"):
                clock, processor = map(min, zip(*(timed(root, *run) for _ in range(TRIES)), strict=True))
                print(f"{label:<36}{clock:>6.2f}{processor:>11.2f}", flush=True)


if __name__ == "__main__":
    main()
