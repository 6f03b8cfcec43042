"""A turn's tool calls. Those of a peer stand indented under the call that asked it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from notewright.desktop.console.markup import answer_html, plain_html
from notewright.desktop.console.text_view import TextView
from notewright.desktop.theme import icon
from notewright.desktop.widgets import WideButton, column, discard
from notewright.runs.run import Step, call_words, is_declined
from notewright.strings import as_text

LONGEST_RESULT = 20_000
INDENT = 20


class ToolRows(QWidget):
    note_clicked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[ToolRow] = []
        self._column = column(spacing=0)
        self.setLayout(self._column)
        self.hide()

    def show_steps(self, steps: list[Step]) -> None:
        for place, step in enumerate(steps):
            self._show_step(place, step)
        while len(self.rows) > len(steps):
            discard(self.rows.pop())
        self.setVisible(bool(steps))

    def follow(self, step: Step, depth: int) -> None:
        """A call has begun or ended, inside so many others that are under way."""
        under_way = bool(self.rows) and not self.rows[-1].finished
        if depth and under_way:
            self.rows[-1].inner.follow(step, depth - 1)
        else:
            self._show_step(len(self.rows) - under_way, step)

    def show_receipts(self, answer: str) -> None:
        for each in self.rows:
            each.show_receipt(answer)

    def _show_step(self, place: int, step: Step) -> None:
        if place == len(self.rows):
            self.rows.append(added := ToolRow(step))
            added.receipt.note_clicked.connect(self.note_clicked)
            added.inner.note_clicked.connect(self.note_clicked)
            self._column.addWidget(added)
            self.show()
        elif step != self.rows[place].step:
            self.rows[place].show_step(step)


class ToolRow(QWidget):
    """One line for the call, which opens to show its details. A change also shows its receipt."""

    def __init__(self, step: Step) -> None:
        super().__init__()
        self.header = WideButton("", "quiet")
        self.header.setCheckable(True)
        self.header.setToolTip("Show or hide this call's details")
        self.header.toggled.connect(self._show_details)
        self.details = TextView("Tool call details", "code", margin=8, tallest=260)
        self.receipt = TextView("What was changed", "code", margin=8)
        self.inner = ToolRows()
        self.inner.setAccessibleName(f"Calls made for {step['name']}")
        self.inner.setContentsMargins(INDENT, 0, 0, 0)
        self._answer = ""
        self.setLayout(column(self.header, self.details, self.inner, self.receipt, spacing=2))
        self.show_step(step)

    @property
    def finished(self) -> bool:
        return ("result" in self.step or "error" in self.step) and not self.step.get("open")

    def show_step(self, step: Step) -> None:
        self.step = step
        if is_declined(step):
            self.header.setIcon(icon("minus-circle-outline"))
        elif "error" in step:
            self.header.setIcon(icon("alert-circle-outline", "danger"))
        elif not self.finished:
            self.header.setIcon(icon("dots-horizontal"))
        else:
            self.header.setIcon(icon("robot-outline" if "peer" in step else "check", "accent"))
        self.header.set_full_text(call_words(step))
        self.inner.show_steps(step.get("steps", []))
        self._show_details()
        self.show_receipt(self._answer)

    def show_receipt(self, answer: str) -> None:
        """Code wrote the receipt, so it holds whatever the model says. The answer may have it already."""
        self._answer = answer
        receipt = self.step.get("reply", "") if self.step.get("changed") else ""
        self.receipt.show_html(answer_html(receipt))
        self.receipt.setVisible(bool(receipt) and f"\n\n{receipt}\n\n" not in f"\n\n{answer.strip()}\n\n")
        self.inner.show_receipts(answer)

    def _show_details(self) -> None:
        self.details.setVisible(self.header.isChecked())
        if not self.header.isChecked():
            return
        parts = []
        for key, caption in (
            ("peer", "Agent"),
            ("args", "Arguments"),
            ("result", "Result"),
            ("error", "Outcome" if is_declined(self.step) else "Error"),
        ):
            if key in self.step and (key != "result" or self.finished):
                text = as_text(self.step[key], indent=2)
                parts += [plain_html(caption, "caption"), plain_html(text[:LONGEST_RESULT], "mono")]
                if len(text) > LONGEST_RESULT:
                    parts.append(plain_html(f"and {len(text) - LONGEST_RESULT:,} more characters", "caption"))
        self.details.show_html("".join(parts))
