"""Keeping up with the vault: increments, documents, the background, other processes and damage."""

import os
import shutil
import subprocess
import sys

import psutil
import pytest
from watchdog.events import EventsLostEvent, FileDeletedEvent

from notewright.cancel import Cancel
from notewright.errors import Cancelled
from notewright.knowledge import reading, worker
from notewright.settings import Settings
from notewright.vault import watcher
from tests.knowledge.indexes import install_embedder, opened, paths, put, until
from tests.models.servers import mock_server

LONG = "\n\n".join(f"Paragraph {n} is about topic {n}. " * (1 + n % 3 * 8) for n in range(9))
MANY = {f"Many/{n}.md": f"Note number{n} of many." for n in range(60)}


@pytest.fixture
def settings():
    return Settings()


@pytest.fixture
def both(root, home, settings):
    put(root, {"Long.md": LONG, "Work/Acme.md": "The budget is agreed."})
    with opened(root, home, settings) as both:
        yield both


@pytest.fixture
def index(both):
    return both[1]


def idle(notes):
    return lambda status: status.notes == notes and not status.working


def test_only_changed_notes_are_cut_again(index, root, monkeypatch):
    index.refresh()
    seen, cut = [], reading.cut
    monkeypatch.setattr(reading, "cut", lambda text: seen.append(text) or cut(text))
    (root / "Long.md").touch()
    (root / "Work/Acme.md").write_text("The plumber left.")
    assert [hit["text"] for hit in index.search("plumber budget")] == ["The plumber left."]
    assert set(seen) == {"The plumber left."}
    (root / "Work/Acme.md").write_text("The painter left.")
    assert paths(index.search("painter")) == ["Work/Acme.md"]
    (root / "Work/Acme.md").unlink()
    assert index.search("painter") == []


def test_only_new_text_is_embedded(index, root, home):
    install_embedder()
    assert index.refresh(embed=False)["embedded"] == 0
    assert "notewright index" in index.status().keywords_only
    assert index.refresh() == {"notes": 2, "chunks": 13, "embedded": 13}
    with opened(root, home) as (_, again):
        assert again.refresh()["embedded"] == 0
    (root / "Long.md").rename(root / "Work/Renamed.md")
    assert index.refresh()["embedded"] == 0
    assert paths(index.search("renamed", 1)) == ["Work/Renamed.md"]
    put(root, {"Work/Renamed.md": LONG.replace("topic 0.", "topic 0, and much else besides. " * 5)})
    assert index.refresh() == {"notes": 2, "chunks": 13, "embedded": 1}
    assert index.status().embedded == 13


def test_a_cancelled_build_goes_on_where_it_stopped(index, root):
    install_embedder()
    put(root, MANY)
    cancel = Cancel()
    with pytest.raises(Cancelled):
        index.refresh(emit=lambda event: event.done and cancel.set(), cancel=cancel)
    status = index.status()
    assert 0 < status.embedded < status.chunks
    assert index.refresh()["embedded"] == status.chunks - status.embedded


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("old", {"a.tmp.md", "Older/c.md"}),
        ("/Old/", {"a.tmp.md", "X/Old/b.md", "Older/c.md"}),
        ("*.tmp.md", {"Old/a.md", "X/Old/b.md", "Older/c.md"}),
        ("X/**", {"a.tmp.md", "Old/a.md", "Older/c.md"}),
        ("**/Old/*.md", {"a.tmp.md", "Older/c.md"}),
        ("[", {"a.tmp.md", "Old/a.md", "X/Old/b.md", "Older/c.md"}),
    ],
)
def test_skipped_patterns_and_dot_folders(index, root, settings, pattern, left):
    put(root, dict.fromkeys(["a.tmp.md", "Old/a.md", "X/Old/b.md", "Older/c.md", ".git/d.md"], "walrus"))
    assert len(index.search("walrus")) == 4
    settings.skip = [pattern, ""]
    assert set(paths(index.search("walrus"))) == left


def test_documents_are_searched_and_bad_ones_named(index, root):
    put(root, {"Prices.csv": "Item,Price\nKayak,300\n", "Work/Bad.pdf": b"%PDF-1.4 torn", "~$Lock.docx": "x"})
    [hit] = index.search("kayak")
    assert (hit["title"], hit["text"]) == ("Prices.csv", "Item: Kayak; Price: 300")
    [(path, reason)] = index.status().skipped.items()
    assert path == "Work/Bad.pdf" and reason.startswith("Bad.pdf ")
    (root / path).unlink()
    index.refresh()
    assert index.status().skipped == {}


