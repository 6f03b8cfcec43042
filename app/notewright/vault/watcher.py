"""Notices what other programs do in the vault. Its reports are hints: readers compare the content."""

import os
import threading
from collections.abc import Callable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver
from watchdog.observers.polling import PollingObserver

from notewright.vault import files
from notewright.vault.places import is_there

# One save is several events. They are gathered for this many seconds.
GATHER = 0.15
# Windows reports a folder that is deleted or moved out as a deleted file.
DELETED_MAY_BE_FOLDER = os.name == "nt"


class Watcher(events.FileSystemEventHandler):
    def __init__(self, root: Path, announce: Callable[[set[str], list[tuple[str, str]]], None]) -> None:
        self._root = root
        self._announce = announce
        self._lock = threading.Lock()
        self._paths: set[str] = set()
        self._moves: list[tuple[str, str]] = []
        self._timer: threading.Timer | None = None
        try:
            self._observer = self._start(Observer())
        except OSError:
            # The system has run out of watches.
            self._observer = self._start(PollingObserver(timeout=2))

    def _start(self, observer: BaseObserver) -> BaseObserver:
        observer.schedule(self, str(self._root), recursive=True)
        observer.start()
        return observer

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        moves = []
        if isinstance(event, events.EventsLostEvent):
            notes, folders = files.scan(self._root, wanted=files.is_note_or_document)
            paths = {"", *notes, *folders}
        elif event.event_type in ("created", "deleted", "moved") or (
            # Reading a note is an event too, and a folder is "modified" whenever a file in it is.
            event.event_type in ("modified", "attrib") and not event.is_directory
        ):
            places = (Path(os.fsdecode(place)) for place in (event.src_path, event.dest_path) if place)
            ends = [p.relative_to(self._root).as_posix() for p in places if p.is_relative_to(self._root)]
            paths = {path for path in ends if "/." not in "/" + path and files.is_text(path)}
            if not (event.is_directory or (DELETED_MAY_BE_FOLDER and event.event_type == "deleted")):
                paths = set(filter(files.is_listed, paths))
            # A folder's move comes with a synthetic one for each thing in it.
            if event.event_type == "moved" and len(paths) == 2 and not event.is_synthetic:
                moves.append((ends[0], ends[1]))
        else:
            return
        with self._lock:
            self._paths |= paths
            self._moves += moves
            if self._paths and not self._timer:
                self._timer = threading.Timer(GATHER, self._report)
                self._timer.daemon = True
                self._timer.start()

    def _report(self) -> None:
        with self._lock:
            paths, self._paths, self._timer = self._paths, set(), None
            moves, self._moves = self._moves, []
        # Some editors save by moving the note aside and writing a new one.
        self._announce(paths, [move for move in moves if not is_there(self._root, move[0])])

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()
        with self._lock:
            if self._timer:
                self._timer.cancel()
