"""Kill the processes that fire automations, over and over, and then check the notes and the database.

    python -m tests.benchmarks.faults [--kills 200] [--seed 1] [--keep FOLDER]

`serve` and `automations run-due` run alone or together, and get `kill -9`. Most kills come a random time
after a fire has begun, the rest a random time after the process has. The seed fixes those choices, but not
how the system shares out its time. Meanwhile another Notewright process adds lines to every note, and an
editor that takes no lock adds lines to those in Shared/.

That editor overwrites whatever came between its read and its save, which nobody can prevent. It saves by
swapping files (Linux only), so it knows what it overwrote. That is counted apart, and excuses nothing else.
"""

import argparse
import ctypes
import json
import os
import random
import re
import signal
import socket
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import apsw

from notewright.cli.app import run as command
from notewright.errors import Conflict
from notewright.vault.seals import is_untouched
from notewright.workspace import Workspace

NOTES = [f"{folder}/{name}.md" for folder in ("Locked", "Shared") for name in ("Jobs", "Data")]
PROSE = ["# Notes", "Café 🤖 with trailing space  ", "\tA tab and a no\u00a0break space"]
KEEP = 3
AIMED = 0.85
PATIENCE = 60
ENTRY = re.compile(r"^> 🤖 \*\*(\S+)\*\* · (\S+ \S+) <!--\w+-->\n((?:>.*\n)+)", re.MULTILINE)
# A line that a fire or an editor adds, whether as a paragraph, an item or a task.
ADDED = re.compile(
    r"(?:- (?:\[ \] )?)?((?:editor|writer) \d+|appended|(?:first|second|third) \d\d:\d\d:\d\d)"
    r"|- \[x\] (Water) 🔁 every day 📅 [\d-]{10} ✅ [\d-]{10}"
)
TASKS = re.compile(r"- \[ \] Water 🔁 every day 📅 [\d-]{10}|- \[ \] Lamp|- \[x\] Lamp ✅ [\d-]{10}")
# The product prunes its own records, so triggers keep a whole copy.
LEDGER = """
CREATE TABLE all_moves (name, cursor, busy);
CREATE TABLE all_fires (run, name, cursor, at, late, status, text);
CREATE TABLE all_news (run, title);
CREATE TRIGGER moved AFTER UPDATE OF cursor ON automations WHEN new.cursor IS NOT old.cursor BEGIN
    INSERT INTO all_moves SELECT new.identity, new.cursor, count(*) FROM fires
    WHERE automation = new.key AND status IS NULL; END;
CREATE TRIGGER begun AFTER INSERT ON fires WHEN new.run NOT NULL BEGIN
    INSERT INTO all_fires SELECT new.run, identity, cursor, new.at, new.late, NULL, '' FROM automations
    WHERE key = new.automation; END;
CREATE TRIGGER ended AFTER UPDATE OF status ON fires BEGIN
    UPDATE all_fires SET status = new.status, text = new.text WHERE run = new.run; END;
CREATE TRIGGER told AFTER INSERT ON inbox BEGIN INSERT INTO all_news VALUES (new.run, new.title); END;
"""


def blocks_of(folder):
    jobs = {
        "log": 'tool math.calculate{"expression": "6*7"}',
        "append": f'tool notes.append{{"path": "{folder}/Jobs.md", "text": "appended"}}',
        "toggle": "toggle Water",
        "scene": f'scene steps{{"path": "{folder}/Data.md"}}',
    }
    if folder == "Locked":
        # What these do cannot be counted once the editor has overwritten some of it.
        jobs |= {"keep": f"tool clock.now\nkeep: {KEEP}", "lamp": "toggle Lamp"}
    return [f"```automation\nid: {folder}-{name}\nevery: 1 sec\ndo: {do}\n```" for name, do in jobs.items()]


