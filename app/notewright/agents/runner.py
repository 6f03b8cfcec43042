"""Starting runs, and continuing those that stopped."""

import logging
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from notewright.cancel import Cancel
from notewright.errors import BadInput, Cancelled, NotewrightError
from notewright.gate.approvals import Approvals
from notewright.gate.capability import Caller
from notewright.gate.gate import Gate, NeedsApproval
from notewright.gate.grant import Grant
from notewright.learning.learning import Learning
from notewright.memory.memory import Memory
from notewright.models.registry import Models
from notewright.runs.events import Emit, Event, Started, ToolFinished, ignore
from notewright.runs.ledger import Ledger
from notewright.runs.records import Runs
from notewright.runs.run import Run, Stopped, receipts
from notewright.runs.threads import Threads
from notewright.runs.trail import Trail
from notewright.scenes.catalog import Catalog
from notewright.scenes.evaluator import Evaluation
from notewright.scenes.scene import Scene
from notewright.settings import Settings, require_unpaused
from notewright.skills.scopes import Scopes
from notewright.store.database import Database, to_json
from notewright.strings import storable

log = logging.getLogger(__name__)

WHOLE_VAULT = Grant()
USAGE = ("prompt_tokens", "cached_tokens", "reply_tokens", "model_calls", "model_seconds", "seconds")


@dataclass(frozen=True)
class Begun:
    run: Run
    # All that is needed to evaluate it again.
    start: dict[str, Any]
    scene: Scene


