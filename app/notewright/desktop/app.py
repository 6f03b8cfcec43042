"""Starts the application, opens one vault at a time, and shuts down without losing anything."""

import logging
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, QSocketNotifier, Signal
from PySide6.QtWidgets import QApplication

from notewright.desktop.caret import Caret
from notewright.desktop.door import knock
from notewright.desktop.early import EarlyWindow
from notewright.desktop.start import Application
from notewright.desktop.theme import apply_theme, icon
from notewright.desktop.welcome import Welcome
from notewright.desktop.widgets import message_box
from notewright.desktop.window import MainWindow
from notewright.desktop.worker import background, explain, finish_work, idle, once
from notewright.errors import NotewrightError
from notewright.folders import home_dir, make_private
from notewright.settings import Settings
from notewright.workspace import Workspace, starter_vault

log = logging.getLogger(__name__)

WORK_SECONDS = 5
RECENT_VAULTS = 10
# A workspace, anything the person should be told about how it was opened, and whether it is their first.
Opened = tuple[Workspace, str, bool]


class Desktop(QObject):
    """The open vault and its window."""

    # The last window has closed, or the first could not open.
    finished = Signal()

    def __init__(self, make_workspace: Callable[[Path], Workspace] = Workspace) -> None:
        super().__init__()
        self._make_workspace = make_workspace
        self.window: MainWindow | None = None
        # It has taken the typing so far, and shows the first window when that has its note open.
        self.early: EarlyWindow | None = None
        self.failure: Exception | None = None
        self._next: Opened | None = None
        self._opening = self._hidden = False
        Caret(self)
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)

    def open(self, vault: Path | None, hidden: bool = False) -> None:
        """None is the last vault, else the starter. The present window stays if the new one cannot open.

        `hidden` starts in the tray, if there is one.
        """
        if self._opening:
            return
        self._opening, self._hidden = True, hidden
        background(self, lambda: self._open_workspace(vault), self._opened, self._not_opened)

    def close(self) -> None:
        if self.window:
            self.window.quit()
        else:
            self.finished.emit()

    def abandon(self) -> None:
        """Save and close with no event loop to do it in, as when the system ends the session."""
        if window := self.window:
            window.model.close()
            window.index.close()
            window.schedule.close()
            window.console.stop_all()
            for page in window.tabs.pages():
                page.blocks.stop_all()
            window.tabs.save_all()
            finish_work(WORK_SECONDS)
            background(self, window.workspace.close)
        finish_work(WORK_SECONDS)

    def report(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        """For `sys.excepthook`: a problem is explained, and a bug is logged as well."""
        if not isinstance(error, NotewrightError):
            log.error("Unexpected error", exc_info=(kind, error, trace))
        if self.window:
            self.window.status.tell(explain(error))

    def _open_workspace(self, vault: Path | None) -> Opened:
        notice = ""
        if vault is None:
            last = Settings.load().last_vault
            if last and Path(last).is_dir():
                vault = Path(last)
            elif last:
                # It may be on a drive that is not plugged in, so it stays the last vault.
                return (
                    self._make_workspace(starter_vault()),
                    f"{last} is gone, so this is the starter vault.",
                    False,
                )
        workspace = self._make_workspace(vault or starter_vault())
        try:
            root = str(workspace.vault.root)
            recent = list(dict.fromkeys([root, *workspace.settings.recent_vaults]))[:RECENT_VAULTS]
            workspace.settings.change(last_vault=root, recent_vaults=recent)
        except NotewrightError as error:
            notice = str(error)
        return workspace, notice, vault is None

    def _opened(self, opened: Opened) -> None:
        self._next = opened
        if self.window is None:
            self._show_next()
        elif self.window.workspace.vault.root == opened[0].vault.root:
            self._drop_next()
        else:
            self.window.quit()

    def _not_opened(self, error: Exception) -> None:
        self._opening = False
        if self.window:
            message_box(self.window, "That vault could not be opened.", explain(error)).open()
        else:
            kept = self.early.rescue() if self.early else ""
            self.failure = NotewrightError(f"{explain(error)} {kept}") if kept else error
            self.finished.emit()

    def _drop_next(self) -> None:
        if self._next and self.window:
            current = self.window.workspace
            background(self, self._next[0].close)
            background(self, lambda: current.settings.change(last_vault=str(current.vault.root)))
            self._next, self._opening = None, False

    def _show_next(self, _: object = None) -> None:
        old, self.window = self.window, None
        if old:
            old.deleteLater()
        if self._next is None:
            self.finished.emit()
            return
        (workspace, notice, first), self._next, self._opening = self._next, None, False
        apply_theme(workspace.settings.theme)
        self.window = window = MainWindow(workspace)
        window.vault_chosen.connect(self.open)
        window.closed.connect(self._window_closed)
        window.stayed.connect(self._drop_next)
        if old:
            window.restoreGeometry(old.saveGeometry())
        else:
            window.resize(window.size().boundedTo(window.screen().availableSize()))
        # A notice means that the person's vault, and so its automations, did not open.
        if early := self.early:
            self.early = None
            early.hand_over(window)
        elif notice or not (self._hidden and window.tray.hold()):
            window.show()
        if notice:
            window.status.tell(notice)
        if first and window.isVisible():
            Welcome(window).open()

    def _window_closed(self) -> None:
        assert self.window
        close = self.window.workspace.close
        once(self, idle, lambda: background(self, close, self._show_next, self._show_next), WORK_SECONDS)

    def _apply_theme(self) -> None:
        if self.window:
            apply_theme(self.window.workspace.settings.theme)


def main(app: Application, vault: Path | None, hidden: bool, early: EarlyWindow | None) -> int:
    """Run the window until it is closed. Raises NotewrightError if it cannot open."""
    if not early and knock(vault, hidden):
        return 0
    app.setWindowIcon(icon("notebook-edit", "accent"))
    desktop = Desktop()
    desktop.early = early
    desktop.finished.connect(app.exit)
    app.quit_asked.connect(desktop.close)
    with _logging(), _closing_on_signals(desktop):
        previous, sys.excepthook = sys.excepthook, desktop.report
        try:
            desktop.open(vault, hidden)
            app.exec()
            desktop.abandon()
        finally:
            sys.excepthook = previous
    if desktop.failure:
        if vault is None and not (sys.stderr and sys.stderr.isatty()) and app.platformName() != "offscreen":
            # Started from an icon, with no terminal to read.
            message_box(None, "Notewright could not start.", explain(desktop.failure)).exec()
        raise desktop.failure
    return 0


class _PrivateLog(RotatingFileHandler):
    """A trace may quote a note."""

    def _open(self) -> TextIOWrapper:
        Path(self.baseFilename).touch(0o600)
        return super()._open()


@contextmanager
def _logging() -> Iterator[None]:
    with ExitStack() as stack:
        # With no home to write in, errors still reach standard error.
        with suppress(OSError):
            make_private(home_dir())
            file = _PrivateLog(home_dir() / "window.log", "a", 1_000_000, 1, "utf-8", delay=True)
            file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
            logging.getLogger().addHandler(file)
            stack.callback(file.close)
            stack.callback(logging.getLogger().removeHandler, file)
        yield


@contextmanager
def _closing_on_signals(desktop: Desktop) -> Iterator[None]:
    """Ctrl+C, SIGTERM and closing the terminal quit as the menu does, so notes are saved."""
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)

        def woken() -> None:
            reader.recv(64)
            desktop.close()

        # Python runs no handler while Qt waits for events. It does write to this socket.
        notifier = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(woken)
        wakeup = signal.set_wakeup_fd(writer.fileno())
        endings = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
        # One that is ignored, as under nohup, stays so.
        caught = [each for each in endings if signal.getsignal(each) != signal.SIG_IGN]
        handlers = {each: signal.signal(each, lambda *_: None) for each in caught}
        try:
            yield
        finally:
            notifier.setEnabled(False)
            signal.set_wakeup_fd(wakeup)
            for each, handler in handlers.items():
                signal.signal(each, handler)