def scene():
    nodes = {"now": {"type": "capability", "name": "clock.now"}}
    last = "now"
    steps = [
        ("first", "notes.append", "path"),
        ("second", "tasks.add", "note"),
        ("third", "notes.append", "path"),
    ]
    for word, name, note in steps:
        nodes[f"{word}_text"] = {
            "type": "template",
            "with": {"n": "$now"},
            "text": word + " {{ n.now | slice: 11, 8 }}",
        }
        args = {note: "$input.path", "text": f"${word}_text"}
        nodes[word] = {"type": "capability", "name": name, "args": args, "after": [last]}
        last = word
    nodes["said"] = {"type": "template", "with": {"t": "$third_text"}, "text": "{{ t }}", "after": [last]}
    args = {"type": "object", "properties": {"path": {"type": "string"}}}
    return {"format": 1, "id": "steps", "args": args, "nodes": nodes, "output": "$said"}


def start_of(note):
    folder = note.partition("/")[0]
    tasks = ["- [ ] Water 🔁 every day 📅 2026-01-01\n- [ ] Lamp"]
    text = "\n\n".join([*PROSE, *(blocks_of(folder) if "Jobs" in note else tasks), "The end.\n"])
    return "\ufeff" + text.replace("\n", "\r\n") if folder == "Shared" else text


def set_up(place):
    (place / "home/scenes").mkdir(parents=True)
    (place / "home/scenes/steps.json").write_text(json.dumps(scene()))
    for note in NOTES:
        (place / "vault" / note).parent.mkdir(parents=True, exist_ok=True)
        (place / "vault" / note).write_bytes(start_of(note).encode())
    # With no PATH, `serve` finds nothing to flood the desktop with.
    os.environ.update(NOTEWRIGHT_HOME=str(place / "home"), NOTEWRIGHT_CACHE=str(place / "cache"), PATH="")
    with Workspace(place / "vault") as workspace:
        for each in workspace.automations.current():
            workspace.automations.approve(each)
        workspace.state.query(LEDGER)
        # What is imported here, no fork has to import.
        workspace.vault.watch()
        workspace.call("tasks.list", {})
        workspace.call("math.calculate", {"expression": "1"})


def database(place):
    """It must be closed before a fork, which would share its idea of the file's locks."""
    connection = apsw.Connection(str(next(place.glob("home/vaults/*/state.sqlite"))))
    connection.set_busy_timeout(PATIENCE * 1000)
    return closing(connection)


