"""An open note: keeps the text on screen and the file in step, and lets agents read and write it."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Literal, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from notewright.desktop.editor.view import NoteView
from notewright.desktop.worker import background, explain, wait_for_ui
from notewright.errors import Conflict, NotewrightError
from notewright.vault.text import merge
from notewright.vault.vault import Note, Vault

T = TypeVar("T")
Trouble = Literal["", "read_only", "conflict", "deleted", "failed"]

# Saving comes this long after the first unsaved key, so that steady typing cannot put it off.
AUTOSAVE_MS = 1500
# Typing is put out of a crash's reach sooner, which leaves the file alone.
KEEP_MS = 300
SAVE_SECONDS = 30


class NoteBuffer(QObject):
    """One disk operation runs at a time, on a worker. All state here belongs to the UI thread."""

    changed = Signal()
    message = Signal(str)
    copied = Signal(str)
    moved = Signal(str)

    def __init__(self, vault: Vault, note: Note, view: NoteView) -> None:
        super().__init__(view)
        self.path = note.path
        self.trouble: Trouble = ""
        self.reason = ""
        self._vault = vault
        # The base and the text that `vault.unsaved` was last given, if they differed.
        self._kept: tuple[str, str] | None = None
        self._view = view
        # The text last known to be on disk, and in a conflict what is there now.
        self._base = self._theirs = note.text
        # None once the document has changed since it was last read.
        self._text: str | None = note.text
        self._busy = self._must_save = self._must_check = self._released = self._attached = False
        self._waiting: list[Callable[[], object]] = []
        self._autosave = QTimer(self, singleShot=True, interval=AUTOSAVE_MS)
        self._autosave.timeout.connect(self.save)
        self._keeping = QTimer(self, singleShot=True, interval=KEEP_MS)
        self._keeping.timeout.connect(lambda: self._keep(self.text()))
        view.preview.images.place = lambda: (vault.root, self.path)
        view.note.load(note.text)
        view.note.contentsChanged.connect(self._edited)
        view.note.modificationChanged.connect(self.changed)
        self._report("read_only" if note.read_only else "", note.read_only)

    def text(self) -> str:
        """The exact text. Any thread may ask."""
        text = self._text
        return wait_for_ui(self._read) if text is None else text

    def replace(self, before: str, after: str) -> bool:
        """An agent's write. Any thread may call it. A worker waits for the save, lest a crash undo it."""
        saved = threading.Event()

        def land() -> bool:
            if not self._attached or self._read() != before:
                return False
            if self.trouble in ("conflict", "failed"):
                # The change would be reported as made, and never reach the file.
                raise Conflict(
                    f"{self.path} has changes that cannot be saved, so nothing was written. "
                    "Settle that in its tab, then ask again."
                )
            self._show(after)
            self.save(saved.set)
            return True

        if not (self._attached and wait_for_ui(land)):
            return False
        deadline = time.monotonic() + SAVE_SECONDS * (
            threading.current_thread() is not threading.main_thread()
        )
        while time.monotonic() < deadline and not self._released and not saved.wait(0.05):
            pass
        return True

    @property
    def dirty(self) -> bool:
        return self.text() != self._base

    @property
    def busy(self) -> bool:
        return self._busy

    def save(self, then: Callable[[], object] | None = None) -> None:
        """Save what can be saved. `then` is called once the disk is at rest, whatever came of it."""
        self._autosave.stop()
        self._must_save = True
        # The person may have undone their side of a conflict.
        self._must_check = self._must_check or self.trouble == "conflict"
        if then:
            self._waiting.append(then)
        self._next()

    def check(self) -> None:
        """The file may have changed."""
        self._must_check = True
        self._next()

    def when_idle(self, choice: Callable[[], object]) -> None:
        """Carry out one of the choices below, unless the trouble that it answers has passed by then."""
        trouble = self.trouble
        self._waiting.append(lambda: choice() if self.trouble == trouble else None)
        self._next()

    def keep_mine(self) -> None:
        mine = self.text()
        self._accept_theirs()
        self._show(mine)
        self.save()
        self.message.emit("Kept your version. Undo shows the other one.")

    def take_theirs(self) -> None:
        self._accept_theirs()
        self.check()
        self.message.emit("Loaded the other version. Undo brings yours back.")

    def restore(self) -> None:
        """Write a deleted note again."""
        text = self.text()
        self._start(
            lambda: self._vault.save(self.path, None, text),
            lambda on_disk: self._arrived(text, on_disk),
            self._say,
        )

    def save_copy(self) -> None:
        """Put the text in a new note beside this one, and go back to what is on disk."""
        text = self.text()

        def write() -> str:
            name = self._vault.free_name(self.path, "my copy")
            self._vault.save(name, None, text)
            return name

        def written(name: str) -> None:
            if self.text() == text:
                self._show(self._base)
                self._view.note.setModified(False)
                if self.trouble == "failed":
                    self._report("")
                self._must_check = True
            self.message.emit(f"Saved your version as {name}.")
            self.copied.emit(name)

        self._start(write, written, self._say)

    def take_typing(self, base: str, text: str) -> None:
        """`text` was typed over `base` before this buffer was made. Call it while the disk is at rest."""
        if text != base:
            self._show(text)
            self._arrived(base, self._base)
            self.save()

    def move_to(self, path: str) -> None:
        """The file has been renamed. The text, its unsaved typing and its undo steps stay."""
        attached = self._attached
        self._keep(self._base)
        self._attach(False)
        self.path = path
        self._attach(attached)
        self._keep(self.text())
        self.moved.emit(path)
        self.check()

    def release(self) -> None:
        """Hand the note back to the vault. Workers that still hold this buffer get its last text."""
        self._read()
        self._released = True
        self._autosave.stop()
        self._keeping.stop()
        # It is saved, or the person has chosen to discard it.
        self._keep(self._base)
        self._view.set_locked(True)
        self._attach(False)

    def _read(self) -> str:
        if self._text is None:
            self._text = self._view.note.text()
        return self._text

    def _edited(self) -> None:
        if not self._released:
            self._text = None
            for timer in (self._autosave, self._keeping):
                if not timer.isActive():
                    timer.start()

    def _keep(self, text: str) -> None:
        kept = None if text == self._base else (self._base, text)
        if kept != self._kept:
            self._kept = kept
            self._vault.unsaved.hold(self.path, self._base, text)
            # If it fails so will the save, which says why.
            background(self, self._vault.unsaved.store, failed=lambda error: None)

    def _show(self, text: str) -> None:
        self._view.splice(text)
        # A change to the BOM alone is none to Qt.
        self._text = None

    def _accept_theirs(self) -> None:
        self._show(self._theirs)
        self._base = self._theirs
        self._view.note.setModified(False)
        self._report("")

    def _next(self) -> None:
        if self._busy or self._released:
            return
        base, text = self._base, self.text()
        saving, self._must_save = self._must_save, False
        if saving and text != base and self.trouble in ("", "failed"):
            self._start(
                lambda: self._vault.save(self.path, base, text),
                lambda on_disk: self._arrived(text, on_disk),
                self._not_saved,
            )
        elif self._must_check:
            self._must_check = False
            self._start(self._look, self._checked, self._say)
        else:
            if text == base and self.trouble == "failed":
                self._report("")
            self._view.note.setModified(text != base)
            self._keep(text)
            while self._waiting and not self._busy:
                self._waiting.pop(0)()

    def _start(
        self, work: Callable[[], T], done: Callable[[T], None], failed: Callable[[Exception], None]
    ) -> None:
        def then(handle: Callable[[], None]) -> None:
            if not self._released:
                handle()
            self._busy = False
            self._next()

        self._busy = True
        background(
            self, work, lambda result: then(partial(done, result)), lambda error: then(partial(failed, error))
        )

    def _look(self) -> Note | None:
        try:
            return self._vault.read_disk(self.path)
        except NotewrightError:
            if self._vault.exists(self.path):
                raise
            return None

    def _not_saved(self, error: Exception) -> None:
        if not isinstance(error, Conflict):
            self._report("failed", explain(error))
        # The file shows what became of it.
        self._must_check = True

    def _checked(self, note: Note | None) -> None:
        if note is None:
            self._report("deleted")
        elif note.read_only and self.dirty:
            self._report("failed", note.read_only)
        elif note.read_only or self.trouble == "read_only":
            # Text decoded with replacements must never be written, so no undo may lead back to it.
            if note.text != self._base:
                self._show(note.text)
                self._view.note.clearUndoRedoStacks()
            self._base = note.text
            self._report("read_only" if note.read_only else "", note.read_only)
        elif note.text != self._base or self.trouble != "failed":
            self._arrived(self._base, note.text)

    def _arrived(self, ancestor: str, on_disk: str) -> None:
        """Both the text on screen and `on_disk` grew from `ancestor`. Bring them together."""
        mine = self.text()
        if on_disk in (ancestor, mine):
            merged: str | None = mine
        else:
            merged = on_disk if mine == ancestor else merge(ancestor, mine, on_disk)
        if merged is None:
            self._base, self._theirs = ancestor, on_disk
            self._report("conflict")
            return
        self._base = on_disk
        self._report("")
        if merged != mine:
            self._show(merged)
        if merged != on_disk and not self._autosave.isActive():
            self._autosave.start()

    def _say(self, error: Exception) -> None:
        self.message.emit(explain(error))

    def _report(self, trouble: Trouble, reason: str = "") -> None:
        if (trouble == "read_only") != self._view.isReadOnly():
            self._view.set_locked(trouble == "read_only")
        # Agents must meet the file itself when it is locked or gone.
        self._attach(trouble not in ("read_only", "deleted"))
        if (trouble, reason) != (self.trouble, self.reason):
            self.trouble, self.reason = trouble, reason
            self.changed.emit()
            if trouble in ("conflict", "failed") and not self._view.isVisible():
                self.message.emit(f"{self.path} is not saved. Its tab says why.")

    def _attach(self, attached: bool) -> None:
        if attached and not self._attached:
            self._attached = True
            self._vault.attach(self.path, self)
        elif self._attached and not attached:
            self._vault.detach(self.path)
            self._attached = False
