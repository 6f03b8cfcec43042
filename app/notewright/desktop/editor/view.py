"""The text widget: a centred column of Markdown in live preview."""

from collections.abc import Iterator

from PySide6.QtCore import QEvent, QMimeData, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QDragMoveEvent,
    QDropEvent,
    QFocusEvent,
    QFontMetricsF,
    QInputMethodEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QShowEvent,
    QTextBlock,
    QTextCursor,
    QWheelEvent,
)
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from notewright.desktop.editor import cells
from notewright.desktop.editor.document import NoteDocument
from notewright.desktop.editor.following import Following
from notewright.desktop.editor.hotspots import Hotspots
from notewright.desktop.editor.inline import Span
from notewright.desktop.editor.layout import MARGIN
from notewright.desktop.editor.lines import Kind
from notewright.desktop.editor.offsets import from_qt, to_qt
from notewright.desktop.editor.preview import Preview
from notewright.desktop.editor.structure import Structure
from notewright.desktop.theme import colors
from notewright.desktop.widgets import local_files
from notewright.desktop.zoom import zoom
from notewright.vault.formatting import WEB_ADDRESS, link_to_address
from notewright.vault.lists import new_code_line, new_line, shift_items, shift_lines
from notewright.vault.markdown import front_length
from notewright.vault.revisions import Place, Revision, lead_of

_COLUMNS = 78


