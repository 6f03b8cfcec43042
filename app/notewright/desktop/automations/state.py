"""What the window knows about automations, the inbox and the pause switch. It also runs the scheduler."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from notewright.automations.announce import Announcer, notify
from notewright.automations.inbox import Entry
from notewright.automations.registry import Automation
from notewright.cancel import Cancel
from notewright.desktop.worker import background, explain, on_ui
from notewright.errors import Cancelled
from notewright.runs.run import Run
from notewright.settings import is_paused, set_paused
from notewright.vault.files import is_document
from notewright.workspace import Workspace

T = TypeVar("T")

# Other processes are followed this often. When nothing has changed, it costs one pragma and one stat.
LOOK_MS = 2000


@dataclass(frozen=True)
class Snapshot:
    automations: list[Automation] = field(default_factory=list)
    unread: int = 0
    # Approvals that wait.
    waiting: int = 0
    paused: bool = False
    # Of the database, when it was read.
    version: object = None


class AutomationState(QObject):
    changed = Signal()
    # The title and text of a desktop notification.
    news = Signal(str, str)
    run_ended = Signal(object)
    message = Signal(str)

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.workspace = workspace
        self.now = Snapshot()
        self._paths = {""}
        self._looking = self._again = self._closed = False
        self._trouble = ""
        self._cancels: list[Cancel] = []
        self._announcer = Announcer(on_ui(self, self.news.emit))
        self._unsubscribe = workspace.vault.subscribe(on_ui(self, self.notes_changed))
        self._timer = QTimer(self, interval=LOOK_MS)
        self._timer.timeout.connect(self.refresh)

    @property
    def busy(self) -> bool:
        return bool(self._cancels)

    def start(self) -> None:
        refresh = on_ui(self, self.refresh)

        def announce(news: list[Entry]) -> None:
            self._announcer.announce(news)
            refresh()

        background(self, lambda: self.workspace.scheduler.start(announce))
        self._timer.start()
        self.refresh()

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        self._timer.stop()
        self._unsubscribe()
        self.stop_all()

        def stop() -> None:
            self.workspace.scheduler.close()
            self._announcer.close()

        background(self, stop)

    def stop_all(self) -> None:
        for cancel in self._cancels:
            cancel.set()

    def notify(self, title: str, text: str) -> None:
        background(self, partial(notify, title, text))

    def set_paused(self, paused: bool) -> None:
        self.act(partial(set_paused, paused), self.message.emit)

    def act(
        self,
        work: Callable[[], T],
        failed: Callable[[str], object],
        done: Callable[[T], object] | None = None,
    ) -> None:
        """Make a change off the UI thread, and then show it."""

        def succeeded(result: T) -> None:
            self.refresh()
            if done:
                done(result)

        def refused(error: Exception) -> None:
            self.refresh()
            failed("" if isinstance(error, Cancelled) else explain(error))

        background(self, work, succeeded, refused)

    def carry(self, work: Callable[[Cancel], Run], ended: Callable[[Run | None, str], object]) -> None:
        """Start or continue a run. `ended` gets it, or why there is none."""
        cancel = Cancel()

        def end(run: Run | None, problem: str = "") -> None:
            self._cancels.remove(cancel)
            ended(run, problem)
            if run and not self._closed:
                self.run_ended.emit(run)

        self._cancels.append(cancel)
        self.act(partial(work, cancel), partial(end, None), end)

    def notes_changed(self, paths: set[str]) -> None:
        self._paths |= {path for path in paths if not is_document(path)}
        self.refresh()

    def refresh(self) -> None:
        self._again = self._looking
        if not self._looking and not self._closed:
            self._looking = True
            paths, self._paths = self._paths, set()
            background(self, partial(self._look, self.now, paths), self._looked, self._looked)

    def _look(self, last: Snapshot, paths: set[str]) -> Snapshot:
        workspace = self.workspace
        version, paused = workspace.state.version(), is_paused()
        if not paths and (version, paused) == (last.version, last.paused):
            return last
        automations = workspace.automations.current(None if "" in paths else list(paths))
        waiting = len(workspace.approvals.pending())
        return Snapshot(automations, workspace.inbox.unread(), waiting, paused, version)

    def _looked(self, outcome: Snapshot | Exception) -> None:
        self._looking = False
        if self._closed:
            return
        if isinstance(outcome, Exception):
            self._paths.add("")
            if self._trouble != explain(outcome):
                self._trouble = explain(outcome)
                self.message.emit(self._trouble)
        elif outcome != self.now:
            self.now, self._trouble = outcome, ""
            self.changed.emit()
        if self._again:
            self.refresh()
