"""The sidebar's page of open tasks across the vault, by when they are due."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from typing import Any

from PySide6.QtCore import QPoint, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QShowEvent
from PySide6.QtWidgets import (
    QMenu,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidgetItem,
    QWidget,
)

from notewright.desktop.links.picker import Index
from notewright.desktop.plain import plain
from notewright.desktop.side_tree import SideTree
from notewright.desktop.theme import colors, icon
from notewright.desktop.widgets import WideButton, column, label, tip
from notewright.desktop.worker import Latest, background, explain
from notewright.errors import BadInput
from notewright.gate.capability import Caller
from notewright.gate.grant import Grant
from notewright.vault.files import title_of
from notewright.vault.finding import Found, all_tasks
from notewright.vault.history import PERSON
from notewright.vault.task_filters import LEVELS
from notewright.vault.tasks import PRIORITIES, set_field, toggled, with_task
from notewright.vault.vault import Change
from notewright.workspace import Workspace

GROUPS = ("Overdue", "Today", "Upcoming", "No date")
MOST_LISTED = 200
_BOX = 30
# In this order: the task's place among those listed, its second line, and whether it is late.
_PLACE, _REMARK, _LATE = (Qt.ItemDataRole.UserRole + step for step in range(3))
Grouped = dict[str, list[Found]]


def _grouped(workspace: Workspace) -> Grouped:
    now, found = workspace.clock(), {name: list[Found]() for name in GROUPS}
    tasks = [each for each in all_tasks(workspace.shelf, Caller(Grant(), now)) if each.task.is_open]
    tasks.sort(key=lambda each: (each.task.due or date.max, LEVELS.index(each.task.priority or "none")))
    for each in tasks:
        due = each.task.due
        found[GROUPS[3 if due is None else (due >= now.date()) + (due > now.date())]].append(each)
    return found


class _Rows(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, option.fontMetrics.height() * (2 if index.data(_REMARK) else 1) + 12)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        option.widget.style().drawPrimitive(
            QStyle.PrimitiveElement.PE_PanelItemViewItem, option, painter, option.widget
        )
        remark, box, height = index.data(_REMARK), option.rect, option.fontMetrics.height()
        line = QRect(box.x() + _BOX, box.y() + 6, box.width() - _BOX - 4, height)
        painter.save()
        if remark:
            icon("checkbox-blank-outline").paint(painter, box.x() + 6, line.center().y() - 8, 18, 18)
        else:
            fold = "down" if option.state & QStyle.StateFlag.State_Open else "right"
            icon(f"chevron-{fold}").paint(painter, box.x() + 7, line.center().y() - 7, 16, 16)
            font = painter.font()
            font.setWeight(font.Weight.DemiBold)
            painter.setFont(font)
        inks = (
            colors().text if remark else colors().muted,
            colors().danger if index.data(_LATE) else colors().muted,
        )
        for text, ink in zip((index.data(), remark or ""), inks, strict=True):
            painter.setPen(QColor(ink))
            shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, line.width())
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignAbsolute, shown)
            line.translate(0, height)
        painter.restore()


class _Tree(SideTree):
    ticked = Signal()
    opened = Signal()
    undone = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self.ticked.emit()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit()
        elif event.matches(QKeySequence.StandardKey.Undo):
            self.undone.emit()
        else:
            super().keyPressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        item, x = self.itemAt(event.position().toPoint()), event.position().x()
        if item and item is self.currentItem() and event.button() == Qt.MouseButton.LeftButton:
            (
                self.ticked if item.parent() and x < self.visualItemRect(item).x() + _BOX else self.opened
            ).emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """By the second click, the next task may stand where the ticked one did."""
        self.setCurrentItem(self.topLevelItem(0) or self.invisibleRootItem())


class TasksPane(QWidget):
    chosen = Signal(str, object)
    message = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._listed: list[Found] = []
        self._shown: tuple[date, Grouped] | None = None
        self._folded: set[str] = set()
        self._last: Change | None = None
        self._latest: Latest[Grouped] = Latest(self, self._show)
        self.tree = _Tree("Open tasks")
        self.tree.setAccessibleDescription("Space ticks a task, and Enter opens its note.")
        self.tree.setUniformRowHeights(False)
        self.tree.setIndentation(0)
        self.tree.setItemDelegate(_Rows(self.tree))
        self.tree.ticked.connect(
            lambda: self._edit("Done", lambda raw: toggled(raw, workspace.clock().date()))
        )
        self.tree.opened.connect(self._open)
        self.tree.undone.connect(self._undo)
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tree.customContextMenuRequested.connect(self._menu)
        self._hint = label("No open tasks. Begin a line with “- [ ]” in any note to add one.", "muted")
        self._hint.setMargin(6)
        self.undo = WideButton("Undo", "quiet")
        self.undo.setIcon(icon("undo"))
        self.undo.clicked.connect(self._undo)
        self.setLayout(column(self._hint, self.tree, self.undo))
        self.setFocusProxy(self.tree)
        self._hint.hide()
        self.undo.hide()
        # Today becomes yesterday while the window stays open.
        clock = QTimer(self, interval=60_000)
        clock.timeout.connect(self.refresh)
        clock.start()

    def refresh(self) -> None:
        if self.isVisible():
            self._latest.run(partial(_grouped, self._workspace))

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _show(self, groups: Grouped | Exception) -> None:
        today, tree = self._workspace.clock().date(), self.tree
        if isinstance(groups, Exception):
            self.message.emit(explain(groups))
        if isinstance(groups, Exception) or (today, groups) == self._shown:
            return
        place = self._place()
        scrolled, self._shown, self._listed = tree.verticalScrollBar().value(), (today, groups), []
        tree.clear()
        items = []
        for name, tasks in groups.items():
            if tasks:
                cut = f"{MOST_LISTED} of " * (len(tasks) > MOST_LISTED)
                head = QTreeWidgetItem(tree, [f"{name}  ·  {cut}{len(tasks):,}"])
                items += [self._item(head, each, today) for each in tasks[:MOST_LISTED]]
                head.setExpanded(name not in self._folded)
        if items and place is not None and (parent := (item := items[min(place, len(items) - 1)]).parent()):
            tree.setCurrentItem(item if parent.isExpanded() else parent)
        tree.verticalScrollBar().setValue(scrolled)
        self._hint.setVisible(not items)

    def _item(self, head: QTreeWidgetItem, found: Found, today: date) -> QTreeWidgetItem:
        task, words = found.task, plain(found.task.text)
        item = QTreeWidgetItem(head, [words])
        day = f"{task.due:%a} {task.due.day} {task.due:%b}" if task.due and task.due != today else ""
        day += f" {task.due.year}" if task.due and task.due.year != today.year else ""
        signs = PRIORITIES.get(task.priority or "", "") + "🔁" * bool(task.get("recurrence"))
        remark = f"{signs} {' · '.join(filter(None, [day, title_of(found.path)]))}".strip()
        item.setData(0, _PLACE, len(self._listed))
        item.setData(0, _REMARK, remark)
        item.setData(0, Qt.ItemDataRole.AccessibleDescriptionRole, remark)
        item.setData(0, _LATE, bool(task.due and task.due < today))
        item.setToolTip(0, tip(f"{words}\n{found.path}"))
        self._listed.append(found)
        return item

    def _place(self) -> int | None:
        item = self.tree.currentItem()
        return item.data(0, _PLACE) if item else None

    def _current(self) -> Found | None:
        place = self._place()
        return None if place is None else self._listed[place]

    def _open(self) -> None:
        if found := self._current():
            self.chosen.emit(found.path, found.task.line)
        elif head := self.tree.currentItem():
            head.setExpanded(not head.isExpanded())
            (self._folded.discard if head.isExpanded() else self._folded.add)(
                head.text(0).partition("  ·")[0]
            )

    def _edit(self, what: str, change: Callable[[str], str], found: Found | None = None) -> None:
        if not (found := found or self._current()):
            return
        task, update = found.task, partial(self._workspace.vault.update, found.path, who=PERSON)

        def made(outcome: Change) -> None:
            self._last = outcome
            self.undo.set_full_text(f"Undo “{what}”: {task.text}")
            self.undo.show()
            self.refresh()

        self._work(lambda: update(lambda text: with_task(text, task.line, task.raw, change(task.raw))), made)

    def _undo(self) -> None:
        last, self._last = self._last, None

        def work() -> None:
            from notewright.tables.edits import take_back

            if last is None:
                raise BadInput("There is nothing to undo here.")
            take_back(self._workspace.vault, [last])

        self.undo.hide()
        self._work(work, lambda _: self.refresh())

    def _work(self, work: Callable[[], Any], done: Callable[[Any], object]) -> None:
        background(self, work, done, lambda error: self.message.emit(explain(error)))

    def _menu(self, at: QPoint) -> None:
        if not (found := self._current()):
            return
        menu, today = QMenu(self), self._workspace.clock().date()
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        days = {"Today": 0, "Tomorrow": 1, "Next Monday": 7 - today.weekday()}
        dates = {words: str(today + timedelta(ahead)) for words, ahead in days.items()} | {"No date": None}
        levels = {level.replace("none", "normal").title(): PRIORITIES.get(level) for level in LEVELS}
        for name, values in (("due", dates), ("priority", levels)):
            inner = menu.addMenu(name.title())
            for words, value in values.items():
                inner.addAction(
                    words, partial(self._edit, words, partial(set_field, name=name, value=value), found)
                )
        menu.popup(self.tree.viewport().mapToGlobal(at))
