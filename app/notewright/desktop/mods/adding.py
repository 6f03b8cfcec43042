"""Adding MCP servers from the JSON in their instructions."""

from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QWidget

from notewright.connectors.mcp.servers import Servers
from notewright.desktop.dialogs import Work, WorkDialog
from notewright.desktop.forms import line_field
from notewright.desktop.theme import mono_font
from notewright.desktop.widgets import label, row

EXAMPLE = """{
  "mcpServers": {
    "time": {"command": "uvx", "args": ["mcp-server-time"]}
  }
}"""


class AddServer(WorkDialog):
    """It succeeds with the servers that were added."""

    def __init__(self, servers: Servers, parent: QWidget) -> None:
        self._servers = servers
        self.text = QPlainTextEdit(placeholderText=EXAMPLE, tabChangesFocus=True)
        self.text.setProperty("role", "field")
        self.text.setFont(mono_font())
        self.text.setAccessibleName("The server's JSON")
        self.name = line_field("Name", "", "A name, if the JSON gives none")
        self.replace = QCheckBox("Replace one of the same name")
        warning = (
            "Paste the JSON from the server's instructions. Its command will run on this machine as you, "
            "so add only what you trust. Each of its tools asks before it is used."
        )
        parts = label(warning, "muted"), self.text, row(self.name, self.replace, spacing=16)
        super().__init__(parent, "Add a server", "Add and test", self._work, *parts)
        # A stray Enter must not run a command.
        self.go.setDefault(False)
        self.resize(620, 440)

    def _work(self) -> Work:
        given = self.text.toPlainText(), self.name.text().strip(), self.replace.isChecked()
        return lambda: [self._servers.get(name) for name in self._servers.add(*given)]
