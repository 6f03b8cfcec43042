"""The editor: what it takes for code, how soon it takes typing, what a key costs, and its memory at rest.

    python -m tests.benchmarks.editor [--parts code,start,keys,memory] [--commonmark DIR]

Each window is the real `notewright open` in a process of its own. QT_QPA_PLATFORM is offscreen unless set.
"""

import argparse
import compileall
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median, quantiles

import psutil

import notewright
from tests import runtimes
from tests.benchmarks.automations import share, table
from tests.benchmarks.knowledge import Writer, made_up

PARTS = ("code", "start", "keys", "memory")


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("--parts", type=lambda text: text.split(","), help=f"of {','.join(PARTS)} (code needs --commonmark)")
    add("--commonmark", type=Path, metavar="DIR", help="a folder with the CommonMark examples, as spec.json")
    add("--notes", type=int, default=5000, metavar="N")
    add("--starts", type=int, default=5, metavar="N", help="how often to start each window")
    add("--keys", type=int, default=900, metavar="N")
    add("--model", default="smollm2-1.7b", help="a bundled model's name")
    add("--keep", type=Path, metavar="DIR", help="keep the vault here, for next time")
    options = parser.parse_args()
    options.parts = options.parts or [part for part in PARTS if part != "code" or options.commonmark]
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part called {', '.join(sorted(unknown))}")
    if "code" in options.parts and not (options.commonmark and (options.commonmark / "spec.json").is_file()):
        parser.error("the part code needs --commonmark DIR, a folder that holds spec.json")
    return options


def vault(options, folder):
    root = made_up(options.keep or folder, options.notes)
    writer, parts, size = Writer(), [], 0
    while size < 1_000_000:
        part = writer.block() if len(parts) % 8 else f"## {writer.words(1, 4)}"
        parts.append(part if len(parts) % 500 != 7 else "```ask\nWhat is open?\n```")
        size += len(parts[-1].encode()) + 2
    (root / "Long.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    (root / "Welcome.md").write_text("\n\n".join(parts[:20]) + "\n", encoding="utf-8")
    return root


@contextmanager
def window(home, *arguments, **variables):
    """Gives the typist's process, and a way to hear its next finding. It has no model unless given one."""
    places = {"NOTEWRIGHT_HOME": str(home), "NOTEWRIGHT_CACHE": str(home / "cache")}
    command = [sys.executable, "-m", "tests.benchmarks.typist", *map(str, arguments)]
    with subprocess.Popen(command, env=os.environ | places | variables, stdout=subprocess.PIPE) as child:
        process = psutil.Process(child.pid)
        try:
            yield process, lambda: json.loads(child.stdout.readline() or sys.exit("The window ended early."))
        finally:
            with suppress(psutil.NoSuchProcess):
                for each in [*process.children(recursive=True), process]:
                    with suppress(psutil.NoSuchProcess):
                        each.kill()


def code(options, folder):
    from PySide6.QtWidgets import QApplication

    from notewright.desktop.editor.view import NoteView
    from tests.benchmarks import agreement

    examples = json.loads((options.commonmark / "spec.json").read_text(encoding="utf-8"))
    app, view, wrong = QApplication(["agreement"]), NoteView(), defaultdict(list)
    for example in examples:
        for part in agreement.faults(view, example["markdown"]):
            wrong[part].append(str(example["example"]))
    app.quit()
    rows = ([part, str(len(examples) - len(wrong[part])), " ".join(wrong[part])] for part in agreement.PARTS)
    table(["What is code", f"Agrees with markdown-it-py, of {len(examples)}", "Differs in"], rows)


def start(options, folder):
    """From starting Python until a key is in the note and painted. The windows take turns."""
    root, times = vault(options, folder), defaultdict(list)
    for turn in range(options.starts):
        for name, arguments in (("Bare PySide6", ["bare"]), ("Notewright", ["start", root])):
            began = time.time()
            with window(folder / f"start-{turn}", *arguments) as (_, hear):
                for stage in [name] if arguments == ["bare"] else [name, "Notewright's whole window"]:
                    found = hear()
                    times[stage].append((found["at"] - began, found["cpu"]))
    middles = {name: [median(each) for each in zip(*pairs, strict=True)] for name, pairs in times.items()}
    rows = (
        [name, f"{wall:.2f}", f"{wall / middles['Bare PySide6'][0]:.1f}×", f"{cpu:.2f}"]
        for name, (wall, cpu) in middles.items()
    )
    table([f"First key, {options.notes:,} notes", "Seconds, median", "Against bare", "CPU seconds"], rows)


def keys(options, folder):
    runtimes.embedder()
    model = {"NOTEWRIGHT_MODEL": f"gguf:{runtimes.model_file(options.model)}"}
    arguments = "keys", vault(options, folder), options.keys
    with window(folder / "keys", *arguments, **model, NOTEWRIGHT_CACHE=str(runtimes.CACHE)) as (_, hear):
        *_, found = hear(), hear(), hear()

    def spread(seconds):
        p99 = quantiles(seconds, n=100, method="inclusive")[-1]
        return " / ".join(f"{each * 1000:.1f}" for each in (median(seconds), p99, max(seconds)))

    rows = []
    for name, side in (("Notewright", "ours"), ("A bare QPlainTextEdit beside it", "bare")):
        wall, cpu, loaded = zip(*found[side], strict=True)
        rows.append([name, spread(wall), spread(cpu), f"{sum(loaded)} of {len(loaded)}"])
    table(
        ["A key in a 1 MB note", "ms: median / p99 / most", "Its own CPU", "While generating and indexing"],
        rows,
    )
    print(f"Opening the note took {found['opening'] * 1000:.0f} ms of the window's thread.\n")


def memory(options, folder):
    with window(folder / "memory", "stay", vault(options, folder)) as (process, hear):
        notes = [hear(), hear(), hear()][-1]["notes"]
        while share(process, 3) > 0.05:
            pass
        held = sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
    print(f"At rest with {notes:,} notes indexed and no model, it holds {held / 1e6:.0f} MB.\n")


def main():
    options = parse_options()
    # As an installed copy is.
    compileall.compile_dir(Path(notewright.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as scratch, socket.socket() as held:
        # Nothing answers here, so the person's own Ollama is left alone.
        held.bind(("127.0.0.1", 0))
        os.environ["OLLAMA_HOST"] = f"127.0.0.1:{held.getsockname()[1]}"
        os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ.pop("NOTEWRIGHT_MODEL", None)
        for part in options.parts:
            globals()[part](options, Path(scratch))


if __name__ == "__main__":
    main()
