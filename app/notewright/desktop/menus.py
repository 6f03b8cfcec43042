"""How a part of the window adds to its menus."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu


def action(owner: QObject, text: str, keys: str, act: Callable[[], object]) -> QAction:
    """In `keys`, "; " parts one shortcut from the next."""
    made = QAction(text, owner)
    made.setShortcuts(QKeySequence.listFromString(keys) if keys else [])
    made.triggered.connect(lambda: act())
    return made


def separator(owner: QObject) -> QAction:
    made = QAction(owner)
    made.setSeparator(True)
    return made


def menu_named(window: QMainWindow, title: str) -> QMenu:
    return next(menu for menu in window.menuBar().findChildren(QMenu) if menu.title() == title)


def add_to_menu(window: QMainWindow, title: str, before: str, *actions: QAction) -> None:
    """`before` is an entry's text. A separator has none."""
    menu = menu_named(window, title)
    menu.insertActions(next(each for each in menu.actions() if each.text() == before), actions)
