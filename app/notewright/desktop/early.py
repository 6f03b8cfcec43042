"""The window before the window: the note that was open last, in the real editor, with nothing around it yet.

It reads the note and never writes it. Its typing goes to the note's buffer, which saves or merges it.
"""

import json
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, QEvent, QObject, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QApplication, QWidget

from notewright.desktop.editor.view import NoteView
from notewright.desktop.splitter import Splitter
from notewright.desktop.theme import apply_theme
from notewright.desktop.widgets import column, label
from notewright.desktop.worker import once
from notewright.desktop.zoom import zoom
from notewright.errors import NotewrightError
from notewright.folders import home_dir, vault_dir
from notewright.vault import files

if TYPE_CHECKING:
    from notewright.desktop.editor.page import NotePage
    from notewright.desktop.window import MainWindow

OPEN_SECONDS, FOCUS_SECONDS = 20, 2


class EarlyWindow(QWidget):
    def __init__(self, root: Path, path: str, text: str, layout: dict[str, Any]) -> None:
        super().__init__()
        self.root, self.path = root, path
        self._base = text
        self._closing = False
        self._heir: NoteView | None = None
        self.setWindowTitle(f"{root.name} – Notewright")
        self.view = NoteView()
        self.view.setAccessibleName(f"Note: {files.title_of(path)}")
        self.view.note.load(text)
        title, waiting = label(files.title_of(path)), label("Opening the vault…", "muted")
        title.setContentsMargins(14, 11, 14, 10)
        waiting.setContentsMargins(14, 6, 14, 6)
        sidebar, middle, console = QWidget(), QWidget(), QWidget()
        middle.setLayout(column(title, self.view, spacing=0))
        panes = Splitter(sidebar, middle, console)
        for name, pane in (("sidebar", sidebar), ("console", console)):
            pane.setHidden(name in layout.get("hidden", ()))
        panes.restoreState(QByteArray.fromHex(layout.get("panes", "").encode()))
        whole = column(panes, waiting, spacing=0)
        whole.setStretchFactor(panes, 1)
        self.setLayout(whole)
        self.resize(self.screen().availableSize().boundedTo(QSize(1280, 800)))
        self.restoreGeometry(QByteArray.fromHex(layout.get("geometry", "").encode()))
        self.view.go_to(dict(layout.get("tabs") or ()).get(path, 1))
        self.view.setFocus()

    def hand_over(self, window: "MainWindow") -> None:
        """Show `window` in this one's place, once it has the note open."""

        def opened() -> None:
            page = window.tabs.current_page()
            if page and page.path == self.path:
                page.buffer.save(partial(self._give_way, window, page))
            else:
                self._give_way(window, None)

        if window.workspace.vault.root != self.root:
            self._give_way(window, None)
            return
        # After the window has begun to restore its tabs.
        QTimer.singleShot(0, self, partial(window.tabs.open, self.path))
        once(self, lambda: window.tabs.current_path() == self.path, opened, OPEN_SECONDS)

    def rescue(self) -> str:
        """For typing that no buffer can take. Gives what to tell the person, if there was any."""
        text = self.view.note.text()
        if text == self._base:
            return ""
        with tempfile.NamedTemporaryFile("wb", prefix="notewright-", suffix=".md", delete=False) as file:
            file.write(text.encode(errors="replace"))
        self._base = text
        return f"What you typed in {self.path} is kept in {file.name}."

    def closeEvent(self, event: QCloseEvent) -> None:
        # Only the main window can save. It closes as soon as it has the typing.
        event.ignore()
        self._closing = True
        self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Keys still come here until the system has moved the keyboard to the main window."""
        if self._heir and isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            QApplication.sendEvent(self._heir, event)
            return True
        return False

    def _give_way(self, window: "MainWindow", page: "NotePage | None") -> None:
        window.restoreGeometry(self.saveGeometry())
        if page:
            page.buffer.take_typing(self._base, self.view.note.text())
        elif told := self.rescue():
            window.status.tell(told)
        self.view.setReadOnly(True)
        if self._closing:
            self.deleteLater()
            window.quit()
            return
        window.show()
        if page:
            self._pass_cursor(page.view)
        once(self, window.isActiveWindow, self.deleteLater, FOCUS_SECONDS)

    def _pass_cursor(self, heir: NoteView) -> None:
        here, cursor, last = self.view.textCursor(), heir.textCursor(), heir.note.characterCount() - 1
        cursor.setPosition(min(here.anchor(), last))
        cursor.setPosition(min(here.position(), last), QTextCursor.MoveMode.KeepAnchor)
        heir.setTextCursor(cursor)
        top = heir.note.findBlockByNumber(self.view.firstVisibleBlock().blockNumber())
        heir.verticalScrollBar().setValue(top.firstLineNumber())
        heir.setFocus(Qt.FocusReason.OtherFocusReason)
        self._heir = heir
        self.view.installEventFilter(self)


def early_window(vault: Path | None) -> EarlyWindow | None:
    """None unless all is plain: the main window explains what is wrong. None is the last vault."""
    with suppress(OSError, ValueError, TypeError, AttributeError, NotewrightError):
        settings = _json(home_dir() / "settings.json")
        if not (chosen := vault or settings.get("last_vault")):
            return None
        root = Path(chosen).resolve()
        layout = _json(vault_dir(root) / "window.json")
        path = layout.get("current") if layout.get("tabs") is not None else _first_note(root)
        # Another window may have the vault open, or one that crashed may have left typing to recover.
        if not path or path in layout.get("reading", ()) or (vault_dir(root) / "window").exists():
            return None
        file = root / files.real_path(root, path)
        text, is_utf8 = files.decode(files.read_bytes(file) or b"")
        if is_utf8 and files.is_writable(file):
            apply_theme(settings.get("theme", "system"))
            zoom.set(settings.get("zoom", 100))
            window = EarlyWindow(root, path, text, layout)
            window.view.preview.set_source_mode(settings.get("source_mode") is True)
            return window
    return None


def _json(file: Path) -> Any:
    return json.loads(file.read_bytes()) if file.exists() else {}


def _first_note(root: Path) -> str | None:
    names = (each.name for each in root.iterdir() if files.is_markdown(each.name) and each.name[0] != ".")
    return min(names, key=lambda name: (name != "Welcome.md", name.casefold()), default=None)
