"""What a mod may do: as a card, and as the question that is asked before it is switched on."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QFrame, QLabel, QLayout, QWidget

from notewright.desktop.screens import scrolling
from notewright.desktop.theme import icon
from notewright.desktop.widgets import button, column, label, row
from notewright.desktop.wording import brief
from notewright.mods.mods import Summary

WIDTH = 520


def marked(picture: str, ink: str, *parts: QWidget | QLayout) -> QLayout:
    """A row that starts with an icon, and whose first part takes the room."""
    mark = QLabel()
    mark.setPixmap(icon(picture, ink).pixmap(QSize(18, 18)))
    line = row(mark, *parts, spacing=10)
    line.setAlignment(mark, Qt.AlignmentFlag.AlignTop)
    line.setStretch(1, 1)
    return line


def card(lines: list[QLayout], role: str = "card") -> QFrame:
    frame = QFrame()
    frame.setProperty("role", role)
    frame.setLayout(column(*lines, spacing=10, margin=14))
    return frame


def terms_card(mod: Summary) -> QFrame:
    """What is new comes first, and then what is grave, so that a long list cannot bury them."""
    lines = []
    for words in sorted(mod["may"], key=lambda words: (words not in mod["new"], words not in mod["grave"])):
        look = ("alert-outline", "danger") if words in mod["grave"] else ("check", "muted")
        lines.append(line := marked(*look, label(brief(words, 400))))
        if words in mod["new"]:
            line.addWidget(tag := label("New", "tag"))
            tag.setWordWrap(False)
            tag.setMinimumWidth(0)
            line.setAlignment(tag, Qt.AlignmentFlag.AlignTop)
    return card(lines)


class Consent(QDialog):
    """It is accepted on a yes. Enter and Escape both mean no."""

    def __init__(self, mod: Summary, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Permissions")
        self.setAccessibleDescription(" ".join(mod["may"]))
        intro = "It asks for more than you allowed before. " * bool(mod["new"])
        intro += "In all your vaults, it will be able to do this and no more:"
        terms = scrolling(column(shown := terms_card(mod)))
        terms.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        terms.setAccessibleName("What it may do")
        shown.ensurePolished()
        terms.setFixedSize(WIDTH, min(shown.heightForWidth(WIDTH) + 4, 380))
        self.cancel = button("Cancel", self.reject)
        self.cancel.setDefault(True)
        self.agree = button("Allow and enable", self.accept, "primary")
        layout = column(
            *(label(f"Enable {brief(mod['name'], 60)}?", "title"), label(intro, "muted")),
            *(terms, row(None, self.cancel, self.agree)),
            spacing=12,
            margin=22,
        )
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self.cancel.setFocus()
