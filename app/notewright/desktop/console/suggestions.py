"""What an empty thread shows: what the chosen agent is for, and requests to try."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from notewright.desktop.screens import scrolling
from notewright.desktop.widgets import WideButton, column, label, tip
from notewright.desktop.wording import brief
from notewright.desktop.worker import Latest, explain
from notewright.scenes.scene import Scene
from notewright.workspace import Workspace

EXAMPLES = ["What is due this week?", "Add a task to call Sam on Friday", "What notes do I have?"]


class Suggestions(QWidget):
    chosen = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._loads: Latest[Scene] = Latest(self, self._loaded)
        self.heading, self.about = label(role="title"), label(role="muted")
        for text in (self.heading, self.about):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.about.setContentsMargins(0, 0, 0, 10)
        self.examples = [WideButton("", "example") for _ in EXAMPLES]
        for example in self.examples:
            example.clicked.connect(partial(self._choose, example))
        # It scrolls, so that a tall offer below never squeezes it.
        self.setLayout(
            column(scrolling(column(None, self.heading, self.about, *self.examples, None, margin=24)))
        )
        self.show_agent("assistant")

    def show_agent(self, agent: str) -> None:
        if agent == "assistant":
            self._loads.drop()
            about = "Find, read and change notes and tasks.\nYou approve every change."
            self._show("Ask your notes", about, EXAMPLES)
        else:
            self._loads.run(lambda: self._workspace.catalog.get(agent))

    def _loaded(self, agent: Scene | Exception) -> None:
        if isinstance(agent, Exception):
            self._show("", explain(agent), [])
        else:
            self._show(f"Ask {agent.id}", brief(agent.description), [each["say"] for each in agent.examples])

    def _show(self, heading: str, about: str, requests: list[str]) -> None:
        self.heading.setText(heading)
        self.about.setText(about)
        for example, words in zip(self.examples, requests, strict=False):
            example.set_full_text(words)
            example.setToolTip(tip(words))
        for place, example in enumerate(self.examples):
            example.setVisible(place < len(requests))

    def _choose(self, example: WideButton, _checked: bool = False) -> None:
        self.chosen.emit(example.accessibleName())
