"""An open vault: the front ends' way in."""

import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from notewright.cancel import Cancel
from notewright.errors import BadInput, Cancelled, ModelError, NotewrightError
from notewright.folders import home_dir, make_private, shipped
from notewright.gate.capability import Caller
from notewright.gate.grant import READ, Grant
from notewright.learning.usage import usage
from notewright.runs.events import Emit, ignore
from notewright.runs.run import Run
from notewright.settings import require_unpaused
from notewright.store.database import to_json
from notewright.strings import brief
from notewright.undo import Undone
from notewright.wiring import Wiring


class Workspace(Wiring):
    """An open vault. Its methods block, and may be called from any thread."""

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

        self.servers.check_new(emit, cancel)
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

    def reply_of(self, run: Run, args: Any) -> str:
        """What came of `run_scene` with these arguments, for a person: worded as a fire's result is."""
        as_fire = replace(run, trigger={"do": "scene", "args": args}, refused=[])
        return self.automations.fires.answer(as_fire)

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
        title = f"{run.agent} {title}: {brief(run.message, 40)}"
        self.inbox.add(title, text, None, run.id, run.approval)
        return run

    def _reach_model(self, run_id: str) -> None:
        """Fail while the run can still wait. Once continued, it would end without making its change."""
        run = self.runs.get(run_id)
        if run.model and run.status in ("needs_approval", "interrupted"):
            self.models.get()

    def call(self, capability: str, args: Any) -> Any:
        if capability not in self.capabilities:
            self.servers.check_new(wanted=capability)
        if capability not in self.capabilities and (why := self.servers.why_not(capability)):
            raise BadInput(why)
        return self._gate.call_as_person(capability, args, Caller(Grant(), self.clock()))

    def call_for(self, grant: Grant, client: str, capability: str, args: Any) -> tuple[Any, str | None]:
        """An MCP client's call. The person's yes is the grant. A change is a run, whose id is given too."""
        require_unpaused()
        if grant.effects == READ or self._gate.only_reads(capability):
            return self._gate.call_as_person(capability, args, Caller(grant, self.clock())), None
        runner, scene = self._parts.runner, self.catalog.load(shipped("resources") / "call.json")
        call, trigger = {"name": capability, "args": args}, {"kind": "mcp", "note": None}
        # As `agreed`, loose words are not guessed at: nobody sees the change first.
        begun = runner.begin(scene, call, client, trigger, grant, approve=True, agreed=[capability])
        begun.run.message = f"{capability} {to_json(args)}"[:200]
        runner.register(begun)
        run, result = runner.evaluate(begun, ignore, None)
        if run.status != "done":
            raise NotewrightError(run.error or "The change was stopped.")
        return result, run.id

    def save_case(self, run: str, file: Path, tool: str = "", says: str = "") -> dict[str, Any]:
        from notewright.mods.bad_runs import case_of, save_case

        before = {each.path: each.before for each in reversed(self.changes.writes(run))}
        case = case_of(self.runs.get(run), self.vault, before, tool, says)
        save_case(case, file)
        return case

    def usage(self, days: int = 30) -> dict[str, Any]:
        return usage(self.state, self.ledger, self.clock(), days)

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
        """`peers` holds the ids of those that each can ask just now."""
        from notewright.agents.peers import find_peers

        catalog = self.catalog
        return [
            {"id": scene.id, "description": scene.description}
            | {"tools": scene.listed("tools")}
            | {"peers": [peer.agent.id for peer in find_peers(scene.listed("peers"), scene, catalog)[0]]}
            for scene in catalog.scenes("agent")
        ]

    def skills(self, agent: str | None = None) -> list[dict[str, Any]]:
        """Drafts and broken ones too. With an `agent`, without those that are other agents' own."""
        from notewright.agents.guidance import own_folder
        from notewright.skills.listing import summaries

        folders: dict[Path, list[str]] = {}
        for scene in [self.catalog.get(agent, "agent")] if agent else self.catalog.scenes("agent"):
            folders.setdefault(own_folder(scene), []).append(scene.id)
        return summaries(self.skill_scopes, self.skill_drafts.all(), folders)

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
                self.memory,
                self.settings,
                cancel or Cancel(),
                emit,
            )


def starter_vault() -> Path:
    """The person's copy of the starter vault, made on first use."""
    target = home_dir() / "Starter vault"
    try:
        if not target.exists():
            make_private(target.parent)
            with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
                source = shipped("resources") / "starter"
                copy = shutil.copytree(source, Path(scratch, "vault"), copy_function=shutil.copyfile)
                copy.chmod(0o700)
                copy.rename(target)
    except OSError as error:
        raise NotewrightError(f"Cannot copy the starter vault to {target}: {error}.") from error
    return target
