"""The Mods screen's page of MCP servers: the list, the chosen one with its tools, and adding."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import pairwise

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QDialog, QLabel, QPlainTextEdit, QStackedWidget, QWidget

from notewright.cancel import Cancel
from notewright.connectors.mcp.config import config_file, id_of
from notewright.connectors.mcp.servers import Servers, Summary
from notewright.desktop.automations.facts import Facts, brief
from notewright.desktop.forms import line_field
from notewright.desktop.mods.terms import card, marked
from notewright.desktop.runs.listing import Listing, Nothing, Row, scrolling
from notewright.desktop.theme import mono_font
from notewright.desktop.widgets import Choice, button, column, confirm, discard, empty_page, label, row, say
from notewright.desktop.worker import Latest, background, explain
from notewright.workspace import Workspace

LOOK_MS = 1500
# For each status: its words, its icon and the icon's colour.
STATUSES = {
    "ready": ("Ready", "server-network", "accent"),
    "unchecked": ("Not tested yet", "server-network", "muted"),
    "off": ("Off", "server-network-off", "muted"),
    "failed": ("Its last test failed", "alert-circle-outline", "danger"),
    "broken": ("Its settings have faults", "alert-circle-outline", "danger"),
}
# Each level of access, from the narrowest: its name and its effects.
LEVELS = {
    "off": ("Off", "Nothing can use it."),
    "ask": ("Ask first", "May send data out, and cannot be undone. Each call needs your yes."),
    "allow": ("Always allow", "May send data out, and cannot be undone. Only mods still ask."),
    "read": ("Only reads", "Counts as reading on this machine. Even ask blocks use it without asking."),
}
EXAMPLE = """{
  "mcpServers": {
    "time": {"command": "uvx", "args": ["mcp-server-time"]}
  }
}"""


class ServersPage(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._servers = workspace.servers
        self._found: dict[str, Summary] = {}
        self._chosen = ""
        self._testing: dict[str, Cancel] = {}
        # Made one at a time and in order, before the list is read again.
        self._changes: deque[Callable[[], object]] = deque()
        self._loads: Latest[list[Summary]] = Latest(self, self._loaded)
        self._failures: deque[Exception] = deque()
        self._poll = QTimer(self, singleShot=True, interval=LOOK_MS)
        self._poll.timeout.connect(self.load)
        self.listing = Listing("Servers")
        self.listing.picked.connect(self.choose)
        self.add = button("Add server…", self._ask_for_json)
        side = QWidget()
        hint = label("A server starts when it is first needed.", "muted")
        side.setLayout(column(self.listing, self.add, hint))
        side.setFixedWidth(280)
        self.detail = _Detail(lambda: self._toggle_test(self._chosen), self._switch, self._remove)
        self.detail.access_chosen.connect(
            lambda tool, level: self._change(partial(self._servers.set_access, self._chosen, tool, level))
        )
        self._full, layout = QWidget(), row(side, self.detail, spacing=22)
        layout.setContentsMargins(0, 16, 0, 0)
        self._full.setLayout(layout)
        words = "An MCP server gives the assistant more tools. Paste the JSON from its instructions."
        first = button("Add server…", self._ask_for_json, "primary")
        self.empty = empty_page("server-network", "No servers yet", words, first)
        self.trouble = Nothing()
        self._pages = QStackedWidget()
        for page in (QWidget(), self.empty, self._full, self.trouble):
            self._pages.addWidget(page)
        self.setLayout(column(self._pages))

    def choose(self, name: str) -> None:
        self._chosen = name
        say(self.detail.problem, "")
        self._show()

    def load(self) -> None:
        def work() -> list[Summary]:
            while self._changes:
                try:
                    self._changes.popleft()()
                except Exception as error:
                    self._failures.append(error)
            return self._servers.list()

        self._poll.stop()
        self._loads.run(work)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.load()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._poll.stop()
        # A server that hangs must not hold up the closing of the window.
        for cancel in self._testing.values() if self.window().isHidden() else ():
            cancel.set()

    def _loaded(self, found: list[Summary] | Exception) -> None:
        if self.isVisible():
            self._poll.start()
        if isinstance(found, Exception):
            self.trouble.say("The servers cannot be shown", explain(found))
            self._pages.setCurrentWidget(self.trouble)
            return
        self._found = {each["id"]: each for each in found}
        self._show()
        with suppress(IndexError):
            say(self.detail.problem, explain(self._failures.popleft()))

    def _show(self) -> None:
        if self._chosen not in self._found:
            self._chosen = next(iter(self._found), "")
        rows = [
            Row(name, name, self._state(each), *STATUSES[each["status"]][1:])
            for name, each in self._found.items()
        ]
        self.listing.show_rows(rows, self._chosen)
        self._pages.setCurrentWidget(self._full if rows else self.empty)
        if server := self._found.get(self._chosen):
            self.detail.show_server(server, self._state(server), self._chosen in self._testing)

    def _state(self, server: Summary) -> str:
        if server["id"] in self._testing:
            return "Testing…"
        count = len(server["tools"])
        tools = f" · {count} tool{'s' * (count != 1)}" if server["status"] == "ready" else ""
        return STATUSES[server["status"]][0] + tools

    def _change(self, change: Callable[[], object]) -> None:
        say(self.detail.problem, "")
        self._changes.append(change)
        self.load()

    def _toggle_test(self, name: str) -> None:
        def ended(outcome: object) -> None:
            if not self._testing.pop(name).is_set() and isinstance(outcome, Exception):
                self._failures.append(outcome)
            self.load()

        if name in self._testing:
            self._testing[name].set()
            return
        cancel = self._testing[name] = Cancel()
        background(self, partial(self._servers.check, name, cancel=cancel), ended, ended)
        self._show()

    def _switch(self) -> None:
        self._change(partial(self._servers.switch, self._chosen, not self._found[self._chosen]["enabled"]))

    def _remove(self) -> None:
        remove = partial(self._change, partial(self._servers.remove, self._chosen))
        text = "Its settings and keys are deleted. Mods and automations that use its tools stop working."
        confirm(self, f"Remove {brief(self._chosen, 60)}?", text, "Remove", remove)

    def _ask_for_json(self) -> None:
        def added(servers: list[Summary]) -> None:
            self._found |= {each["id"]: each for each in servers}
            self.choose(servers[0]["id"])
            for each in servers:
                if each["enabled"] and each["id"] not in self._testing:
                    self._toggle_test(each["id"])
            self.load()

        AddServer(self._servers, self, added).open()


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


class _Detail(QWidget):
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


class AddServer(QDialog):
    def __init__(self, servers: Servers, parent: QWidget, added: Callable[[list[Summary]], object]) -> None:
        super().__init__(parent)
        self._servers, self._added = servers, added
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Add a server")
        self.text = QPlainTextEdit(placeholderText=EXAMPLE, tabChangesFocus=True)
        self.text.setProperty("role", "field")
        self.text.setFont(mono_font())
        self.text.setAccessibleName("The server's JSON")
        self.name = line_field("Name", "", "A name, if the JSON gives none")
        self.replace = QCheckBox("Replace one of the same name")
        self.problem = label(role="danger")
        warning = (
            "Paste the JSON from the server's instructions. Its command will run on this machine as you, "
            "so add only what you trust. Each of its tools asks before it is used."
        )
        cancel = button("Cancel", self.reject)
        self.agree = button("Add and test", self._add, "primary")
        parts = label("Add a server", "title"), label(warning, "muted"), self.text
        more = row(self.name, self.replace, spacing=16), self.problem, row(None, cancel, self.agree)
        self.setLayout(column(*parts, *more, spacing=12, margin=22))
        self.problem.hide()
        self.resize(620, 440)

    def _add(self) -> None:
        servers = self._servers
        add = partial(
            servers.add, self.text.toPlainText(), self.name.text().strip(), self.replace.isChecked()
        )

        def done(added: list[Summary]) -> None:
            self._added(added)
            self.accept()

        def failed(error: Exception) -> None:
            self.agree.setEnabled(True)
            say(self.problem, explain(error))

        self.agree.setEnabled(False)
        background(self, lambda: [servers.get(name) for name in add()], done, failed)