@pytest.mark.parametrize("failure", ["os._exit(9)", "re.match('(a+)+b', 'a' * 99)"])
def test_a_parser_that_crashes_or_hangs_costs_only_its_file(index, root, tmp_path, monkeypatch, failure):
    put(tmp_path, {"parsers/pypdfium2.py": f"import os, re\n{failure}\n"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "parsers"), prepend=os.pathsep)
    if "match" in failure:
        monkeypatch.setattr(worker, "JOB_SECONDS", 0.5)
    put(root, {"Bad.pdf": b"%PDF-1.4"})
    index.refresh()
    monkeypatch.setattr(worker, "JOB_SECONDS", 120)
    put(root, {"Good.txt": "walrus"})
    assert paths(index.search("walrus")) == ["Good.txt"]
    assert "Bad.pdf crashed its reader" in index.status().skipped["Bad.pdf"]


def test_the_background_follows_outside_changes(both, root, tmp_path):
    vault, index = both
    install_embedder()
    index.start()
    until(index, idle(2))
    put(root, MANY)
    status = until(index, idle(62))
    assert status.embedded == status.chunks
    (root / "Many").rename(root / "Moved")
    put(root, {".draft": "An atomic walrus."})
    (root / ".draft").replace(root / "Work/Acme.md")
    (root / "Long.md").unlink()
    until(index, idle(61))
    assert paths(index.search("number7 walrus", 2)) in (
        ["Moved/7.md", "Work/Acme.md"],
        ["Work/Acme.md", "Moved/7.md"],
    )
    shutil.move(root / "Moved", tmp_path / "Out")
    until(index, idle(1))

    vault._watcher._observer.unschedule_all()
    put(root, {"Unseen.md": "narwhal"})
    assert "Unseen.md" not in paths(index.search("narwhal"))
    vault._watcher.on_any_event(EventsLostEvent(str(root)))
    until(index, idle(2))


def test_a_folder_that_goes_as_windows_reports_it(both, root, monkeypatch):
    vault, index = both
    monkeypatch.setattr(watcher, "DELETED_MAY_BE_FOLDER", True)
    index.start()
    until(index, idle(2))
    vault._watcher._observer.unschedule_all()
    shutil.rmtree(root / "Work")
    vault._watcher.on_any_event(FileDeletedEvent(str(root / "Work")))
    until(index, idle(1))


def test_a_change_of_case_leaves_no_double_where_the_old_name_still_opens(index, root, monkeypatch):
    put(root, {"Work/Prices.txt": "The budget is tight."})
    index.refresh()
    (root / "Work").rename(root / "WORK")
    look = reading._look
    monkeypatch.setattr(reading, "_look", lambda file: look(file.replace("/Work/", "/WORK/")))
    assert sorted(paths(index.search("budget"))) == ["WORK/Acme.md", "WORK/Prices.txt"]
    assert (index.status().notes, index.status().skipped) == (3, {})


def test_a_document_that_goes_during_a_pause_is_not_found(index, root, settings):
    put(root, {"Gone.txt": "walrus", "Private.txt": "walrus", "Kept.txt": "walrus"})
    index.start()
    until(index, idle(5))
    index.pause()
    (root / "Gone.txt").unlink()
    settings.skip = ["Private*"]
    assert paths(index.search("walrus")) == ["Kept.txt"]


def test_a_search_sees_a_write_while_the_background_rests(both, root):
    vault, index = both
    install_embedder()
    put(root, MANY)
    index.pause()
    index.start()
    assert until(index, lambda status: status.working).notes == 0
    vault.write("New.md", None, "walrus", "agent")
    assert paths(index.search("walrus")) == ["New.md"]
    with index.yielding():
        index.resume()
        # A slow embedder's backlog must not hold up a search.
        assert paths(index.search("walrus")) == ["New.md"]
        assert index.status().embedded == 0
        assert until(index, lambda status: status.working and not status.paused).embedded == 0
    status = until(index, idle(63))
    assert status.embedded == status.chunks


