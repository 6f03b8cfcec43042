"""Live preview: keeps the lines near the screen dressed, and draws behind them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from PySide6.QtCore import QObject, QPointF, QRectF, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QTextBlock, QTextCursor
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QToolTip

from notewright.desktop.editor import backdrop
from notewright.desktop.editor.document import NoteDocument
from notewright.desktop.editor.highlighter import Highlighter
from notewright.desktop.editor.hotspots import Hotspots, Spot
from notewright.desktop.editor.images import Images
from notewright.desktop.editor.layout import MARGIN, SpacedLayout
from notewright.desktop.editor.row import Row
from notewright.desktop.editor.structure import Structure
from notewright.desktop.theme import colors
from notewright.vault.markdown import outline

# No line is lower than this, in pixels.
_LOWEST = 16


class Preview(QObject):
    def __init__(
        self, view: QPlainTextEdit, note: NoteDocument, structure: Structure, hotspots: Hotspots
    ) -> None:
        super().__init__(view)
        self.highlighter = Highlighter(note, structure)
        self.images = Images(self)
        self.spacing = SpacedLayout(note, self.highlighter, self.images)
        # While the mouse button is down no markers appear, or the words would move under a drag.
        self.held = False
        # Whether the cursor has moved, and should be in view once its line has its new height.
        self.follows_cursor = False
        self._view = view
        self._note = note
        self._hotspots = hotspots
        # The line that a link or a search led to.
        self._pointed: QTextCursor | None = None
        self._still: list[Row] | None = None
        # Signals may come in the middle of an edit, when no line may be dressed.
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self.settle)
        self.highlighter.outdated.connect(self._soon.start)
        self.images.resized.connect(self.highlighter.redo_images)
        view.selectionChanged.connect(self._soon.start)
        view.cursorPositionChanged.connect(self._cursor_moved)
        hotspots.sources.append(self._spots)

    def set_source_mode(self, on: bool) -> None:
        if on != self.highlighter.source_mode:
            self.highlighter.source_mode = on
            self.highlighter.restyle()

    def point_out(self) -> None:
        self._pointed = self._view.textCursor()
        self._view.viewport().update()

    def settle(self) -> None:
        self._soon.stop()
        follows, self.follows_cursor = self.follows_cursor, False
        view = self._view
        ahead = view.textCursor().blockNumber() - view.firstVisibleBlock().blockNumber()
        self.refresh()
        if follows and 0 <= ahead <= self._page():
            view.ensureCursorVisible()

    def refresh(self, top: int | None = None) -> None:
        """Dress a page of lines on either side of the top one. Never call it inside an edit block."""
        view, cursor = self._view, self._view.textCursor()
        if not self.held:
            self.highlighter.reveal(cursor)
        top = view.firstVisibleBlock().blockNumber() if top is None else top
        changes = self.highlighter.changes(
            [*range(top - self._page(), top + self._page()), cursor.blockNumber()]
        )
        if not changes:
            return
        # Qt would repaint everything for each line. Mostly one or two change, and keep their heights.
        few = len(changes) <= 2
        before = [self._size(block) for block, _ in changes] if few else []
        with QSignalBlocker(self.spacing):
            for block, look in changes:
                self.highlighter.dress(block, look)
            after = [self._size(block) for block, _ in changes] if few else []
        if few and before == after:
            for block, _ in changes:
                self.spacing.updateBlock.emit(block)
        else:
            self.spacing.announce()
            self.spacing.requestUpdate()

    def rows(self) -> list[Row]:
        """The lines on screen."""
        if self._still is not None:
            return self._still
        view, column, rows = self._view, self.highlighter.styles.column, []
        width, bottom = view.viewport().width() - 2 * MARGIN, view.viewport().height()
        block, y = view.firstVisibleBlock(), view.contentOffset().y()
        while block.isValid() and y < bottom:
            height = self.spacing.blockBoundingRect(block).height()
            rect = QRectF(MARGIN, y, width, self.spacing.text_height(block))
            rows.append(Row(block, rect, self.highlighter.look(block), column, height))
            block, y = block.next(), y + height
        return rows

    def row_at(self, point: QPointF) -> Row | None:
        return next((row for row in self.rows() if row.rect.top() <= point.y() < row.rect.bottom()), None)

    @contextmanager
    def standing_still(self) -> Iterator[None]:
        """For one painting, whose parts all ask for the rows."""
        self._still = self.rows()
        try:
            yield
        finally:
            self._still = None

    def paint(self, painter: QPainter, area: QRectF) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        lit = self._hotspots.lit or QRectF()
        for row in self.rows():
            if row.rect.top() > area.bottom() or row.rect.top() + row.height < area.top():
                continue
            if self._pointed is not None and row.block == self._pointed.block():
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(colors().tint))
                painter.drawRoundedRect(row.rect.adjusted(-8, 0, 8, 0), 6, 6)
            backdrop.paint_row(painter, row, lit)
            for target, rect in self._images(row):
                backdrop.paint_image(painter, self.images, target, rect, lit)

    def _page(self) -> int:
        return self._view.viewport().height() // _LOWEST + 1

    def _size(self, block: QTextBlock) -> tuple[float, int]:
        return self.spacing.blockBoundingRect(block).height(), block.lineCount()

    def _cursor_moved(self) -> None:
        self.follows_cursor = True
        self._soon.start()
        if self._pointed is not None:
            self._pointed = None
            self._view.viewport().update()

    def _images(self, row: Row) -> list[tuple[str, QRectF]]:
        places = self.spacing.image_places(row.block) if row.look.images else []
        targets = (image.target for image in row.look.images)
        return [(t, place.translated(row.rect.topLeft())) for t, place in zip(targets, places, strict=True)]

    def _spots(self) -> Iterator[Spot]:
        for row in self.rows():
            if row.look.label and row.look.line.is_code:
                yield Spot(backdrop.label_rect(row), "Copy the code", partial(self._copy, row))
            for target, rect in self._images(row):
                if self.images.can_fetch(target):
                    words = f"Load {target}\nThe site will see that you opened it. (Alt+Enter)"
                    yield Spot(rect, words, partial(self.images.fetch, target))

    def _copy(self, row: Row) -> None:
        for fence in outline(self._note.text()).fences:
            if fence.line == row.block.blockNumber() + 1:
                QApplication.clipboard().setText(fence.body.removesuffix("\n"))
                at = self._view.viewport().mapToGlobal(backdrop.label_rect(row).bottomLeft().toPoint())
                QToolTip.showText(at, "Copied", self._view)
