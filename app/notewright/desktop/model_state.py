"""What the window knows about the model. The status bar, the console and the settings all show it."""

from contextlib import suppress

from PySide6.QtCore import QObject, Signal

from notewright.cancel import Cancel
from notewright.desktop.worker import Latest, background, explain, on_ui
from notewright.errors import Cancelled, NotewrightError
from notewright.models.base import Listing
from notewright.models.catalogue import catalogue
from notewright.models.embedders import ENGLISH
from notewright.models.registry import ModelStatus
from notewright.runs.events import Event, Notice, Progress
from notewright.workspace import Workspace

NOT_THE_MODELS = {"theme", "source_mode", "last_vault", "embedder", "skip", "learning", "prices"}
NOT_THE_MODELS |= {"run_budget_usd", "month_budget_usd", "zoom", "recent_vaults", "keep_days", "stay_in_tray"}


class ModelState(QObject):
    changed = Signal()
    downloaded = Signal()
    message = Signal(str)

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace = workspace
        # None until the first look.
        self.status: ModelStatus | None = None
        # Bytes to fetch for the embedder, if the model would gain from it. Otherwise 0.
        self.embedder_size = 0
        # The names of remote models that a tier uses.
        self._remote_tiers: list[str] = []
        # For search. The first is the default.
        self.embedders: list[Listing] = []
        self._listing: Latest[list[Listing]] = Latest(self, self._listed)
        self.warming: Progress | None = None
        # How many prompts this warming has had to read, for want of a saved reading.
        self.prompts_begun = 0
        # The latest download: its name, its progress while it runs, what it said, and how it ended.
        self.download_name = ""
        self.download_progress: Progress | None = None
        self.download_notices: list[str] = []
        self.download_error = ""
        self.download_paused = False
        self._download = Cancel()
        self._warm = Cancel()
        self._warmed: object = None
        self._looks = 0
        self._closed = False

    def refresh(self) -> None:
        """Look at the model again, and warm it if it is a new one."""
        if self._closed:
            return
        self.list_embedders()
        self._looks += 1
        look, workspace = self._looks, self._workspace

        def done(found: tuple[ModelStatus, int, list[str]]) -> None:
            if look != self._looks:
                return
            self.status, self.embedder_size, self._remote_tiers = found
            # Warming starts over only if it must: on a slow machine it is minutes of work.
            setup = self.status.name, workspace.settings.model_dump(exclude=NOT_THE_MODELS)
            if self.status.ready and setup != self._warmed:
                self._warmed = setup
                self._start_warming()
            self.changed.emit()

        background(self, lambda: _look(workspace), done)

    def list_embedders(self) -> None:
        self._listing.run(lambda: self._workspace.models.embedders())

    def embedder(self, name: str) -> Listing | None:
        names = (name or ENGLISH, f"{name}:latest")
        return next((each for each in self.embedders if each.name in names), None)

    @property
    def search_offer(self) -> Listing | None:
        """The chosen embedder, if it has yet to be downloaded."""
        chosen = self.embedder(self._workspace.settings.embedder)
        return chosen if chosen and not chosen.installed else None

    @property
    def remote_helpers(self) -> list[str]:
        """The remote models that a tier or search uses."""
        chosen = self.embedder(self._workspace.settings.embedder)
        return self._remote_tiers + ([chosen.name] if chosen and not chosen.local else [])

    def download(self, name: str) -> None:
        if self.download_progress:
            return
        self._download = cancel = Cancel()
        self.download_name, self.download_progress = name, Progress("Starting the download")
        self.download_notices, self.download_error, self.download_paused = [], "", False
        self.changed.emit()
        emit, workspace = on_ui(self, self._download_event), self._workspace

        def work() -> None:
            installed = workspace.models.pull(name, emit, cancel)
            # Every source refused the chosen model, and a smaller one came in its place.
            if installed != name == workspace.settings.model:
                workspace.models.use(installed)

        background(self, work, self._download_ended, self._download_ended)

    def pause_download(self) -> None:
        self._download.set()

    def close(self) -> None:
        self._closed = True
        self._looks += 1
        self._download.set()
        self._warm.set()

    def _listed(self, outcome: list[Listing] | Exception) -> None:
        if isinstance(outcome, Exception):
            self.message.emit(explain(outcome))
        else:
            self.embedders = outcome
            self.changed.emit()

    def _download_event(self, event: Event) -> None:
        if isinstance(event, Progress):
            self.download_progress = event
        elif isinstance(event, Notice):
            self.download_notices.append(event.text)
        self.changed.emit()

    def _download_ended(self, outcome: object) -> None:
        self.download_progress = None
        if isinstance(outcome, Cancelled):
            self.download_paused = True
        elif isinstance(outcome, Exception):
            self.download_error = explain(outcome)
        else:
            self.message.emit("The download is complete.")
            self._warmed = None
            self.downloaded.emit()
        self.changed.emit()
        self.refresh()

    def _start_warming(self) -> None:
        self._warm.set()
        self._warm = cancel = Cancel()
        self.warming, self.prompts_begun = Progress("Loading the model"), 0

        def show(event: Event) -> None:
            if isinstance(event, Notice):
                self.message.emit(event.text)
            elif isinstance(event, Progress) and cancel is self._warm:
                self.warming = self._numbered(event) if event.total else event
                self.changed.emit()

        def ended(outcome: object) -> None:
            if isinstance(outcome, Exception) and not cancel.is_set():
                self.message.emit(explain(outcome))
            if cancel is self._warm:
                self.warming, self.prompts_begun = None, 0
                self.changed.emit()

        emit, workspace = on_ui(self, show), self._workspace
        background(self, lambda: workspace.warm(emit=emit, cancel=cancel), ended, ended)

    def _numbered(self, progress: Progress) -> Progress:
        """Each prompt counts from 0, which would look like one job that keeps starting over."""
        last = self.warming
        if not last or last.total != progress.total or last.done > progress.done:
            self.prompts_begun += 1
        return Progress(f"Preparing the model, step {self.prompts_begun}", progress.done, progress.total)


def _look(workspace: Workspace) -> tuple[ModelStatus, int, list[str]]:
    models = workspace.models
    status, embedder_size, remote_tiers = models.status(), 0, []
    with suppress(NotewrightError):
        if status.ready and not models.get().info.native_tools and models.embedder() is None:
            embedder_size = catalogue().embedder.size
    for tier in workspace.settings.tiers:
        # A tier whose model cannot be used sends nothing anywhere.
        with suppress(NotewrightError):
            if not (info := models.get(tier).info).local:
                remote_tiers.append(info.name)
    return status, embedder_size, remote_tiers
