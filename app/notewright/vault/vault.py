"""A folder of notes, and the one path by which they change."""

import logging
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from notewright.errors import BadInput, Conflict, NotewrightError, explained
from notewright.folders import MOST_BYTES, TOO_LARGE, locked, read_whole
from notewright.store.database import Database
from notewright.strings import numbered
from notewright.vault import files, history
from notewright.vault.moves import Moves
from notewright.vault.text import merge
from notewright.vault.unsaved import Unsaved

if TYPE_CHECKING:
    from notewright.vault.watcher import Watcher

# How often a write starts over because the note changed under it.
ATTEMPTS = 20
LOCK_SECONDS = 15


@dataclass(frozen=True)
class Note:
    path: str
    # Exact: a BOM is "\ufeff" and line ends are untouched.
    text: str
    # Why it cannot be changed, or "".
    read_only: str = ""


@dataclass(frozen=True)
class Change:
    path: str
    # None is an absent note.
    before: str | None
    after: str | None
    who: str
    run: str | None = None


class Buffer(Protocol):
    """An open note. It is called on worker threads, with none of the vault's locks held."""

    def text(self) -> str:
        """The exact text, unsaved typing included."""

    def replace(self, before: str, after: str) -> bool:
        """Make one undo step and save it, or return False if the text is no longer `before`."""


