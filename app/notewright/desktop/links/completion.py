"""Completes links, tags and agents in a note, and offers blocks after a slash."""

import secrets
from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QFrame

from notewright.desktop.editor.offsets import from_qt, to_qt
from notewright.desktop.editor.page import NotePage
from notewright.desktop.links.offers import Typed, link_for, name_for, parts_of, typed_at
from notewright.desktop.links.picker import MOST, OptionList
from notewright.desktop.links.state import LinkState
from notewright.desktop.links.switcher import file_pictures
from notewright.desktop.widgets import column, label, say
from notewright.desktop.worker import background, explain
from notewright.strings import fold
from notewright.vault.choosing import Option, Options
from notewright.vault.files import is_markdown, title_of
from notewright.vault.history import PERSON
from notewright.vault.obsidian import obsidian_settings
from notewright.vault.sections import with_block_id
from notewright.workspace import Workspace

ROWS, WIDTH = 7, 400
_ACCEPTING = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)


class Completion(QFrame):
    message = Signal(str)

    def __init__(self, page: NotePage, state: LinkState, workspace: Workspace, blocks: list[Option]) -> None:
        """`blocks` are what "/" offers. Each value is called with the page."""
        super().__init__(page)
        self._blocks = blocks
        self._page, self._view = page, page.view
        self._state = state
        self._workspace = workspace
        self._typed: Typed | None = None
        # The position of what is being completed, and of what Esc put away.
        self._start = self._dismissed = -1
        # Headings, blocks and agents, fetched once for each thing that is completed.
        self._fetched: dict[tuple[str, str], Options] = {}
        self._pictures = file_pictures()
        self.rows = OptionList("Completions")
        self.rows.chosen.connect(self._accept)
        self._hint = label(role="muted")
        self._hint.setContentsMargins(10, 2, 10, 2)
        self.setProperty("role", "card")
        self.setLayout(column(self.rows, self._hint, spacing=2, margin=5))
        self.hide()
        # After the key has had its effect.
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._offer)
        self._view.installEventFilter(self)
        self._view.cursorPositionChanged.connect(self._again)
        self._view.verticalScrollBar().valueChanged.connect(self._again)
        state.changed.connect(self._again)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
            if self._soon.isActive():
                # Keys can come faster than the list follows.
                self._offer()
            if self.isVisible() and self._take_key(event):
                return True
            if (event.text() and event.text().isprintable()) or event.key() == Qt.Key.Key_Backspace:
                self._soon.start()
        elif kind == QEvent.Type.InputMethod:
            self._soon.start()
        elif kind in (QEvent.Type.FocusOut, QEvent.Type.Hide, QEvent.Type.Resize):
            self._end()
        return False

    def _again(self) -> None:
        if self._typed:
            self._soon.start()

    def _end(self) -> None:
        self._soon.stop()
        self._typed, self._start, self._fetched = None, -1, {}
        self.hide()

    def _take_key(self, event: QKeyEvent) -> bool:
        option, typed = self.rows.current, self._typed
        if option is None or typed is None:
            return False
        if event.text() in ("#", "^") and typed.kind == "file" and typed.words and is_markdown(option.value):
            self._replace(typed.start, f"[[{self._name(option.value)}", 0)
            return False
        if event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
            return False
        if event.key() == Qt.Key.Key_Escape:
            self._dismissed = self._start
            self._end()
            return True
        if event.key() not in _ACCEPTING:
            return self.rows.take_key(event.key())
        if typed.kind in ("tag", "agent") and not typed.lead and option.value == typed.words:
            # It is complete, so Enter is for a new line.
            self._end()
            return False
        self._accept(option)
        return True

    def _around(self) -> tuple[str, str]:
        cursor = self._view.textCursor()
        line = cursor.block().text()
        index = from_qt(line, cursor.positionInBlock())
        return line[:index], line[index:]

    def _offer(self) -> None:
        self._soon.stop()
        view, cursor, before = self._view, self._view.textCursor(), self._around()[0]
        typed = None if view.isReadOnly() or cursor.hasSelection() else self._typed_in(before)
        start = cursor.block().position() + to_qt(before, typed.start) if typed else -1
        if start != self._dismissed:
            self._dismissed = -1
        if typed is None or start == self._dismissed:
            self._end()
            return
        if start != self._start and typed.kind in ("file", "tag"):
            self._state.want()
        self._typed, self._start = typed, start
        options = self._options(typed)
        self.rows.picture = self._pictures if typed.kind == "file" else None
        self.rows.offer(options, ROWS)
        say(self._hint, "Type # for a heading, ^ for a block" if typed.kind == "file" else "")
        if not options:
            self.hide()
            return
        self._place(start, WIDTH * 2 // 3 if typed.kind == "tag" else WIDTH)
        if self.isHidden():
            # The newest filter is asked first, and others want Enter and Tab too.
            view.installEventFilter(self)
            self.show()
            self.raise_()

    def _typed_in(self, before: str) -> Typed | None:
        block = self._view.textCursor().block()
        in_prose, typed = typed_at(before, in_code=False), typed_at(before, in_code=True)
        if not ((in_prose or typed) and self._view.is_code(block)):
            return in_prose
        # Of all code, only the blocks that run have a use for links and agents.
        for _ in range(40 if typed else 0):
            words = block.text().lstrip(" \t>-*+")
            if words.startswith(("```", "~~~")):
                return typed if words.lstrip("`~ ").startswith(("ask", "automation")) else None
            block = block.previous()
        return None

    def _options(self, typed: Typed) -> list[Option]:
        state, words = self._state, fold(typed.words)
        if typed.kind == "file":
            recent = [path for path in state.recent if path != self._page.path]
            return state.files.matching(typed.words, MOST, recent)
        if typed.kind == "insert":
            fitting = [
                each for each in self._blocks if f" {words}" in f" {fold(each.name)} {fold(each.detail)}"
            ]
            return sorted(fitting, key=lambda each: not fold(each.name).startswith(words))
        if typed.kind == "tag":
            counts = state.tags or {}
            tags = [tag for tag in counts if f"/{words}" in f"/{fold(tag)}"]
            tags.sort(key=lambda tag: (fold(tag) != words, -counts[tag]))
            return [Option(f"#{tag}", str(counts[tag]), tag) for tag in tags[:MOST]]
        if typed.kind == "agent":
            agents = self._fetch(("agent", ""), self._agents).matching(typed.words, MOST)
            return [each for each in agents if f"/{words}" in f"/{each.name}"]
        path = state.links.find(typed.name.strip(), self._page.path)
        if not (path and is_markdown(path)):
            return []
        parts = self._fetch((typed.kind, path), lambda: parts_of(state.vault.read(path).text, typed.kind))
        return parts.matching(typed.words, MOST)

    def _agents(self) -> list[Option]:
        return [Option(each["id"], each["description"], each["id"]) for each in self._workspace.agents()]

    def _fetch(self, key: tuple[str, str], work: Callable[[], list[Option]]) -> Options:
        fetched = self._fetched

        def arrived(options: Options) -> None:
            fetched[key] = options
            self._again()

        if key not in fetched:
            fetched[key] = Options(())
            background(self, lambda: Options(work()), arrived, self._failed)
        return fetched[key]

    def _place(self, start: int, width: int) -> None:
        view, page = self._view, self._page
        first = QTextCursor(view.note)
        first.setPosition(start)
        line, width = view.cursorRect(), min(width, page.width() - 16)
        at = view.viewport().mapTo(page, QPoint(min(view.cursorRect(first).x(), line.x()) - 14, line.top()))
        height = max(self.heightForWidth(width), self.minimumSizeHint().height())
        below = at.y() + line.height() + 6
        top = below if below + height <= page.height() else max(at.y() - height - 6, 0)
        self.setGeometry(max(min(at.x(), page.width() - width - 8), 8), top, width, height)

    def _settings(self) -> dict[str, Any]:
        return obsidian_settings(self._state.vault.root)

    def _name(self, path: str) -> str:
        return name_for(path, self._page.path, self._state.links, self._settings())

    def _accept(self, option: Option) -> None:
        typed, (before, after) = self._typed, self._around()
        if typed is None:
            return
        self._end()
        if typed.kind == "insert":
            self._replace(typed.start, "", 0)
            option.value(self._page)
            return
        if typed.kind in ("tag", "agent"):
            self._replace(typed.start, typed.lead + option.value + ("" if after[:1].isspace() else " "), 0)
            return
        name, part, alias = typed.name.strip(), option.value, ""
        path = self._state.links.find(name, self._page.path) or ""
        if typed.kind == "file":
            path, name, part = option.value, self._name(option.value), ""
            alias = "" if option.name == title_of(path) else option.name
        elif typed.kind == "block":
            part = f"^{option.value[2] or secrets.token_hex(3)}"
        self._replace(
            typed.start, *link_for(name, path, part, alias, before[: typed.start], after, self._settings())
        )
        if typed.kind == "block" and not option.value[2]:
            mark = partial(with_block_id, number=option.value[0], words=option.value[1], block_id=part[1:])
            background(self, lambda: self._state.vault.update(path, mark, PERSON), None, self._failed)

    def _replace(self, start: int, text: str, beyond: int) -> None:
        """From a column of the line up to `beyond` characters after the cursor."""
        cursor, (before, after) = self._view.textCursor(), self._around()
        end = cursor.position() + to_qt(after, beyond)
        cursor.setPosition(cursor.block().position() + to_qt(before, start))
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        self._view.note.insert(cursor, text)
        self._view.setTextCursor(cursor)

    def _failed(self, error: Exception) -> None:
        self.message.emit(explain(error))
