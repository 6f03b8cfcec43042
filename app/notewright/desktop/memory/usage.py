"""The Usage screen: charts by day, figures by agent and model, and what paid models may cost."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QDialog, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from notewright.desktop.dialogs import Work, WorkDialog
from notewright.desktop.forms import form, line_field
from notewright.desktop.theme import colors
from notewright.desktop.widgets import Choice, button, column, label, row
from notewright.desktop.worker import Latest, explain
from notewright.learning.usage import HEADINGS, cells, spending
from notewright.runs.tree import duration
from notewright.workspace import Workspace

Day = dict[str, Any]


class Chart(QWidget):
    """A bar for each day."""

    def __init__(self, title: str, of: Callable[[Day], float], words: Callable[[float], str]) -> None:
        super().__init__()
        self._title, self._of, self._words = title, of, words
        self._days: list[Day] = []
        self.setMinimumHeight(150)

    def show_days(self, days: list[Day]) -> None:
        self._days = days
        self.setAccessibleName(f"{self._title}: {self._words(sum(map(self._of, days)))}")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        values, c, line = list(map(self._of, self._days)), colors(), self.fontMetrics().height()
        box, align = self.rect().adjusted(14, 10, -14, -8), Qt.AlignmentFlag
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(c.border))
            painter.setBrush(QColor(c.card))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 10, 10)
            if not values:
                return
            painter.setPen(QColor(c.text))
            painter.drawText(box, align.AlignTop, self.accessibleName())
            painter.setPen(QColor(c.muted))
            painter.drawText(
                box.adjusted(0, line + 2, 0, 0), align.AlignTop, f"Most in a day: {self._words(max(values))}"
            )
            painter.drawText(box, align.AlignBottom, self._days[0]["day"])
            painter.drawText(box, align.AlignBottom | align.AlignRight, "Today")
            plot = QRect(box.x(), box.y() + 2 * line + 10, box.width(), box.height() - 3 * line - 14)
            width = plot.width() / len(values)
            for place, value in enumerate(values):
                height = max(plot.height() * value / (max(values) or 1), 1)
                bar = QRectF(plot.x() + place * width, plot.bottom() - height, width * 0.75, height)
                painter.fillRect(bar, QColor(c.accent if value else c.border))


class UsageScreen(QDialog):
    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._loads: Latest[dict[str, Any]] = Latest(self, self._loaded)
        self.setWindowTitle("Usage")
        self.period = Choice("Period")
        for days in (30, 7, 90):
            self.period.addItem(f"{days} days", days)
        self.period.setMinimumWidth(110)
        self.period.activated.connect(self.refresh)
        self.charts = [
            Chart("Runs", lambda day: day["runs"], "{:,.0f}".format),
            Chart("Time", lambda day: day["seconds"], duration),
            Chart("Tokens", lambda day: day["prompt_tokens"] + day["reply_tokens"], "{:,.0f}".format),
        ]
        self.table = QTableWidget(0, len(HEADINGS))
        self.table.setHorizontalHeaderLabels(HEADINGS)
        self.table.setAccessibleName("By agent and model")
        self.table.setProperty("role", "grid")
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setTabKeyNavigation(False)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.horizontalHeader().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.money = label(role="muted")
        foot = row(self.money, button("Prices and budgets…", self.edit_budgets), button("Close", self.close))
        foot.setStretch(0, 1)
        head = row(label("Usage", "title"), None, self.period)
        self.setLayout(column(head, row(*self.charts, spacing=12), self.table, foot, spacing=14, margin=20))
        self.resize(860, 560)

    def refresh(self) -> None:
        self._loads.run(partial(self._workspace.usage, self.period.currentData()))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def edit_budgets(self) -> None:
        settings, models = self._workspace.settings, self._workspace.models
        names = dict.fromkeys([*settings.prices, *settings.tiers.values(), settings.model, models.chosen()])
        limits = {
            key: line_field(words, "" if (usd := getattr(settings, key)) is None else f"{usd:g}", "No limit")
            for key, words in (
                ("run_budget_usd", "For one run, USD"),
                ("month_budget_usd", "For a month, USD"),
            )
        }
        prices = {
            name: line_field(
                name, f"{p.prompt:g}, {p.reply:g}" if (p := settings.prices.get(name)) else "", "Free"
            )
            for name in names
            if name.startswith(("openai:", "ollama:")) or name in settings.prices
        }

        def work() -> Work:
            given = {
                name: field.text().partition(",") for name, field in prices.items() if field.text().strip()
            }
            priced = {
                name: {"prompt": one.strip(), "reply": other.strip()}
                for name, (one, _, other) in given.items()
            }
            return partial(
                settings.change, prices=priced, **{key: f.text().strip() or None for key, f in limits.items()}
            )

        about = label(
            "A model's price is in USD for a million tokens, read and written, such as “2.5, 10”.", "muted"
        )
        dialog = WorkDialog(
            self, "Prices and budgets", "Save", work, form(*limits.values(), *prices.values(), about)
        )
        dialog.succeeded.connect(self.refresh)
        dialog.open()

    def _loaded(self, found: dict[str, Any] | Exception) -> None:
        if isinstance(found, Exception):
            self.money.setText(explain(found))
            return
        for chart in self.charts:
            chart.show_days(found["days"])
        self.table.setRowCount(len(found["rows"]))
        for down, each in enumerate(found["rows"]):
            for across, text in enumerate(cells(each)):
                self.table.setItem(down, across, QTableWidgetItem(text))
        self.money.setText(
            spending(found["month"]) if found["month"]["models"] else "No paid model was used this month."
        )
