"""Cards in a thread: an approval, and rows."""

from html import escape
from urllib.parse import quote

from PySide6.QtCore import Signal
from PySide6.QtGui import QTextOption
from PySide6.QtWidgets import QFrame, QWidget

from notewright.blocks.cards import Card
from notewright.desktop.console.markup import diff_html, plain_html
from notewright.desktop.console.text_view import TextView
from notewright.desktop.widgets import button, column, label, row, say, set_role
from notewright.gate.approvals import Approval
from notewright.strings import as_text


class TableCard(TextView):
    """It scrolls sideways rather than squeeze its columns."""

    def __init__(self, card: Card) -> None:
        super().__init__(f"Rows: {len(card.rows)}", "rows", margin=4, tallest=340)
        self.setWordWrapMode(QTextOption.WrapMode.WordWrap)
        lines = ["".join(f'<th class="row" align="left">{escape(name)}</th>' for name in ("", *card.columns))]
        for number, each in enumerate(card.rows, 1):
            cells = list(map(escape, each.cells))
            if each.path:
                target = f"{each.path.removesuffix('.md')}#line={each.line}" if each.line else each.path
                cells[card.linked] = (
                    f'<a href="note:{quote(target, errors="replace")}">{cells[card.linked]}</a>'
                )
            rest = "".join(
                f'<td class="row{" whole" * (len(each.cells[n]) < (30 if n else 22))}">{cell}</td>'
                for n, cell in enumerate(cells)
            )
            lines.append(f'<td class="row place">{number}</td>{rest}')
        more = plain_html(f"And {card.more:,} more.", "caption") if card.more else ""
        self.show_html(f'<table class="rows" width="100%"><tr>{"</tr><tr>".join(lines)}</tr></table>{more}')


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
            diff_html(approval.diff) if approval.diff else plain_html(as_text(approval.args, 2), "mono")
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
