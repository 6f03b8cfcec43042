"""The text widget: a centred column of styled Markdown."""

from collections.abc import Iterator
from itertools import groupby

from PySide6.QtCore import QEvent, QMimeData, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetricsF,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QTextBlock,
    QTextCursor,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QWidget

from notewright.desktop.editor.document import NoteDocument
from notewright.desktop.editor.highlighter import WIKILINK, Highlighter, Kind, kind_of
from notewright.desktop.editor.layout import SpacedLayout
from notewright.desktop.editor.offsets import from_qt
from notewright.desktop.opening import link_target
from notewright.desktop.theme import colors

# Pixels between the column's edge and its text, and how far shading reaches into them.
MARGIN = 36
BLEED = 14
_COLUMNS = 74
_SHADES = {
    Kind.FRONT_END: Kind.FRONT,
    Kind.CODE_END: Kind.CODE,
    Kind.ASK_END: Kind.ASK,
    Kind.AUTOMATION: Kind.ASK,
}


class NoteView(QPlainTextEdit):
    # A wikilink, or a Markdown link to a file in the vault: its target, such as "Note#Heading".
    link_opened = Signal(str)
    # A tag, without its "#".
    tag_opened = Signal(str)
    run_asked = Signal()
    escaped = Signal()
    # Parts that sit on the text draw themselves with this painter.
    painted = Signal(object)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.note = NoteDocument(self)
        self.spacing = SpacedLayout(self.note)
        self.note.setDocumentLayout(self.spacing)
        self.note.setDocumentMargin(MARGIN)
        self.setDocument(self.note)
        self._colors = colors()
        # The link that the mouse went down on, and the line that a link or a search led to.
        self._pressed: str | None = None
        self._pointed: QTextCursor | None = None
        self.cursorPositionChanged.connect(self._stop_pointing)
        self._size = QApplication.font().pointSizeF() * 1.12
        self.note.setDefaultFont(self.font())
        self._highlighter = Highlighter(self.note)
        self._restyle()
        self.setCursorWidth(2)
        self.setMouseTracking(True)
        self.setPlaceholderText("Start writing…")
        self.setAccessibleDescription(
            "Ctrl+Enter runs the ask block or task at the cursor, or reviews the automation. "
            "Alt+Enter opens the link at the cursor. Escape moves to the buttons on offer."
        )

    def splice(self, text: str) -> None:
        """Become `text` in one undo step. The cursor and the top line stay with their words."""
        cursor = self.textCursor()
        ends = [self._pin(cursor.anchor()), self._pin(cursor.position())]
        bar, top = self.verticalScrollBar(), self.firstVisibleBlock()
        at_top, lines_in = bar.value() == 0, bar.value() - top.firstLineNumber()
        top_line = QTextCursor(top)
        self.note.splice(text)
        cursor.setPosition(ends[0].position())
        cursor.setPosition(ends[1].position(), QTextCursor.MoveMode.KeepAnchor)
        if cursor != self.textCursor() or cursor.anchor() != self.textCursor().anchor():
            self.setTextCursor(cursor)
        # Changed blocks count as one line each until they are laid out again.
        self.blockBoundingRect(top_line.block())
        bar.setValue(0 if at_top else top_line.block().firstLineNumber() + lines_in)

    def go_to(self, line: int) -> None:
        number = min(max(line, 1), self.blockCount()) - 1
        self.setTextCursor(QTextCursor(self.note.findBlockByNumber(number)))
        self.centerCursor()

    def point_out(self, line: int) -> None:
        """Go to a line, and shade it until the cursor moves."""
        self.go_to(line)
        self._pointed = self.textCursor()
        self.viewport().update()

    def _stop_pointing(self) -> None:
        if self._pointed is not None:
            self._pointed = None
            self.viewport().update()

    def selected(self) -> str:
        return self.note.selected(self.textCursor())

    def set_locked(self, locked: bool) -> None:
        self.setReadOnly(locked)
        if locked:
            flags = Qt.TextInteractionFlag
            self.setTextInteractionFlags(flags.TextSelectableByMouse | flags.TextSelectableByKeyboard)

    def visible_blocks(self) -> Iterator[tuple[QTextBlock, QRectF]]:
        """Each block on screen, with the rectangle of its text column in the viewport."""
        block, y = self.firstVisibleBlock(), self.contentOffset().y()
        while block.isValid() and y < self.viewport().height():
            height = self.blockBoundingRect(block).height()
            yield (
                block,
                QRectF(MARGIN, y, self.viewport().width() - 2 * MARGIN, self.spacing.text_height(block)),
            )
            block, y = block.next(), y + height

    def _pin(self, position: int) -> QTextCursor:
        pin = QTextCursor(self.note)
        pin.setPosition(position)
        # Lines inserted before its line push it along. Text added after its word does not.
        pin.setKeepPositionOnInsert(not pin.atBlockStart())
        return pin

    def _restyle(self) -> None:
        self._colors = colors()
        self.setStyleSheet(
            f"NoteView {{ background: {self._colors.base}; border: none; border-radius: 0; padding: 0;"
            f" font-size: {self._size:.1f}pt; }}"
        )
        self.ensurePolished()
        self.spacing.fit_font()
        self.setTabStopDistance(QFontMetricsF(self.font()).horizontalAdvance("0" * 3))
        self._highlighter.restyle()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            column = QFontMetricsF(self.font()).horizontalAdvance("x") * _COLUMNS + 2 * MARGIN
            side = max(int(self.width() - self.verticalScrollBar().sizeHint().width() - column) // 2, 0)
            self.setViewportMargins(side, 0, side, 0)
        elif isinstance(event, QWheelEvent):
            # Qt ignores the wheel over the margins beside the column.
            self.wheelEvent(event)
            return True
        return super().event(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange) and self._colors != colors():
            self._restyle()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            self._shade(painter)
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            self.painted.emit(painter)

    def _shade(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        c = colors()
        for kind, group in groupby(self.visible_blocks(), lambda seen: _shade_of(seen[0])):
            rects = [rect for _, rect in group]
            area = rects[0].united(rects[-1]).adjusted(-BLEED, 0, BLEED, 0)
            if kind in (Kind.QUOTE, Kind.REPLY):
                painter.setBrush(QColor(c.accent if kind == Kind.REPLY else c.border))
                painter.drawRoundedRect(QRectF(area.x(), area.y() + 6, 3, area.height() - 8), 1.5, 1.5)
            elif kind != Kind.TEXT:
                wash = QColor(c.tint if kind == Kind.ASK else c.code)
                wash.setAlpha(150 if kind == Kind.ASK else 190)
                painter.setBrush(wash)
                painter.drawRoundedRect(area.adjusted(0, -2, 0, 2), 8, 8)
        if self._pointed is not None:
            painter.setBrush(QColor(c.tint))
            for block, rect in self.visible_blocks():
                if block == self._pointed.block():
                    painter.drawRoundedRect(rect.adjusted(-BLEED // 2, 0, BLEED // 2, 0), 6, 6)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        entering = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if event.key() == Qt.Key.Key_Escape:
            self.escaped.emit()
        elif not entering:
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.run_asked.emit()
        elif event.modifiers() & Qt.KeyboardModifier.AltModifier:
            if link := _link_at(self.textCursor()):
                self.link_opened.emit(link)
        else:
            # Qt's own Enter resets the format of an empty line, which holds a line end, and with Shift
            # it types U+2028.
            self._type("\n")

    def insertFromMimeData(self, source: QMimeData) -> None:
        if source.hasText():
            self._type(source.text())

    def createMimeDataFromSelection(self) -> QMimeData:
        # Qt's own copy turns non-breaking spaces into plain ones.
        data = super().createMimeDataFromSelection()
        # Reading it makes Qt fill it now, and not later over our text.
        data.text()
        data.clear()
        data.setText(self.selected())
        return data

    def _type(self, text: str) -> None:
        if not self.isReadOnly():
            cursor = self.textCursor()
            self.note.insert(cursor, text)
            self.setTextCursor(cursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        # Looked for now, since placing the cursor may scroll.
        self._pressed = self._link_under(event) if event.button() == Qt.MouseButton.LeftButton else None
        super().mousePressEvent(self._on_a_line(event))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(self._on_a_line(event))
        shape = Qt.CursorShape.PointingHandCursor if self._link_under(event) else Qt.CursorShape.IBeamCursor
        self.viewport().setCursor(shape)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(self._on_a_line(event))
        link, self._pressed = self._pressed, None
        if link and not self.textCursor().hasSelection():
            self.link_opened.emit(link)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        super().mouseDoubleClickEvent(self._on_a_line(event))

    def _link_under(self, event: QMouseEvent) -> str | None:
        """A click is for editing, so a link needs Ctrl. A reply is for reading, and its links do not."""
        point = self._on_a_line(event).position().toPoint()
        cursor = self.cursorForPosition(point)
        live = (
            event.modifiers() & Qt.KeyboardModifier.ControlModifier or kind_of(cursor.block()) == Kind.REPLY
        )
        away = self.cursorRect(cursor).center() - point
        # Beside or below the text, the nearest position is a line's end, and that may be a link's.
        near = abs(away.x()) < BLEED and abs(away.y()) < BLEED
        return _link_at(cursor) if live and near else None

    def _on_a_line(self, event: QMouseEvent) -> QMouseEvent:
        """Qt takes a click between two lines for one at a line's end, so move it onto the nearer."""
        point = event.position()
        for block, rect in self.visible_blocks():
            if rect.top() <= point.y() < rect.bottom():
                lines = block.layout()
                middles = (rect.top() + lines.lineAt(n).rect().center().y() for n in range(lines.lineCount()))
                point = QPointF(point.x(), min(middles, key=lambda y: abs(y - event.position().y())))
                break
        return QMouseEvent(
            event.type(), point, event.globalPosition(), event.button(), event.buttons(), event.modifiers()
        )


def _shade_of(block: QTextBlock) -> Kind:
    kind = kind_of(block)
    return _SHADES.get(kind, kind)


def _link_at(cursor: QTextCursor) -> str | None:
    line = cursor.block().text()
    index = from_qt(line, cursor.positionInBlock())
    for link in WIKILINK.finditer(line):
        if link.start() <= index <= link.end():
            return link_target(link[0])
    return None
