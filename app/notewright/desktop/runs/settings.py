"""The settings' page on agents: what they are always allowed, and how long trails are kept."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QPushButton, QWidget

from notewright.desktop.forms import form, number_field
from notewright.desktop.screens import scrolling
from notewright.desktop.widgets import button, column, discard, label, row, say
from notewright.desktop.worker import background, explain
from notewright.gate.rules import Rule
from notewright.workspace import Workspace


class AgentSettings(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._rules = workspace.rules
        self._rows: list[QWidget] = []
        self.revokes: list[QPushButton] = []
        self.keep_days = number_field("Keep trails for", 1, workspace.settings.keep_days, " days")
        kept = label("A run can be undone for as long. Threads and approvals stay.", "muted")
        self.about, self.problem = label(role="muted"), label(role="danger")
        self._list = column(spacing=6)
        rules = scrolling(column(self._list, None))
        heading = label("Always allowed in this vault", "heading")
        layout = column(form(self.keep_days, kept), heading, self.about, self.problem, rules)
        layout.setStretchFactor(rules, 1)
        self.setLayout(layout)
        self.problem.hide()
        background(self, self._rules.all, self._show, self._failed)

    def values(self) -> dict[str, Any]:
        return {"keep_days": self.keep_days.value()}

    def _show(self, rules: list[Rule]) -> None:
        while self._rows:
            discard(self._rows.pop())
        self.revokes = []
        none = "Nothing, so agents ask before every change. “Always allow” on an approval adds a rule."
        self.about.setText(
            "These changes are made without asking. Revoking takes effect at once." if rules else none
        )
        for rule in rules:
            self.revokes.append(revoke := button("Revoke", partial(self._revoke, rule)))
            revoke.setAccessibleName(f"Revoke: {rule.words}")
            layout = row(label(rule.words), revoke, spacing=12)
            layout.setStretch(0, 1)
            self._rows.append(QWidget())
            self._rows[-1].setLayout(layout)
            self._list.addWidget(self._rows[-1])

    def _revoke(self, rule: Rule) -> None:
        def work() -> list[Rule]:
            if rule in self._rules.all():
                self._rules.revoke(rule.id)
            return self._rules.all()

        background(self, work, self._show, self._failed)

    def _failed(self, error: Exception) -> None:
        say(self.problem, explain(error))
