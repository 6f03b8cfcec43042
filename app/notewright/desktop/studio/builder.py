"""The Builder page: describe an agent, review its plan, and see it built and tested."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from notewright.cancel import Cancel
from notewright.desktop.forms import line_field
from notewright.desktop.listing import Listing, Row
from notewright.desktop.mods.terms import Consent, card, marked
from notewright.desktop.screens import scrolling
from notewright.desktop.studio.plan_form import PlanForm, Tools
from notewright.desktop.widgets import (
    Bar,
    button,
    column,
    confirm,
    empty_page,
    label,
    progress_text,
    row,
    say,
    set_role,
)
from notewright.desktop.wording import brief
from notewright.desktop.worker import Latest, background, explain, on_ui
from notewright.errors import BadInput
from notewright.mods.mods import Summary
from notewright.runs.events import Event, Progress
from notewright.studio.assembly import note_argument
from notewright.studio.builder import DOING, UNTESTED
from notewright.studio.plan import Build, Plan
from notewright.studio.planning import tools_on_offer
from notewright.workspace import Workspace

EXAMPLE = "An agent that lists my late tasks and reschedules them"
STATES = DOING | {"planned": "Plan ready to review", "deployed": "Installed", "failed": "Failed"}
LOOKS = {"deployed": ("check", "accent"), "failed": ("alert-outline", "danger")}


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
        # By build, the changes to its plan. They are stored when it is built.
        self._edits: dict[str, Plan] = {}
        self._loads: Latest[Any] = Latest(self, self._loaded)
        self._checks: Latest[list[str]] = Latest(self, self._checked)
        self.shown: Build | None = None
        self.form: PlanForm | None = None
        self.description = line_field("Describe an agent", "", f"Describe it, such as: {EXAMPLE}")
        self.description.returnPressed.connect(self._start)
        self.start = button("Plan it", self._start, "primary")
        self.list = Listing("Builds")
        self.list.setFixedWidth(220)
        self.list.picked.connect(self._choose)
        self._detail = scrolling(column())
        self.effects = label()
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
        right = column(self._detail, self.trouble, self._bar, actions)
        layout = column(row(self.description, self.start), row(self.list, right, spacing=18), spacing=14)
        layout.setContentsMargins(0, 14, 0, 0)
        self.setLayout(layout)
        say(self.trouble, "")
        self._show(None)

    @property
    def busy(self) -> bool:
        return self._cancel is not None

    @property
    def is_edited(self) -> bool:
        return any(
            build.status in ("planned", "failed") and self._edits.get(build.id, build.plan) != build.plan
            for build in self._builds
        )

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
        self._choose(self._wanted)

    def _choose(self, id: str) -> None:
        build = next((each for each in self._builds if each.id == id), next(iter(self._builds), None))
        self.list.show_rows(list(map(_row, self._builds)), build.id if build else None)
        self.list.setVisible(bool(build))
        # Drawing it anew would take the cursor out of the plan.
        if not (self.form and build == self.shown):
            self._show(build)
        self._set_actions()

    def _show(self, build: Build | None) -> None:
        self.shown, self.form, self._wanted = build, None, build.id if build else ""
        self._checks.drop()
        if build is None:
            words = "Say what it should do, and when. You review the plan, and it starts switched off."
            page = empty_page("robot-outline", "Build an agent", words)
        else:
            parts: list[Any] = [label(build.plan.name or "New agent", "title")]
            parts.append(label(build.description, "muted"))
            parts += [card([marked(*LOOKS["failed"], label(build.error))])] if build.error else []
            if build.note:
                opening = partial(self.note_clicked.emit, build.note)
                parts.append(row(button(f"Open {build.note} to approve its schedule", opening), None))
            if build.results or build.status == "deployed":
                results = list(map(_result, build.results)) or [row(label(UNTESTED))]
                parts += [label("Tests", "heading"), card(results)]
            if build.status in ("planned", "failed"):
                self.form = PlanForm(self._edits.get(build.id, build.plan), self._tools)
                self.form.changed.connect(self._edited)
                self.effects = label()
                parts += [self.form, label("What it may do", "heading"), card([row(self.effects)])]
            elif build.plan.jobs:
                parts.append(fixed := PlanForm(build.plan, self._tools))
                fixed.freeze()
            page = QWidget()
            page.setLayout(layout := column(*parts, None, spacing=10))
            layout.setContentsMargins(0, 0, 8, 0)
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
            words = "" if not build else "Paused" if build.status in DOING else STATES[build.status]
            if build and build.status == "deployed":
                on = mod and ("on" if mod["enabled"] else "off until you enable it")
                words += f", and {on or 'since removed'}"
            self.status.setText(words)

    def _edited(self) -> None:
        if self.form and self.shown:
            self._edits[self.shown.id] = self.form.plan()
            self._check()

    def _check(self) -> None:
        if self.form:
            plan = self.form.plan()
            self._checks.run(lambda: self._workspace.builder.words(plan))

    def _checked(self, outcome: list[str] | Exception) -> None:
        self.effects.setText(explain(outcome) if isinstance(outcome, Exception) else "\n".join(outcome))
        set_role(self.effects, "danger" if isinstance(outcome, Exception) else "")

    def _start(self) -> None:
        text = self.description.text()
        # The button is about to be disabled, which would hand the focus to Stop.
        self.description.setFocus()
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
            accepted = partial(self._edits.pop, build.id, None)
            self._work(lambda: self._workspace.builder.accept(build.id, plan).id, accepted)
        else:
            self._work(lambda: build.id)

    def _discard(self) -> None:
        if build := self.shown:
            work = partial(self._workspace.builder.discard, build.id)
            lost = "Its mod stays." if build.status == "deployed" else "Its description and its plan go."
            confirm(self, "Discard this build?", lost, "Discard", lambda: self._do(work))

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


def _row(build: Build) -> Row:
    look = LOOKS.get(build.status, ("robot-outline", "muted"))
    words = "Unfinished" if build.status in DOING else STATES[build.status]
    return Row(build.id, build.plan.name or build.description, words, *look)


def _result(result: dict[str, Any]) -> Any:
    look = ("check", "accent") if result["passed"] else ("close", "danger")
    said = " ".join(result["failures"]) or result["answer"]
    return marked(*look, column(label(result["request"]), label(brief(said, 300), "muted"), spacing=2))
