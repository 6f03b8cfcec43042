"""Asking for a rewrite of a passage, which is shown as a diff and lands only when it is accepted."""

from functools import partial
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog

from notewright.cancel import Cancel
from notewright.desktop.console.text_view import TextView
from notewright.desktop.editor.view import NoteView
from notewright.desktop.forms import line_field
from notewright.desktop.theme import colors
from notewright.desktop.widgets import Bar, button, column, label, row, say, set_role
from notewright.desktop.worker import background, explain
from notewright.errors import Conflict, NotewrightError
from notewright.runs.events import Event, Notice, Progress
from notewright.vault.revisions import Place
from notewright.vault.rewriting import PRESETS, bare_reply, cautions, changes, landing
from notewright.workspace import Workspace


class RewriteDialog(QDialog):
    def __init__(self, view: NoteView, workspace: Workspace, start: Place, passage: str) -> None:
        super().__init__(view)
        self._view, self._workspace, self._start, self._passage = view, workspace, start, passage
        self._rewrite, self._cancel = "", Cancel()
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Rewrite")
        self.instruction = line_field("How to rewrite it", "", "Say how it should change, and press Enter")
        self.instruction.returnPressed.connect(lambda: self.ask(self.instruction.text()))
        presets = [button(name, partial(self.ask, words), "chip") for name, words in PRESETS.items()]
        self.diff = TextView("The passage, with what would change", "code", margin=12, tallest=320)
        self.remark, self._bar = label(role="muted"), Bar("Rewriting")
        self.take = button("Accept", self._take, "primary")
        buttons = row(None, button("Reject", self.reject), self.take)
        parts = (
            self.instruction,
            row(*presets, None, spacing=6),
            self.diff,
            self._bar,
            self.remark,
            None,
            buttons,
        )
        self.setLayout(column(label("Rewrite", "title"), *parts, spacing=12, margin=20))
        self.resize(600, 420)
        self.finished.connect(lambda: self._cancel.set())
        self._show("", "")

    def ask(self, instruction: str) -> None:
        if not instruction.strip():
            return
        self._cancel.set()
        cancel = self._cancel = Cancel()
        workspace, passage = self._workspace, self._passage

        def work() -> tuple[str, list[str]]:
            events: list[Event] = []
            args = {"text": passage, "instruction": instruction}
            run, reply = workspace.run_scene("rewrite_text", args, emit=events.append, cancel=cancel)
            if run.status != "done":
                raise NotewrightError(run.error or "Stopped.")
            cut = any(isinstance(each, Notice) for each in events)
            return bare_reply(reply, passage), ["The model's reply was cut off."] * cut

        def ended(outcome: tuple[str, list[str]] | Exception) -> None:
            if cancel.is_set():
                return
            if isinstance(outcome, Exception):
                self._show("", explain(outcome), "danger")
            elif not outcome[0] or all(old == new for old, new in changes(passage, outcome[0])):
                self._show("", "The model changed nothing. Try another instruction.")
            else:
                self._show(outcome[0], " ".join([*outcome[1], *cautions(passage, outcome[0])]), "danger")
                self.take.setFocus()

        self._show("", "Rewriting…")
        self._bar.show_progress(Progress("Rewriting"))
        background(self, work, ended, ended)

    def _show(self, rewrite: str, remark: str, role: str = "muted") -> None:
        c, html = colors(), ""
        for old, new in changes(self._passage, rewrite or self._passage):
            gone = f'<s style="background-color: {c.removed}; color: {c.muted}">{escape(old)}</s>'
            html += (
                escape(old)
                if old == new
                else f'{gone}<span style="background-color: {c.added}">{escape(new)}</span>'
            )
        self._rewrite = rewrite
        self.diff.show_html(f'<p style="white-space: pre-wrap; margin: 0">{html}</p>')
        self._bar.hide()
        say(self.remark, remark)
        set_role(self.remark, role)
        self.take.setEnabled(bool(rewrite))
        self.take.setAutoDefault(bool(rewrite))

    def _take(self) -> None:
        try:
            self._view.revise(landing(self._view.structure.texts, self._start, self._passage, self._rewrite))
        except Conflict as error:
            say(self.remark, str(error))
        else:
            self.accept()
