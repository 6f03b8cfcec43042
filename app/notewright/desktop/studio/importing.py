"""The Studio's page for importing an API: choosing its operations, and beside that, trying its tools."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from notewright.desktop.console.markup import plain_html
from notewright.desktop.console.text_view import TextView
from notewright.desktop.file_dialogs import file_dialog
from notewright.desktop.forms import line_field
from notewright.desktop.studio.checklist import Checklist
from notewright.desktop.studio.trying import Trying
from notewright.desktop.widgets import button, column, label, row, say, set_role
from notewright.desktop.worker import Latest, background, explain
from notewright.mods.mods import Summary
from notewright.studio.openapi.importing import import_mod
from notewright.studio.openapi.spec import Api, read_spec
from notewright.workspace import Workspace

# A small model chooses well among about this many tools. Of more, none is ticked at first.
FEW = 12


class ImportPage(QWidget):
    # A mod was made, changed or switched on.
    changed = Signal()
    # The id of a try's run.
    trail_asked = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.api: Api | None = None
        self._reads: Latest[Api] = Latest(self, self._read)
        self.title, self.problem = label("Import an API", "title"), label(role="danger")
        self.about = label("Choose an OpenAPI 3 file, JSON or YAML. Nothing is fetched or sent.", "muted")
        self.choose = button("Choose a file…", self._pick, "primary")
        self.url = line_field("The service's address", "", "https://api.example.com/v1")
        self.operations = Checklist("Operations", "Find an operation")
        self.operations.edited.connect(self._show_choice)
        self.unsupported = TextView("What is not supported", "code", margin=8, tallest=110)
        self.go = button("Import", self._import, "primary")
        ticks = (
            button(words, partial(self.operations.tick_shown, words == "All")) for words in ("All", "None")
        )
        self._choice = QWidget()
        address = column(label(self.url.accessibleName()), self.url, spacing=4)
        self._choice.setLayout(
            column(address, self.operations, self.unsupported, row(*ticks, None, self.go), spacing=10)
        )
        head = row(self.title, self.choose)
        head.setStretch(0, 1)
        left = column(head, self.about, self.problem, self._choice, spacing=10)
        left.setStretchFactor(self._choice, 1)
        left.addStretch()
        self.trying = Trying(workspace)
        self.trying.changed.connect(self.changed)
        self.trying.runner.trail_asked.connect(self.trail_asked)
        layout = row(left, self.trying, spacing=28)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        layout.setContentsMargins(0, 16, 0, 0)
        self.setLayout(layout)
        self._choice.hide()
        self.problem.hide()

    def open_spec(self, file: Path) -> None:
        say(self.problem, "")
        self.about.setText(f"Reading {file.name}…")
        self._reads.run(partial(read_spec, file))

    def _pick(self) -> None:
        kinds = "OpenAPI files (*.json *.yaml *.yml);;All files (*)"
        dialog = file_dialog(
            self, "Choose an OpenAPI file", Path.home(), QFileDialog.FileMode.ExistingFile, kinds
        )
        dialog.fileSelected.connect(lambda path: self.open_spec(Path(path)))
        dialog.open()

    def _read(self, api: Api | Exception) -> None:
        self.api = None if isinstance(api, Exception) else api
        self._choice.setVisible(self.api is not None)
        set_role(self.choose, "" if self.api else "primary")
        if isinstance(api, Exception):
            self.about.setText("Choose another file.")
            say(self.problem, explain(api))
            return
        self.about.setText(f"{api.title}. Tick what you need: a small model does best with a few tools.")
        self.url.setText(api.url)
        texts = {each.id: f"{each.method} {each.path} · {each.description}" for each in api.choose([])}
        self.operations.show_items(texts, texts if len(texts) <= FEW else ())
        self._show_choice()

    def _show_choice(self) -> None:
        ticked = set(self.operations.ticked)
        self.go.setText(f"Import {len(ticked)} {'tool' if len(ticked) == 1 else 'tools'}")
        self.go.setEnabled(bool(ticked))
        if api := self.api:
            lines = api.unsupported([each for each in api.operations if each.obstacle or each.id in ticked])
            self.unsupported.show_html(plain_html("\n".join(["Not supported:", *lines])[:20_000]))
            self.unsupported.setVisible(bool(lines))

    def _import(self) -> None:
        def ended(outcome: Summary | Exception) -> None:
            self._show_choice()
            say(self.problem, explain(outcome)[:600] if isinstance(outcome, Exception) else "")
            if not isinstance(outcome, Exception):
                self.about.setText(f"Made the mod {outcome['id']}. Enable it, connect it and try its tools.")
                self.trying.load(outcome["id"])
                self.changed.emit()

        if api := self.api:
            # Otherwise the keyboard would land on Close.
            self.url.setFocus()
            self.go.setEnabled(False)
            chosen = api.choose(self.operations.ticked)
            background(
                self, partial(import_mod, self._workspace.mods, api, chosen, self.url.text()), ended, ended
            )
