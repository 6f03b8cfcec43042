"""Selectable text that is as tall as its content."""

import math
from collections.abc import Iterator

from PySide6.QtCore import QEvent, Qt, QUrl, Signal
from PySide6.QtGui import (
    QColor,
    QDesktopServices,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlockFormat,
    QTextCursor,
    QTextOption,
)
from PySide6.QtWidgets import QFrame, QSizePolicy, QTextBrowser

from notewright.desktop.console.markup import is_web_link, note_target
from notewright.desktop.theme import colors, icon, mono_font
from notewright.desktop.widgets import tip

INDENT = 22


def _style() -> str:
    c, mono = colors(), mono_font()
    fixed = f"font-family: '{mono.family()}'; font-size: {mono.pointSizeF():.0f}pt;"
    return f"""
        p, li {{ line-height: 120%; }}
        p {{ margin: 8px 0; }}
        ul, ol {{ margin: 6px 0; }}
        h1, h2, h3, h4, h5, h6 {{ font-size: large; font-weight: 600; margin: 12px 0 4px 0; }}
        li {{ margin-top: 3px; }}
        a {{ color: {c.accent}; text-decoration: none; }}
        code {{ {fixed} background-color: {c.code}; }}
        blockquote {{ color: {c.muted}; margin: 6px 0 6px 14px; }}
        table {{ border-collapse: collapse; margin: 8px 0; }}
        th, td {{ border: 1px solid {c.border}; padding: 4px 8px; }}
        table.rows {{ margin: 0; }}
        th.row, td.row {{ border: none; border-bottom: 1px solid {c.code}; padding: 5px 6px; }}
        th.row, td.place {{ color: {c.muted}; font-weight: 400; }}
        th.row, td.whole, td.place {{ white-space: nowrap; }}
        td.code {{ background-color: {c.code}; border: none; padding: 8px; }}
        p.plain, p.caption, p.mono, p.same, p.added, p.removed {{
            white-space: pre-wrap; margin: 0; line-height: 100%;
        }}
        p.mono, p.same, p.added, p.removed {{ {fixed} }}
        p.caption, p.same {{ color: {c.muted}; }}
        p.caption {{ margin: 6px 0 2px 0; }}
        p.added {{ background-color: {c.added}; }}
        p.removed {{ background-color: {c.removed}; }}
    """


class TextView(QTextBrowser):
    note_clicked = Signal(str)

    def __init__(self, name: str, role: str = "bare", margin: int = 0, tallest: int | None = None) -> None:
        """Past `tallest` pixels it scrolls."""
        super().__init__()
        self._html = ""
        self._colors = colors()
        self._tallest = tallest
        self.setAccessibleName(name)
        self.setProperty("role", role)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setOpenLinks(False)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        if tallest is None:
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(margin)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.anchorClicked.connect(self._open)
        self.highlighted.connect(self._show_address)

    def show_html(self, html: str) -> bool:
        """Returns whether anything changed."""
        if html == self._html:
            return False
        self._html = html
        self._render()
        return True

    def loadResource(self, kind: int, name: QUrl | str) -> bytes:
        # Not None, which would make the document read the file itself.
        return b""

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._colors is not colors():
            self._render()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Cover Qt's crude task boxes with the icon set's."""
        super().paintEvent(event)
        marker = QTextBlockFormat.MarkerType
        block = self.cursorForPosition(event.rect().topLeft()).block()
        with QPainter(self.viewport()) as painter:
            while (
                block.isValid()
                and (start := self.cursorRect(QTextCursor(block))).top() <= event.rect().bottom()
            ):
                if (kind := block.blockFormat().marker()) != marker.NoMarker:
                    left = start.left() - INDENT
                    painter.fillRect(left, start.top(), INDENT - 1, start.height(), QColor(colors().window))
                    box = (
                        icon("checkbox-marked", "accent")
                        if kind == marker.Checked
                        else icon("checkbox-blank-outline")
                    )
                    box.paint(painter, left, start.center().y() - 7, 16, 16)
                block = block.next()

    def _render(self) -> None:
        self._colors = colors()
        self.document().setDefaultStyleSheet(_style())
        self.setHtml(self._html)
        self.document().setIndentWidth(max([INDENT, *self._number_widths()]))
        self._fit()

    def _number_widths(self) -> Iterator[int]:
        """Qt draws a list's numbers in the indent, and cuts off what does not fit."""
        if "<ol" not in self._html:
            return
        block = self.document().begin()
        while block.isValid():
            if listed := block.textList():
                yield self.fontMetrics().horizontalAdvance(f"{listed.itemText(block)} ")
            block = block.next()

    def _fit(self) -> None:
        size = self.document().size()
        height = math.ceil(size.height())
        if size.width() > self.viewport().width() + 1:
            height += self.horizontalScrollBar().sizeHint().height()
        self.setFixedHeight(min(height + 2 * self.frameWidth(), self._tallest or height))

    def _show_address(self, url: QUrl) -> None:
        """A link's words may hide where it leads."""
        target = note_target(url.toString())
        self.setToolTip(tip(target.rsplit("#line=")[0] if target else url.toString()))

    def _open(self, url: QUrl) -> None:
        address = bytes(url.toEncoded().data()).decode()
        if target := note_target(address):
            self.note_clicked.emit(target)
        elif is_web_link(address):
            QDesktopServices.openUrl(url)
