"""The command palette: every action of the window, by name."""

import re
from collections.abc import Iterator

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QLineEdit, QMainWindow, QMenu, QMenuBar, QWidget
from shiboken6 import isValid

from notewright.desktop.links.picker import Picker
from notewright.vault.choosing import Option, Options


def open_palette(window: QMainWindow, recent: list[str]) -> Picker:
    """`recent` holds the names of the commands that were run, last first, and is kept up."""
    actions: dict[str, QAction] = {}
    options = []
    for name, menu, action in _commands(window):
        if action not in actions.values() and actions.setdefault(name, action) is action:
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            options.append(Option(name, keys, name, menu))
    commands = Options(options)

    def run(option: Option) -> None:
        recent[:] = list(dict.fromkeys([option.name, *recent]))[:10]
        if isValid(actions[option.name]):
            actions[option.name].trigger()

    keys = "Enter runs   ·   Esc closes"
    picker = Picker(
        window, "Find a command", keys, lambda typed: commands.matching(typed, len(options), recent)
    )
    picker.chosen.connect(run)
    return picker


def _commands(window: QMainWindow) -> Iterator[tuple[str, str, QAction]]:
    """Those in the menus, then those that the widgets in view hold. Each with its name and its menu's."""
    titles = {menu.menuAction(): menu for menu in window.findChildren(QMenu)}

    def within(holder: QWidget, top: str, prefix: str) -> Iterator[tuple[str, str, QAction]]:
        for action in holder.actions():
            name = re.sub(r"&(.)", r"\1", action.text().partition("\t")[0])
            if not (name and action.isEnabled() and action.isVisible()):
                continue
            if action in titles:
                yield from within(titles[action], top or name, top and f"{prefix}{name}: ")
            else:
                yield prefix + name, top, action

    yield from within(window.menuBar(), "", "")
    for widget in (window, *window.findChildren(QWidget)):
        if widget.isVisible() and widget.window() is window and not isinstance(widget, QMenuBar | QLineEdit):
            yield from within(widget, "", "")
