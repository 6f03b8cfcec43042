"""The status at the top of each automation block, and its fault below it. Both are painted, like the ▶."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QEvent, QObject, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen
from PySide6.QtWidgets import QApplication

from notewright.automations.parse import Block
from notewright.automations.registry import Automation
from notewright.desktop.automations.facts import look_of
from notewright.desktop.automations.state import AutomationState
from notewright.desktop.editor.hotspots import Spot
from notewright.desktop.editor.layout import MARGIN
from notewright.desktop.editor.marks import Scheduled
from notewright.desktop.editor.page import NotePage
from notewright.desktop.theme import colors, icon
from notewright.desktop.wording import brief
from notewright.desktop.worker import background

_HEIGHT, _ICON, _SPACE = 22, 14, 8
_WRAP = Qt.TextFlag.TextWordWrap.value


@dataclass(frozen=True)
class Badge:
    place: Scheduled
    status: str
    # Its fault, why it is paused, or why it needs another yes.
    reason: str


class Badges(QObject):
    # An automation as it is saved, to be confirmed.
    chosen = Signal(object)

    def __init__(self, state: AutomationState, page: NotePage) -> None:
        super().__init__(page)
        self.all: list[Badge] = []
        self._state = state
        self._buffer, self._view, self._marks = page.buffer, page.view, page.blocks.marks
        self._runner = page.blocks
        self._path = page.path
        self._font = QFont(QApplication.font())
        self._font.setPointSizeF(self._font.pointSizeF() * 0.95)
        self._metrics = QFontMetrics(self._font)
        page.blocks.automation_asked.connect(self._review)
        self._marks.parsed.connect(self._match)
        state.changed.connect(self._match)
        self._view.painted.connect(self._paint)
        self._view.hotspots.sources.append(self._spots)
        self._view.viewport().installEventFilter(self)
        self._paused = state.now.paused
        page.buffer.moved.connect(self._resolve)
        self._resolve(page.path)
        self._match()

    def on_screen(self) -> list[tuple[Badge, QRectF]]:
        by_line = {badge.place.start.blockNumber(): badge for badge in self.all}
        shown = []
        for block, rect in self._view.visible_blocks() if by_line else ():
            if badge := by_line.get(block.blockNumber()):
                width = self._metrics.horizontalAdvance(self.words(badge)) + _ICON + 22
                y = rect.top() + block.layout().lineAt(0).rect().center().y() - _HEIGHT / 2 + 2
                shown.append((badge, QRectF(round(rect.right() - _SPACE - width), round(y), width, _HEIGHT)))
        return shown

    def words(self, badge: Badge) -> str:
        return look_of(badge.status, self._paused)[0] + " · Review" * (badge.status == "unapproved")

    def _resolve(self, path: str) -> None:
        # A symlink's blocks are registered under the note that it leads to.
        background(self, partial(self._state.workspace.vault.real, path), self._resolved, lambda _: None)

    def _resolved(self, path: str) -> None:
        self._path = path
        self._match()

    def _twin(self, block: Block, saved: list[Automation]) -> Automation | None:
        """The saved automation that says the same. Of several, the one in the same place among them."""
        twins = [each for each in saved if each.path == self._path and each.block.keys == block.keys]
        places = self._marks.scheduled
        before = sum(each.block.keys == block.keys and each.block.line < block.line for each in places)
        return twins[before] if before < len(twins) else None

    def _match(self) -> None:
        saved = [each for each in self._state.now.automations if each.path == self._path]
        badges = []
        for place in self._marks.scheduled:
            if place.block.fault:
                badges.append(Badge(place, "invalid", brief(place.block.fault, 400)))
            elif twin := self._twin(place.block, saved):
                badges.append(Badge(place, twin.status, brief(twin.error, 400)))
            else:
                badges.append(Badge(place, "unapproved", ""))
        if (badges, self._state.now.paused) != (self.all, self._paused):
            self.all, self._paused = badges, self._state.now.paused
            self._make_room()
            self._view.viewport().update()

    def _make_room(self) -> None:
        column = QRect(0, 0, max(self._view.viewport().width() - 2 * MARGIN - _ICON - 6, 1), 0)
        rooms = [
            (badge.place.end, self._metrics.boundingRect(column, _WRAP, badge.reason).height() + 2 * _SPACE)
            for badge in self.all
            if badge.reason
        ]
        self._view.spacing.reserve(rooms, "faults")

    def _review(self, place: Scheduled) -> None:
        """Only what is on disk can be approved."""
        state, block = self._state, place.block

        def found(saved: list[Automation]) -> None:
            if twin := self._twin(block, saved):
                self.chosen.emit(twin)
            else:
                state.message.emit(
                    "This block could not be saved as it stands, so it cannot be approved yet."
                )

        def look() -> None:
            background(self, lambda: state.workspace.automations.current([self._path]), found)

        if block.fault:
            state.message.emit(block.fault)
        else:
            self._buffer.save(look)

    def _paint(self, painter: QPainter) -> None:
        if not self.all:
            return
        c = colors()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(self._font)
        for badge, rect in self.on_screen():
            _, picture, ink = look_of(badge.status, self._paused)
            filled = badge.status == "unapproved"
            edge = QColor(c.accent if filled else getattr(c, ink))
            painter.setPen(QPen(QColor(c.text) if self._view.hotspots.is_lit(rect) else edge, 1))
            painter.setBrush(edge if filled else QColor(c.base))
            painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), _HEIGHT / 2, _HEIGHT / 2)
            ink = "on_accent" if filled else ink
            icon(picture, ink).paint(painter, int(rect.x()) + 7, int(rect.y()) + 4, _ICON, _ICON)
            painter.setPen(QColor(getattr(c, ink)))
            painter.drawText(
                rect.adjusted(_ICON + 11, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, self.words(badge)
            )
        reasons = {badge.place.end.blockNumber(): badge for badge in self.all if badge.reason}
        for block, rect in self._view.visible_blocks() if reasons else ():
            if explained := reasons.get(block.blockNumber()):
                ink, top = "danger" if explained.status == "invalid" else "muted", rect.bottom() + _SPACE
                icon("information-outline", ink).paint(painter, MARGIN, int(top) + 1, _ICON, _ICON)
                painter.setPen(QColor(getattr(c, ink)))
                area = QRectF(MARGIN + _ICON + 6, top, rect.width() - _ICON - 6, self._view.height())
                painter.drawText(area, _WRAP, explained.reason)
        painter.restore()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._make_room()
        return False

    def _spots(self) -> Iterator[Spot]:
        for badge, rect in self.on_screen():
            words = badge.reason if badge.status == "invalid" else "See what it does (Ctrl+Enter)"
            yield Spot(rect, words, partial(self._runner.run_at, badge.place.start))