class Runner:
    def __init__(
        self,
        state: Database,
        catalog: Catalog,
        gate: Gate,
        models: Models,
        settings: Settings,
        skills: Scopes,
        memory: Memory,
        learning: Learning,
        ledger: Ledger,
        clock: Callable[[], datetime],
        foreground: Callable[[], AbstractContextManager[None]],
    ) -> None:
        """Background work rests inside `foreground`."""
        self._state = state
        self._catalog = catalog
        self._gate = gate
        self._models = models
        self._settings = settings
        self._skills = skills
        self._memory, self._learning, self._ledger = memory, learning, ledger
        self._clock = clock
        self._foreground = foreground
        self._runs = Runs(state)
        self._threads = Threads(state)
        self._approvals = Approvals(state, clock)

    def agent_names(self) -> list[str]:
        """All that a person may type for an agent."""
        self._catalog.refresh()
        return self._catalog.names("agent")

    def ask(
        self,
        text: str,
        *,
        agent: str = "assistant",
        thread: str | None = None,
        worded: str = "",
        context: str = "",
        trigger: dict[str, Any] | None = None,
        grant: Grant = WHOLE_VAULT,
        approve: bool = False,
        defer: bool = False,
        emit: Emit = ignore,
        cancel: Cancel | None = None,
    ) -> Run:
        """`worded` is the message as the agent gets it, if not as it was typed.

        With `defer` the run is only stored, for another process to resume.
        """
        if not text.strip():
            raise BadInput("The message is empty. Say what you would like.")
        scene = self._agent(agent)
        # Bytes that are not UTF-8 arrive from a command line as lone surrogates.
        text, worded = (storable(each) for each in (text, worded))
        trigger = trigger or {"kind": "console", "note": None}
        args = {
            "message": worded or text,
            "context": context,
            "trigger": {k: trigger.get(k) for k in ("kind", "note")},
        }
        begun = self.begin(scene, args, scene.id, trigger, grant, approve=approve)
        begun.run.message, begun.run.thread = text, thread or secrets.token_hex(6)
        self._threads.touch(begun.run.thread, scene.id, text, self._clock())
        if defer:
            begun.run.status = "interrupted"
        self.register(begun)
        return begun.run if defer else self.evaluate(begun, emit, cancel)[0]

    def ask_for_cell(
        self, agent: str, prompt: str, row: str, trigger: dict[str, Any], grant: Grant, cancel: Cancel
    ) -> Run:
        """Nobody talks to it, so it has no thread."""
        scene = self._agent(agent)
        args = {"message": prompt, "context": row, "trigger": {k: trigger[k] for k in ("kind", "note")}}
        begun = self.begin(scene, args, scene.id, trigger, grant)
        begun.run.message = prompt
        self.register(begun)
        return self.evaluate(begun, ignore, cancel)[0]

    def _agent(self, name: str) -> Scene:
        require_unpaused()
        self._catalog.refresh()
        scene = self._catalog.get(name, "agent")
        if any(node["type"] == "agent_brain" for node in scene.nodes.values()):
            # With no model there should be an offer to get one, not a failed run.
            self._models.get()
        return scene

    def run_scene(
        self,
        scene: Scene,
        args: Any,
        approve: bool,
        emit: Emit,
        cancel: Cancel | None,
        grant: Grant = WHOLE_VAULT,
    ) -> tuple[Run, Any]:
        require_unpaused()
        begun = self.begin(scene, args, scene.id, {"kind": "console", "note": None}, grant, approve=approve)
        self.register(begun)
        return self.evaluate(begun, emit, cancel)

    def decide(self, approval: str, yes: bool, always: bool, emit: Emit, cancel: Cancel | None) -> Run:
        if yes:
            require_unpaused()
        with self._state.transaction():
            decided = self._approvals.decide(approval, yes)
            if yes and always and decided.agent is None:
                raise BadInput(
                    "Only an agent's changes to notes can be allowed always. Approve this one by itself."
                )
            run, start = self._runs.claim(decided.run, "needs_approval")
            if yes and always and decided.agent:
                # If its mod has gone, no rule is made, and the run says why it cannot go on.
                with suppress(BadInput):
                    self._catalog.refresh()
                    if "mod_key" in start:
                        self._scene_of(start)
                    self._require_same_peer(run, decided.agent)
                    self._gate.rules.add(decided.agent, decided.capability, decided.folder)
        return self._evaluate(run, start, None, emit, cancel)[0]

    def resume(self, run_id: str, emit: Emit, cancel: Cancel | None) -> Run:
        require_unpaused()
        run, start = self._runs.claim(run_id, "interrupted")
        return self._evaluate(run, start, None, emit, cancel)[0]

    def begin(
        self,
        scene: Scene,
        args: Any,
        who: str,
        trigger: dict[str, Any],
        grant: Grant,
        *,
        approve: bool = False,
        agreed: Sequence[str] = (),
    ) -> Begun:
        """A run that is not yet stored. `agreed` names capabilities that the person has said yes to."""
        start = {
            "file": str(scene.file.resolve()),
            "agent": scene.id if scene.kind == "agent" and self._catalog.is_installed(scene) else None,
            "args": args,
            "approve": approve,
            "agreed": list(agreed),
            "grant": grant.to_data(),
        }
        if scene.pack:
            start |= {"scene": scene.id, "mod_key": scene.pack.key}
        return Begun(
            Run(secrets.token_hex(6), who, trigger=trigger, started=self._clock().isoformat()), start, scene
        )

    def _scene_of(self, start: dict[str, Any]) -> Scene:
        """A mod's scene comes back as that same mod's, and so under its permissions, or not at all."""
        key = start.get("mod_key")
        scene = self._catalog.get(start["scene"]) if key else self._catalog.load(self._file_of(start))
        if key is not None and (not scene.pack or scene.pack.key != key):
            raise BadInput(f"The mod of {start['scene']} has been replaced since this run began. Ask again.")
        return scene

    def _file_of(self, start: dict[str, Any]) -> Path:
        """An upgrade may have moved the built-in scenes since the run began."""
        file = Path(start["file"])
        moved = (s.file for s in self._catalog.built_in.values() if s.file.parts[-3:] == file.parts[-3:])
        return file if file.exists() else next(moved, file)

    def _require_same_peer(self, run: Run, agent: str) -> None:
        for entry in self._runs.trail(run.id):
            if (entry["kind"], entry["name"]) == ("peer", agent) and (key := entry["data"].get("result")):
                self._scene_of({"scene": agent, "mod_key": key})

    def register(self, begun: Begun) -> None:
        self._runs.add(begun.run, begun.start)

    def evaluate(self, begun: Begun, emit: Emit, cancel: Cancel | None) -> tuple[Run, Any]:
        return self._evaluate(begun.run, begun.start, begun.scene, emit, cancel)

    def _evaluate(
        self, run: Run, start: dict[str, Any], scene: Scene | None, emit: Emit, cancel: Cancel | None
    ) -> tuple[Run, Any]:
        began = time.perf_counter() - run.usage.get("seconds", 0)
        # Replaying the trail builds these again.
        run = replace(
            run, status="running", steps=[], refused=[], sources=[], answer="", error="", approval=None
        )
        run.question = run.undone = False
        run.usage = dict.fromkeys(USAGE, 0)
        evaluation = self._evaluation(run, start, emit, cancel or Cancel())
        output = None
        try:
            emit(Started(run.id, run.thread))
            self._catalog.refresh()
            with self._foreground():
                output = evaluation.evaluate(scene or self._scene_of(start), start["args"])
            run.status = "done"
            run.answer = output if isinstance(output, str) else "" if output is None else to_json(output)
        except NeedsApproval as waiting:
            run.status, run.approval = "needs_approval", waiting.approval
        except Stopped as stopped:
            run.status, run.error, run.answer = stopped.status, str(stopped), stopped.answer
        except (Cancelled, KeyboardInterrupt):
            run.status = "cancelled"
        except NotewrightError as error:
            run.status, run.error = "error", str(error)
        except Exception as error:
            log.exception("Run %s met a bug", run.id)
            run.status, run.error = "error", f"Notewright met a bug: {error!r}. Please report it."
        if run.status not in ("done", "needs_approval"):
            # What was changed before the run stopped must be said, or the person will ask for it again.
            run.answer = run.answer or "\n\n".join(receipts(run.steps))
        run.usage["seconds"] = time.perf_counter() - began
        is_json = output is not None and not isinstance(output, str)
        with self._state.transaction():
            ending = {"answer": run.answer, "error": run.error, "json": is_json}
            evaluation.trail.append("end", run.status, ending | evaluation.watch.record())
            self._runs.save(run)
            if run.status == "done":
                self._threads.add_turn(run, evaluation.focus)
        if run.status != "needs_approval":
            # The run has ended well or badly whatever becomes of this.
            with suppress(NotewrightError):
                self._learning.record(run)
        self._memory.scrub_again(datetime.fromisoformat(run.started).timestamp())
        return run, output

    def _evaluation(self, run: Run, start: dict[str, Any], emit: Emit, cancel: Cancel) -> Evaluation:
        grant = Grant.from_data(start["grant"])
        began = datetime.fromisoformat(run.started)

        def listen(event: Event) -> None:
            if isinstance(event, ToolFinished):
                # So that a run which is killed still shows its steps.
                self._runs.save(run)
            emit(event)

        return Evaluation(
            run=run,
            trail=Trail(self._state, run.id, self._clock),
            caller=Caller(
                grant, began, run.agent, run.id, run.trigger["note"], agent=start.get("agent"), cancel=cancel
            ),
            approve=start["approve"],
            agreed=frozenset(start.get("agreed", ())),
            cancel=cancel,
            listener=listen,
            catalog=self._catalog,
            gate=self._gate,
            models=self._models,
            settings=self._settings,
            skills=self._skills,
            memory=self._memory,
            learning=self._learning,
            ledger=self._ledger,
            turns=lambda: self._turns(run),
            in_background=lambda: (
                run.trigger["kind"] in ("schedule", "cell") or self._runs.in_background(run.id)
            ),
        )

    def _turns(self, run: Run) -> list[dict[str, Any]]:
        turns = self._threads.turns(run.thread)
        latest = self._runs.list(limit=2, thread=run.thread) if turns else []
        # A run that did not finish is no turn, but what it showed is what "the second one" would mean.
        if any(each.id != run.id and each.status != "done" and each.steps for each in latest):
            turns[-1]["focus"] = {}
        return turns
