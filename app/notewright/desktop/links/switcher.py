"""The quick switcher: any file by its title, alias or path."""

import posixpath
from collections.abc import Callable
from functools import cache

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QWidget

from notewright.desktop.links.picker import MOST, Picker, Picture
from notewright.desktop.links.state import LinkState
from notewright.desktop.theme import Colors, colors, file_icon, icon
from notewright.vault.choosing import Option


def file_pictures() -> Picture:
    """For options whose value is a path. One with no value makes a note."""

    @cache
    def of(suffix: str | None, _theme: Colors) -> QIcon:
        drawn = icon("plus", "accent") if suffix is None else file_icon(f"file{suffix}")
        # Drawing it from its font for every row is slow.
        return QIcon(drawn.pixmap(16, 16))

    return lambda option: of(option.value and posixpath.splitext(option.value)[1], colors())


def open_switcher(
    window: QWidget,
    state: LinkState,
    current: str | None,
    go: Callable[[str], object],
    create: Callable[[str], object],
) -> Picker:
    # The open note comes last, so that Enter alone goes back to the one before.
    recent = sorted(state.recent, key=lambda path: path == current)

    def find(typed: str) -> list[Option]:
        name = typed.strip().removesuffix(".md")
        best: dict[str, Option] = {}
        for option in state.files.matching(name, MOST, recent):
            best.setdefault(option.value, option)
        new = [Option(name, "Create this note")] if name and not state.links.find(name, "") else []
        return [*best.values(), *new]

    keys = "Enter opens   ·   Shift+Enter creates   ·   Esc closes"
    picker = Picker(window, "Find a note by its name", keys, find, file_pictures())
    picker.nothing.setText("No notes yet. Type a name to make the first.")
    picker.chosen.connect(lambda option: go(option.value) if option.value else create(option.name))
    picker.insisted.connect(create)
    state.changed.connect(picker.refresh)
    state.want()
    return picker
