"""Which link or tag the pointer or the cursor is on, and following it."""

from urllib.parse import unquote

from PySide6.QtCore import QObject, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QMouseEvent, QTextCursor

from notewright.desktop.editor.inline import SCHEME, Span
from notewright.desktop.editor.look import Shown
from notewright.desktop.editor.offsets import from_qt
from notewright.desktop.editor.preview import Preview


class Following(QObject):
    link_opened = Signal(str)
    tag_opened = Signal(str)

    def __init__(self, preview: Preview) -> None:
        super().__init__(preview)
        self._preview = preview

    def under(self, event: QMouseEvent) -> Span | None:
        """Where a line shows its source, a click is for editing and a link needs Ctrl. Not in a reply."""
        row = self._preview.row_at(event.position())
        if row is None or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            return None
        control = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if not (control or row.look.shown == Shown.PREVIEW or row.look.line.in_reply):
            return None
        links = filter(_leads_somewhere, row.look.links)
        return next(
            (link for link in links if any(r.contains(event.position()) for r in row.rects(link))), None
        )

    def at_cursor(self, cursor: QTextCursor) -> Span | None:
        self._preview.refresh()
        look = self._preview.highlighter.look(cursor.block())
        index = from_qt(look.text, cursor.positionInBlock())
        links = filter(_leads_somewhere, look.links)
        return next((link for link in links if link.start <= index <= link.end), None)

    def follow(self, link: Span) -> None:
        # It brings the whole vault package along, which the first paint need not wait for.
        from notewright.desktop.opening import link_target

        images, address = self._preview.images, link.address
        if link.style == "tag":
            self.tag_opened.emit(link.target)
        elif link.style in ("wikilink", "embed"):
            self.link_opened.emit(link_target(link.target))
        elif (
            link.style == "image"
            and images.can_fetch(link.target)
            and not self._preview.highlighter.source_mode
        ):
            images.fetch(link.target)
        elif SCHEME.match(address):
            QDesktopServices.openUrl(QUrl(address))
        else:
            self.link_opened.emit(unquote(address))


def _leads_somewhere(link: Span) -> bool:
    """The system may run what it is handed, so no other scheme is followed."""
    from notewright.desktop.console.markup import is_web_link

    return link.style not in ("link", "image") or is_web_link(link.address) or not SCHEME.match(link.address)
