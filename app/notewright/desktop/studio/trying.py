"""Trying an imported API's tools: its host's secret, a form for each tool, and a fix after a failure."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QLineEdit, QStackedWidget, QWidget

from notewright.cancel import Cancel
from notewright.connectors.accounts import Host, Http
from notewright.desktop.console.markup import diff_html
from notewright.desktop.console.text_view import TextView
from notewright.desktop.forms import line_field
from notewright.desktop.mods.actions import Actions
from notewright.desktop.mods.terms import Consent
from notewright.desktop.screens import reveal, scrolling
from notewright.desktop.widgets import Choice, button, column, empty_page, label, row, say
from notewright.desktop.worker import Latest, background, explain
from notewright.mods.mods import Summary
from notewright.runs.run import Run
from notewright.studio.openapi.fixing import Fix, propose_fix
from notewright.studio.openapi.importing import REQUEST
from notewright.workspace import Workspace

_SECRETS = {"bearer": "Token", "basic": "user:password"}


class _Found(NamedTuple):
    mods: list[Summary]
    mod: Summary
    how: Host
    is_set_up: bool
    private: bool


class Trying(QStackedWidget):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._found: _Found | None = None
        self._fix: Fix | None = None
        self._reading = Cancel()
        self._loads: Latest[_Found | None] = Latest(self, self._loaded)
        self.which = Choice("API to try")
        self.which.activated.connect(lambda: self.load(self.which.currentData()))
        self.enable = button("Review and enable…", self._enable, "primary")
        self.problem = label(role="danger")
        host = self._make_host()
        self.runner = Actions(workspace)
        self.runner.ended.connect(self._propose)
        self._area = scrolling(body := column(host, self.runner, self._make_proposal(), None, spacing=16))
        body.setContentsMargins(0, 0, 6, 0)
        self.runner.grew.connect(partial(reveal, self._area))
        head = row(self.which, self.enable)
        head.setStretch(0, 1)
        page = QWidget()
        page.setLayout(column(head, self.problem, self._area, spacing=12))
        self.addWidget(empty_page("api", "No API yet", "Import one, and try each of its tools here."))
        self.addWidget(page)
        self.problem.hide()

    def _make_host(self) -> QFrame:
        self.host, self.state = label(role="heading"), label(role="muted")
        self.secret = line_field("Secret", "", "")
        self.secret.setEchoMode(QLineEdit.EchoMode.Password)
        self.secret.returnPressed.connect(self._connect)
        self.gets = QCheckBox("Send GET requests to it without asking")
        self.private = QCheckBox("Let mods reach their hosts on this machine and its network")
        self.save = button("Connect", self._connect)
        for edited in (self.secret.textEdited, self.gets.clicked, self.private.clicked):
            edited.connect(lambda: self.state.setText(f"Press {self.save.text()} to keep this."))
        head = row(column(self.host, self.state, spacing=2), self.save)
        head.setStretch(0, 1)
        card = QFrame()
        card.setProperty("role", "card")
        card.setLayout(column(head, self.secret, self.gets, self.private, margin=14))
        return card

    def _make_proposal(self) -> QFrame:
        self.advice = label()
        self.diff = TextView("Proposed fix", "code", margin=6, tallest=240)
        self.apply = button("Apply the fix", self._apply, "primary")
        self.dismiss = button("Dismiss", self._drop_proposal)
        self.proposal = QFrame()
        self.proposal.setProperty("role", "attention")
        self.proposal.setLayout(
            column(self.advice, self.diff, row(self.apply, self.dismiss, None), margin=14)
        )
        self.proposal.hide()
        return self.proposal

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.load(self.which.currentData() or "")

    def load(self, name: str) -> None:
        self._loads.run(partial(_find, self._workspace, name))

    def _loaded(self, found: _Found | Exception | None) -> None:
        self.setCurrentIndex(int(found is not None))
        if isinstance(found, Exception):
            say(self.problem, explain(found))
        elif found:
            before, self._found, mod = self._found, found, found.mod
            self.which.clear()
            for each in found.mods:
                self.which.addItem(f"{each['name']} ({each['id']})", each["id"])
            self.which.choose(mod["id"])
            self.enable.setVisible(not mod["enabled"])
            self.runner.show_actions(mod["actions"], mod["enabled"], ())
            self.runner.follow()
            if not before or (before.mod["hosts"], before[2:]) != (mod["hosts"], found[2:]):
                self._show_host(found)

    def _show_host(self, found: _Found) -> None:
        self.host.setText(found.mod["hosts"][0])
        self.state.setText("Connected." if found.is_set_up else "Connect it before you try a tool.")
        self.save.setText("Update" if found.is_set_up else "Connect")
        kept = ". Empty keeps the saved one" if found.is_set_up else ", kept in the system's keyring"
        self.secret.setPlaceholderText(
            _SECRETS.get(found.how.scheme, f"The value of {found.how.name}") + kept
        )
        # What was typed for one host must not be saved for another.
        self.secret.clear()
        self.secret.setVisible(found.how.scheme != "none")
        self.gets.setChecked(found.how.gets == "allow")
        self.private.setChecked(found.private)

    def _connect(self) -> None:
        if found := self._found:
            values = found.how.model_dump() | {"host": found.mod["hosts"][0]}
            values |= {
                "gets": "allow" if self.gets.isChecked() else "ask",
                "allow_private": self.private.isChecked(),
            }
            connect = self._workspace.connectors.accounts.connect
            self._change(partial(connect, Http.NAME, values, self.secret.text()), self._connected)

    def _connected(self) -> None:
        self.secret.clear()
        self.state.setText("Connected.")

    def _enable(self) -> None:
        if found := self._found:
            consent = Consent(found.mod, self)
            work = partial(self._workspace.mods.enable, found.mod["id"], found.mod)
            consent.accepted.connect(lambda: self._change(work))
            consent.open()

    def _change(self, work: Callable[[], object], then: Callable[[], object] = lambda: None) -> None:
        def ended(outcome: object) -> None:
            say(self.problem, explain(outcome)[:600] if isinstance(outcome, Exception) else "")
            if not isinstance(outcome, Exception):
                then()
                self.changed.emit()
            self.load(self.which.currentData())

        background(self, work, ended, ended)

    def _propose(self, run: Run) -> None:
        def ended(outcome: Fix | Exception | None) -> None:
            if cancel is self._reading:
                self._show_proposal(Fix("", explain(outcome)) if isinstance(outcome, Exception) else outcome)

        self._drop_proposal()
        if run.status == "error":
            cancel, workspace = self._reading, self._workspace
            self._show_proposal(Fix("", "Looking for a fix…"))
            work = partial(propose_fix, workspace.mods, run, partial(workspace.run_scene, cancel=cancel))
            background(self, work, ended, ended)

    def _drop_proposal(self) -> None:
        self._reading.set()
        self._reading = Cancel()
        self._show_proposal(None)

    def _show_proposal(self, fix: Fix | None) -> None:
        self._fix = fix
        self.proposal.setVisible(fix is not None)
        if fix:
            self.advice.setText(fix.summary)
            self.diff.show_html(diff_html(fix.revision.diff) if fix.revision else "")
            for each in (self.diff, self.apply):
                each.setVisible(fix.revision is not None)
            reveal(self._area, self.proposal)

    def _apply(self) -> None:
        if fix := self._fix:
            done = partial(self._show_proposal, Fix("", "The tool is changed. Run it again."))
            self._drop_proposal()
            self._change(partial(fix.apply, self._workspace.mods), done)


def _find(workspace: Workspace, name: str) -> _Found | None:
    mods = [m for m in workspace.mods.list() if REQUEST in m["permissions"] and m["hosts"] and m["tools"]]
    if not mods:
        return None
    mod = workspace.mods.details(name if name in [each["id"] for each in mods] else mods[0]["id"])
    host, account = mod["hosts"][0], workspace.connectors.accounts.find(Http)
    wanted = workspace.mods.read(mod["id"]).manifest.secrets.get(host, Host(scheme="none"))
    saved = account.hosts.get(host) if account else None
    how = (
        saved
        if saved and saved.scheme != "none"
        else wanted.model_copy(update={"gets": (saved or Host()).gets})
    )
    return _Found(mods, mod, how, saved is not None, bool(account and account.allow_private))
