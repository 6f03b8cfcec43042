"""Asking where a mod's zip should go, and whether its test cases go with it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from notewright.desktop.dialogs import WorkDialog
from notewright.desktop.file_dialogs import save_as
from notewright.desktop.forms import line_field
from notewright.desktop.widgets import button, label, row
from notewright.desktop.wording import brief
from notewright.errors import BadInput
from notewright.mods.mods import Mods, Summary


class ExportDialog(WorkDialog):
    def __init__(self, parent: QWidget, mods: Mods, mod: Summary) -> None:
        target = line_field("Save as", str(Path.home() / f"{mod['id']}.zip"), "")
        tests = QCheckBox("Include its test cases")
        super().__init__(
            parent,
            f"Export {brief(mod['name'], 60)}",
            "Export",
            lambda: self._work(mods, mod["id"]),
            label(
                "The zip holds its scenes, prompts and skills, "
                "and none of your secrets, settings, threads or memory."
            ),
            row(target, button("Browse…", self._browse)),
            tests,
            label("A case that was saved from a run holds the notes which that run met.", "muted"),
        )
        self.target, self.tests, self._name = target, tests, mod["id"]
        # The file that the person has agreed to replace.
        self._picked = ""

    def _work(self, mods: Mods, name: str) -> Callable[[], object]:
        if not (file := Path(typed := self.target.text().strip())).is_absolute():
            raise BadInput("Give the zip's whole path, or press Browse.")
        return partial(mods.export, name, file, tests=self.tests.isChecked(), replace=typed == self._picked)

    def _browse(self) -> None:
        def picked(file: Path) -> None:
            self._picked = str(file)
            self.target.setText(self._picked)

        save_as(self, "Save the mod as", Path(self.target.text()).parent / f"{self._name}.zip", picked)


def exported(made: dict[str, Any]) -> str:
    left_out = f" Left out: {brief(', '.join(made['left_out']), 300)}" if made["left_out"] else ""
    return f"Exported to {made['path']}.{left_out}"
