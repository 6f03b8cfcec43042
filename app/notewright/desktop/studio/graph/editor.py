"""One open scene: its graph, its forms and its JSON, kept in step. The text is the truth."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QScrollArea,
    QSplitter,
    QWidget,
)

from notewright.desktop.screens import reveal, scrolling, tabbed
from notewright.desktop.studio.graph.canvas import Canvas
from notewright.desktop.studio.graph.commands import Commands
from notewright.desktop.studio.graph.inspector import Inspector
from notewright.desktop.studio.graph.source import Source
from notewright.desktop.studio.graph.trial import Trial
from notewright.desktop.theme import icon, mono_font
from notewright.desktop.widgets import column, label, say, set_role
from notewright.desktop.worker import Latest, explain
from notewright.errors import BadInput
from notewright.runs.events import NodeState
from notewright.runs.tree import duration
from notewright.studio.graph.drawing import title_of
from notewright.studio.graph.editing import OUTPUT, Data, Link, Place, set_field
from notewright.studio.graph.fields import Known
from notewright.studio.graph.opening import Opened
from notewright.studio.graph.reading import MOST_MARKED, Draft, data_of, read_draft
from notewright.studio.graph.splicing import locate, rewritten
from notewright.workspace import Workspace

# Typing is checked once it pauses for this long.
PAUSE_MS = 150


class Editor(QSplitter):
    # The text, or what is known of it, has changed.
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._workspace = workspace
        self.opened: Opened | None = None
        self.known = Known({}, {}, {})
        self.draft = Draft("", None, None, [])
        self.states: dict[str, NodeState] = {}
        self._next: str | None = None
        # The field that is being typed in, the text as that has left it, and the text before it began.
        self._typing: tuple[Place, str, str] | None = None
        self._reads: Latest[Draft] = Latest(self, self._show)
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self._read)
        self.canvas, self.source, self.inspector = Canvas(), Source(), Inspector()
        self.trial = Trial(workspace)
        self.commands = Commands(self)
        self.message = label()
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.faults = QListWidget()
        self.faults.setWordWrap(True)
        self.faults.setAccessibleName("Faults")
        self.faults.setProperty("role", "side")
        self.faults.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.value_title, self.value = label(role="heading"), QPlainTextEdit(readOnly=True)
        self.value.setAccessibleName("The node's value")
        self.value.setProperty("role", "field")
        self.value.setFont(mono_font())
        self.value.setFixedHeight(96)
        self._arrange()
        self._connect()

    def _arrange(self) -> None:
        under = column(self.message, self.faults, self.value_title, self.value, spacing=6)
        under.setContentsMargins(10, 0, 10, 0)
        middle = QWidget()
        middle.setLayout(layout := column(self.canvas, under))
        layout.setStretch(0, 1)
        self._fields, run = _page(self.inspector), _page(self.trial)
        self.pages = tabbed("Fields or run", {"Fields": self._fields, "Run": run})
        self.trial.grew.connect(partial(reveal, run))
        below = QWidget()
        below.setLayout(layout := column(label("JSON", "heading"), self.source))
        layout.setContentsMargins(0, 10, 0, 0)
        side = QSplitter(Qt.Orientation.Vertical, handleWidth=1)
        side.addWidget(self.pages)
        side.addWidget(below)
        side.setSizes([430, 270])
        side.setContentsMargins(14, 0, 0, 0)
        self.addWidget(middle)
        self.addWidget(side)
        self.setStretchFactor(0, 1)
        self.setSizes([640, 400])
        for each in (self.message, self.faults, self.value_title, self.value):
            each.hide()

    def _connect(self) -> None:
        self.source.document().contentsChanged.connect(self._pause.start)
        self.source.document().contentsChanged.connect(self.changed)
        self.canvas.chosen_changed.connect(self._chosen)
        self.inspector.edited.connect(self._set)
        self.faults.itemClicked.connect(self._go_to_fault)
        self.faults.itemActivated.connect(self._go_to_fault)
        self.trial.started.connect(lambda: self.show_states({}))
        self.trial.started.connect(lambda: self.tell(""))
        self.trial.node_changed.connect(lambda state: self.show_states(self.states | {state.name: state}))

    @property
    def dirty(self) -> bool:
        return self.opened is not None and self.source.text() != self.opened.text

    def show_scene(self, opened: Opened, known: Known, draft: Draft) -> None:
        self.opened, self.known, self.states, self._typing = opened, known, {}, None
        self.canvas.clear()
        self.trial.clear()
        self.source.setPlainText(opened.text)
        self._reads.drop()
        self._show(draft)

    def show_saved(self, opened: Opened, known: Known) -> None:
        """The same scene, as its file now holds it. The text stays, with its undo."""
        self.opened, self.known, self._typing = opened, known, None
        self._read()

    def show_states(self, states: dict[str, NodeState]) -> None:
        self.states = states
        self._draw()

    def tell(self, text: str, role: str = "muted") -> None:
        say(self.message, text)
        set_role(self.message, role)

    def editable_data(self) -> Data | None:
        try:
            return data_of(self.opened, self.source.text()) if self.opened else None
        except BadInput:
            self.tell("Mend the JSON first.", "danger")
            return None

    def change(self, edit: Callable[[Data], object], before: str | None = None) -> None:
        """With `before`, it takes the place of the last change, which was made to that text."""
        assert self.opened
        text = self.source.text() if before is None else before
        edit(data := data_of(self.opened, text))
        self.source.change_to(rewritten(text, data), join=before is not None)
        self.tell("")
        self._read()

    def try_change(self, edit: Callable[[Data], object], before: str | None = None) -> bool:
        try:
            self.change(edit, before)
        except BadInput as error:
            self.tell(str(error), "danger")
            return False
        return True

    def choose_next(self, name: str) -> None:
        """A node that is not drawn yet."""
        self._next = name

    def _set(self, place: Place, value: object) -> None:
        """Typing in one field is one step of undo, and a field that is emptied on the way keeps its place."""
        text = self.source.text()
        before = self._typing[2] if self._typing and self._typing[:2] == (place, text) else None
        self.try_change(lambda data: set_field(data, place, value), before)
        if self.source.text() != text:
            self._typing = place, self.source.text(), before or text

    def _read(self) -> None:
        self._pause.stop()
        if opened := self.opened:
            workspace, text = self._workspace, self.source.text()
            self._reads.run(lambda: read_draft(opened, text, workspace.catalog))

    def _show(self, draft: Draft | Exception) -> None:
        if isinstance(draft, Exception):
            self.tell(explain(draft), "danger")
            return
        if draft.text != self.source.text():
            # A newer reading is on its way.
            return
        self._pause.stop()
        self.draft = draft
        self.source.mark(draft.faults)
        self._list_faults()
        self._draw()
        if self._next in self.canvas.boxes:
            self.canvas.choose(self._next)
            self.pages.setCurrentIndex(0)
        self._next = None
        self._show_fields()
        self.changed.emit()

    def _draw(self) -> None:
        # While the text is not JSON, the last graph stays.
        if self.draft.graph:
            self.canvas.show_graph(self.draft.graph, self.draft.faulty, self.states)
        self._show_value()

    def _list_faults(self) -> None:
        self.faults.clear()
        for fault in self.draft.faults[:MOST_MARKED]:
            self.faults.addItem(QListWidgetItem(icon("alert-circle-outline", "danger"), str(fault)))
        self.faults.setFixedHeight(min(self.faults.count() + 1, 4) * (self.fontMetrics().height() + 10))
        self.faults.setVisible(bool(self.draft.faults))

    def _go_to_fault(self, item: QListWidgetItem) -> None:
        fault = self.draft.faults[self.faults.row(item)]
        self.canvas.choose(fault.box)
        if self.draft.text == self.source.text():
            self.source.go_to(fault.span[0])

    @property
    def _box(self) -> str | None:
        chosen = self.canvas.chosen
        return chosen.target if isinstance(chosen, Link) else chosen

    def _chosen(self) -> None:
        self._show_fields()
        self._fields.verticalScrollBar().setValue(0)
        self._show_value()
        if self._box and self.draft.data and self.draft.text == self.source.text():
            path = {"input": ["args"], OUTPUT: ["output"]}.get(self._box, ["nodes", self._box])
            self.source.go_to(locate(self.draft.text, path)[0])

    def _show_fields(self) -> None:
        self.inspector.setEnabled(self.draft.data is not None)
        if self.draft.data is not None:
            self.inspector.show_fields(self.draft.data, self._box, self.known, self.draft.faults)

    def _show_value(self) -> None:
        name = self._box or OUTPUT
        state = self.states.get(name)
        what = (
            {"done": "Value", "failed": "Failure"}.get(state.status, "No value yet") if state else "No value"
        )
        title = [f"{what} of {title_of(name)}", duration(state.seconds) if state else "it did not run"]
        say(self.value_title, " · ".join(filter(None, title)) if self.states else "")
        self.value.setPlainText(state.text if state else "")
        self.value.setVisible(bool(self.states))


def _page(content: QWidget) -> QScrollArea:
    layout = column(content, None)
    layout.setContentsMargins(0, 12, 6, 12)
    return scrolling(layout)