class Vault:
    def __init__(self, root: Path, state: Database, clock: Callable[[], datetime]) -> None:
        self.root = root.resolve()
        self._state = state
        self.history = history.History(self.root, state, clock)
        self.unsaved = Unsaved(self, state)
        self.moves = Moves(self, state, clock)
        self._writing = threading.Lock()
        self._buffers: dict[str, Buffer] = {}
        self._subscribers: dict[object, Callable[[set[str]], None]] = {}
        # Each hears of a move, by us or another program, before subscribers do. Open notes follow it there.
        self.followers: list[Callable[[str, str], None]] = []
        self._watcher: Watcher | None = None
        self._watching, self._closed = threading.Lock(), False

    def entries(self, folder: str = "") -> dict[str, files.Entry]:
        return files.scan(self.root, folder.strip("/"))[0]

    def notes(self, folder: str = "") -> list[str]:
        return list(self.entries(folder))

    def documents(self, folder: str = "") -> dict[str, files.Entry]:
        """The PDFs, office files and other documents that can be read but not changed."""
        return files.scan(self.root, folder.strip("/"), files.is_document)[0]

    def folders(self) -> list[str]:
        return files.scan(self.root, wanted=lambda _: False)[1]

    def real(self, path: str) -> str:
        """Where the path leads, symlinks followed. BadInput unless that is a place for a note."""
        return files.real_path(self.root, path)

    def exists(self, path: str) -> bool:
        try:
            return (self.root / self.real(path)).is_file()
        except (BadInput, OSError):
            return False

    def read(self, path: str) -> Note:
        """The note as the person sees it: from its buffer, if it is open."""
        buffer = self._buffer(path)
        if buffer is None:
            return self.read_disk(path)
        return Note(path, buffer.text(), self.read_disk(path).read_only if self.exists(path) else "")

    def text_of_listed(self, path: str) -> str:
        """As `read`, for a path that a listing just gave as a real one. It is not checked again."""
        if (buffer := self._buffers.get(path)) is not None:
            return buffer.text()
        return self.text_on_disk(path)

    def text_on_disk(self, path: str) -> str:
        """The saved text, for a path that is known to be a note's."""
        with explained(f"read {path}"):
            return files.decode(read_whole(f"{self.root}/{path}"))[0]

    def read_disk(self, path: str) -> Note:
        file = self.root / self.real_or_base(path)
        with explained(f"read {path}"):
            data = files.read_bytes(file)
            if data is None:
                raise BadInput(f"There is no note {path}. Check the name, or create it.")
            return _note(path, file, data)

    def write(
        self, path: str, before: str | None, after: str | None, who: str, run: str | None = None
    ) -> Change:
        """Turn `before` into `after`, merging with what changed meanwhile. None creates, or trashes."""
        buffer = self._buffer(path)
        if buffer is None or before is None:
            return self._write_disk(path, lambda now: _merged(path, before, after, now), who, run)
        if after is not None:
            return self.update(path, lambda now: _merged(path, before, after, now) or "", who, run)
        _merged(path, before, None, buffer.text())
        change = self._write_disk(path, lambda now: None, who, run)
        if change.before != before:
            # Typing that was never saved is not in the trashed file.
            with self.history.recorded(path, _encode(path, before), None, who, run):
                return Change(path, before, None, who, run)
        return change

    def update(self, path: str, change: Callable[[str], str], who: str, run: str | None = None) -> Change:
        """Apply `change` to the text as it is now, and again if it moves on before the result lands."""
        made = self._update(path, change, who, run)
        if who == history.LOG:
            with suppress(NotewrightError):
                self.history.fold_log(path)
        return made

    def _update(self, path: str, change: Callable[[str], str], who: str, run: str | None) -> Change:
        for _ in range(ATTEMPTS):
            note = self.read(path)
            after = change(note.text)
            if after == note.text:
                return Change(path, after, after, who, run)
            if note.read_only:
                raise BadInput(note.read_only)
            with suppress(_Stale):
                buffer = self._buffer(path)
                if buffer is None:
                    return self._write_disk(path, _only_from(note.text, after), who, run)
                old, new = _encode(path, note.text), _encode(path, after)
                with self.history.recorded(path, old, new, who, run):
                    if not buffer.replace(note.text, after):
                        raise _Stale
                self._announce({path})
                return Change(path, note.text, after, who, run)
        raise Conflict(f"{path} keeps changing, so nothing was written. Try again.")

    def save(self, path: str, before: str | None, after: str) -> str:
        """Save a buffer that last saw `before` on disk. Returns what is there now, outside edits merged."""

        def saved(now: str | None) -> str | None:
            return after if now == after else _merged(path, before, after, now)

        change = self._write_disk(path, saved, history.PERSON, None)
        if change.before != change.after:
            # The note is saved. Failing to tidy its history must not say otherwise.
            with suppress(NotewrightError):
                self.history.fold_autosave(path)
        return change.after or ""

    def untrash(self, name: str, path: str, who: str, run: str | None = None) -> None:
        """Move a file out of the trash as it is, with its bytes and permissions."""
        file = self.root / self.real_or_base(path)
        with explained(f"restore {path}"), self._locked():
            source = files.trash_folder(self.root) / name
            if os.path.lexists(self.root / path):
                raise Conflict(f"{path} exists already, so nothing was restored.")
            file.parent.mkdir(parents=True, exist_ok=True)
            data = b"" if source.is_symlink() else source.read_bytes()
            with self.history.recorded(path, None, data, who, run, draft=source):
                if source.is_symlink():
                    source.rename(file)
                else:
                    files.put_new(source, file)
                files.sync_name(file)
            source.unlink(missing_ok=True)
        self._announce({path})

    def move(self, old: str, new: str, landed: Callable[[], None]) -> None:
        """The file or folder alone, for `moves`. `landed` is called before any other write can come."""
        with explained(f"move {old}"), self._locked():
            files.move(self.root / old, self.root / new)
            landed()
        self._announce({old, new}, [(old, new)])

    def require_changeable(self, path: str) -> None:
        """Raise now what a write to the note would."""
        note = self.read(path)
        if note.read_only:
            raise BadInput(note.read_only)
        if buffer := self._buffer(path):
            buffer.replace(note.text, note.text)

    def free_name(self, path: str, remark: str) -> str:
        """A path beside the note's, such as "Plan (my copy 2).md"."""
        stem, ending = path.rpartition(".")[0], "base" if files.is_base(path) else "md"
        names = (f"{stem} ({each}).{ending}" for each in numbered(remark, " "))
        return next(name for name in names if not os.path.lexists(self.root / name))

    def settle(self) -> None:
        """Decide the writes that a process died in. Until then, one of them may yet be taken back."""
        with explained("finish an interrupted save"), self._locked():
            pass

    def sweep(self) -> None:
        """Remove the drafts that killed processes left."""
        if found := files.drafts(self.root):
            with explained("remove old drafts"), self._locked():
                for draft in set(found) - self.history.undecided_drafts():
                    with suppress(OSError):
                        draft.unlink()

    def attach(self, path: str, buffer: Buffer) -> None:
        self._buffers[path] = buffer

    def detach(self, path: str) -> None:
        self._buffers.pop(path, None)

    def is_open(self, path: str) -> bool:
        return path in self._buffers

    def open_notes(self) -> set[str]:
        return set(self._buffers)

    def subscribe(self, callback: Callable[[set[str]], None]) -> Callable[[], None]:
        """Hear which notes, bases, documents or folders changed. Returns the function that ends it."""
        key = object()
        self._subscribers[key] = callback

        def unsubscribe() -> None:
            self._subscribers.pop(key, None)

        return unsubscribe

    def watch(self) -> None:
        """Announce other programs' changes too."""
        from notewright.vault.watcher import Watcher

        with self._watching, explained(f"watch {self.root}"):
            if not self._closed:
                self._watcher = self._watcher or Watcher(self.root, self._announce)

    def close(self) -> None:
        self._subscribers.clear()
        self.followers.clear()
        with self._watching:
            watcher, self._watcher, self._closed = self._watcher, None, True
        if watcher:
            watcher.close()

    def real_or_base(self, path: str) -> str:
        """A base is read and written as a note is. To `real` and `exists`, and so to agents, it is none."""
        return files.real_path(self.root, path, files.is_base if files.is_base(path) else files.is_markdown)

    def _buffer(self, path: str) -> Buffer | None:
        real = self.real_or_base(path)
        return self._buffers.get(path, self._buffers.get(real))

    def _write_disk(
        self, path: str, change: Callable[[str | None], str | None], who: str, run: str | None
    ) -> Change:
        real = self.real_or_base(path)
        with explained(f"save {path}"), self._locked():
            for _ in range(ATTEMPTS):
                with suppress(_Moved):
                    made = self._attempt(path, self.root / real, change, who, run)
                    break
            else:
                raise Conflict(f"{path} keeps changing, so nothing was written. Try again.")
        if made.before != made.after:
            self._announce({path, real})
        return made

    def _attempt(
        self, path: str, file: Path, change: Callable[[str | None], str | None], who: str, run: str | None
    ) -> Change:
        old = files.read_bytes(file)
        note = None if old is None else _note(path, file, old)
        before = note.text if note else None
        after = change(before)
        if after == before:
            return Change(path, before, after, who, run)
        if after is None:
            target = files.place_in_trash(self.root, path)
            with self.history.recorded(path, old, None, who, run, trash=target.name):
                (self.root / path).rename(target)
            return Change(path, before, None, who, run)
        if note and note.read_only:
            raise BadInput(note.read_only)
        if not self.root.is_dir():
            raise NotewrightError(f"The vault's folder {self.root} is gone. Bring it back, then save again.")
        new = _encode(path, after)
        with (
            files.drafted(file, new) as draft,
            self.history.recorded(path, old, new, who, run, draft=draft),
        ):
            # Other editors do not take our lock, and syncing the draft took time.
            if files.read_bytes(file) != old:
                raise _Moved
            if old is None:
                files.put_new(draft, file)
            elif not files.swap(draft, file):
                draft.replace(file)
            elif (theirs := draft.read_bytes()) != old:
                self._give_way(path, draft, file, theirs, new)
            files.sync_name(file)
        return Change(path, before, after, who, run)

    def _give_way(self, path: str, draft: Path, file: Path, theirs: bytes, ours: bytes) -> None:
        """Another editor saved in the instant before the swap. Put its text back, and start over."""
        if files.swap(draft, file) and draft.read_bytes() == ours:
            raise _Moved
        # It saved or deleted the note once more. Its newest word stands, and the other stays as a version.
        self.history.keep(path, theirs)
        if file.exists() and draft.read_bytes() != theirs:
            draft.replace(file)
        raise NotewrightError(f"{path} keeps changing in another program. Check whether the change was made.")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        busy = NotewrightError("Another Notewright process is writing to this vault. Try again.")
        with self._writing, locked(self._state.path.with_name("write.lock"), LOCK_SECONDS, busy):
            # Before another write covers the traces.
            self.history.settle()
            yield

    def _announce(self, paths: set[str], moves: Sequence[tuple[str, str]] = ()) -> None:
        calls = [partial(follow, *move) for move in moves for follow in self.followers]
        for call in calls + [partial(each, set(paths)) for each in list(self._subscribers.values())]:
            try:
                call()
            except Exception:
                # The write has happened, and the others must still hear of it.
                logging.getLogger(__name__).exception("A subscriber to the vault failed")


