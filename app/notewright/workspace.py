"""Opens a vault and wires the parts. This is the front ends' way in."""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from notewright import recent
from notewright.automations.inbox import Inbox
from notewright.automations.reminders import Reminders
from notewright.cancel import Cancel
from notewright.errors import BadInput, Cancelled, ModelError, NotewrightError
from notewright.expressions import capabilities as math_capabilities
from notewright.gate.approvals import Approvals
from notewright.gate.capability import Caller
from notewright.gate.gate import Gate
from notewright.gate.grant import Grant
from notewright.gate.rules import Rules
from notewright.knowledge import capabilities as knowledge_capabilities
from notewright.knowledge import document_capabilities
from notewright.knowledge.index import Index
from notewright.models.base import Model
from notewright.models.registry import Models
from notewright.runs import capabilities as run_capabilities
from notewright.runs.events import Emit, ignore
from notewright.runs.records import Runs
from notewright.runs.run import Run
from notewright.runs.threads import Threads
from notewright.settings import Settings, home_dir, shipped, vault_dir
from notewright.store.state import open_state
from notewright.undo import Undo, Undone
from notewright.vault import capabilities as vault_capabilities
from notewright.vault.times import local_time
from notewright.vault.vault import Vault
from notewright.vault.versions import Versions

if TYPE_CHECKING:
    from notewright.agents.runner import Runner
    from notewright.automations.automations import Automations
    from notewright.automations.scheduler import Scheduler
    from notewright.blocks.running import Blocks
    from notewright.mods.mods import Mods
    from notewright.scenes.catalog import Catalog

# How often closing a vault tidies it, for people who never run the scheduler.
TIDY_SECONDS = 6 * 3600


class _SceneParts(NamedTuple):
    catalog: "Catalog"
    runner: "Runner"
    blocks: "Blocks"
    automations: "Automations"
    scheduler: "Scheduler"
    mods: "Mods"


