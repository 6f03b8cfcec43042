"""The chips that give the open note, or the text selected in it, with a message."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QPushButton, QWidget

from notewright.desktop.theme import icon
from notewright.desktop.widgets import literal, row, tip
from notewright.runs.run import Run
from notewright.vault.files import title_of

# Pixels that the chips share in the narrowest console, and that each needs besides its text.
ROOM, PADDING = 272, 40
PREVIEW = 300


@dataclass(frozen=True)
class Given:
    """What goes with a message."""

    notes: tuple[str, ...] = ()
    selection: str = ""
    # Not given to the agent unless the message refers to it, as "this note" does.
    open_note: str = ""


def began_in(run: Run) -> str | None:
    """The note whose block started the run. A console run's `note` is only what "this note" meant."""
    return None if run.trigger.get("kind") == "console" else run.trigger.get("note")


def origin(run: Run | None, given: Given) -> str:
    """The line above a message: where it was asked, or what went with it."""
    if run and (note := began_in(run)):
        return f"Asked in {note}"
    paths = run.trigger.get("given", []) if run else given.notes
    parts = [*map(title_of, paths), *["the selection"] * bool(given.selection)]
    return f"With {', '.join(parts)}" if parts else ""


class ContextChips(QWidget):
    """A chip offers what the editor shows now. Once chosen it keeps that, until it is sent or removed."""

    def __init__(self) -> None:
        super().__init__()
        self._open = ""
        self._selected: Callable[[], str] | None = None
        self._note = self._selection = ""
        self.note, self.selection = _chip(self._toggle_note), _chip(self._toggle_selection)
        self.setLayout(row(self.note, self.selection, None, spacing=6))
        self.setContentsMargins(2, 0, 0, 4)
        self._show()

    def follow(self, path: str | None, selected: Callable[[], str] | None) -> None:
        """`selected` reads the selection, and is None if there is none."""
        self._open, self._selected = path or "", selected
        self._show()

    def take(self) -> Given:
        given = Given((self._note,) if self._note else (), self._selection, self._open)
        self._note = self._selection = ""
        self._show()
        return given

    def put(self, given: Given) -> None:
        self._note = self._note or next(iter(given.notes), "")
        self._selection = self._selection or given.selection
        self._show()

    def give(self) -> None:
        """Choose the selection, or with none the open note."""
        if self._selected:
            self._selection = self._selected()
        else:
            self._note = self._open
        self._show()

    def _toggle_note(self) -> None:
        self._note = "" if self._note else self._open
        self._show()

    def _toggle_selection(self) -> None:
        self._selection = self._selected() if self._selected and not self._selection else ""
        self._show()

    def _show(self) -> None:
        path, words = self._note or self._open, " ".join(self._selection[: PREVIEW + 1].split())
        both = bool(self._selection or self._selected)
        width = ROOM // (1 + both) - PADDING
        _dress(self.note, title_of(path), path, bool(self._note), width)
        quote = f"“{words[:PREVIEW]}{'…' * (len(self._selection) > PREVIEW)}”"
        text, name = (quote, quote) if words else ("Selection", "the selection")
        _dress(self.selection, text, name, bool(self._selection), width)
        self.note.setVisible(bool(path))
        self.selection.setVisible(both)
        self.setVisible(bool(path or self._selection))


def _chip(clicked: Callable[[], object]) -> QPushButton:
    chip = QPushButton()
    chip.setCheckable(True)
    chip.setProperty("role", "chip")
    chip.setIconSize(QSize(13, 13))
    # A click leaves the cursor in the message.
    chip.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    chip.clicked.connect(lambda: clicked())
    return chip


def _dress(chip: QPushButton, text: str, name: str, chosen: bool, width: int) -> None:
    action = f"Remove {name} from the message" if chosen else f"Give {name} with the message"
    chip.setChecked(chosen)
    chip.setText(literal(chip.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, width)))
    chip.setIcon(icon("close", "text") if chosen else icon("plus"))
    chip.setAccessibleName(action)
    chip.setToolTip(tip(action))