class _Moved(Exception):
    """The file changed while its draft was being written."""


class _Stale(Exception):
    """The text that an update was computed from is no longer the note's."""


def _only_from(before: str, after: str) -> Callable[[str | None], str]:
    def change(now: str | None) -> str:
        if now != before:
            raise _Stale
        return after

    return change


def _merged(path: str, before: str | None, after: str | None, now: str | None) -> str | None:
    if now == before:
        return after
    if before is None:
        raise Conflict(f"{path} exists already. Choose another name, or add to that note.")
    if now is None:
        raise Conflict(f"{path} was moved or deleted meanwhile, so nothing was written.")
    merged = None if after is None else merge(before, after, now)
    if merged is None:
        raise Conflict(f"{path} was changed meanwhile in the same place, so nothing was written.")
    return merged


def _note(path: str, file: Path, data: bytes) -> Note:
    text, is_utf8 = files.decode(data)
    if not is_utf8:
        return Note(
            path, text, f"{path} is not UTF-8 text, so it is read-only. Save it as UTF-8 to change it."
        )
    if not files.is_writable(file):
        return Note(path, text, f"{path} is read-only. Give yourself permission to write to it.")
    return Note(path, text)


def _encode(path: str, text: str) -> bytes:
    if not files.is_text(text):
        raise BadInput(f"The text for {path} holds a broken character, so nothing was written. Remove it.")
    if len(data := text.encode()) > MOST_BYTES:
        raise BadInput(f"The text for {path} was not written. {TOO_LARGE}.")
    return data
