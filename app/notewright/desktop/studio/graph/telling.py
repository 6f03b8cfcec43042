"""What the Scenes page asks the person, and what it tells them."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from notewright.desktop.file_dialogs import file_dialog
from notewright.desktop.widgets import message_box, set_role
from notewright.desktop.wording import when
from notewright.mods.mods import Summary
from notewright.runs.statuses import status_words
from notewright.scenes.watch import version_of
from notewright.studio.graph.opening import Opened
from notewright.studio.graph.past import Watched
from notewright.studio.graph.reading import Draft
from notewright.studio.graph.saving import Saved

Then = Callable[[], object]


def ask_to_save(parent: QWidget, name: str, save: Then, discard: Then, stay: Then) -> None:
    """Enter and Escape both mean stay."""
    box = message_box(parent, f"Save the changes to {name}?", "They are lost if you do not.")
    keep = box.addButton("Save", QMessageBox.ButtonRole.AcceptRole)
    drop = box.addButton("Discard", QMessageBox.ButtonRole.DestructiveRole)
    set_role(drop, "danger")
    box.setDefaultButton(box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole))

    def answered() -> None:
        clicked = box.clickedButton()
        (save if clicked is keep else discard if clicked is drop else stay)()

    box.finished.connect(answered)
    box.open()


def ask_for_picture(parent: QWidget, name: str, chosen: Callable[[Path], object]) -> None:
    kinds = "SVG (*.svg);;PNG (*.png)"
    dialog = file_dialog(parent, "Export the graph", Path.home(), QFileDialog.FileMode.AnyFile, kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix("svg")
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(kind[:3].lower()))
    dialog.selectFile(name)
    dialog.fileSelected.connect(lambda file: chosen(Path(file)))
    dialog.open()


def saved_words(before: Opened, saved: Saved, draft: Draft, mod: Summary | None) -> str:
    said = [f"Saved as {saved.opened.id}. The original is unchanged." if before.fixed else "Saved."]
    if not before.alone and before.pack:
        said.append(f"The agent has moved from mod.json to scenes/{saved.opened.file.name}.")
    if saved.permissions:
        said.append(f"Its mod now asks for {', '.join(saved.permissions)}.")
    if draft.faults:
        said.append(f"Until its faults are mended, {'its mod' if mod else 'it'} cannot run.")
    elif mod and mod["status"] in ("off", "asks_more"):
        said.append("The mod is off until you enable it.")
    return " ".join(said)


def run_words(past: Watched, draft: Draft, now: datetime) -> str:
    run = past.run
    said = [f"Run {run.id} · {when(run.started, now)} · {status_words(run)}.", run.error]
    if not past.version:
        said.append("It has recorded no values for its nodes.")
    elif not draft.data or past.version != version_of(draft.data["nodes"]):
        said.append("The scene has changed since, and is drawn as it is now.")
    return " ".join(filter(None, said))