def test_a_killed_process_leaves_no_child_and_its_work_is_kept(root, home):
    install_embedder()
    put(root, MANY)
    script = (
        "import sys; from pathlib import Path; from tests.knowledge.indexes import opened\n"
        "with opened(*map(Path, sys.argv[1:])) as (_, index):\n"
        "    sys.modules['notewright.knowledge.index'].REPORT = 0\n"
        "    index.subscribe(lambda status: status.embedded and (print(flush=True), input()))\n"
        "    index.start(); index._thread.join()"
    )
    command = [sys.executable, "-c", script, root, home]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        [child] = psutil.Process(process.pid).children()
        process.kill()
    psutil.wait_procs([child], timeout=5)
    assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE
    with opened(root, home) as (_, index):
        assert 0 < index.refresh()["embedded"] < 60


def test_changing_the_embedder_rebuilds_and_a_failing_one_leaves_keywords(index, settings, monkeypatch):
    install_embedder()
    index.refresh()
    with mock_server() as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        server.be_ollama({"tiny:latest": {"capabilities": ["embedding"]}})
        server.routes["/api/embed"] = lambda e: e.reply(
            {
                "embeddings": [
                    [1, 0, -1] if "budget" in t or "money" in t else [-1, 1, 0] for t in e.body["input"]
                ]
            }
        )
        settings.embedder = "ollama:tiny"
        assert index.refresh()["embedded"] == 13
        assert paths(index.search("money")) == ["Work/Acme.md"]
        server.routes["/api/embed"] = lambda e: e.reply({"embeddings": [[0, 0, 0]]})
        assert paths(index.search("budget")) == ["Work/Acme.md"]
        assert "no usable vectors" in index.status().keywords_only
    settings.embedder = ""
    assert index.refresh()["embedded"] == 13


@pytest.mark.parametrize("kept", [0, 4096, 20000])
def test_a_damaged_index_rebuilds_itself(index, root, home, kept):
    index.refresh()
    index.close()
    file = home / "index.sqlite"
    data = file.read_bytes()
    file.write_bytes(data[:kept] + b"\xab" * (len(data) - kept))
    with opened(root, home) as (_, again):
        assert paths(again.search("budget")) == ["Work/Acme.md"]


def test_a_damaged_vector_rebuilds_the_index(index):
    install_embedder()
    index.refresh()
    with index._tables.writing() as database:
        database.query("UPDATE vectors SET vector = ? WHERE rowid = 1", b"\xff" * 4 * 384)
    assert paths(index.search("budget", 1)) == ["Work/Acme.md"]
    assert index._tables.generation == 2


def test_an_index_deleted_under_the_background_comes_back(index, home):
    index.start()
    until(index, idle(2))
    for file in home.glob("index.sqlite*"):
        file.unlink()
    assert paths(index.search("budget")) == ["Work/Acme.md"]


def test_processes_share_the_index(root, home):
    put(root, {f"{n}.md": f"walrus {n}" for n in range(600)})
    script = (
        "import sys; from pathlib import Path; from tests.knowledge.indexes import opened\n"
        "with opened(*map(Path, sys.argv[1:])) as (_, index): print(len(index.search('walrus', 1000)))"
    )
    started = [
        subprocess.Popen([sys.executable, "-c", script, root, home], stdout=subprocess.PIPE) for _ in "ab"
    ]
    assert [process.communicate()[0].strip() for process in started] == [b"600", b"600"]


@pytest.mark.parametrize(
    ("more", "limit"),
    [("a: " + "word " * 41_000, "200,000 characters"), ("a: " + "[" * 60 + "]" * 60, "50 levels")],
    ids=["long", "deep"],
)
def test_front_matter_past_a_limit_is_searched_and_named(index, root, more, limit):
    names = "---\ntags: [zoo]\naliases: [Walrus]\n"
    put(root, {"Big.md": f"{names}{more}\n---\nTusks.", "Torn.md": "---\ntags: [\n---\n"})
    for query in ("walrus", "tusks tag:zoo"):
        assert paths(index.search(query)) == ["Big.md"]
    status = index.status()
    assert list(status.skipped) == ["Big.md"] and limit in status.skipped["Big.md"]
    assert status.notes == 4
    put(root, {"Big.md": f"{names}---\n"})
    index.refresh()
    assert index.status().skipped == {}