class Workspace:
    """An open vault. Its methods block, and may be called from any thread."""

    def __init__(
        self,
        root: Path | str,
        *,
        model: Model | None = None,
        clock: Callable[[], datetime] = local_time,
        host: "Workspace | None" = None,
    ) -> None:
        """With a `host` it is a throwaway vault, which borrows that one's models and keeps its own data."""
        root = Path(root).expanduser()
        if not root.is_dir():
            raise BadInput(f"{root} is not a folder. A vault is a folder of Markdown notes.")
        self.clock = clock
        self.settings = Settings.load()
        self._host, data = host, root / ".data" if host else vault_dir(root)
        self.state = open_state(data)
        self.vault = Vault(root.resolve(), self.state, clock)
        self.models: Models = host.models if host else Models(self.settings, model)
        self.index = Index(self.vault, data, self.models, self.settings)
        self.threads = Threads(self.state)
        self.runs = Runs(self.state)
        self.approvals = Approvals(self.state, clock)
        self.rules = Rules(self.state, lambda mod: self.mods.key_of(mod))
        self.changes = Undo(self.state, self.vault, self.runs, self.approvals)
        self.versions = Versions(self.vault, self.state)
        self.inbox = Inbox(self.state, clock)
        self.reminders = Reminders(self.state, self.inbox)
        capabilities = [
            *self.reminders.capabilities(),
            *vault_capabilities.capabilities(self.vault),
            *knowledge_capabilities.capabilities(self.vault, self.index),
            *document_capabilities.capabilities(self.vault),
            *math_capabilities.capabilities(),
            *run_capabilities.capabilities(),
            *recent.capabilities(self.runs),
        ]
        self._gate = Gate(capabilities, self.approvals, self.rules, self.vault.history.writes)
        self._tidied = self.state.path.with_name("tidied")
        self._closed = False
        self._wiring = threading.Lock()
        self._wired: _SceneParts | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._wired:
            self._wired.scheduler.close()
        # Housekeeping must not fail the command that it follows.
        with suppress(NotewrightError, OSError):
            last = self._tidied.stat().st_mtime if self._tidied.exists() else 0
            if not self._closed and abs(self.clock().timestamp() - last) > TIDY_SECONDS:
                self.tidy()
        self._closed = True
        if not self._host:
            self.models.close()
        self.vault.close()
        self.index.close()
        self.state.close()

    @property
    def _parts(self) -> _SceneParts:
        """Made on first use: their libraries are slow to import, and `tasks` or `search` need none."""
        with self._wiring:
            if self._wired is None:
                from notewright.agents.brain import BRAIN
                from notewright.agents.decide_node import DECIDE
                from notewright.agents.runner import Runner
                from notewright.automations.automations import Automations
                from notewright.automations.fires import Fires
                from notewright.automations.registry import Registry
                from notewright.automations.scheduler import Scheduler
                from notewright.blocks.running import Blocks
                from notewright.mods.mods import Mods
                from notewright.scenes.catalog import Catalog
                from notewright.scenes.nodes import PLAIN_NODES

                nodes = PLAIN_NODES | {"agent_brain": BRAIN, "decide": DECIDE}
                catalog = Catalog(nodes, self._gate.capabilities)
                runner = Runner(
                    self.state,
                    catalog,
                    self._gate,
                    self.models,
                    self.settings,
                    self.clock,
                    self.index.yielding,
                )
                blocks = Blocks(self.vault, runner, self.runs, self.clock)
                registry = Registry(self.vault, self.state, catalog, self.inbox)
                fires = Fires(self.state, self.vault, registry, catalog, runner, self.inbox, self.clock)
                scheduler = Scheduler(fires, self.reminders, self.tidy, self._follow_settings)
                automations = Automations(fires, self._gate)
                mods = Mods(catalog, self._throwaway)
                self._wired = _SceneParts(catalog, runner, blocks, automations, scheduler, mods)
            return self._wired

    @property
    def catalog(self) -> "Catalog":
        self._parts.catalog.refresh()
        return self._parts.catalog

    @property
    def blocks(self) -> "Blocks":
        return self._parts.blocks

    @property
    def automations(self) -> "Automations":
        return self._parts.automations

    @property
    def scheduler(self) -> "Scheduler":
        return self._parts.scheduler

    @property
    def mods(self) -> "Mods":
        return self._parts.mods

    @contextmanager
    def _throwaway(self, root: Path, now: datetime | None) -> Iterator[tuple["Catalog", "Runner"]]:
        with type(self)(root, clock=lambda: now or self.clock(), host=self) as workspace:
            yield workspace.catalog, workspace._parts.runner

    def tidy(self) -> None:
        """Drop what has been kept long enough."""
        now = self.clock().timestamp()
        # Read anew: another process may have been told to keep more. If they cannot be read, all is kept.
        with suppress(BadInput):
            cutoff = now - Settings.load().keep_days * 86_400
            self.runs.expire(cutoff)
            self.vault.history.thin(cutoff)
        self.vault.sweep()
        with suppress(OSError):
            self._tidied.touch()
            os.utime(self._tidied, (now, now))

    def ask(
        self,
        text: str,
        *,
        agent: str = "assistant",
        thread: str | None = None,
        context: str = "",
        notes: Sequence[str] = (),
        selection: str = "",
        open_note: str | None = None,
        approve: bool = False,
        defer: bool = False,
        emit: Emit = ignore,
        cancel: Cancel | None = None,
    ) -> Run:
        """Send an agent a message. `approve` says yes to this run's vault writes.

        `notes` (paths of notes or documents), those that the message names with `@` and the `selection` join
        the context. `open_note` is what "this note" means. With `defer` the run is only stored.
        """
        from notewright.agents.context import gather

        given = gather(self.vault, self.call, text, notes, selection, open_note)
        run = self._parts.runner.ask(
            text,
            agent=agent,
            thread=thread,
            worded=given.message,
            context="\n\n".join(filter(None, [context, given.context])),
            trigger={"kind": "console", "note": given.note, "given": given.paths},
            approve=approve,
            defer=defer,
            emit=emit,
            cancel=cancel,
        )
        return self._announce(run)

    def decide(
        self,
        approval: str,
        yes: bool,
        *,
        always: bool = False,
        emit: Emit = ignore,
        cancel: Cancel | None = None,
    ) -> Run:
        """Answer an approval, and continue the run that waits for it. `always` makes a rule of a yes."""
        run = self.approvals.get(approval).run
        if yes:
            self._reach_model(run)
        with self.automations.fires.carrying(run):
            continued = self._parts.runner.decide(approval, yes, always, emit, cancel)
        return self._finish(continued)

    def resume(self, run: str, *, emit: Emit = ignore, cancel: Cancel | None = None) -> Run:
        self._reach_model(run)
        with self.automations.fires.carrying(run):
            continued = self._parts.runner.resume(run, emit, cancel)
        return self._finish(continued)

    def undo(self, run: str) -> Undone:
        """Take back all that the run changed in the vault, and cancel its reminders."""
        undone = self.changes.undo(run)
        if "automation" in undone.run.trigger:
            # It may have been waiting, and has now ended.
            self.automations.fires.finish(undone.run)
        return undone

    def answer_of(self, run: Run) -> str:
        return self.automations.fires.answer(run) if "automation" in run.trigger else run.answer

    def send_to_background(self, run: str) -> None:
        """From now on the run gives way to others, and tells the inbox when it ends or needs a yes."""
        self.runs.send_to_background(run)
        self._announce(self.runs.get(run))

    def recover_typing(self) -> list[str]:
        """Bring back what was typed and not saved before a crash. Gives what the inbox was told."""
        recovered = self.vault.unsaved.recover()
        for path, text in recovered:
            self.inbox.add("Unsaved typing", text, path)
        return [text for _, text in recovered]

    def _follow_settings(self) -> None:
        """`serve` runs for weeks, in which the person may choose another model or forbid remote ones."""
        with suppress(BadInput):
            if self.settings.reload():
                self.models.reload()

    def _finish(self, run: Run) -> Run:
        return self._announce(self.automations.fires.finish(self.blocks.finish(run)))

    def _announce(self, run: Run) -> Run:
        if run.status in ("running", "interrupted") or not self.runs.in_background(run.id):
            return run
        if run.approval:
            title = "needs your yes"
            text = f"{self.approvals.get(run.approval).summary} (approval {run.approval})"
        elif run.status == "done":
            title, text = "has a question" if run.question else "has finished", run.answer or "Done."
        else:
            title, text = "did not finish", "\n\n".join(filter(None, [run.error or "Stopped.", run.answer]))
        asked = " ".join(run.message.split())
        title = f"{run.agent} {title}: {asked[:40]}{'…' * (len(asked) > 40)}"
        self.inbox.add(title, text, None, run.id, run.approval)
        return run

    def _reach_model(self, run_id: str) -> None:
        """Fail while the run can still wait. Once continued, it would end without making its change."""
        run = self.runs.get(run_id)
        if run.model and run.status in ("needs_approval", "interrupted"):
            self.models.get()

    def call(self, capability: str, args: Any) -> Any:
        return self._gate.call_as_person(capability, args, Caller(Grant(), self.clock()))

    def search(self, text: str, k: int = 5) -> list[dict[str, Any]]:
        return self.index.search(text, k)

    def run_scene(
        self,
        scene: Path | str,
        args: Any = None,
        *,
        approve: bool = False,
        emit: Emit = ignore,
        cancel: Cancel | None = None,
    ) -> tuple[Run, Any]:
        """Evaluate a scene file, or an installed scene by its id. Gives the run and the scene's output."""
        found = self.catalog.load(scene) if isinstance(scene, Path) else self.catalog.get(scene)
        args = {} if args is None else args
        found.check_args(args)
        return self._parts.runner.run_scene(found, args, approve, emit, cancel)

    def check_scene(self, file: Path) -> list[str]:
        from notewright.scenes.check import find_faults, read_json

        try:
            return find_faults(file, read_json(file), self.catalog, self.catalog.around(file, False))
        except BadInput as error:
            return [str(error)]

    def scenes(self) -> list[dict[str, str]]:
        return [{"id": s.id, "kind": s.kind, "description": s.description} for s in self.catalog.scenes()]

    def scene_faults(self) -> list[str]:
        return self.catalog.faults()

    def agents(self) -> list[dict[str, Any]]:
        return [
            {"id": scene.id, "description": scene.description}
            | {key: scene.listed(key) for key in ("tools", "peers")}
            for scene in self.catalog.scenes("agent")
        ]

    def agent_names(self) -> list[str]:
        """All that a person may type for an agent."""
        return self.catalog.names("agent")

    def warm(self, *, emit: Emit = ignore, cancel: Cancel | None = None) -> None:
        """Load the model and read the assistant's stable prompts. A request reports any problem."""
        from notewright.agents.brain import warm

        with suppress(ModelError, BadInput, Cancelled):
            warm(
                self.catalog.get("assistant"),
                self.catalog,
                self.models,
                self.settings,
                cancel or Cancel(),
                emit,
            )


def starter_vault() -> Path:
    """The person's copy of the starter vault, made on first use."""
    target = home_dir() / "Starter vault"
    try:
        if not target.exists():
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
                source = shipped("resources") / "starter"
                shutil.copytree(source, Path(scratch, "vault"), copy_function=shutil.copyfile).rename(target)
    except OSError as error:
        raise NotewrightError(f"Cannot copy the starter vault to {target}: {error}.") from error
    return target
