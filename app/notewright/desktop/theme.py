"""Colours, icons and fonts, in light and dark."""

from dataclasses import asdict, dataclass, fields
from pathlib import PurePosixPath

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from notewright.desktop.sheet import SHEET


@dataclass(frozen=True)
class Colors:
    window: str
    base: str
    text: str
    muted: str
    border: str
    accent: str
    # Backgrounds of code and of cards.
    code: str
    card: str
    danger: str
    # Backgrounds of added and removed lines.
    added: str
    removed: str
    # Text on the accent colour, a wash of it, and the background under the pointer.
    on_accent: str
    tint: str
    hover: str
    # Behind the words that a search found.
    found: str


LIGHT = Colors(
    window="#f6f6f8",
    base="#ffffff",
    text="#1f2128",
    muted="#666a76",
    border="#dfe0e6",
    accent="#5851d8",
    code="#f0f0f4",
    card="#ffffff",
    danger="#c2352b",
    added="#dcf5e3",
    removed="#fde3e1",
    on_accent="#ffffff",
    tint="#e6e5fa",
    hover="#eaeaef",
    found="#d3d0fa",
)
DARK = Colors(
    window="#191a1f",
    base="#202127",
    text="#e4e5ea",
    muted="#9a9eab",
    border="#34363f",
    accent="#9d98ff",
    code="#2b2d35",
    card="#23242b",
    danger="#ff8a80",
    added="#1d3d2a",
    removed="#4a2527",
    on_accent="#17162b",
    tint="#302f52",
    hover="#2a2b33",
    found="#4a4690",
)

FILE_ICONS = {
    ".md": "file-document-outline",
    ".base": "table",
    ".pdf": "file-pdf-box",
    ".docx": "file-word-outline",
    ".xlsx": "file-excel-outline",
    ".pptx": "file-powerpoint-outline",
    ".csv": "file-table-outline",
    ".tsv": "file-table-outline",
    ".html": "file-code-outline",
    ".htm": "file-code-outline",
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg"), "file-image-outline"),
}

_current = LIGHT
# Icons keep these very objects, so changing them in place recolours every icon.
_inks = {field.name: QColor(getattr(LIGHT, field.name)) for field in fields(Colors)}
_disabled = QColor(128, 128, 136, 150)


def colors() -> Colors:
    return _current


def icon(name: str, color: str = "muted") -> QIcon:
    """A Material Design icon, such as "play". `color` names a field of Colors, and follows the theme."""
    import qtawesome

    made: QIcon = qtawesome.icon(
        f"mdi6.{name.removeprefix('mdi6.')}", color=_inks[color], color_disabled=_disabled
    )
    return made


def file_icon(path: str) -> QIcon:
    return icon(FILE_ICONS.get(PurePosixPath(path).suffix.lower(), "file-outline"))


def mono_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSizeF(QApplication.font().pointSizeF() * 0.9)
    return font


def apply_theme(choice: str) -> None:
    """Style the whole application: "light", "dark" or "system"."""
    global _current
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    wanted = DARK if choice == "dark" or (choice == "system" and system_is_dark) else LIGHT
    if not app.styleSheet():
        app.setStyle("Fusion")
        app.setFont(_text_font())
    elif wanted is _current:
        return
    _current = wanted
    for name, value in asdict(wanted).items():
        _inks[name].setRgb(QColor(value).rgb())
    app.setPalette(_palette(wanted))
    app.setStyleSheet(SHEET.substitute(asdict(wanted)))


def _text_font() -> QFont:
    """The system's font, but never tiny. Where the desktop names none, a good one if it is installed."""
    font = QApplication.font()
    font.setPointSizeF(max(font.pointSizeF(), 10))
    if font.family() == "Sans Serif":
        font.setFamily(next(filter(QFontDatabase.hasFamily, ("Inter", "Noto Sans")), font.family()))
    if font.family() == "Inter":
        # It would draw "-->" as an arrow, which is not what the note holds.
        font.setFeature(QFont.Tag("calt"), 0)
    return font


def _palette(c: Colors) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(c.card), QColor(c.window))
    for value, roles in (
        (c.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)),
        (c.base, (role.Base,)),
        (c.code, (role.AlternateBase,)),
        (c.card, (role.ToolTipBase,)),
        (c.muted, (role.PlaceholderText,)),
        (c.accent, (role.Link, role.LinkVisited, role.Accent)),
        (c.tint, (role.Highlight,)),
        (c.border, (role.Mid,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(value))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(c.muted))
    return palette
