"""What sits inside a turn: a tool call, and an approval."""

import json

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget

from notewright.desktop.console.markup import answer_html, diff_html, plain_html
from notewright.desktop.console.text_view import TextView
from notewright.desktop.theme import icon
from notewright.desktop.widgets import WideButton, button, column, label, row, say, set_role
from notewright.gate.approvals import Approval
from notewright.runs.run import Step

LONGEST_RESULT = 20_000


def _pretty(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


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
        self._answer = ""
        self.setLayout(column(self.header, self.details, self.receipt, spacing=2))
        self.show_step(step)

    @property
    def finished(self) -> bool:
        return "result" in self.step or "error" in self.step

    def show_step(self, step: Step) -> None:
        self.step = step
        args = step.get("args")
        values = args.values() if isinstance(args, dict) else [args]
        brief = " ".join(", ".join(str(value)[:80] for value in values if value not in (None, "")).split())
        if "error" in step:
            self.header.setIcon(icon("alert-circle-outline", "danger"))
        else:
            self.header.setIcon(icon("check", "accent") if self.finished else icon("dots-horizontal"))
        name = f"{step['name']} failed" if "error" in step else step["name"]
        self.header.set_full_text(f"{name} · {brief}" if brief else name)
        self._show_details()
        self.show_receipt(self._answer)

    def show_receipt(self, answer: str) -> None:
        """Code wrote the receipt, so it holds whatever the model says. The answer may have it already."""
        self._answer = answer
        receipt = self.step.get("reply", "") if self.step.get("changed") else ""
        self.receipt.show_html(answer_html(receipt))
        self.receipt.setVisible(bool(receipt) and f"\n\n{receipt}\n\n" not in f"\n\n{answer.strip()}\n\n")

    def _show_details(self) -> None:
        self.details.setVisible(self.header.isChecked())
        if not self.header.isChecked():
            return
        parts = []
        for key, caption in (("args", "Arguments"), ("result", "Result"), ("error", "Error")):
            if key in self.step:
                text = _pretty(self.step[key])
                parts += [plain_html(caption, "caption"), plain_html(text[:LONGEST_RESULT], "mono")]
                if len(text) > LONGEST_RESULT:
                    parts.append(plain_html(f"and {len(text) - LONGEST_RESULT:,} more characters", "caption"))
        self.details.show_html("".join(parts))


class ApprovalCard(QFrame):
    decided = Signal(bool)
    # A yes that is also to become a rule.
    always_asked = Signal()

    def __init__(self, approval: Approval) -> None:
        super().__init__()
        self.setAccessibleName(f"Approval: {approval.summary}")
        self.verdict = label(role="muted")
        self.diff = TextView("Proposed change", "code", margin=6, tallest=240)
        self.diff.show_html(
            diff_html(approval.diff) if approval.diff else plain_html(_pretty(approval.args), "mono")
        )
        self.approve = button("Approve", lambda: self.decided.emit(True), "primary")
        self.deny = button("Deny", lambda: self.decided.emit(False))
        self.always = button("Always allow", self.always_asked.emit)
        meaning = f"Always: {rule.words}." if (rule := approval.as_rule) else ""
        self.always.setAccessibleDescription(meaning)
        # It gives up some padding in the narrowest console.
        self.always.setMinimumWidth(self.always.fontMetrics().horizontalAdvance(self.always.text()) + 8)
        self.rule = label(role="muted")
        self._buttons = QWidget()
        self._buttons.setLayout(column(row(self.approve, self.deny, self.always, None, spacing=6), self.rule))
        self.always.setVisible(bool(rule))
        say(self.rule, meaning)
        summary = label(approval.summary, "heading")
        self.setLayout(column(self.verdict, summary, self.diff, self._buttons, margin=12))
        self.show_status(approval.status)

    def allow_actions(self, allowed: bool) -> None:
        for each in (self.approve, self.deny, self.always):
            each.setEnabled(allowed)

    def show_status(self, status: str) -> None:
        self.pending = status == "pending"
        say(self.verdict, "Needs your approval" if self.pending else status.capitalize())
        self._buttons.setVisible(self.pending)
        set_role(self, "attention" if self.pending else "card")
