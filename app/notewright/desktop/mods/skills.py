"""The Mods screen's page of skills: drafts to accept or reject, and every skill with its standing."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from notewright.desktop.console.markup import plain_html
from notewright.desktop.console.text_view import TextView
from notewright.desktop.listing import Listing, Row
from notewright.desktop.mods.polling import Polled
from notewright.desktop.screens import Nothing, scrolling
from notewright.desktop.theme import icon
from notewright.desktop.widgets import Choice, button, column, confirm, label, row, say, show_folder
from notewright.desktop.worker import background, explain
from notewright.errors import explained
from notewright.skills.listing import Summary
from notewright.skills.skill import Scope
from notewright.workspace import Workspace

SCOPES = {"built-in": "Built-in", "agent": "An agent's own", "user": "All your vaults", "vault": "This vault"}
OWNERS = {"built-in": "the built-in one", "agent": "an agent's own", "user": "yours", "vault": "this vault's"}
# For each status: its icon and the icon's colour.
LOOKS = {
    "draft": ("file-edit-outline", "text"),
    "active": ("school", "accent"),
    "overridden": ("school-outline", "muted"),
    "broken": ("alert-circle-outline", "danger"),
}
LONGEST = 40_000


class SkillsPage(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._skills: dict[str, Summary] = {}
        self._chosen = ""
        self._loads: Polled[list[Summary]] = Polled(self, self.load, self._loaded)
        side = self._make_side()
        self.nothing = Nothing()
        self._pages = QStackedWidget()
        self._pages.addWidget(self.nothing)
        self._pages.addWidget(self._make_detail())
        self.problem = label(role="danger")
        layout = row(side, column(self.problem, self._pages), spacing=22)
        layout.setContentsMargins(0, 16, 0, 0)
        self.setLayout(layout)
        self.problem.hide()

    def _make_side(self) -> QWidget:
        self.listing = Listing("Skills")
        self.listing.picked.connect(self.choose)
        self.own_folder = button("Your skills", partial(self._open_scope, "user"))
        self.own_folder.setAccessibleName("Open the folder of skills for all your vaults")
        self.vault_folder = button("This vault's", partial(self._open_scope, "vault"))
        self.vault_folder.setAccessibleName("Open the folder of this vault's skills")
        for each in (self.own_folder, self.vault_folder):
            each.setIcon(icon("folder-outline"))
        hint = label("To add a skill, put its folder in one of these. It holds a SKILL.md.", "muted")
        side = QWidget()
        side.setLayout(column(self.listing, row(self.own_folder, self.vault_folder), hint))
        side.setFixedWidth(280)
        return side

    def _make_detail(self) -> QWidget:
        self.title, self.status = label(role="title"), label(role="muted")
        self.scope = Choice("Where the accepted skill applies")
        self.scope.setMinimumContentsLength(12)
        for scope in ("vault", "user"):
            self.scope.addItem(SCOPES[scope], scope)
        self.accept = button("Accept", self._accept, "primary")
        self.reject = button("Reject…", self._reject, "danger")
        self.folder = button("Open folder", self._open_skill)
        self.faults, self.warnings = label(role="danger"), label(role="muted")
        self.about, self.use = label(), label(role="muted")
        self._caption = label("Guidance", "heading")
        self.text = TextView("The skill's guidance", "code", margin=12)
        words = self.faults, self.warnings, self.about, self.use
        for each in words:
            each.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        content = column(*words, self._caption, self.text, None, spacing=12)
        content.setContentsMargins(0, 8, 6, 0)
        self._area = scrolling(content)
        self._area.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._area.setAccessibleName("About the skill")
        names = column(self.title, self.status, spacing=2)
        head = row(names, self.scope, self.accept, self.reject, self.folder)
        head.setStretch(0, 1)
        detail = QWidget()
        detail.setLayout(column(head, self._area, spacing=10))
        return detail

    def load(self) -> None:
        if self.isVisible():
            self._loads.run(self._workspace.skills)

    def choose(self, key: str) -> None:
        self._chosen = key
        self.problem.hide()
        self._area.verticalScrollBar().setValue(0)
        self._show()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.load()

    def _loaded(self, found: list[Summary] | Exception) -> None:
        if isinstance(found, Exception):
            self.nothing.say("The skills cannot be shown", explain(found))
            self._pages.setCurrentIndex(0)
            return
        was = self._skills.get(self._chosen, {}).get("name")
        self._skills = {each["path"] or each["name"]: each for each in found}
        if self._chosen not in self._skills:
            # An accepted draft is followed to the skill that it became.
            self._chosen = min(self._skills, key=lambda key: self._skills[key]["name"] != was, default="")
        self._show()

    def _show(self) -> None:
        rows = [Row(key, s["name"], _standing(s), *LOOKS[s["status"]]) for key, s in self._skills.items()]
        self.listing.show_rows(rows, self._chosen)
        self.nothing.say("No skills yet", "A skill tells agents how you like a kind of work done.")
        self._pages.setCurrentIndex(bool(rows))
        if not (skill := self._skills.get(self._chosen)):
            return
        draft = skill["status"] == "draft"
        self.title.setText(skill["name"])
        self.status.setText(_standing(skill))
        for each in (self.scope, self.accept, self.reject):
            each.setVisible(draft)
        self.folder.setVisible(not draft)
        say(self.faults, "\n".join(skill["errors"]))
        say(self.warnings, "\n".join(skill["warnings"]))
        say(self.about, skill["description"][:2000])
        say(self.use, _use(skill)[:4000])
        more = "\n\n[The rest is in its file.]" * (len(skill["text"]) > LONGEST)
        # As plain text, so that nothing that a model would read is hidden from the person.
        self.text.show_html(plain_html(skill["text"][:LONGEST] + more))
        for part in (self._caption, self.text):
            part.setVisible(bool(skill["text"]))

    def _accept(self) -> None:
        draft, scope = self._skills[self._chosen], self.scope.currentData()
        name = draft["name"]
        work = partial(self._workspace.skill_drafts.accept, name, scope, shown=draft["source"])
        if any((each["name"], each["scope"]) == (name, scope) for each in self._skills.values()):
            text = "There is a skill of that name already. Its file will be kept beside the new one."
            replace = partial(self._change, partial(work, replace=True))
            confirm(self, f"Replace {name}?", text, "Replace", replace)
        else:
            self._change(work)

    def _reject(self) -> None:
        name = self._skills[self._chosen]["name"]
        discard = partial(self._change, partial(self._workspace.skill_drafts.reject, name))
        confirm(self, f"Reject {name}?", "The draft will be discarded.", "Reject", discard)

    def _change(self, work: Callable[[], object]) -> None:
        def ended(outcome: object) -> None:
            say(self.problem, explain(outcome) if isinstance(outcome, Exception) else "")
            # The button that had the focus is about to go.
            self.listing.setFocus()
            self.load()

        background(self, work, ended, ended)

    def _open_skill(self) -> None:
        say(self.problem, show_folder(str(Path(self._skills[self._chosen]["path"]).parent)))

    def _open_scope(self, scope: Scope) -> None:
        folder = self._workspace.skill_scopes.folders[scope]

        def make() -> None:
            with explained(f"make {folder}"):
                folder.mkdir(0o700 if scope == "user" else 0o777, parents=True, exist_ok=True)

        def ended(error: Exception | None) -> None:
            say(self.problem, explain(error) if error else show_folder(str(folder)))

        background(self, make, ended, ended)


def _standing(skill: Summary) -> str:
    if skill["status"] == "draft":
        return f"Draft by {skill['proposed_by'] if skill['run'] else 'you'}"
    words = [f"For {', '.join(skill['agents'])}" if skill["agents"] else SCOPES[skill["scope"]]]
    if skill["status"] == "broken":
        words.append("not used: it has faults")
    elif skill["overridden_by"]:
        words.append(f"overridden by {OWNERS[skill['overridden_by']]}")
    elif skill["overrides"]:
        words.append(f"overrides {_owners(skill)}")
    return " · ".join(words)


def _owners(skill: Summary) -> str:
    return " and ".join(OWNERS[scope] for scope in skill["overrides"])


def _use(skill: Summary) -> str:
    draft = skill["status"] == "draft"
    lines = [
        "No agent follows it until you accept it." * draft,
        f"It has the same name as {_owners(skill)}." * bool(draft and skill["overrides"]),
        f"Not for: {skill['when_not_to_use']}" * bool(skill["when_not_to_use"]),
        f"Only for agents with: {', '.join(skill['required_tools'])}" * bool(skill["required_tools"]),
        "Used only where it is named." * skill["only_by_name"],
    ]
    return "\n".join(filter(None, lines))
