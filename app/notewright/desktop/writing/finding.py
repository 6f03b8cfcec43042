"""The bar that finds and replaces words in one note."""

import re
from bisect import bisect_left
from itertools import islice

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QFrame, QTextEdit, QToolButton, QWidget

from notewright.desktop.editor.view import NoteView
from notewright.desktop.forms import line_field
from notewright.desktop.theme import colors
from notewright.desktop.widgets import button, column, icon_button, label, row
from notewright.vault.replacing import Found, matches, next_match, pattern_for, previous_match, replace_all
from notewright.vault.revisions import between, typed

MOST_COUNTED, _NEAR_LINES, _MOST_SHADED = 10_000, 150, 500


class FindBar(QFrame):
    def __init__(self, view: NoteView) -> None:
        super().__init__()
        self._view = view
        self.setProperty("role", "bar")
        self.words, self.instead = (
            line_field("Find", "", "Find"),
            line_field("Replace with", "", "Replace with"),
        )
        self.count = label(role="muted")
        self.count.setWordWrap(False)
        self.count.setMinimumWidth(0)
        self.case, self.whole = (
            self._option("format-letter-case", "Match case"),
            self._option("format-letter-matches", "Whole words"),
        )
        steps = (
            icon_button("chevron-up", "Previous (Shift+Enter)", lambda: self.step(-1)),
            icon_button("chevron-down", "Next (Enter)", lambda: self.step(1)),
            icon_button("close", "Close (Esc)", self.leave),
        )
        self._replacing = QWidget()
        self._replacing.setLayout(
            row(self.instead, button("Replace", self.replace), button("All", self.replace_all), spacing=4)
        )
        finding = row(self.words, self.count, self.case, self.whole, *steps, spacing=4)
        self.setLayout(column(finding, self._replacing, spacing=6, margin=8))
        self._pause = QTimer(self, singleShot=True, interval=120)
        self._pause.timeout.connect(self._survey)
        self.words.textChanged.connect(lambda: self.step(0))
        self.setTabOrder(self.words, self.instead)
        for signal in (view.structure.changed, view.verticalScrollBar().valueChanged):
            signal.connect(lambda: self._pause.start() if self.isVisible() else None)
        view.escaped.connect(self.leave)

    def enter(self, replacing: bool) -> None:
        start, end = self._view.selection()
        self.show()
        self._replacing.setVisible(replacing)
        if start != end and start.line == end.line:
            self.words.setText(between(self._view.structure.texts, start, end))
        self.words.selectAll()
        self.words.setFocus()
        self._survey()

    def leave(self) -> None:
        if self.isVisible():
            self._view.setFocus()
            self.hide()
            self._view.setExtraSelections([])

    def step(self, way: int) -> None:
        """With 0, the match at the selection stays if it still is one."""
        (start, end), lines, pattern = self._view.selection(), self._view.structure.texts, self._pattern()
        found = (
            previous_match(lines, pattern, start)
            if way < 0
            else next_match(lines, pattern, end if way else start)
        )
        self._view.setTextCursor(self._view.cursor_for(*found or (start, start)))
        self._survey()

    def replace(self) -> None:
        if (found := self._view.selection()) in self._on_line(found):
            self._view.revise(typed(*found, self.instead.text()))
        self.step(0)

    def replace_all(self) -> None:
        revision = replace_all(self._view.structure.texts, self._pattern(), self.instead.text())
        self._view.revise(revision)
        self._survey()
        self._pause.stop()
        self.count.setText("Read-only" if self._view.isReadOnly() else f"{len(revision.swaps):,} replaced")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.leave()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.instead.hasFocus():
            self.replace()
        else:
            self.step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)

    def _option(self, picture: str, name: str) -> QToolButton:
        option = icon_button(picture, name, lambda: self.step(0))
        option.setCheckable(True)
        option.setProperty("role", "page")
        return option

    def _pattern(self) -> re.Pattern[str]:
        return pattern_for(self.words.text(), case=self.case.isChecked(), whole=self.whole.isChecked())

    def _on_line(self, found: Found) -> list[Found]:
        return list(
            matches(self._view.structure.texts, self._pattern(), range(found[0].line, found[0].line + 1))
        )

    def _survey(self) -> None:
        """Count the matches, and shade those near the screen."""
        view, lines, pattern = self._view, self._view.structure.texts, self._pattern()
        if self.isHidden():
            return
        found, here = list(islice(matches(lines, pattern), MOST_COUNTED)), view.selection()
        total = f"{len(found):,}" + "+" * (len(found) == MOST_COUNTED)
        place = f"{bisect_left(found, here) + 1:,} of " if here in found else ""
        self.count.setText("" if not self.words.text() else f"{place}{total}" if found else "None")
        top, shaded = view.firstVisibleBlock().blockNumber(), []
        for each in islice(
            matches(lines, pattern, range(top, min(top + _NEAR_LINES, len(lines)))), _MOST_SHADED
        ):
            shade = QTextEdit.ExtraSelection()
            shade.cursor = view.cursor_for(*each)
            shade.format.setBackground(QColor(colors().found))
            shaded.append(shade)
        view.setExtraSelections(shaded)
