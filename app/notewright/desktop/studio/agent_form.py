"""The Studio's page for making an agent without a graph."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QPlainTextEdit, QTabWidget, QWidget

from notewright.desktop.forms import line_field
from notewright.desktop.listing import Listing, Row
from notewright.desktop.mods.detail import STATUSES
from notewright.desktop.mods.terms import Consent
from notewright.desktop.screens import tabbed
from notewright.desktop.studio.checklist import Checklist
from notewright.desktop.widgets import Choice, button, column, confirm, label, row, set_role
from notewright.desktop.worker import Latest, background, explain
from notewright.mods.mods import Summary
from notewright.studio.agent_form import AgentForm, Fields, Offer
from notewright.workspace import Workspace

TIERS = {"general": "General", "deep": "Deep: slower, for hard work", "mini": "Mini: quicker, for plain work"}


class _Found(NamedTuple):
    mods: list[tuple[Summary, list[str]]]
    # Empty for a new mod.
    mod: str
    # None for a new agent.
    saved: Fields | None
    tools: list[Offer]
    peers: dict[str, Offer]
    skills: dict[str, str]
    folders: list[str]


class AgentPage(QWidget):
    # A mod was made, changed or switched on.
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._form = AgentForm(workspace.mods, workspace.catalog)
        self._found = _Found([], "", None, [], {}, {}, [])
        self._denied: dict[str, list[str]] = {}
        self._prompt = "", ""
        self._busy = self._keeps = False
        self._loads: Latest[_Found] = Latest(self, self._loaded)
        self.listing = Listing("Your agents")
        self.listing.picked.connect(lambda key: self._leave(*key.split("/")))
        self.new = button("New agent", lambda: self._leave("", ""))
        self.empty = label("The agents of your own mods are listed here.", "muted")
        side = QWidget()
        side.setLayout(column(self.new, self.empty, self.listing))
        side.setFixedWidth(220)
        self.title, self.outcome = label("New agent", "title"), label(role="muted")
        fields, parts = self._make_fields(), self._make_parts()
        self.enable = button("Review and enable…", self._enable)
        self.save = button("Save", self._save, "primary")
        foot = row(self.outcome, self.enable, self.save)
        foot.setStretch(0, 1)
        body = row(fields, parts, spacing=22)
        body.setStretch(0, 4)
        body.setStretch(1, 5)
        main = column(self.title, body, foot, spacing=12)
        main.setStretch(1, 1)
        layout = row(side, main, spacing=22)
        layout.setContentsMargins(0, 16, 0, 0)
        self.setLayout(layout)
        self.enable.hide()

    def _make_fields(self) -> QLayout:
        self.name = line_field("Name", "", "Such as Garden planner")
        self.description = line_field("What it is for", "", "One sentence. The assistant goes by it")
        self.prompt = QPlainTextEdit(tabChangesFocus=True)
        self.prompt.setAccessibleName("Prompt")
        self.prompt.setProperty("role", "field")
        self.prompt.setPlaceholderText("How it should answer. Keep it short: a small model reads slowly.")
        self.tier, self.mod = Choice("Model"), Choice("In the mod")
        self.mod.activated.connect(lambda: self._load(self.mod.currentData(), "", keep=True))
        fields = self.name, self.description, self.prompt, self.tier, self.mod
        return column(*(column(label(f.accessibleName()), f, spacing=4) for f in fields), spacing=12)

    def _make_parts(self) -> QTabWidget:
        self.tools, self.peers = Checklist("Tools", "Find a tool"), Checklist("Peers", "Find an agent")
        self.skills, self.library = Checklist("Skills", "Find a skill"), Checklist("Library", "Find a folder")
        self.restricted, self.denied = Choice("Peer to restrict"), Checklist("What it may not do")
        self.peers.edited.connect(self._show_restricted)
        self.restricted.activated.connect(self._show_denied)
        self.denied.edited.connect(lambda: self._denied.update({self._peer: self.denied.ticked}))
        self._restrictions = QWidget()
        self._restrictions.setLayout(
            column(label("When asked by this agent, a peer may not…"), self.restricted, self.denied)
        )
        self.parts = tabbed("What it has", {})
        pages = (
            (self.tools, "Its mod asks for only what these need. Search and the clock need no tick."),
            (self.peers, "Other agents that it may hand a request to."),
            (self.skills, "It always follows these. Others are matched to each request."),
            (self.library, "Its searches keep to these folders. With none, it searches them all."),
        )
        for checklist, about in pages:
            page = QWidget()
            more = [self._restrictions] if checklist is self.peers else []
            page.setLayout(layout := column(label(about, "muted"), checklist, *more))
            layout.setContentsMargins(0, 12, 0, 0)
            self.parts.addTab(page, checklist.items.accessibleName())
            checklist.edited.connect(self._count)
        return self.parts

    @property
    def is_edited(self) -> bool:
        return self.fields() != (self._found.saved or Fields())

    def fields(self) -> Fields:
        typed = self.prompt.document().toRawText()
        return Fields(
            self.name.text(),
            self.description.text(),
            self._prompt[0] if typed == self._prompt[1] else typed.replace("\u2029", "\n"),
            self.tools.ticked,
            {name: self._denied.get(name, []) for name in self.peers.ticked},
            self.skills.ticked,
            self.library.ticked,
            self.tier.currentData() or Fields.tier,
        )

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        saved = self._found.saved
        self._load(self._found.mod, saved.name if saved else "", keep=True)

    def _leave(self, mod: str, agent: str) -> None:
        def go() -> None:
            self._tell("")
            self._load(mod, agent)
            if not agent:
                self.name.setFocus()

        if self.is_edited:
            self._show_rows()
            confirm(self, "Discard your changes?", "This agent's changes are not saved.", "Discard", go)
        else:
            go()

    def _load(self, mod: str, agent: str, keep: bool = False) -> None:
        """With `keep`, what has been typed stays, and so does the agent that it was typed over."""
        workspace, form = self._workspace, self._form

        def work() -> _Found:
            mods = form.editable()
            agents = {each["id"]: names for each, names in mods}
            inside = mod if mod in agents else ""
            saved = form.read(inside, agent) if agent in agents.get(inside, ()) else None
            skills = {
                each["name"]: f"{each['name']} · {each['description']}"
                for each in workspace.skills()
                if each["status"] == "active"
                and (each["scope"] != "agent" or f"{mod}/{agent}" in each["agents"])
            }
            folders = {str(up) for path in workspace.vault.notes() for up in PurePosixPath(path).parents[:-1]}
            peers = {each.name: each for each in form.offers(inside, "agent") if each.name != agent}
            return _Found(mods, inside, saved, form.offers(inside, "action"), peers, skills, sorted(folders))

        self._keeps = keep
        self._loads.run(work)

    def _loaded(self, found: _Found | Exception) -> None:
        if isinstance(found, Exception):
            self._tell(explain(found), "danger")
            return
        if self._keeps and self.is_edited:
            self._found, shown = found._replace(saved=found.saved and self._found.saved), self.fields()
        else:
            self._found, shown = found, found.saved or Fields()
        self._show(shown)

    def _show(self, fields: Fields) -> None:
        found = self._found
        self.title.setText(found.saved.name if found.saved else "New agent")
        self.name.setText(fields.name)
        self.description.setText(fields.description)
        self.description.setCursorPosition(0)
        self.prompt.setPlainText(fields.prompt)
        self._prompt = fields.prompt, self.prompt.document().toRawText()
        self.tier.clear()
        for tier in dict.fromkeys([*TIERS, fields.tier]):
            self.tier.addItem(TIERS.get(tier, tier), tier)
        self.tier.choose(fields.tier)
        self.mod.clear()
        self.mod.addItem("A new mod of its own", "")
        for mod, _ in found.mods:
            self.mod.addItem(mod["name"], mod["id"])
        self.mod.choose(found.mod)
        self.mod.setEnabled(not found.saved)
        self._denied = dict(fields.peers)
        self.tools.show_items(
            {each.name: f"{each.name} · {each.description}" for each in found.tools}, fields.tools
        )
        self.peers.show_items(
            {n: f"{n} · {each.description}" for n, each in found.peers.items()}, fields.peers
        )
        self.skills.show_items(found.skills, fields.skills)
        self.library.show_items({each: each for each in found.folders}, fields.library)
        self.enable.setVisible(bool(found.saved and not self._summary()["enabled"]))
        self._show_restricted()
        self._show_rows()
        self._count()

    def _summary(self) -> Summary:
        return next(mod for mod, _ in self._found.mods if mod["id"] == self._found.mod)

    def _show_rows(self) -> None:
        found, rows = self._found, []
        for mod, agents in found.mods:
            words, _, ink = STATUSES[mod["status"]]
            rows += [
                Row(f"{mod['id']}/{a}", a, f"{words} · {mod['name']}", "robot-outline", ink) for a in agents
            ]
        self.listing.show_rows(rows, f"{found.mod}/{found.saved.name}" if found.saved else None)
        self.empty.setVisible(not rows)

    def _count(self) -> None:
        for place, each in enumerate((self.tools, self.peers, self.skills, self.library)):
            self.parts.setTabText(
                place, each.items.accessibleName() + f" {len(each.ticked)}" * bool(each.ticked)
            )

    @property
    def _peer(self) -> str:
        return self.restricted.currentText()

    def _show_restricted(self) -> None:
        chosen = self._peer
        self.restricted.clear()
        for name in self.peers.ticked:
            self.restricted.addItem(name, name)
        self.restricted.choose(chosen)
        self._restrictions.setVisible(bool(self.peers.ticked))
        self._show_denied()

    def _show_denied(self) -> None:
        peer = self._found.peers.get(self._peer)
        texts = {name: f"{about.rstrip('.')} ({name})" for name, about in peer.needs.items()} if peer else {}
        self.denied.show_items(texts, self._denied.get(self._peer, []))

    def _save(self) -> None:
        self._change(partial(self._form.save, self.fields(), self._found.mod, self._found.saved), keep=False)

    def _enable(self) -> None:
        shown, mods, saved = self._summary(), self._workspace.mods, self._found.saved or Fields()
        consent = Consent(shown, self)
        consent.accepted.connect(
            lambda: self._change(lambda: (mods.enable(shown["id"], shown), saved.name), keep=True)
        )
        consent.open()

    def _change(self, work: Callable[[], tuple[Summary, str]], keep: bool) -> None:
        def ended(outcome: tuple[Summary, str] | Exception) -> None:
            self._busy = False
            if isinstance(outcome, Exception):
                self._tell(explain(outcome), "danger")
                return
            mod, agent = outcome
            off = "Its mod now asks for more, so it is off" if mod["new"] else "It is off"
            state = (
                f"{agent} is on: ask it in the console." if mod["enabled"] else f"{off} until you enable it."
            )
            self._tell(state if keep else f"Saved. {state}")
            self._load(mod["id"], agent, keep)
            self.changed.emit()

        if not self._busy:
            self._busy = True
            background(self, work, ended, ended)

    def _tell(self, text: str, role: str = "muted") -> None:
        self.outcome.setText(text[:600])
        set_role(self.outcome, role)
