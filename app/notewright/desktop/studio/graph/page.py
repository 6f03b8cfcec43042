"""The Scenes page: the list of scenes, and opening, saving, enabling and exporting one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from notewright.desktop.dialogs import NameDialog
from notewright.desktop.forms import line_field
from notewright.desktop.listing import Listing, Row
from notewright.desktop.menus import action
from notewright.desktop.mods.terms import Consent
from notewright.desktop.screens import side_by_side
from notewright.desktop.studio.graph.canvas import ZOOM_STEP
from notewright.desktop.studio.graph.editor import Editor
from notewright.desktop.studio.graph.telling import Then, ask_for_picture, ask_to_save, run_words, saved_words
from notewright.desktop.widgets import button, column, icon_button, label, row
from notewright.desktop.worker import Latest, background, explain
from notewright.errors import Conflict
from notewright.mods.mods import Summary
from notewright.runs.run import Run
from notewright.scenes.scene import Scene
from notewright.studio.graph.drawing import export
from notewright.studio.graph.fields import Known
from notewright.studio.graph.opening import Entry, Opened, bare, list_scenes, open_scene
from notewright.studio.graph.past import Watched, scene_of, watched
from notewright.studio.graph.reading import Draft, read_draft, unbound
from notewright.studio.graph.saving import Saved, new_scene, save
from notewright.workspace import Workspace


class _Loaded(NamedTuple):
    opened: Opened
    known: Known
    draft: Draft
    # The installed mod that it lies in.
    mod: Summary | None
    run: Watched | None


class ScenesPage(QWidget):
    # A scene was saved, or its mod enabled.
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._entries: dict[str, Entry] = {}
        self._mod: Summary | None = None
        self._saving = self._opening = False
        self._lists: Latest[list[Entry]] = Latest(self, self._listed)
        self._loads: Latest[_Loaded] = Latest(self, self._loaded)
        self.search = line_field("Find a scene", "", "Find a scene")
        self.listing = Listing("Scenes")
        self.editor = editor = Editor(workspace)
        self.trial = editor.trial
        self.title, self.about = label(role="title"), label(role="muted")
        self.add = button("Add node", self._offer_types)
        self.undo = icon_button("undo", "Undo", editor.source.undo)
        self.redo = icon_button("redo", "Redo", editor.source.redo)
        self.enable = button("Enable…", self._ask_to_enable)
        self.reload = button("Reload", self._reload)
        self.reload.hide()
        self.save_button = button("Save", self.save, "primary")
        self._arrange()
        self._connect()
        self._show_state()

    def _arrange(self) -> None:
        canvas = self.editor.canvas
        tools = (
            icon_button("magnify-minus-outline", "Zoom out", lambda: canvas.zoom_by(1 / ZOOM_STEP)),
            icon_button("magnify-plus-outline", "Zoom in", lambda: canvas.zoom_by(ZOOM_STEP)),
            icon_button("fit-to-screen-outline", "Show the whole graph", canvas.fit),
            icon_button("image-outline", "Export the graph as SVG or PNG", self._choose_export),
        )
        smalls = row(self.undo, self.redo, *tools, spacing=2)
        heading = row(
            column(self.title, self.about, spacing=2),
            smalls,
            self.add,
            self.enable,
            self.reload,
            self.save_button,
        )
        heading.setStretch(0, 1)
        heading.setContentsMargins(14, 10, 0, 10)
        right = QWidget()
        right.setLayout(layout := column(heading, self.editor, spacing=0))
        layout.setStretch(1, 1)
        left = column(row(self.search, icon_button("plus", "New scene", self._new), spacing=4), self.listing)
        left.setContentsMargins(0, 12, 10, 0)
        self.setLayout(column(side_by_side(left, right, 230)))

    def _connect(self) -> None:
        source = self.editor.source
        self.search.textChanged.connect(self._show_list)
        self.listing.picked.connect(self._pick)
        self.editor.changed.connect(self._show_state)
        source.undoAvailable.connect(self.undo.setEnabled)
        source.redoAvailable.connect(self.redo.setEnabled)
        self.trial.ended.connect(self._ran)
        for keys, act in (
            ("Ctrl+S", self.save),
            ("Ctrl+Z", source.undo),
            ("Ctrl+Shift+Z", source.redo),
            ("Ctrl+Y", source.redo),
        ):
            made = action(self, "", keys, act)
            made.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            self.addAction(made)
        for each in (self.undo, self.redo):
            each.setEnabled(False)

    @property
    def dirty(self) -> bool:
        return self.editor.dirty

    @property
    def busy(self) -> bool:
        return self._saving or self.trial.busy

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._list()
        self.trial.follow()
        if opened := self.editor.opened:
            self._look_again(opened)

    def show_run(self, run: str) -> None:
        workspace = self._workspace
        self._open(lambda: scene_of(run, workspace.runs, workspace.catalog, workspace.mods), run)

    def leave(self, then: Then, stay: Then = lambda: None) -> None:
        """Go on only once the open scene is saved, or the person gives its changes up."""
        opened = self.editor.opened
        if not (opened and self.dirty):
            then()
            return

        def discard() -> None:
            self.editor.source.change_to(opened.text)
            then()

        ask_to_save(self, opened.id, partial(self.save, then, stay), discard, stay)

    def save(self, then: Then = lambda: None, stay: Then = lambda: None) -> None:
        opened, text, workspace = self.editor.opened, self.editor.source.text(), self._workspace
        if not opened or self._saving or not self.dirty:
            stay() if self._saving else then()
            return

        def work() -> tuple[_Loaded, Saved]:
            saved = save(opened, text, workspace.catalog, workspace.mods)
            return self._load(saved.opened), saved

        def ended(outcome: tuple[_Loaded, Saved] | Exception) -> None:
            self._saving = False
            if isinstance(outcome, Exception):
                self._failed(outcome)
                if isinstance(outcome, Conflict):
                    self.reload.show()
                    self.editor.tell(f"{outcome} Reload it: undo then brings your version back.", "danger")
                self._show_state()
                stay()
                return
            loaded, self._mod = outcome[0], outcome[0].mod
            self.editor.show_saved(loaded.opened, loaded.known)
            self.editor.tell(saved_words(opened, outcome[1], loaded.draft, loaded.mod))
            self._show_state()
            self._list()
            self.changed.emit()
            then()

        self._saving = True
        self._show_state()
        background(self, work, ended, ended)

    def _reload(self) -> None:
        """As a step of undo, so that neither version is lost."""
        editor, opened = self.editor, self.editor.opened

        def reloaded(loaded: _Loaded) -> None:
            if opened is editor.opened:
                self.reload.hide()
                editor.source.change_to(loaded.opened.text)
                editor.show_saved(loaded.opened, loaded.known)
                editor.tell("This is the file's version. Undo brings yours back.")

        if opened:
            background(self, partial(self._load_again, opened), reloaded, self._failed)

    def _new(self) -> None:
        about = "It is a tool of your own, and needs no mod."
        dialog = NameDialog(
            self, "New scene", about, "", lambda name: new_scene(name, self._workspace.catalog)
        )
        dialog.succeeded.connect(lambda opened: self._open(lambda: opened))
        dialog.succeeded.connect(self._list)
        dialog.open()

    def _list(self) -> None:
        self._lists.run(lambda: list_scenes(self._workspace.catalog, self._workspace.mods))

    def _listed(self, entries: list[Entry] | Exception) -> None:
        if isinstance(entries, Exception):
            self._failed(entries)
            return
        self._entries = {f"{each.file} {each.id}": each for each in entries}
        self._show_list()
        if entries and not self.editor.opened and not self._opening and self.editor.message.isHidden():
            self._pick(next(iter(self._entries)))

    def _show_list(self) -> None:
        words, opened = self.search.text().lower().split(), self.editor.opened
        rows = [
            Row(key, bare(each.id), each.origin, "robot-outline" if each.kind == "agent" else "graph-outline")
            for key, each in self._entries.items()
            if all(word in f"{each.id} {each.origin} {each.kind}".lower() for word in words)
        ]
        self.listing.show_rows(rows, f"{opened.file} {opened.id}" if opened else None)

    def _pick(self, key: str) -> None:
        entry = self._entries[key]
        self._open(lambda: open_scene(entry.file, entry.id, self._workspace.catalog))

    def _open(self, find: Callable[[], Opened], run: str | None = None) -> None:
        def go() -> None:
            self._opening = True
            self._loads.run(lambda: self._load(find(), run))
            self._show_state()

        if self.busy:
            self.editor.tell("Wait for this scene's run to end, or stop it.", "danger")
            self._show_list()
        else:
            self.leave(go, self._show_list)

    def _load(self, opened: Opened, run: str | None = None) -> _Loaded:
        workspace, catalog = self._workspace, self._workspace.catalog
        folder = str(opened.pack.folder) if opened.pack else None
        mod = (
            next((each for each in workspace.mods.list() if each["path"] == folder), None) if folder else None
        )
        known, draft = Known.of(catalog, unbound(opened)), read_draft(opened, opened.text, catalog)
        return _Loaded(opened, known, draft, mod, watched(run, workspace.runs) if run else None)

    def _loaded(self, loaded: _Loaded | Exception) -> None:
        self._opening = False
        if isinstance(loaded, Exception):
            self._failed(loaded)
        elif self.dirty:
            # It was typed in while the other loaded.
            self.leave(partial(self._loaded, loaded))
        else:
            self._mod = loaded.mod
            self.reload.hide()
            self.editor.tell("")
            self.editor.show_scene(loaded.opened, loaded.known, loaded.draft)
            if loaded.run:
                self.editor.show_states(loaded.run.states)
                self.editor.tell(run_words(loaded.run, loaded.draft, self._workspace.clock()))
        self._show_list()
        self._show_state()

    def _look_again(self, opened: Opened) -> None:
        """The scene or its mod may have been changed elsewhere."""

        def looked(loaded: _Loaded) -> None:
            if opened is self.editor.opened and not (self._opening or self.busy):
                self._mod = loaded.mod
                if loaded.opened.held != opened.held and not self.dirty:
                    self._loaded(loaded)
                self._show_state()

        if opened.held:
            background(self, partial(self._load_again, opened), looked, self._failed)

    def _load_again(self, opened: Opened) -> _Loaded:
        return self._load(open_scene(opened.file, opened.id, self._workspace.catalog))

    def _ran(self, run: Run) -> None:
        opened = self.editor.opened

        def show(past: Watched) -> None:
            if opened is self.editor.opened and not self.trial.busy:
                self.editor.show_states(past.states)

        background(self, lambda: watched(run.id, self._workspace.runs), show, self._failed)

    def _show_state(self) -> None:
        opened, draft, mod, dirty = self.editor.opened, self.editor.draft, self._mod, self.dirty
        self.editor.source.setReadOnly(opened is None)
        self.save_button.setEnabled(dirty and not self._saving)
        self.save_button.setText("Save a copy" if opened and opened.fixed else "Save")
        self.add.setEnabled(opened is not None)
        self.enable.setVisible(bool(mod and mod["status"] in ("off", "asks_more")))
        if not opened:
            return
        self.title.setText(opened.id)
        home = f"In the mod {mod['name']}" if mod else "Built-in" if opened.fixed else "Yours"
        copied = "A change is saved as a mod of your own" * opened.fixed
        self.about.setText(" · ".join(filter(None, [home, copied, "Not saved" * dirty])))
        scene = Scene.of(opened.file, draft.data) if draft.data and not draft.faults else None
        obstacles = {
            "Mend its faults to run it.": scene is None,
            "Save it to run it.": dirty,
            "Its mod has faults, which the Mods screen lists.": mod and mod["errors"],
            "Enable its mod to run it.": mod and not mod["enabled"],
        }
        self.trial.offer(opened.to_run, scene, next((why for why, holds in obstacles.items() if holds), ""))

    def _ask_to_enable(self) -> None:
        mods, opened = self._workspace.mods, self.editor.opened

        def ask(shown: Summary) -> None:
            consent, enable = Consent(shown, self), partial(mods.enable, shown["id"], shown)
            consent.accepted.connect(lambda: background(self, enable, enabled, self._failed))
            consent.open()

        def enabled(mod: Summary) -> None:
            if opened is self.editor.opened:
                self._mod = mod
                self.editor.tell(f"{mod['name']} is on.")
                self._show_state()
            self.changed.emit()

        if self._mod:
            background(self, partial(mods.get, self._mod["id"]), ask, self._failed)

    def _choose_export(self) -> None:
        if opened := self.editor.opened:
            ask_for_picture(self, bare(opened.id), self.export)

    def export(self, file: Path) -> None:
        """As it is shown, with any run's values."""
        editor = self.editor
        if editor.opened and (graph := editor.canvas.graph):
            work = partial(export, graph, editor.opened.id, editor.draft.faulty, editor.states, file)
            background(self, work, lambda _: editor.tell(f"Wrote {file}"), self._failed)

    def _offer_types(self) -> None:
        self.editor.commands.offer_types(self.add.mapToGlobal(self.add.rect().bottomLeft()))

    def _failed(self, error: Exception) -> None:
        self.editor.tell(explain(error), "danger")
