"""Renaming and moving from the window, and taking it back."""

import posixpath
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from notewright.desktop.dialogs import NameDialog
from notewright.desktop.files import FileTree
from notewright.desktop.links.picker import MOST, Picker
from notewright.desktop.theme import icon
from notewright.desktop.widgets import confirm, message_box
from notewright.desktop.worker import background, explain
from notewright.errors import explained
from notewright.vault.choosing import Option, Options
from notewright.vault.files import is_markdown, title_of
from notewright.vault.moves import Move, Plan
from notewright.vault.places import check_new
from notewright.vault.renaming import links_of
from notewright.vault.vault import Vault


class Renaming(QObject):
    """A folder's path ends in "/" here, as in the tree."""

    message = Signal(str)

    def __init__(self, window: QWidget, vault: Vault, tree: FileTree) -> None:
        super().__init__(window)
        self._window = window
        self._vault = vault
        self._tree = tree

    def rename(self, path: str) -> None:
        old = path.rstrip("/")
        folder, name = posixpath.split(old)
        stem, ending = (name, "") if path.endswith("/") else posixpath.splitext(name)

        def work(typed: str) -> Plan:
            typed = typed if typed.lower().endswith(ending.lower()) else typed + ending
            return self._vault.moves.rename(old, posixpath.join(folder, typed))

        kind = "folder" if path.endswith("/") else "note" if is_markdown(path) else f"{ending} file"
        about = f"Links to {'what is in it' if kind == 'folder' else 'it'} are rewritten in every note."
        dialog = NameDialog(self._window, f"Rename {kind}", about, stem, work)
        dialog.succeeded.connect(self._moved)
        dialog.open()

    def choose_folder(self, path: str) -> None:
        here = posixpath.dirname(path.rstrip("/"))
        folders = [each[:-1] for each in self._tree.folders()]
        fit = [each for each in ("", *folders) if each != here and not f"{each}/".startswith(path)]
        options = Options(
            Option(each or self._vault.root.name, "" if each else "The vault's top", each) for each in fit
        )

        def find(typed: str) -> list[Option]:
            name = typed.strip().strip("/")
            known = not name or name.casefold() in map(str.casefold, folders)
            return options.matching(name, MOST) + ([] if known else [Option(name, "New folder", name)])

        picture = icon("folder-outline")
        prompt, keys = f"Move “{title_of(path.rstrip('/'))}” to a folder", "Enter moves   ·   Esc closes"
        picker = Picker(self._window, prompt, keys, find, lambda _: picture)
        picker.nothing.setText("There is no other folder. Type a name to make one.")
        picker.chosen.connect(lambda option: self.move(path, option.value))
        picker.insisted.connect(partial(self.move, path))

    def move(self, path: str, folder: str) -> None:
        old = path.rstrip("/")
        new = posixpath.join(folder, posixpath.basename(old))
        if new != old and folder.rstrip("/") != old:
            self.message.emit(f"Moving {old}…")
            background(self, partial(self._vault.moves.rename, old, new), self._moved, self._failed)

    def new_folder(self, parent: str) -> None:
        def work(name: str) -> None:
            check_new(self._vault.root, path := posixpath.join(parent, name.strip("/")))
            with explained(f"make {path}"):
                (self._vault.root / path).mkdir(parents=True)

        dialog = NameDialog(
            self._window, "New folder", f"It goes in {parent or self._vault.root.name}.", "", work
        )
        dialog.succeeded.connect(lambda: self._tree.note_changes({""}))
        dialog.open()

    def undo(self) -> None:
        background(self, self._vault.moves.last, self._offer_undo, self._failed)

    def _offer_undo(self, move: Move | None) -> None:
        if move is None:
            self.message.emit("There is no rename or move to undo.")
            return
        back = partial(background, self, partial(self._vault.moves.undo, move), self._moved, self._failed)
        question = f"Move “{move.new}” back to “{move.old}”?"
        confirm(
            self._window,
            question,
            "Its links go back too. What you have typed since stays.",
            "Move back",
            back,
        )

    def _moved(self, plan: Plan) -> None:
        links = f" Rewrote {links_of(plan)}." if plan.edits and not plan.undoes else ""
        back = " again." if plan.undoes else f".{links} File › Undo rename takes it back."
        self.message.emit(f"{plan.old} is now {plan.new}{back}")
        if plan.left and not plan.undoes:
            names = "\n".join([*plan.left[:10], *["…"] * (len(plan.left) > 10)])
            why = "Ask blocks, automations, bases and canvases are not rewritten. Look at:"
            message_box(self._window, "The old name may still be in use.", f"{why}\n\n{names}").open()

    def _failed(self, error: Exception) -> None:
        self.message.emit("")
        message_box(self._window, "That could not be done.", explain(error)).open()