def fork(place, work, *args):
    sys.stdout.flush()
    if pid := os.fork():
        return pid
    status = 1
    try:
        output = os.open(place / "output.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        for stream in (1, 2):
            os.dup2(output, stream)
        status = work(*args) or 0
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def start(place, words):
    return fork(place, command, [*words.split(), "--vault", str(place / "vault")], None)


def edits(place, who, seed, notes):
    """Each line to add, and to which note, until the run ends."""
    chance, parent = random.Random(f"{who} {seed}"), os.getppid()
    for number in count():
        time.sleep(chance.uniform(0, 0.25))
        if (place / "stop").exists() or os.getppid() != parent:
            return
        yield chance.choice(notes), f"{who} {number}"


def record(place, name, note, lines):
    with (place / f"{name}.jsonl").open("a") as file:
        file.writelines(json.dumps([note, line]) + "\n" for line in lines)


def recorded(place, name):
    file = place / f"{name}.jsonl"
    return (
        Counter(tuple(json.loads(line)) for line in file.read_text().splitlines())
        if file.exists()
        else Counter()
    )


def writer(place, seed):
    with Workspace(place / "vault") as workspace:
        for note, line in edits(place, "writer", seed, NOTES):
            # A write that says that it failed must not be there.
            with suppress(Conflict):
                workspace.call("notes.append", {"path": note, "text": line})
                record(place, "saved", note, [line])


def editor(place, seed):
    swap = ctypes.CDLL(None, use_errno=True).renameat2
    here, exchange = -100, 2
    for note, line in edits(place, "editor", seed, NOTES[2:]):
        file, draft = place / "vault" / note, place / "draft"
        before = file.read_bytes()
        draft.write_bytes(before.replace(b"\r\n", f"\r\n\r\n{line}\r\n".encode(), 1))
        if swap(here, bytes(draft), here, bytes(file), exchange):
            raise OSError(ctypes.get_errno(), "The files cannot be swapped")
        record(place, "saved", note, [line])
        if (displaced := draft.read_bytes()) != before:
            record(place, "overwritten", note, (added_to(displaced) - added_to(before)).elements())
        draft.unlink()


def plain(data):
    return data.decode().removeprefix("\ufeff").replace("\r\n", "\n")


def entry(name, minute, text):
    return f"{name} {minute} {' '.join(text.replace('>', ' ').split())}"


def added_to(data):
    """How often a note holds each added line and each log entry."""
    lines = map(ADDED.fullmatch, plain(data).split("\n"))
    return Counter(
        [*(m[1] or m[2] for m in lines if m), *(entry(*each) for each in ENTRY.findall(plain(data)))]
    )


def in_flight(db, pid):
    """The status of each run whose fire this process has begun and not ended."""
    sql = (
        "SELECT runs.status FROM fires JOIN runs ON runs.id = run WHERE fires.status IS NULL AND owner LIKE ?"
    )
    return [status for (status,) in db.execute(sql, (f"{pid} %",))]


def has_ended(pid):
    return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None


def kill(db, pid, chance, tally):
    if chance.random() < AIMED:
        deadline = time.monotonic() + 1.5
        while not (in_flight(db, pid) or has_ended(pid) or time.monotonic() > deadline):
            time.sleep(0.002)
        time.sleep(chance.uniform(0, 0.15))
    else:
        time.sleep(chance.uniform(0, 0.5))
    os.kill(pid, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if status != -signal.SIGKILL:
        tally["processes that failed" if status else "processes that ended first"] += 1
        return
    statuses = in_flight(db, pid)
    tally["kills"] += 1
    tally["kills with a fire in flight"] += bool(statuses)
    tally["runs interrupted"] += statuses.count("running")
    tally["fires cut off between run and inbox"] += len(statuses) - statuses.count("running")


def lamp_is_wrong(place, db):
    """A toggle that is lost or doubled shows only until the next such one, so each round asks."""
    statuses = [status for (status,) in db.execute("SELECT status FROM all_fires WHERE name = 'Locked-lamp'")]
    return (
        all(statuses)
        and ("[x] Lamp" in plain((place / "vault/Locked/Data.md").read_bytes())) != len(statuses) % 2
    )


def run(place, kills, seed):
    set_up(place)
    chance, tally = random.Random(seed), Counter()
    editors, running = [fork(place, each, place, seed) for each in (writer, editor)], []
    serve, due = "serve", "automations run-due"
    try:
        while tally["kills"] < kills and not tally["processes that failed"]:
            commands = chance.choice([[serve], [serve], [due], [due, serve], [serve, due], [serve, serve]])
            running = [start(place, words) for words in commands[: kills - tally["kills"]]]
            tally["rounds with two processes"] += len(running) == 2
            with database(place) as db:
                while running:
                    kill(db, running[0], chance, tally)
                    running.pop(0)
                tally["wrong toggles"] += lamp_is_wrong(place, db)
    finally:
        (place / "stop").touch()
        for pid in running:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        tally["processes that failed"] += sum(bool(os.waitpid(pid, 0)[1]) for pid in editors)
    tally["processes that failed"] += bool(os.waitpid(start(place, due), 0)[1])
    return tally


def torn(note, data):
    """What is wrong with a note, apart from what was added to it."""
    text, start = plain(data), start_of(note)
    if data.startswith(b"\xef\xbb\xbf") != ("Shared" in note) or data.count(b"\r\n") != data.count(b"\n") * (
        "\r" in start
    ):
        yield f"{note}: its BOM or its line ends have changed"
    if not all(is_untouched(found[0].splitlines()) for found in ENTRY.finditer(text)):
        yield f"{note}: an entry does not match its checksum"

    def rest(text):
        lines = ENTRY.sub("", text).split("\n")
        return [
            "task" if TASKS.fullmatch(line) else line for line in lines if line and not ADDED.fullmatch(line)
        ]

    if rest(text) != rest(plain(start.encode())):
        yield f"{note}: its own text has changed: {set(rest(text)) ^ set(rest(plain(start.encode())))}"
    for part in text.split("```automation\nid: ")[1:]:
        logged = [found[:2] for found in ENTRY.findall(part)]
        if logged != sorted(logged, reverse=True) or any(name != part.split()[0] for name, _ in logged):
            yield f"{note}: the log of {part.split()[0]} is out of order, or holds another's entry"


def effects(fires):
    """What the notes must hold after these fires."""
    expected = Counter()
    dropped = [fire for fire in fires if fire[0] == "Locked-keep"][:-KEEP]
    for fire in fires:
        name, at, late, text, _ = fire
        folder, job = name.split("-")
        if fire not in dropped:
            expected[
                f"{folder}/Jobs.md", entry(name, at[:16].replace("T", " "), "*Late.* " * late + text)
            ] += 1
        if job == "append":
            expected[f"{folder}/Jobs.md", "appended"] += 1
        elif job == "toggle":
            expected[f"{folder}/Data.md", "Water"] += 1
        elif job == "scene":
            expected.update(
                (f"{folder}/Data.md", f"{word} {text[-8:]}") for word in ("first", "second", "third")
            )
    return expected


def check(place):
    """The faults, and some counts."""
    with database(place) as db:

        def rows(sql):
            return list(db.execute(sql))

        faults = [f"database: {row}" for row in rows("PRAGMA integrity_check") if row != ("ok",)]
        faults += [f"database: {row}" for row in rows("PRAGMA foreign_key_check")]
        faults += [
            f"fire not done: {row}" for row in rows("SELECT * FROM all_fires WHERE status IS NOT 'done'")
        ]
        faults += [
            f"run not done: {row}" for row in rows("SELECT id, status FROM runs WHERE status != 'done'")
        ]
        faults += [
            f"approval lost: {row}" for row in rows("SELECT identity FROM automations WHERE meaning = ''")
        ]
        fires = rows("SELECT name, at, late, text, run FROM all_fires WHERE status = 'done' ORDER BY rowid")
        claims = rows("SELECT name, cursor FROM all_fires")
        if sorted(claims) != sorted(set(rows("SELECT name, cursor FROM all_moves WHERE NOT busy"))):
            faults.append("a time that came due did not fire exactly once")
        if Counter(rows("SELECT run FROM all_news")) != Counter(rows("SELECT run FROM all_fires")):
            faults.append("the inbox did not hear of each fire exactly once")
        if lamp_is_wrong(place, db):
            faults.append("a toggle was lost or doubled")
    found = Counter()
    for note in NOTES:
        data = (place / "vault" / note).read_bytes()
        faults += torn(note, data)
        found.update({(note, line): times for line, times in added_to(data).items()})
    saved, overwritten = recorded(place, "saved"), recorded(place, "overwritten")
    expected = effects(fires) + saved
    faults += [f"doubled {times}: {each}" for each, times in (found - expected).items()]
    faults += [f"lost {times}: {each}" for each, times in (expected - found - overwritten).items()]
    faults += [f"left behind: {file.name}" for file in (place / "vault").rglob("*.tmp")]
    output = (place / "output.log").read_text(errors="replace")
    faults += [
        f"output: {line}" for line in re.findall(r"^(?:Traceback|The scheduler).*", output, re.MULTILINE)
    ]
    counts = {
        "fires": len(fires),
        "lines added by the other Notewright process": sum(line.startswith("writer") for _, line in saved),
        "lines added by the lockless editor": sum(line.startswith("editor") for _, line in saved),
        "lines and entries checked": expected.total(),
        "of those, overwritten by the lockless editor": ((expected - found) & overwritten).total(),
    }
    return faults, counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a new folder to work in, which is left for a look")
    options, began = parser.parse_args(), time.monotonic()
    with tempfile.TemporaryDirectory() as scratch, socket.socket() as held:
        # Nothing answers here, so the person's own Ollama is left alone.
        held.bind(("127.0.0.1", 0))
        os.environ["OLLAMA_HOST"] = f"127.0.0.1:{held.getsockname()[1]}"
        place = (options.keep or Path(scratch)).resolve()
        tally = run(place, options.kills, options.seed)
        faults, counts = check(place)
    faults += [f"{key}: {tally[key]}" for key in ("processes that failed", "wrong toggles") if tally[key]]
    print(
        json.dumps(
            dict(+tally) | counts | {"seconds": round(time.monotonic() - began), "faults": faults}, indent=2
        )
    )
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
