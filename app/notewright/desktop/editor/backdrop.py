"""Draws what lies behind and beside a line's text: boxes, bars, bullets, checkboxes, pills and images."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QApplication

from notewright.desktop.editor.images import CHIP_ICON, Images
from notewright.desktop.editor.lines import Box
from notewright.desktop.editor.look import PADDING, shift_inside
from notewright.desktop.editor.row import Row
from notewright.desktop.editor.styles import hue, hued_icon, wash
from notewright.desktop.theme import DARK, colors, icon
from notewright.rendering import callouts

_RADIUS = 8
_YELLOW = "#ffd000"


def checkbox_rect(row: Row) -> QRectF:
    assert row.look.checkbox
    side = round(row.column * 1.6)
    return row.cell(row.look.checkbox[0], side, side)


def label_rect(row: Row) -> QRectF:
    """A code block's language is at its right, and the front matter's title at its left."""
    width = min(QFontMetricsF(_small()).horizontalAdvance(row.look.label) + 14, row.rect.width() / 2)
    place = row.cell(row.look.inset, width, 20).translated(-7, 1)
    if row.look.line.is_code:
        place.moveRight(row.rect.right() - row.look.outset * row.column + 7)
    return place


def paint_row(painter: QPainter, row: Row, lit: QRectF) -> None:
    """`lit` is the button under the pointer, or empty."""
    look, c = row.look, colors()
    painter.setPen(Qt.PenStyle.NoPen)
    nested = 0
    for place, box in enumerate(look.line.boxes):
        _box(painter, row, box, shift_inside(look.line.boxes[:place]), nested)
        nested += box.kind != "quote"
    for pill in look.pills:
        fill = {"code": wash(c.muted, 0.16), "tag": wash(c.accent, 0.14)}.get(pill.style)
        painter.setBrush(fill or wash(_YELLOW, 0.3 if c is DARK else 0.4))
        for rect in row.rects(pill):
            wider, radius = (2, rect.height() / 2) if pill.style == "tag" else (0.5, 4)
            painter.drawRoundedRect(rect.adjusted(-wider, 0, wider, 1), radius, radius)
    painter.setBrush(wash(c.muted, 0.85))
    for column in look.bullets:
        painter.drawEllipse(row.cell(column, row.column, 0).center() + QPointF(0, 1), 2.5, 2.5)
    if look.rule:
        painter.fillRect(
            row.cell(look.hang, row.rect.width() - (look.hang + look.outset) * row.column, 2), c.border
        )
    if look.checkbox:
        rect = checkbox_rect(row)
        _checkbox(painter, rect, look.checkbox[1], rect == lit)
    if look.icon:
        color, picture = callouts.look_of(look.icon[1])
        side = round(row.column * 1.9)
        hued_icon(picture, color).paint(painter, row.cell(look.icon[0], side, side).toRect())
    if look.label:
        rect = label_rect(row)
        if rect == lit:
            painter.setBrush(wash(c.muted, 0.25))
            painter.drawRoundedRect(rect, 5, 5)
        _write(painter, rect.adjusted(7, 0, 0, 0), look.label, _small(), c.text if rect == lit else c.muted)


def paint_image(painter: QPainter, images: Images, target: str, rect: QRectF, lit: QRectF) -> None:
    c = colors()
    if caption := images.caption(target):
        offered = images.can_fetch(target)
        painter.setPen(QColor(c.accent if rect == lit else c.border))
        painter.setBrush(wash(c.code, 0.6))
        painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
        picture = icon("cloud-download-outline", "accent") if offered else icon("image-outline")
        picture.paint(painter, int(rect.x()) + 9, int(rect.center().y()) - 8, 16, 16)
        _write(
            painter,
            rect.adjusted(CHIP_ICON, 0, -8, 0),
            caption,
            QApplication.font(),
            c.accent if offered else c.muted,
        )
    elif (pixels := images.pixels(target)) is not None:
        corners = QPainterPath()
        corners.addRoundedRect(rect, 5, 5)
        painter.save()
        painter.setClipPath(corners, Qt.ClipOperation.IntersectClip)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(rect, pixels)
        painter.restore()


def _box(painter: QPainter, row: Row, box: Box, shift: float, nested: int) -> None:
    """Draw this row's slice. Where the box goes on, its corners lie outside the slice."""
    c, top = colors(), round(row.rect.top())
    bottom = round(row.rect.top() + (row.rect.height() if box.last else row.height))
    near, far = (box.column + shift) * row.column, nested * PADDING * row.column
    left, right = (far, near) if row.look.right_to_left else (near, far)
    area = QRectF(row.rect.left(), top, row.rect.width(), bottom - top).adjusted(
        round(left), 0, -round(right), 0
    )
    shape = area.adjusted(0, 3 if box.first else -2 * _RADIUS, 0, -2 if box.last else 2 * _RADIUS)
    painter.save()
    painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
    if box.kind == "quote":
        x = shape.right() - 3 if row.look.right_to_left else shape.left()
        painter.setBrush(wash(c.accent, 0.75))
        painter.drawRoundedRect(QRectF(x, shape.top(), 3, shape.height()), 1.5, 1.5)
    elif box.kind == "reply":
        painter.setPen(wash(c.accent, 0.3))
        painter.setBrush(wash(c.accent, 0.035))
        painter.drawRoundedRect(shape.adjusted(0.5, 0.5, -0.5, -0.5), _RADIUS, _RADIUS)
    else:
        if box.kind == "callout":
            painter.setBrush(wash(hue(callouts.look_of(box.name)[0]), 0.1))
        else:
            painter.setBrush(wash(c.tint, 0.6) if box.kind == "live" else wash(c.code, 0.85))
        painter.drawRoundedRect(shape, _RADIUS, _RADIUS)
    painter.restore()


def _checkbox(painter: QPainter, rect: QRectF, status: str, lit: bool) -> None:
    c, done = colors(), status == "done"
    edge = QColor(c.accent) if done or lit or status == "in_progress" else wash(c.muted, 0.8)
    painter.setPen(QPen(edge, 1.2))
    painter.setBrush(QColor(c.accent if done else c.tint if lit else c.base))
    painter.drawRoundedRect(rect.adjusted(0.6, 0.6, -0.6, -0.6), 4, 4)
    strokes = {
        "done": ((0.27, 0.53), (0.44, 0.69), (0.74, 0.34)),
        "cancelled": ((0.3, 0.5), (0.7, 0.5)),
        "in_progress": ((0.34, 0.7), (0.66, 0.3)),
    }
    if status in strokes:
        ink = QColor(c.on_accent) if done else edge
        painter.setPen(QPen(ink, 1.8, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
        painter.drawPolyline([rect.topLeft() + QPointF(x, y) * rect.width() for x, y in strokes[status]])
    painter.setPen(Qt.PenStyle.NoPen)


def _small() -> QFont:
    font = QApplication.font()
    font.setPointSizeF(font.pointSizeF() * 0.9)
    return font


def _write(painter: QPainter, rect: QRectF, text: str, font: QFont, ink: str) -> None:
    painter.setFont(font)
    painter.setPen(QColor(ink))
    fitted = QFontMetricsF(font).elidedText(text, Qt.TextElideMode.ElideRight, rect.width())
    painter.drawText(rect, Qt.AlignmentFlag.AlignVCenter, fitted)