class NoteView(QPlainTextEdit):
    # A wikilink, or a Markdown link to a file in the vault: its target, such as "Note#Heading".
    link_opened = Signal(str)
    # A tag, without its "#".
    tag_opened = Signal(str)
    run_asked = Signal()
    escaped = Signal()
    # Parts that sit on the text draw themselves with this painter.
    painted = Signal(object)
    # Other lines may be on screen, or look otherwise, though the text is the same.
    reshaped = Signal()
    # An image or files were pasted or dropped: a QImage, or a list of paths.
    attached = Signal(object)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.note = NoteDocument(self)
        self.note.setDefaultFont(self.font())
        self.structure = Structure(self.note)
        self.hotspots = Hotspots(self.viewport())
        self.preview = Preview(self, self.note, self.structure, self.hotspots)
        self.spacing = self.preview.spacing
        self.note.setDocumentLayout(self.spacing)
        self.note.setDocumentMargin(MARGIN)
        self.setDocument(self.note)
        self._following = Following(self.preview)
        self._following.link_opened.connect(self.link_opened)
        self._following.tag_opened.connect(self.tag_opened)
        self._colors = colors()
        # One step of indentation.
        self.unit = "\t"
        # The link that the mouse went down on, with the cursor as it was until then.
        self._pressed: tuple[Span, QTextCursor] | None = None
        self._centre_on_show = False
        self._restyle()
        zoom.changed.connect(self._zoomed)
        self.setCursorWidth(2)
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setPlaceholderText("Start writing…")
        self.setAccessibleDescription(
            "Ctrl+Enter runs the ask block or task at the cursor, or reviews the automation. "
            "Ctrl+Shift+Enter ticks the task. Alt+Enter opens the link or tag at the cursor, or loads the "
            "remote image. Escape moves to the buttons on offer."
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
        self.preview.follows_cursor = False

    def selection(self) -> tuple[Place, Place]:
        cursor = self.textCursor()
        return self._place(cursor.selectionStart()), self._place(cursor.selectionEnd())

    def cursor_for(self, start: Place, end: Place) -> QTextCursor:
        cursor = QTextCursor(self.note)
        cursor.setPosition(self._position(start))
        cursor.setPosition(self._position(end), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def revise(self, revision: Revision) -> None:
        """In one undo step. Its places are in `structure.texts`."""
        if self.isReadOnly():
            return
        spans = [(self._position(start), self._position(end), text) for start, end, text in revision.swaps]
        cursor = self.textCursor()
        cursor.beginEditBlock()
        for start, end, text in reversed(spans):
            cursor.setPosition(start)
            cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
            self.note.insert(cursor, text)
        cursor.endEditBlock()
        if revision.selection:
            self.setTextCursor(self.cursor_for(*revision.selection))

    def is_prose(self, number: int) -> bool:
        line = self.structure.line(number)
        return not line.is_code and line.kind != Kind.FRONT

    def go_to(self, line: int) -> None:
        """Line 1 is the first below the properties, since a key typed before them would undo them all."""
        body = front_length(self.structure.texts) if line <= 1 else line - 1
        number = min(body, self.blockCount() - 1)
        cursor = QTextCursor(self.note.findBlockByNumber(number))
        if line <= 1 and number < body:
            cursor.movePosition(QTextCursor.MoveOperation.End)
        self.setTextCursor(cursor)
        self.preview.refresh(number)
        if line > 1:
            self.centerCursor()
        else:
            self.verticalScrollBar().setValue(0)
            self.preview.follows_cursor = False
        # A view that was never shown is a few words wide and one line high.
        self._centre_on_show = line > 1 and not self.testAttribute(Qt.WidgetAttribute.WA_Resized)

    def point_out(self, line: int) -> None:
        """Go to a line, and shade it until the cursor moves."""
        self.go_to(line)
        self.preview.point_out()

    def selected(self) -> str:
        return self.note.selected(self.textCursor())

    def is_code(self, block: QTextBlock) -> bool:
        return self.structure.line(block.blockNumber()).is_code

    def set_locked(self, locked: bool) -> None:
        self.setReadOnly(locked)
        if locked:
            flags = Qt.TextInteractionFlag
            self.setTextInteractionFlags(flags.TextSelectableByMouse | flags.TextSelectableByKeyboard)

    def visible_blocks(self) -> Iterator[tuple[QTextBlock, QRectF]]:
        """Each block on screen, with the rectangle of its text column in the viewport."""
        return ((row.block, row.rect) for row in self.preview.rows())

    def _place(self, position: int) -> Place:
        block = self.note.findBlock(position)
        return Place(block.blockNumber(), from_qt(block.text(), position - block.position()))

    def _position(self, place: Place) -> int:
        block = self.note.findBlockByNumber(place.line)
        return block.position() + to_qt(block.text(), place.column)

    def _table(self) -> range | None:
        start, end = self.selection()
        in_a_row = start.line == end.line and self.is_prose(start.line)
        return cells.table_at(self.structure.texts, start.line) if in_a_row else None

    def _new_line(self, same_item: bool) -> None:
        (start, end), lines = self.selection(), self.structure.texts
        table = None if same_item else self._table()
        if table and (step := cells.next_row(lines, table, start)):
            self.revise(step)
        elif self.is_prose(start.line):
            self.revise(new_line(lines, start, end, self.unit, same_item=same_item))
        else:
            self.revise(new_code_line(lines[start.line], start, end, self.structure.line(start.line).quotes))

    def _shift(self, deeper: bool) -> None:
        (start, end), lines = self.selection(), self.structure.texts
        if table := self._table():
            self.revise((cells.next_cell if deeper else cells.previous_cell)(lines, table, start))
        elif self.is_prose(start.line) and lead_of(lines[start.line]).marker:
            self.revise(shift_items(lines, start, end, self.unit, deeper=deeper))
        elif deeper and start.line == end.line:
            self._type(self.unit)
        else:
            self.revise(shift_lines(lines, start, end, self.unit, deeper=deeper))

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
            f" font-size: {zoom.points:.1f}pt; }}"
        )
        self.ensurePolished()
        self.preview.highlighter.restyle()
        self.setTabStopDistance(4 * self.preview.highlighter.styles.column)

    def _zoomed(self) -> None:
        top = self.firstVisibleBlock()
        self._restyle()
        self._centre_column()
        self.preview.refresh(top.blockNumber())
        self.verticalScrollBar().setValue(top.firstLineNumber())

    def _centre_column(self) -> None:
        column = QFontMetricsF(self.font()).horizontalAdvance("x") * _COLUMNS + 2 * MARGIN
        side = max(int(self.width() - self.verticalScrollBar().sizeHint().width() - column) // 2, 0)
        self.setViewportMargins(side, 0, side, 0)
        self.reshaped.emit()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._centre_column()
        elif isinstance(event, QWheelEvent):
            # Qt ignores the wheel over the margins beside the column.
            self.wheelEvent(event)
            return True
        return super().event(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange) and self._colors != colors():
            self._restyle()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._centre_on_show:
            self._centre_on_show = False
            self.centerCursor()
        self.reshaped.emit()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.preview.images.look_again()

    def paintEvent(self, event: QPaintEvent) -> None:
        self.preview.refresh()
        with self.preview.standing_still():
            with QPainter(self.viewport()) as painter:
                self.preview.paint(painter, QRectF(event.rect()))
            super().paintEvent(event)
            with QPainter(self.viewport()) as painter:
                self.painted.emit(painter)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        entering = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if event.key() == Qt.Key.Key_Escape:
            self.escaped.emit()
        elif event.key() in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab):
            shifted = (
                event.key() == Qt.Key.Key_Backtab or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            )
            self._shift(not shifted)
        elif not entering:
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.run_asked.emit()
        elif event.modifiers() & Qt.KeyboardModifier.AltModifier:
            if link := self._following.at_cursor(self.textCursor()):
                self._following.follow(link)
        else:
            # Qt's own Enter resets the format of an empty line, which holds a line end, and with Shift
            # it types U+2028.
            self._new_line(bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        self.preview.held = False
        self.preview.settle()

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        super().inputMethodEvent(event)
        # Qt has put the input method's formats in place of ours.
        self.preview.highlighter.redo([self.textCursor().blockNumber()])

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasText() or source.hasImage() or source.hasUrls()

    def insertFromMimeData(self, source: QMimeData) -> None:
        text, (start, end) = source.text(), self.selection()
        if self.isReadOnly():
            return
        if files := local_files(source):
            self.attached.emit(files)
        # Spreadsheets offer a picture of their cells too, and browsers the address of their picture.
        elif source.hasImage() and (not text or WEB_ADDRESS.fullmatch(text)):
            self.attached.emit(source.imageData())
        elif self.is_prose(start.line) and (link := link_to_address(self.structure.texts, start, end, text)):
            self.revise(link)
        elif text:
            self._type(text)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        super().dragMoveEvent(event)
        self._copy_from_outside(event)

    def dropEvent(self, event: QDropEvent) -> None:
        super().dropEvent(event)
        self._copy_from_outside(event)
        self.setFocus()

    def _copy_from_outside(self, event: QDropEvent) -> None:
        """Told of a move, a file manager would delete files that are yet to be copied."""
        if event.source() not in (self, self.viewport()):
            event.setDropAction(Qt.DropAction.CopyAction)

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
        self.preview.held = event.button() == Qt.MouseButton.LeftButton
        link = self._following.under(event) if self.preview.held else None
        self._pressed = (link, self.textCursor()) if link else None
        super().mousePressEvent(self._on_a_line(event))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(self._on_a_line(event))
        on_link = not event.buttons() and self._following.under(event)
        self.viewport().setCursor(
            Qt.CursorShape.PointingHandCursor if on_link else Qt.CursorShape.IBeamCursor
        )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(self._on_a_line(event))
        pressed, self._pressed = self._pressed, None
        self.preview.held = False
        if pressed and not self.textCursor().hasSelection():
            # The cursor goes back, so that the link stays a link.
            top = self.verticalScrollBar().value()
            self.setTextCursor(pressed[1])
            self.verticalScrollBar().setValue(top)
            self.preview.follows_cursor = False
            self._following.follow(pressed[0])
        self.preview.settle()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        # The first click showed the line's markers, which moved its word from under the pointer.
        here, there = self.textCursor(), self.cursorForPosition(event.position().toPoint())
        shifted = here.block() == there.block() and not self.preview.highlighter.source_mode
        point = QPointF(self.cursorRect().center()) if shifted else None
        super().mouseDoubleClickEvent(_moved(event, point) if point else self._on_a_line(event))

    def _on_a_line(self, event: QMouseEvent) -> QMouseEvent:
        """Qt takes a click between two lines for one at a line's end, so move it onto the nearer."""
        point = event.position()
        if row := self.preview.row_at(point):
            lines = row.block.layout()
            middles = (row.rect.top() + lines.lineAt(n).rect().center().y() for n in range(lines.lineCount()))
            point = QPointF(point.x(), min(middles, key=lambda y: abs(y - event.position().y())))
        return _moved(event, point)


def _moved(event: QMouseEvent, point: QPointF) -> QMouseEvent:
    return QMouseEvent(
        event.type(), point, event.globalPosition(), event.button(), event.buttons(), event.modifiers()
    )
