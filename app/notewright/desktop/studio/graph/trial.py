"""Running the open scene with sample input. It is an ordinary run, so its writes wait for a yes."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal

from notewright.cancel import Cancel
from notewright.desktop.console.turn import Turn
from notewright.desktop.mods.actions import Actions, Work
from notewright.desktop.schema_form import SchemaForm
from notewright.desktop.widgets import discard
from notewright.desktop.worker import on_ui
from notewright.runs.events import Emit, Event, NodeState
from notewright.runs.run import Run
from notewright.scenes.scene import Scene
from notewright.workspace import Workspace


class Trial(Actions):
    started = Signal()
    node_changed = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        self._obstacle = ""
        super().__init__(workspace)
        self._target: Path | str = ""
        self._inputs: object = None
        self.picker.hide()
        self.about.hide()

    def clear(self) -> None:
        """For another scene. A run that waits for a yes is still on the Runs screen."""
        self._inputs = None
        self.form.hide()
        self.problem.hide()
        if self.turn:
            discard(self.turn)
            self.turn = None

    def offer(self, target: Path | str, scene: Scene | None, obstacle: str) -> None:
        """`obstacle` says why it cannot be run just now. There is no `scene` while it has faults."""
        self._target, self._obstacle, self._enabled = target, obstacle, not obstacle
        if scene and (inputs := _inputs(scene)) != self._inputs:
            self._inputs = inputs
            discard(self.form)
            self.form = SchemaForm(*inputs)
            self.form.submitted.connect(self._run)
            self._forms.addWidget(self.form)
        self._show_state()

    def _show_state(self) -> None:
        super()._show_state()
        self.hint.setText(
            self._obstacle or "It runs on your vault. You are asked before it changes anything."
        )

    def _run(self) -> None:
        if self._enabled and not self.busy and (args := self.form.values()) is not None:
            self.started.emit()
            self._start(self._target, args)

    def _drive(self, turn: Turn, work: Work) -> None:
        tell = on_ui(self, self.node_changed.emit)

        def watching(emit: Emit, cancel: Cancel) -> Run:
            def listen(event: Event) -> None:
                tell(event) if isinstance(event, NodeState) else emit(event)

            return work(listen, cancel)

        super()._drive(turn, watching)


def _inputs(scene: Scene) -> tuple[dict[str, Any], dict[str, Any]]:
    """The form's schema, and the scene's first example to start from."""
    if scene.kind == "agent":
        asked = {key: each for key, each in scene.args["properties"].items() if key != "trigger"}
        sample = {"message": scene.examples[0]["say"]} if scene.examples else {}
        return scene.args | {"properties": asked}, sample
    return scene.args, next((each["args"] for each in scene.examples if "args" in each), {})
