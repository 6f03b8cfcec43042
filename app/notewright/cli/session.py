"""Carries a run to its end in the terminal: offers a model, asks for approvals and prints the outcome."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, get_args

from notewright.cli.live import Live
from notewright.cli.options import command_line
from notewright.cli.output import FAILED, WAITING, at_terminal, confirm, location, say, say_json, tell
from notewright.errors import ModelError, NoModel
from notewright.runs.run import Run

if TYPE_CHECKING:
    from notewright.workspace import Workspace

_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


class Session:
    def __init__(
        self, workspace: "Workspace", as_json: bool, *, always_ask: bool = False, stream: bool = True
    ) -> None:
        self._workspace = workspace
        self._as_json = as_json
        self._attended = at_terminal() and not as_json
        self._asks = self._attended or always_ask
        self.live = Live(stream=stream and not as_json)
        self._mark_remote()

    def carry(self, work: Callable[..., Run], *args: Any, **options: Any) -> Run:
        """Start a run, see it through its approvals if someone is there to ask, and show how it ended."""
        run: Run = self.start(work, *args, **options)
        while self._asks and run.status == "needs_approval" and run.approval:
            show_approval(self._workspace, run.approval)
            yes = confirm("Allow this?")
            if yes is None:
                break
            run = self.live.watch(self._workspace.decide, run.approval, yes)
        self.report(run)
        return run

    def start(self, work: Callable[..., Any], *args: Any, **options: Any) -> Any:
        try:
            return self.live.watch(work, *args, **options)
        except NoModel:
            # Its message names the command that downloads one.
            if not self.offer_model():
                raise
        return self.live.watch(work, *args, **options)

    def offer_model(self) -> bool:
        """Download the bundled model if none is ready and the person agrees."""
        from notewright.models.catalogue import size_text

        status = self._workspace.models.status() if self._attended else None
        if not status or status.ready or not status.offer:
            return False
        tell(f"Notewright needs a model. {status.offer.name}: {status.offer.description}")
        if not confirm(f"Download it now ({size_text(status.offer.size)})?"):
            return False
        installed = self.live.watch(self._workspace.models.pull, status.offer.name)
        if status.name and installed != status.offer.name:
            # The chosen model's sources refused, and a smaller one came instead.
            self._workspace.models.use(installed)
        return True

    def report(self, run: Run) -> None:
        if not self._as_json:
            self.live.answer(_body(run) if run.sources else self._workspace.answer_of(run))
            if run.sources:
                say("\n".join(["Sources:", *(f"  {location(source)}" for source in run.sources)]))
        if run.status == "needs_approval" and run.approval:
            if not self._asks:
                show_approval(self._workspace, run.approval)
            command = command_line(self._workspace, "approvals", "approve", run.approval)
            if rule := self._workspace.approvals.get(run.approval).as_rule:
                tell(f"Approved with --always, {rule.words} from then on.", "dim")
            tell(f"Waiting for approval. To allow it (or `deny` to refuse):\n  {command}", "yellow")
        elif run.status != "done":
            tell(run.error or f"The run was {run.status}.", "red")

    def conclude(self, run: Run) -> int:
        if self._as_json:
            say_json(asdict(run))
        return exit_status([run])

    def _mark_remote(self) -> None:
        from notewright.settings import Tier

        if not self._workspace.settings.allow_remote:
            return
        remote = set()
        for tier in get_args(Tier):
            try:
                info = self._workspace.models.get(tier).info
            except ModelError:
                continue  # The run that needs this model reports it.
            if not info.local:
                remote.add(info.name)
        for name in sorted(remote):
            tell(f"REMOTE: {name} is not on this machine. Prompts and notes are sent to it.", "bold yellow")


def _body(run: Run) -> str:
    """The answer without its last line of links, which a terminal cannot follow."""
    return run.answer.rpartition("\n\nSources: [[")[0] or run.answer


def show_approval(workspace: "Workspace", approval_id: str) -> None:
    approval = workspace.approvals.get(approval_id)
    tell(approval.summary, "bold")
    for line in approval.diff.replace("\r\n", "\n").rstrip("\n").split("\n") if approval.diff else ():
        tell(f"  {line}", _DIFF_STYLES.get(line[:1]))


def exit_status(runs: Sequence[Run]) -> int:
    statuses = {run.status for run in runs} - {"done"}
    return 0 if not statuses else WAITING if statuses == {"needs_approval"} else FAILED
