"""The Builder page: describe an agent, review its plan, and see it built and tested."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from notewright.cancel import Cancel
from notewright.desktop.automations.facts import brief
from notewright.desktop.forms import line_field
from notewright.desktop.mods.terms import Consent, card, marked
from notewright.desktop.runs.listing import scrolling
from notewright.desktop.studio.plan_form import PlanForm, Tools
from notewright.desktop.widgets import Bar, button, column, empty_page, label, progress_text, row, say
from notewright.desktop.worker import Latest, background, explain, on_ui
from notewright.errors import BadInput
from notewright.mods.mods import Summary
from notewright.runs.events import Event, Progress
from notewright.studio.assembly import note_argument
from notewright.studio.builder import DOING
from notewright.studio.plan import Build
from notewright.studio.planning import tools_on_offer
from notewright.workspace import Workspace

EXAMPLE = "An agent that lists my late tasks and reschedules them"
STATES = DOING | {"planned": "Plan ready to review", "deployed": "Installed", "failed": "Failed"}


class BuilderPage(QWidget):
    changed = Signal()
    note_clicked = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._builds: list[Build] = []
        self._tools: Tools = {}
        self._mods: dict[str, Summary] = {}
        self._cancel: Cancel | None = None
        self._wanted = ""
        self._loads: Latest[Any] = Latest(self, self._loaded)
        self._checks: Latest[list[str]] = Latest(self, self._checked)
        self.shown: Build | None = None
        self.form: PlanForm | None = None
        self.description = line_field("Describe an agent", "", f"Describe it, such as: {EXAMPLE}")
        self.description.returnPressed.connect(self._start)
        self.start = button("Plan it", self._start, "primary")
        self.list = QListWidget()
        self.list.setProperty("role", "side")
        self.list.setAccessibleName("Builds")
        self.list.setFixedWidth(260)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._choose)
        self._detail = scrolling(column())
        self._effects = label("", "muted")
        self.status, self.trouble, self._bar = (
            label("", "muted"),
            label("", "danger"),
            Bar("The build's progress"),
        )
        self.stop = button("Stop", self.stop_all)
        self.discard = button("Discard", self._discard)
        self.go = button("Build it", self._go, "primary")
        actions = row(self.status, self.stop, self.discard, self.go)
        actions.setStretch(0, 1)
        right = column(self._detail, self._effects, self.trouble, self._bar, actions)
        layout = column(row(self.description, self.start), row(self.list, right, spacing=18), spacing=14)
        layout.setContentsMargins(0, 14, 0, 0)
        self.setLayout(layout)
        say(self.trouble, "")
        self._show(None)

    @property
    def busy(self) -> bool:
        return self._cancel is not None

    def stop_all(self) -> None:
        if self._cancel:
            self._cancel.set()

    def showEvent(self, event: QShowEvent) -> None:
        self.reload()

    def reload(self) -> None:
        workspace = self._workspace

        def work() -> tuple[list[Build], Tools, dict[str, Summary]]:
            tools = {t.id: (t.description, bool(note_argument(t))) for t in tools_on_offer(workspace.catalog)}
            builds, mods = workspace.builder.all(), {}
            for build in (each for each in builds if each.status == "deployed"):
                # It may have been removed since.
                with suppress(BadInput):
                    mods[build.mod] = workspace.mods.get(build.mod)
            return builds, tools, mods

        self._loads.run(work)

    def _loaded(self, outcome: Any) -> None:
        if isinstance(outcome, Exception):
            say(self.trouble, explain(outcome))
            return
        self._builds, self._tools, self._mods = outcome
        ids = [build.id for build in self._builds]
        place = ids.index(self._wanted) if self._wanted in ids else 0
        self.list.blockSignals(True)
        self.list.clear()
        for build in self._builds:
            self.list.addItem(QListWidgetItem(f"{_title(build)}\n{build.status.capitalize()}"))
        self.list.setCurrentRow(place)
        self.list.blockSignals(False)
        self._choose(place)

    def _choose(self, place: int) -> None:
        build = self._builds[place] if self._builds else None
        # Drawing it anew would lose changes to the plan.
        if not (self.form and build == self.shown):
            self._show(build)
        self._set_actions()

    def _show(self, build: Build | None) -> None:
        self.shown, self.form, self._wanted = build, None, build.id if build else ""
        self._checks.drop()
        say(self._effects, "")
        if build is None:
            words = "Say what it should do, and when. You review the plan, and it starts switched off."
            page = empty_page("robot-outline", "Build an agent", words)
        else:
            parts: list[Any] = [label(_title(build), "title"), label(build.description, "muted")]
            parts += [card([marked("alert-outline", "danger", label(build.error))])] if build.error else []
            if build.plan.jobs:
                parts.append(form := PlanForm(build.plan, self._tools))
                form.setEnabled(build.status in ("planned", "failed"))
                self.form = form if form.isEnabled() else None
                form.changed.connect(self._check)
            if build.results:
                parts += [label("Tests", "heading"), card([_result(each) for each in build.results])]
            if build.note:
                opening = partial(self.note_clicked.emit, build.note)
                parts.append(row(button(f"Open {build.note} to approve its schedule", opening), None))
            page = QWidget()
            page.setLayout(column(*parts, None, spacing=10))
        self._detail.setWidget(page)
        self._set_actions()
        self._check()

    def _set_actions(self) -> None:
        build, busy = self.shown, self.busy
        mod = self._mods.get(build.mod) if build and build.status == "deployed" else None
        action = "Build it" if self.form else "Continue" if build and build.status in DOING else ""
        action = "Enable…" if mod and not mod["enabled"] else action
        self.go.setText(action)
        self.go.setVisible(bool(action) and not busy)
        self.discard.setVisible(bool(build) and not busy)
        self.stop.setVisible(busy)
        self.start.setEnabled(not busy)
        if not busy:
            self._bar.show_progress(None)
            on = f", and {'on' if mod['enabled'] else 'off until you enable it'}" if mod else ""
            self.status.setText(
                ("Paused" if build.status in DOING else STATES[build.status] + on) if build else ""
            )

    def _check(self) -> None:
        if self.form:
            plan = self.form.plan()
            self._checks.run(lambda: self._workspace.builder.words(plan))

    def _checked(self, outcome: list[str] | Exception) -> None:
        say(self._effects, explain(outcome) if isinstance(outcome, Exception) else " ".join(outcome))

    def _start(self) -> None:
        text = self.description.text()
        self._work(lambda: self._workspace.builder.start(text).id, self.description.clear)

    def _go(self) -> None:
        build = self.shown
        assert build
        if build.status == "deployed":
            mod = self._mods[build.mod]
            consent = Consent(mod, self)
            consent.accepted.connect(lambda: self._do(lambda: self._workspace.mods.enable(mod["id"], mod)))
            consent.open()
        elif self.form:
            plan = self.form.plan()
            self._work(lambda: self._workspace.builder.accept(build.id, plan).id)
        else:
            self._work(lambda: build.id)

    def _discard(self) -> None:
        if build := self.shown:
            self._do(lambda: self._workspace.builder.discard(build.id))

    def _do(self, work: Callable[[], object]) -> None:
        say(self.trouble, "")
        background(self, work, self._refresh, self._refresh)

    def _work(self, begin: Callable[[], str], begun: Callable[[], object] | None = None) -> None:
        """Carry on the build whose id `begin` gives."""
        if self.busy:
            return
        cancel = self._cancel = Cancel()

        def follow(id: str) -> None:
            self._wanted = id
            if begun:
                begun()
            self.reload()

        def ended(outcome: object) -> None:
            self._cancel = None
            self._refresh(outcome)

        following, emit = on_ui(self, follow), on_ui(self, self._progress)

        def work() -> None:
            following(id := begin())
            self._workspace.builder.advance(id, emit=emit, cancel=cancel)

        say(self.trouble, "")
        self._set_actions()
        background(self, work, ended, ended)

    def _progress(self, event: Event) -> None:
        if isinstance(event, Progress):
            self.status.setText(progress_text(event))
            self._bar.show_progress(event)
            if event.what in DOING.values():
                self.reload()

    def _refresh(self, outcome: object) -> None:
        say(self.trouble, explain(outcome) if isinstance(outcome, Exception) else "")
        self.reload()
        self.changed.emit()


def _title(build: Build) -> str:
    return brief(build.plan.name or build.description, 60)


def _result(result: dict[str, Any]) -> Any:
    look = ("check", "accent") if result["passed"] else ("close", "danger")
    said = " ".join(result["failures"]) or result["answer"]
    return marked(*look, column(label(result["request"]), label(brief(said, 300), "muted"), spacing=2))
