"""Joins the reading view and exporting to the main window."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QStandardPaths

from notewright.desktop.file_dialogs import save_as
from notewright.desktop.menus import action, add_to_menu, separator
from notewright.desktop.worker import background, explain

if TYPE_CHECKING:
    from notewright.desktop.window import MainWindow


class Reading(QObject):
    """Make it once the window has its menus."""

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._folder = Path(
            QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
        )
        toggle = action(window, "Switch between rea&ding and editing", "Ctrl+E", self.toggle)
        add_to_menu(window, "&View", "&Search notes", toggle)
        self._actions = [toggle]
        for words, kind in (("Export as &PDF…", "pdf"), ("Export as &HTML…", "html")):
            self._actions.append(action(window, words, "", partial(self.choose_file, kind)))
        add_to_menu(window, "&File", "", separator(window), *self._actions[1:])
        window.tabs.current_changed.connect(self._enable)
        self._enable(window.tabs.current_path())

    def toggle(self) -> None:
        if page := self._window.tabs.current_page():
            page.set_reading(not page.is_reading)
            page.setFocus()

    def choose_file(self, kind: str) -> None:
        page = self._window.tabs.current_page()
        if page is None:
            return
        folder = self._folder if self._folder.is_dir() else Path.home()
        export = partial(self._export, page.path, dict(page.reading.fetched) if page.reading else {})
        save_as(self._window, f"Export as {kind.upper()}", folder / f"{page.title}.{kind}", export)

    def _export(self, path: str, fetched: dict[str, bytes], file: Path) -> None:
        workspace, tell = self._window.workspace, self._window.status.tell
        self._folder = file.parent

        def work() -> str:
            from notewright.rendering.export import export
            from notewright.rendering.medium import Medium
            from notewright.rendering.page import Page

            problems = export(Page(workspace.vault, workspace.renderers, Medium(fetched=fetched)), path, file)
            if not problems:
                return f"Exported to {file}"
            first = f"{problems[0].path}, line {problems[0].line}: {problems[0].cause}"
            return f"Exported to {file}, with {len(problems)} shown as code. {first}"

        tell(f"Exporting {file.name}…")
        background(self, work, tell, lambda error: tell(explain(error)))

    def _enable(self, path: str | None) -> None:
        for each in self._actions:
            each.setEnabled(path is not None)
