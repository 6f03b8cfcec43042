"""Making a table of a CSV or XLSX file: its questions, a preview, and then the notes."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem, QWidget

from notewright.cancel import Cancel
from notewright.desktop.dialogs import Work, WorkDialog
from notewright.desktop.editor.banner import Banner
from notewright.desktop.forms import form, line_field
from notewright.desktop.tables.painting import one_line, picture_of
from notewright.desktop.theme import icon
from notewright.desktop.widgets import Bar, label, say
from notewright.desktop.worker import Latest, on_ui
from notewright.errors import Question
from notewright.runs.events import Progress
from notewright.strings import counted
from notewright.tables.base import field_of
from notewright.tables.edits import apply
from notewright.tables.importing import Options, Plan
from notewright.vault.files import title_of
from notewright.workspace import Workspace

PREVIEW_ROWS = 20
_ANSWERS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first", ".": "A point", ",": "A comma"}


class ImportDialog(WorkDialog):
    def __init__(self, parent: QWidget, workspace: Workspace, file: Path) -> None:
        self._workspace, self._file, self._options = workspace, file, Options()
        self._plan: Plan | None = None
        self._cancel = Cancel()
        self.folder = line_field("Folder for its notes", file.stem, "")
        self.question, self.summary, self._bar = Banner(), label(role="muted"), Bar("Importing")
        self.preview = QTableWidget()
        self.preview.setAccessibleName("Preview")
        self.preview.setProperty("role", "grid")
        self.preview.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.preview.setTabKeyNavigation(False)
        self.preview.verticalHeader().hide()
        self.preview.horizontalHeader().setDefaultAlignment(
            Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        )
        self.preview.setMinimumHeight(220)
        parts = form(self.folder), self.question, self.preview, self.summary, self._bar
        super().__init__(parent, f"Import {file.name}", "Import", self._work, *parts)
        self.setMinimumWidth(680)
        self._bar.hide()
        self._latest: Latest[Plan] = Latest(self, self._planned)
        self.folder.textChanged.connect(self._replan)
        self._replan()

    def reject(self) -> None:
        """While it imports, this stops it and takes back what was made."""
        self._cancel.set()
        super().reject()

    def _replan(self) -> None:
        self._plan = None
        self.go.setEnabled(False)
        self.question.hide()
        self.fault.hide()
        self._latest.run(
            partial(self._workspace.tables.plan_import, self._file, self.folder.text(), self._options)
        )

    def _answer(self, argument: str, answer: str) -> None:
        given: dict[str, Any] = {argument: answer}
        self._options = replace(self._options, **given)
        self._replan()

    def _planned(self, outcome: Plan | Exception) -> None:
        if isinstance(outcome, Question):
            answers = [
                (_ANSWERS.get(x, x), partial(self._answer, outcome.argument, x)) for x in outcome.options
            ]
            self.question.say(str(outcome), answers)
            self.question.show()
        elif isinstance(outcome, Exception):
            self.failed(outcome)
        else:
            self._plan = outcome
            self._show(outcome)
        self.preview.setVisible(bool(self._plan))
        self.go.setEnabled(bool(self._plan))

    def _show(self, plan: Plan) -> None:
        rows = list(plan.rows.items())[:PREVIEW_ROWS]
        self.preview.setRowCount(len(rows))
        self.preview.setColumnCount(len(plan.columns))
        for across, each in enumerate(plan.columns):
            self.preview.setHorizontalHeaderItem(across, QTableWidgetItem(icon(picture_of(each)), each.label))
            for down, (path, cells) in enumerate(rows):
                value = title_of(path) if each.id == "file.name" else cells.get(field_of(each.id).key, "")
                self.preview.setItem(down, across, QTableWidgetItem(_text_of(value)))
            self.preview.resizeColumnToContents(across)
            self.preview.setColumnWidth(across, min(self.preview.columnWidth(across) + 24, 280))
        say(
            self.summary,
            " ".join([f"It makes {plan.base} and {counted(len(plan.rows), 'note')}.", *plan.remarks]),
        )

    def _work(self) -> Work | None:
        plan, vault, show = self._plan, self._workspace.vault, on_ui(self, self._bar.show_progress)
        cancel = self._cancel = Cancel()
        if plan is None:
            return None

        def work() -> str:
            apply(vault, plan.edits, lambda done, total: show(Progress("Importing", done, total)), cancel)
            return plan.base

        return work


def _text_of(value: Any) -> str:
    if isinstance(value, bool):
        return "✓" * value
    return one_line(value if isinstance(value, list) else str(value))
