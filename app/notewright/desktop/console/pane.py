"""The right pane: the thread picker, the thread on show, and the composer."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QStackedWidget, QWidget

from notewright.desktop.console.composer import Composer
from notewright.desktop.console.context import Given, began_in
from notewright.desktop.console.conversation import Conversation
from notewright.desktop.console.keeping import Keeping
from notewright.desktop.console.offer import Offer
from notewright.desktop.console.suggestions import Suggestions
from notewright.desktop.model_state import ModelState
from notewright.desktop.theme import icon
from notewright.desktop.widgets import (
    Choice,
    column,
    confirm,
    discard,
    icon_button,
    label,
    row,
    say,
    tip,
)
from notewright.desktop.worker import background, explain, on_ui
from notewright.errors import Cancelled, NoModel
from notewright.runs.run import Run
from notewright.runs.threads import Thread
from notewright.workspace import Workspace

PREPARING = "The model is reading its instructions, and keeps them for next time. Until then it is slower."


class Console(QWidget):
    # A run that a block began has ended here.
    block_ended = Signal(object)
    note_clicked = Signal(str)
    # A run's id, for the Runs screen.
    trail_asked = Signal(str)
    case_asked = Signal(str)
    message = Signal(str)
    # Every run is to stop.
    stopping = Signal()

    def __init__(self, workspace: Workspace, model: ModelState, open_settings: Callable[[], object]) -> None:
        super().__init__()
        self._workspace = workspace
        self._model = model
        self._threads: list[Thread] = []
        self._listings = 0
        # The one on show, and any that are still running behind it.
        self._conversations: list[Conversation] = []
        self.picker = Choice("Thread", "quiet")
        self.picker.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.picker.setMaxVisibleItems(16)
        self.picker.activated.connect(self._picked)
        self.keeping = Keeping(self, workspace)
        self.more = icon_button("dots-horizontal", "Rename, export or delete this thread", self._thread_menu)
        self.suggestions = Suggestions(workspace)
        self.suggestions.chosen.connect(self._suggest)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.suggestions)
        self.offer = Offer(model, open_settings)
        self.problem = label(role="danger")
        self.preparing = label(PREPARING, "muted")
        self.preparing.hide()
        self.composer = Composer()
        self.composer.submitted.connect(self._send)
        self.composer.stopped.connect(self.stop)
        self.composer.agent.currentTextChanged.connect(self._agent_chosen)
        self._new = icon_button("plus", "New thread", self.new_thread)
        header = row(
            self.picker,
            self.more,
            icon_button("magnify", "Find a thread", self.keeping.find),
            self._new,
            spacing=2,
        )
        header.setContentsMargins(8, 10, 12, 2)
        footer = column(self.offer, self.preparing, self.problem, self.composer)
        footer.setContentsMargins(12, 6, 12, 12)
        layout = column(header, self._pages, footer, spacing=0)
        layout.setStretchFactor(self._pages, 1)
        self.setLayout(layout)
        self.setMinimumWidth(320)
        self.setFocusProxy(self.composer)
        model.changed.connect(self._model_changed)
        # A block's reply changes a note, and its run has added a thread.
        self.unsubscribe = workspace.vault.subscribe(on_ui(self, lambda paths: self._list_threads()))
        self.show_thread(None)
        background(self, lambda: (workspace.agents(), workspace.threads.list()), self._begin)

    @property
    def busy(self) -> bool:
        return any(each.busy for each in self._conversations)

    def show_thread(self, thread_id: str | None, agent: str | None = None) -> None:
        running = (each for each in self._conversations if each.busy and each.thread_id == thread_id)
        self.conversation = (next(running, None) if thread_id else None) or self._open(thread_id)
        for each in self._conversations[:]:
            if each is not self.conversation and not each.busy:
                self._conversations.remove(each)
                discard(each)
        if agent:
            self.composer.agent.choose(agent)
        say(self.problem, "")
        self._show_state()

    def show_run(self, run: Run) -> None:
        if run.thread is None:
            # A fire or a scene.
            self.trail_asked.emit(run.id)
            return
        self.show_thread(run.thread, run.agent)
        self.refresh()

    def send_to_background(self) -> None:
        """Leave the run under way to itself, and start a fresh thread."""
        if (run := self.conversation.running) is None:
            self.message.emit("No run is under way in this thread.")
            return
        background(self, lambda: self._workspace.send_to_background(run))
        self.new_thread()
        self.message.emit("It goes on in the background. The inbox will say when it ends or needs a yes.")

    def new_thread(self) -> None:
        self.show_thread(None)
        self.composer.setFocus()

    def ask_about(self) -> None:
        self.composer.chips.give()
        self.composer.setFocus()

    def delete_thread(self) -> None:
        thread = self.conversation.thread_id
        if thread is None or self.conversation.busy:
            return

        def deleted(_: object) -> None:
            self.show_thread(None)
            self.refresh()

        def delete() -> None:
            background(self, lambda: self._workspace.threads.delete(thread), deleted)

        confirm(
            self, "Delete this thread?", "Its messages go for good. Notes do not change.", "Delete", delete
        )

    def refresh(self) -> None:
        """Catch up with what other processes have done, such as Ollama starting."""
        self._list_threads()
        self.conversation.load()
        if self._model.status and not self._model.status.ready:
            self._model.refresh()

    def reload(self) -> None:
        """Draw the thread anew, though its runs have ended."""
        if not self.conversation.busy:
            self.show_thread(self.conversation.thread_id)
        self._list_threads()

    def need_model(self) -> None:
        self._model.refresh()
        self.offer.draw_attention()

    def focus_approval(self) -> None:
        cards = [card for turn in self.conversation.turns for card in turn.cards.values() if card.pending]
        if cards:
            cards[-1].approve.setFocus()
            self.conversation.ensureWidgetVisible(cards[-1])
            return
        workspace = self._workspace

        def waiting() -> Run | None:
            runs = [workspace.runs.get(each.run) for each in workspace.approvals.pending()]
            return min(runs, key=lambda run: run.thread is None, default=None)

        background(self, waiting, lambda run: self.show_run(run) if run else None)

    def stop(self) -> None:
        self.conversation.stop()

    def stop_all(self) -> None:
        self.stopping.emit()
        for each in self._conversations:
            each.stop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.stop()
        else:
            super().keyPressEvent(event)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Qt puts new widgets last in the window's order. A thread's belong between header and composer."""
        thread = self.conversation
        stops = [
            each
            for each in thread.findChildren(QWidget)
            if each.isVisible() and each.focusPolicy() & Qt.FocusPolicy.TabFocus and not each.focusProxy()
        ]
        stops.sort(key=lambda each: ((at := each.mapTo(thread, QPoint())).y(), at.x()))
        for first, second in pairwise([self._new, *stops]):
            self.setTabOrder(first, second)
        return super().focusNextPrevChild(forwards)

    def _thread_menu(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Rename…", self.keeping.rename)
        menu.addAction("Export…", self.keeping.export)
        menu.addAction("Delete…", self.delete_thread).setEnabled(not self.conversation.busy)
        menu.popup(self.more.mapToGlobal(self.more.rect().bottomLeft()))

    def _suggest(self, words: str) -> None:
        self.composer.put(words)
        self.composer.setFocus()

    def _agent_chosen(self, agent: str) -> None:
        # The picker is empty for a moment while it is filled anew.
        if agent:
            self.suggestions.show_agent(agent)

    def show_agents(self, agents: list[dict[str, Any]]) -> None:
        picker = self.composer.agent
        chosen = picker.currentData()
        picker.clear()
        for place, agent in enumerate(agents):
            picker.addItem(icon("robot-outline"), agent["id"], agent["id"])
            picker.setItemData(place, tip(agent["description"]), Qt.ItemDataRole.ToolTipRole)
        picker.choose(chosen)

    def _begin(self, found: tuple[list[dict[str, Any]], list[Thread]]) -> None:
        agents, self._threads = found
        self.show_agents(agents)
        if self._threads and not self.conversation.thread_id and not self.conversation.turns:
            self.show_thread(self._threads[0].id, self._threads[0].agent)
        self._show_state()

    def _open(self, thread_id: str | None) -> Conversation:
        conversation = Conversation(self._workspace, thread_id)
        conversation.changed.connect(self._show_state)
        conversation.acted.connect(self.composer.input.setFocus)
        conversation.ended.connect(self._ended)
        conversation.unsent.connect(self._unsent)
        conversation.note_clicked.connect(self.note_clicked)
        conversation.trail_asked.connect(self.trail_asked)
        conversation.case_asked.connect(self.case_asked)
        conversation.save_asked.connect(self.keeping.save)
        conversation.background_asked.connect(self.send_to_background)
        self._conversations.append(conversation)
        self._pages.addWidget(conversation)
        return conversation

    def _picked(self) -> None:
        chosen = self.picker.currentData()
        self.show_thread(chosen, next((each.agent for each in self._threads if each.id == chosen), None))

    def _send(self) -> None:
        if (text := self.composer.text()) and not self.conversation.busy:
            self.composer.input.clear()
            say(self.problem, "")
            self.conversation.send(text, self.composer.agent.currentData(), self.composer.chips.take())

    def _unsent(self, text: str, given: Given, error: Exception) -> None:
        self.composer.put(text)
        self.composer.chips.put(given)
        if isinstance(error, NoModel):
            say(self.problem, "There is no model yet. Your message is kept below.")
            self.need_model()
        elif not isinstance(error, Cancelled):
            say(self.problem, explain(error))
            self._model.refresh()

    def _model_changed(self) -> None:
        self.preparing.setVisible(self._model.prompts_begun > 0)
        if self._model.download_progress:
            say(self.problem, "")

    def _ended(self, run: Run) -> None:
        self._list_threads()
        status = self._model.status
        if run.status == "error" or not status or not status.ready or run.model not in ("", status.name):
            self._model.refresh()
        if began_in(run):
            self.block_ended.emit(run)

    def _list_threads(self) -> None:
        self._listings += 1
        listing = self._listings

        def done(threads: list[Thread]) -> None:
            if listing == self._listings:
                self._threads = threads
                self._show_state()

        background(self, self._workspace.threads.list, done)

    def _show_state(self) -> None:
        shown = self.conversation
        self._pages.setCurrentWidget(shown if shown.turns or shown.thread_id else self.suggestions)
        self.composer.show_busy(shown.busy)
        self.more.setVisible(shown.thread_id is not None)
        titles: dict[str | None, str] = {each.id: " ".join(each.title.split()) for each in self._threads}
        # A thread is listed only after its first run, but must be reachable before.
        for each in self._conversations:
            if each.thread_id not in titles:
                title = each.turns[0].message.toPlainText() if each.turns else "New thread"
                titles = {each.thread_id: " ".join(title.split())[:80], **titles}
        listed = [(self.picker.itemData(n), self.picker.itemText(n)) for n in range(self.picker.count())]
        if listed != list(titles.items()):
            self.picker.clear()
            for thread_id, title in titles.items():
                self.picker.addItem(title, thread_id)
        self.picker.setCurrentIndex(list(titles).index(shown.thread_id))
