"""The formats and colours behind the names that a line's look uses."""

from PySide6.QtGui import QColor, QFont, QFontMetricsF, QIcon, QTextCharFormat

from notewright.desktop.theme import DARK, colors, mono_font
from notewright.rendering import callouts

# On each of our formats, to tell them from an input method's.
OURS = QTextCharFormat.Property.UserProperty.value + 10
_INKS = {
    **dict.fromkeys(("accent", "link", "wikilink", "embed", "image", "tag", "footnote"), "accent"),
    **dict.fromkeys(("muted", "math", "missing"), "muted"),
}
_FADED = {"marker": 175, "syntax": 175, "faint": 130}
_SCALES = {"small": 0.88, "low": 0.5, "tag": 0.92, "mono": 0.88, "code": 0.88, "math": 0.88}


def hue(name: str) -> QColor:
    return QColor(callouts.HUES[name][colors() is DARK])


def hued_icon(picture: str, name: str) -> QIcon:
    import qtawesome

    made: QIcon = qtawesome.icon(f"mdi6.{picture}", color=hue(name).name())
    return made


def wash(color: QColor | str, share: float) -> QColor:
    """So much of the colour over the page. It is opaque, so that shapes may overlap."""
    top, page = QColor(color), QColor(colors().base)
    pairs = (top.red(), page.red()), (top.green(), page.green()), (top.blue(), page.blue())
    return QColor(*(round(over * share + under * (1 - share)) for over, under in pairs))


class Styles:
    """For one font and one theme."""

    def __init__(self, font: QFont) -> None:
        self._font = font
        self._metrics = QFontMetricsF(font)
        self._made: dict[tuple[str, float], QTextCharFormat] = {}
        em = self._metrics.horizontalAdvance("\u2003")
        # In pixels: a column of the grid that indents and markers stand on, and the gap between lines.
        self.column = max(round(em * 0.64), 1)
        self.gap = 2 * max(round((em * 1.6 - self._metrics.height()) / 2), 1)

    def format(self, name: str, scale: float) -> QTextCharFormat:
        if (name, scale) not in self._made:
            self._made[name, scale] = self._make(name, self._font.pointSizeF() * scale)
        return self._made[name, scale]

    def _make(self, name: str, size: float) -> QTextCharFormat:
        made, c = QTextCharFormat(), colors()
        made.setProperty(OURS, True)
        name, _, detail = name.partition(" ")
        if name in _INKS:
            made.setForeground(QColor(getattr(c, _INKS[name])))
        if name in _FADED:
            faded = QColor(c.muted)
            faded.setAlpha(_FADED[name])
            made.setForeground(faded)
        if name in _SCALES:
            made.setFontPointSize(size * _SCALES[name])
        if name in ("hidden", "room", "unseen"):
            made.setForeground(QColor(0, 0, 0, 0))
            made.setFontUnderline(False)
        match name:
            case "hidden":
                made.setFontPointSize(1)
                made.setFontLetterSpacingType(QFont.SpacingType.PercentageSpacing)
                made.setFontLetterSpacing(0.1)
            case "room":
                made.setFontPointSize(1)
                _space(made, float(detail) * self.column)
            case "cell":
                _space(made, len(detail) * self.column - self._metrics.horizontalAdvance(detail))
            case "heading":
                made.setFontPointSize(size)
                made.setFontWeight(QFont.Weight.Bold)
            case "mono" | "code" | "math":
                made.setFontFamilies([mono_font().family()])
            case "bold" | "accent":
                made.setFontWeight(QFont.Weight.Bold)
            case "italic":
                made.setFontItalic(True)
            case "struck":
                made.setFontStrikeOut(True)
            case "link" | "missing":
                made.setFontUnderline(True)
            case "footnote":
                made.setVerticalAlignment(QTextCharFormat.VerticalAlignment.AlignSuperScript)
            case "capital":
                made.setFontCapitalization(QFont.Capitalization.Capitalize)
            case "callout":
                made.setForeground(hue(callouts.look_of(detail)[0]))
            case "hue":
                made.setForeground(hue(detail))
        return made


def _space(made: QTextCharFormat, pixels: float) -> None:
    made.setFontLetterSpacingType(QFont.SpacingType.AbsoluteSpacing)
    made.setFontLetterSpacing(pixels)
