"""Leaving notes: each is saved first, or the person is asked what should become of it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMessageBox, QTabWidget

from notewright.desktop.editor.page import NotePage
from notewright.desktop.widgets import message_box


class Leaving:
    def __init__(self, tabs: QTabWidget, is_shut: Callable[[], bool]) -> None:
        self._tabs = tabs
        self._is_shut = is_shut

    def settle(
        self,
        pages: Callable[[], list[NotePage]],
        done: Callable[[bool], None],
        given_up: tuple[NotePage, ...] = (),
    ) -> None:
        """Call `done` at a moment when the pages are all saved or given up. Typing may go on until then."""
        unsaved = [
            page for page in pages() if page not in given_up and (page.buffer.dirty or page.buffer.busy)
        ]
        if not unsaved or self._is_shut():
            done(True)
            return
        page = unsaved[0]
        again = partial(self.settle, pages, done, given_up)

        def tried() -> None:
            if page.buffer.dirty and page.buffer.trouble:
                self._ask(
                    page, again, partial(self.settle, pages, done, (*given_up, page)), partial(done, False)
                )
            else:
                again()

        page.buffer.save(tried)

    def _ask(
        self, page: NotePage, again: Callable[[], None], discard: Callable[[], None], stay: Callable[[], None]
    ) -> None:
        self._tabs.setCurrentWidget(page)
        reason = page.buffer.reason or "Another program changed or removed the note."
        box = message_box(self._tabs, f"Your changes to “{page.title}” are not saved.", reason)
        roles = QMessageBox.ButtonRole
        copy = box.addButton("Save mine as a copy", roles.AcceptRole)
        drop = box.addButton("Discard my changes", roles.DestructiveRole)
        keep = box.addButton("Keep editing", roles.RejectRole)
        box.setDefaultButton(keep)
        box.setEscapeButton(keep)

        def answered() -> None:
            if box.clickedButton() is copy:
                page.buffer.when_idle(page.buffer.save_copy)
                page.buffer.save(again)
            elif box.clickedButton() is drop:
                discard()
            else:
                stay()

        box.finished.connect(answered)
        box.open()
