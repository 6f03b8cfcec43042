"""The Mods screen's page of MCP servers: the list, the chosen one with its tools, and adding."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from notewright.cancel import Cancel
from notewright.connectors.mcp.servers import Summary
from notewright.desktop.listing import Listing, Row
from notewright.desktop.mods.adding import AddServer
from notewright.desktop.mods.polling import Polled
from notewright.desktop.mods.server import ServerDetail
from notewright.desktop.screens import Nothing
from notewright.desktop.widgets import button, column, confirm, empty_page, label, row, say
from notewright.desktop.wording import brief
from notewright.desktop.worker import background, explain
from notewright.workspace import Workspace

# For each status: its words, its icon and the icon's colour.
STATUSES = {
    "ready": ("Ready", "server-network", "accent"),
    "unchecked": ("Not tested yet", "server-network", "muted"),
    "off": ("Off", "server-network-off", "muted"),
    "failed": ("Its last test failed", "alert-circle-outline", "danger"),
    "broken": ("Its settings have faults", "alert-circle-outline", "danger"),
}


class ServersPage(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._servers = workspace.servers
        self._found: dict[str, Summary] = {}
        self._chosen = ""
        self._testing: dict[str, Cancel] = {}
        # Made one at a time and in order, before the list is read again.
        self._changes: deque[Callable[[], object]] = deque()
        self._loads: Polled[list[Summary]] = Polled(self, self.load, self._loaded)
        self._failures: deque[Exception] = deque()
        self.listing = Listing("Servers")
        self.listing.picked.connect(self.choose)
        self.add = button("Add server…", self._ask_for_json)
        side = QWidget()
        hint = label("A server starts when it is first needed.", "muted")
        side.setLayout(column(self.listing, self.add, hint))
        side.setFixedWidth(280)
        self.detail = ServerDetail(lambda: self._toggle_test(self._chosen), self._switch, self._remove)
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

        self._loads.run(work)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.load()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        # A server that hangs must not hold up the closing of the window.
        for cancel in self._testing.values() if self.window().isHidden() else ():
            cancel.set()

    def _loaded(self, found: list[Summary] | Exception) -> None:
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

        dialog = AddServer(self._servers, self)
        dialog.succeeded.connect(added)
        dialog.open()
