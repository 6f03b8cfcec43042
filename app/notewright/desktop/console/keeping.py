"""Finding, renaming and exporting threads, and saving an answer to a note."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject

from notewright.blocks.keeping import name_for, save_answer, transcript, write_transcript
from notewright.desktop.dialogs import NameDialog
from notewright.desktop.file_dialogs import save_as
from notewright.desktop.links.picker import MOST, Picker
from notewright.desktop.links.switcher import file_pictures
from notewright.desktop.worker import Latest, background, explain
from notewright.runs.run import Run
from notewright.runs.threads import Found, Thread
from notewright.vault.choosing import Option, file_options
from notewright.vault.links import Links
from notewright.workspace import Workspace

if TYPE_CHECKING:
    from notewright.desktop.console.pane import Console


class Keeping(QObject):
    def __init__(self, console: "Console", workspace: Workspace) -> None:
        super().__init__(console)
        self._console = console
        self._workspace = workspace

    def find(self) -> Picker:
        found: list[Option] = []
        keys, threads = "Enter opens   ·   Esc closes", self._workspace.threads
        picker = Picker(
            self._console.window(), "Find a thread by any of its words", keys, lambda _: list(found)
        )

        def show(outcome: list[Found] | Exception) -> None:
            if isinstance(outcome, Exception):
                self._failed(outcome)
                return
            found[:] = [Option(each.title, each.excerpt or each.updated[:10], each) for each in outcome]
            picker.refresh()

        latest = Latest(picker, show)
        picker.query.textChanged.connect(lambda text: latest.run(partial(threads.search, text, MOST)))
        picker.nothing.setText("No thread holds those words.")
        picker.chosen.connect(lambda option: self._console.show_thread(option.value.id, option.value.agent))
        latest.run(partial(threads.search, "", MOST))
        return picker

    def rename(self) -> None:
        def ask(thread: Thread) -> None:
            work = partial(self._workspace.threads.rename, thread.id)
            dialog = NameDialog(
                self._console, "Rename thread", "Its messages stay as they are.", thread.title, work
            )
            dialog.succeeded.connect(self._console.refresh)
            dialog.open()

        self._with_thread(ask)

    def export(self) -> None:
        workspace = self._workspace

        def write(thread: Thread, file: Path) -> str:
            text = transcript(workspace.threads, workspace.approvals, thread.id)
            write_transcript(text, file, workspace.vault.root)
            return f"Exported to {file}"

        def ask(thread: Thread) -> None:
            def chosen(file: Path) -> None:
                self._work(partial(write, thread, file), self._console.message.emit)

            offered = Path.home() / f"{name_for(thread.title)}.md"
            save_as(self._console, "Export the thread", offered, chosen)

        self._with_thread(ask)

    def save(self, run: Run) -> None:
        def keep(note: str, new: bool) -> None:
            work = partial(save_answer, self._workspace.call, run, note, new=new)
            self._work(work, lambda path: self._console.message.emit(f"Saved to {path}"))

        def offer(paths: list[str]) -> None:
            options, links = file_options(paths, {}), Links(paths)

            def find(typed: str) -> list[Option]:
                name = typed.strip() or name_for(run.message)
                new, old = (
                    [Option(name, "Create this note")] * (not links.find(name, "")),
                    options.matching(typed, MOST),
                )
                return [*old, *new] if typed.strip() else [*new, *old]

            keys = "Enter adds it to the note   ·   Shift+Enter creates   ·   Esc closes"
            picker = Picker(self._console.window(), "Save the answer to a note", keys, find, file_pictures())
            picker.chosen.connect(lambda option: keep(option.value or option.name, not option.value))
            picker.insisted.connect(partial(keep, new=True))

        self._work(self._workspace.vault.notes, offer)

    def _with_thread(self, then: Callable[[Thread], object]) -> None:
        if thread := self._console.conversation.thread_id:
            self._work(partial(self._workspace.threads.get, thread), then)
        else:
            self._console.message.emit("This thread has no messages yet.")

    def _work(self, work: Callable[[], Any], done: Callable[[Any], object]) -> None:
        background(self, work, done, self._failed)

    def _failed(self, error: Exception) -> None:
        self._console.message.emit(explain(error))
