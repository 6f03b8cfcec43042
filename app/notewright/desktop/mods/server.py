"""One MCP server on the Mods screen: its settings, its faults, and what each tool may do."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QLabel, QWidget

from notewright.connectors.mcp.config import config_file, id_of
from notewright.connectors.mcp.servers import Summary
from notewright.desktop.automations.facts import Facts
from notewright.desktop.mods.terms import card, marked
from notewright.desktop.screens import scrolling
from notewright.desktop.widgets import Choice, button, column, discard, label, row
from notewright.desktop.wording import brief

# Each level of access, from the narrowest: its name and its effects.
LEVELS = {
    "off": ("Off", "Nothing can use it."),
    "ask": ("Ask first", "May send data out, and cannot be undone. Each call needs your yes."),
    "allow": ("Always allow", "May send data out, and cannot be undone. Only mods still ask."),
    "read": ("Only reads", "Counts as reading on this machine. Even ask blocks use it without asking."),
}


class _Access(Choice):
    def __init__(self, tool: str, remote: bool) -> None:
        super().__init__(f"Access of {tool}")
        self.setFixedWidth(140)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.effects = label(role="muted")
        for level, (name, _) in LEVELS.items():
            if not (remote and level == "read"):
                self.addItem(name, level)

    def show_level(self, level: str) -> None:
        if not self.view().isVisible():
            self.choose(level)
        self.effects.setText(LEVELS[level][1])
        self.setAccessibleDescription(LEVELS[level][1])

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling past must not give a permission.
        event.ignore()


class ServerDetail(QWidget):
    # A tool's id, and a level.
    access_chosen = Signal(str, str)

    def __init__(
        self, test: Callable[[], None], switch: Callable[[], None], remove: Callable[[], None]
    ) -> None:
        super().__init__()
        self.title, self.status, self.problem = label(role="title"), label(role="muted"), label(role="danger")
        self.test, self.switch = button("Test", test), button("", switch)
        self.remove = button("Remove…", remove, "danger")
        self.access: dict[str, _Access] = {}
        self._shown: Summary = {}
        self._body = QWidget()
        self._holder = column(self._body)
        self._holder.setContentsMargins(0, 4, 6, 0)
        head = row(column(self.title, self.status, spacing=2), self.test, self.switch, self.remove)
        head.setStretch(0, 1)
        self.setLayout(column(head, self.problem, scrolling(column(self._holder, None)), spacing=10))
        self.problem.hide()

    def show_server(self, server: Summary, state: str, testing: bool) -> None:
        self.title.setText(brief(server["id"], 60))
        self.status.setText(state)
        self.test.setText("Stop" if testing else "Test")
        self.switch.setText("Disable" if server["enabled"] else "Enable")
        for each in (self.test, self.switch):
            each.setVisible(server["status"] != "broken")
        # A change of access keeps the widgets, and so the focus.
        shape = server | {"tools": [(tool["id"], tool["description"]) for tool in server["tools"]]}
        if shape != self._shown:
            self._shown = shape
            discard(self._body)
            self._body = self._make_body(server)
            self._holder.addWidget(self._body)
            for first, second in pairwise([self.remove, *self.access.values()]):
                self.setTabOrder(first, second)
        for tool in server["tools"]:
            self.access[tool["id"]].show_level(tool["access"])

    def _make_body(self, server: Summary) -> QWidget:
        where = " (another machine)" * server["remote"]
        given = {
            "Runs": server["command"],
            "Address": server["address"] and server["address"] + where,
            "Variables": ", ".join(server["env"]),
            "Headers": ", ".join(server["headers"]),
            "Offered to": ", ".join(server["agents"]) or "only what names its tools",
            "Settings": str(config_file()),
        }
        facts = Facts("Its settings")
        facts.show_facts({caption: brief(text, 600) for caption, text in given.items() if text})
        self.access = {tool["id"]: _Access(tool["id"], server["remote"]) for tool in server["tools"]}
        sections = {
            "Faults": [marked("alert-circle-outline", "danger", _message(each)) for each in server["errors"]],
            "Tools": [],
            "Warnings": [marked("information-outline", "muted", _message(w)) for w in server["warnings"]],
        }
        for tool in server["tools"]:
            access = self.access[tool["id"]]
            access.activated.connect(partial(self._chose, tool["id"]))
            said = [brief(tool["description"], 300)] * (id_of(tool["description"]) != tool["id"])
            about = label(tool["id"], "heading"), *map(label, said), access.effects
            sections["Tools"].append(line := row(column(*about, spacing=2), access, spacing=16))
            line.setContentsMargins(0, 3, 0, 3)
            line.setAlignment(access, Qt.AlignmentFlag.AlignTop)
        if not (server["tools"] or server["errors"]):
            none = "It offers none." if server["status"] == "ready" else "Test it to see them."
            sections["Tools"].append(column(label(none, "muted")))
        parts = (
            column(label(name, "heading"), card(lines), spacing=6)
            for name, lines in sections.items()
            if lines
        )
        body = QWidget()
        body.setLayout(column(facts, *parts, spacing=16))
        return body

    def _chose(self, tool: str, *_: object) -> None:
        self.access_chosen.emit(tool, self.access[tool].currentData())


def _message(text: str) -> QLabel:
    made = label(brief(text, 700))
    made.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return made
