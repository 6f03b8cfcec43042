"""Running a block through the channel agent and writing its reply."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from notewright.agents.context import text_of, without_blocks
from notewright.agents.runner import Runner
from notewright.blocks.parse import Access, Block, Scope, find_again
from notewright.blocks.replies import put_reply, render
from notewright.cancel import Cancel
from notewright.errors import BadInput, Conflict, NotewrightError
from notewright.gate.grant import READ, WRITE, Grant
from notewright.runs.events import Emit, Notice, ignore
from notewright.runs.records import Runs
from notewright.runs.run import Run
from notewright.vault.files import title_of
from notewright.vault.links import Links
from notewright.vault.tasks import mark_done, parse_task
from notewright.vault.text import split_lines
from notewright.vault.vault import Vault
from notewright.vault.written import linked_names

_LIMITS = {
    "scope": "Stopped at the edge of this note's folder. To allow the vault, add `scope=vault` {where}.",
    "access": "Stopped because this run may only read. To allow changes, add `access=write` {where}.",
}


class Blocks:
    def __init__(self, vault: Vault, runner: Runner, runs: Runs, clock: Callable[[], datetime]) -> None:
        self._vault = vault
        self._runner = runner
        self._runs = runs
        self._clock = clock

    def run(
        self,
        path: str,
        block: Block,
        *,
        scope: Scope | None = None,
        access: Access | None = None,
        approve: bool = False,
        emit: Emit = ignore,
        cancel: Cancel | None = None,
    ) -> Run:
        """Raises BadInput, before any model is called, if the block cannot run or its note cannot change."""
        note = self._vault.read(path)
        if note.read_only:
            raise BadInput(f"The note cannot take a reply. {note.read_only}")
        if block.fault:
            raise BadInput(f"{note.path}, line {block.line}: {block.fault}")
        current = block.anchor and find_again(note.text, self._runner.agent_names(), block.anchor)
        if not current:
            raise BadInput(
                f"{note.path} no longer has the block from line {block.line}. Run it as it is now."
            )
        if current.fault:
            raise BadInput(f"{note.path}, line {current.line}: {current.fault}")
        try:
            # A rehearsal, so that no model works on a reply that cannot be written.
            _answered(note.text, current, render(current.agent, self._clock(), "…"), self._clock())
        except BadInput as error:
            raise BadInput(f"{note.path}, line {current.line}: {error}") from error
        linked = linked_notes(self._vault, note.path, current.prompt, emit)
        scope, access = scope or current.scope, access or current.access
        run = self._runner.ask(
            current.prompt,
            agent=current.agent,
            context="\n\n".join(filter(None, [without_blocks(note.text), *linked.values()])),
            trigger={
                "kind": current.kind,
                "note": note.path,
                "line": current.line,
                "access": access,
                "given": list(linked),
                "anchor": current.anchor,
            },
            grant=Grant(
                effects=WRITE if access == "write" else READ,
                folder="" if scope == "vault" else note.path.rpartition("/")[0],
                notes=frozenset(linked),
            ),
            approve=approve,
            emit=emit,
            cancel=cancel,
        )
        return self.finish(run)

    def finish(self, run: Run) -> Run:
        """Write the reply of a block's run that has ended. If it cannot land, the run says why."""
        if "anchor" not in run.trigger or run.status in ("running", "needs_approval", "cancelled"):
            return run
        ended = self._write_reply(run)
        if ended != run:
            self._runs.save(ended)
        return ended

    def _write_reply(self, run: Run) -> Run:
        limits = _limits(run)
        if run.status != "done":
            return replace(run, error=" ".join([run.error, *limits]).strip())
        if not run.answer.strip() and not limits:
            return replace(run, status="error", error="The agent gave no answer. Reword the prompt.")
        path, now = run.trigger["note"], self._clock()
        answer = "\n\n".join([run.answer, *limits])
        # A block may name a mod's agent without its mod.
        names = [run.agent, run.agent.rpartition("/")[2]]
        done_at = None if run.refused or run.question or run.undone else now
        # An agent that may write can have ticked its own task.
        wrote = any(step.get("changed") for step in run.steps)

        def write(text: str) -> str:
            block = find_again(text, names, run.trigger["anchor"], ticked=wrote)
            if not block or block.fault:
                raise Conflict(f"Its block in {path} was changed or removed meanwhile. Run it again.")
            return _answered(text, block, render(block.agent, now, answer), done_at)

        try:
            self._vault.update(path, write, run.agent, run.id)
        except NotewrightError as error:
            reason = f"The reply was not written. {error} The answer is kept in its thread."
            return replace(run, status="error", error=reason)
        return run

    def context(self, path: str) -> str:
        """The note as the channel agent is given it."""
        return without_blocks(self._vault.read(path).text)


def linked_notes(vault: Vault, path: str, prompt: str, emit: Emit) -> dict[str, str]:
    """The notes that the prompt links to, each headed by its title."""
    targets = linked_names(prompt)
    links = Links(vault.notes() if targets else ())
    linked = {}
    for target in targets:
        found = links.find(target, path)
        if found is None:
            emit(Notice(f"The prompt links to “{target}”, but no note has that name."))
        elif found != path:
            file = {"title": title_of(found), "text": vault.read(found).text}
            linked[found] = text_of(file)
    return linked


def _limits(run: Run) -> list[str]:
    """What stopped the run, and how to widen it."""
    where = "after `ask`" if run.trigger["kind"] == "ask" else "after the agent's name"
    limits = {reason: text.format(where=where) for reason, text in _LIMITS.items()}
    if run.trigger["access"] == "write":
        limits["access"] = "Stopped because an agent inside a note sends nothing out. Ask in the console."
    return [text for reason, text in limits.items() if reason in run.refused]


def _answered(text: str, block: Block, reply: list[str], done_at: datetime | None) -> str:
    text = put_reply(text, block.end_line, block.prefix, reply)
    if block.kind != "task" or done_at is None:
        return text
    lines = split_lines(text)
    task = parse_task(lines[block.line - 1])
    if task and task.is_open:
        # A recurring task comes back as two lines, so its reply stays under the ticked one.
        lines[block.line - 1] = mark_done(lines[block.line - 1], done_at.date())
    return "".join(lines)
