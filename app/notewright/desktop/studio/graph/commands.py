"""What can be done to the graph, by its menus and its keys."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPoint, Qt
from PySide6.QtWidgets import QMenu

from notewright.desktop.dialogs import NameDialog
from notewright.desktop.menus import action
from notewright.desktop.widgets import literal, tip
from notewright.desktop.worker import wait_for_ui
from notewright.studio.graph import editing
from notewright.studio.graph.drawing import title_of
from notewright.studio.graph.editing import GIVEN, OUTPUT, Data, Link, Place, dotted, value_at
from notewright.studio.graph.fields import sockets
from notewright.studio.graph.layout import arguments

if TYPE_CHECKING:
    from notewright.desktop.studio.graph.editor import Editor


class Commands(QObject):
    def __init__(self, editor: "Editor") -> None:
        super().__init__(editor)
        self._editor, self._canvas = editor, editor.canvas
        self._canvas.dragged.connect(self._dragged)
        self._canvas.menu_asked.connect(self.offer)
        for keys, act in (
            ("A", lambda: self.offer_types(self._canvas.place_of_chosen())),
            ("C", self._offer_targets),
            ("Return", lambda: self.offer(self._canvas.place_of_chosen())),
            ("F2", self.rename),
            ("Del", self.remove),
            ("Backspace", self.remove),
        ):
            made = action(self, "", keys, act)
            made.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            self._canvas.addAction(made)

    def offer(self, at: QPoint) -> None:
        """All that can be done with what is chosen."""
        data, chosen = self._editor.editable_data(), self._canvas.chosen
        if data is None:
            return
        menu = self._menu()
        self._list_types(menu.addMenu("&Add a node\tA"))
        if isinstance(chosen, Link):
            _add(menu, "&Disconnect\tDel", self.remove)
        elif chosen is not None:
            if chosen != OUTPUT:
                self._list_targets(menu.addMenu("&Connect to\tC"), data, chosen)
            every = editing.links(data, self._editor.known.types)
            if touching := [link for link in every if chosen in (link.source, link.target)]:
                cuts = menu.addMenu("&Disconnect")
                for link in touching:
                    words = f"{link.source} → {title_of(link.target)}, {dotted(link.field) or 'its value'}"
                    _add(cuts, literal(words), partial(self._cut, link))
            if chosen in data["nodes"]:
                _add(menu, "Re&name…\tF2", self.rename)
                _add(menu, "&Remove\tDel", self.remove)
        menu.popup(at)

    def offer_types(self, at: QPoint) -> None:
        if self._editor.editable_data() is not None:
            self._list_types(menu := self._menu())
            menu.popup(at)

    def add(self, kind: str) -> None:
        types, names = self._editor.known.types, []
        if self._editor.try_change(lambda data: names.append(editing.add_node(data, kind, types))):
            self._editor.choose_next(names[0])
            self._canvas.setFocus()

    def remove(self) -> None:
        chosen, types = self._canvas.chosen, self._editor.known.types
        if isinstance(chosen, Link):
            self._cut(chosen)
        elif chosen is not None and chosen not in (*GIVEN, OUTPUT):
            self._editor.try_change(lambda data: editing.remove_node(data, chosen, types))

    def rename(self) -> None:
        editor, name = self._editor, self._canvas.chosen
        if not isinstance(name, str) or name in (*GIVEN, OUTPUT):
            return

        def apply(new: str) -> None:
            editor.change(lambda data: editing.rename_node(data, name, new, editor.known.types))
            editor.choose_next(new)

        about = "The edges that name it change with it."
        NameDialog(
            editor, "Rename the node", about, name, lambda new: wait_for_ui(partial(apply, new))
        ).open()

    def _cut(self, link: Link) -> None:
        def cut(data: Data) -> None:
            # The graph may be a moment behind the text.
            if link in editing.links(data, self._editor.known.types):
                editing.disconnect(data, link)

        self._editor.try_change(cut)

    def _menu(self) -> QMenu:
        menu = QMenu(self._canvas)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return menu

    def _list_types(self, menu: QMenu) -> None:
        menu.setToolTipsVisible(True)
        for name, kind in self._editor.known.types.items():
            _add(menu, name, partial(self.add, name))
            menu.actions()[-1].setToolTip(tip(kind.about))

    def _offer_targets(self) -> None:
        data, source = self._editor.editable_data(), self._canvas.chosen
        if data is not None and isinstance(source, str) and source != OUTPUT:
            self._list_targets(menu := self._menu(), data, source)
            menu.popup(self._canvas.place_of_chosen())

    def _list_targets(self, menu: QMenu, data: Data, source: str) -> None:
        for target in (*data["nodes"], OUTPUT):
            if target != source:
                inner = menu.addMenu(literal(title_of(target)))
                inner.aboutToShow.connect(partial(self._list_edges, inner, data, source, target))

    def _dragged(self, source: str, target: str, at: QPoint) -> None:
        if (data := self._editor.editable_data()) is None:
            return
        self._list_edges(menu := self._menu(), data, source, target)
        if len(menu.actions()) == 1 and not menu.actions()[0].menu():
            menu.actions()[0].trigger()
        elif menu.actions():
            menu.popup(at)
            return
        else:
            self._editor.tell(f"{target} has no field that takes an edge.", "danger")
        menu.deleteLater()

    def _list_edges(self, menu: QMenu, data: Data, source: str, target: str) -> None:
        """An edge from the input or the settings most often carries one part of it."""
        if menu.actions():
            return
        pack = self._editor.opened.pack if self._editor.opened else None
        parts = {"input": arguments(data), "settings": pack.setting_names if pack else ()}.get(source, ())
        for carried in [*(f"{source}.{part}" for part in parts), source]:
            places = sockets(data, carried, target, self._editor.known)
            inner = menu.addMenu(literal(f"${carried}")) if parts and places else menu
            for place in places:
                taken = value_at(data, place) is not None and place[2:] != ("after",)
                words = literal(dotted(place[2:] or place)) + "\treplaces its value" * taken
                _add(inner, words, partial(self._connect, carried, place))

    def _connect(self, source: str, place: Place) -> None:
        self._editor.try_change(lambda data: editing.connect(data, source, place, self._editor.known.types))


def _add(menu: QMenu, text: str, act: Callable[[], object]) -> None:
    menu.addAction(action(menu, text, "", act))
