"""The one check before any capability runs."""

from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from notewright.errors import BadInput, Conflict, Denied, NotewrightError, Refused, unknown
from notewright.gate.approvals import Approvals
from notewright.gate.capability import Caller, Capability, Proposal
from notewright.gate.grant import READ, WRITE
from notewright.runs.trail import Trail
from notewright.settings import describe

# How often a change is worked out again because another writer came first.
RETRIES = 20


class NeedsApproval(Exception):
    def __init__(self, approval: str) -> None:
        super().__init__(approval)
        self.approval = approval


class Gate:
    def __init__(self, capabilities: Iterable[Capability], approvals: Approvals) -> None:
        self.capabilities = {capability.name: capability for capability in capabilities}
        self._approvals = approvals

    def call_as_person(self, name: str, args: Any, caller: Caller) -> Any:
        """A call that the person typed, which is its own approval."""
        outcome = self._prepare(name, args, caller)
        return self._apply(name, args, caller, outcome) if isinstance(outcome, Proposal) else outcome

    def call(
        self, name: str, args: Any, caller: Caller, trail: Trail, approve: bool, agreed: bool = False
    ) -> Any:
        """A run's call. `approve` is a yes given beforehand to vault writes, `agreed` one to this call."""
        approve = agreed or (
            approve and name in self.capabilities and self.capabilities[name].effects <= WRITE
        )
        return trail.step("call", name, args, lambda: self._call(name, args, caller, trail, approve))

    def _call(self, name: str, args: Any, caller: Caller, trail: Trail, approve: bool) -> Any:
        assert caller.run
        if trail.died_applying():
            raise NotewrightError(
                f"The run was interrupted during {name}. Check whether the change was made."
            )
        asked, status, meaning = self._approvals.latest(caller.run, trail.position) or ("", None, "")
        if status == "pending":
            raise NeedsApproval(asked)
        if status:
            trail.append("approval", name, {"id": asked, "status": status})
        if status == "denied":
            raise Denied("The change was declined, so it was not made.")
        outcome = self._prepare(name, args, caller)
        if not isinstance(outcome, Proposal):
            return outcome
        # A yes is for the change that was shown. If the note now calls for another, ask again.
        agreed = status == "approved" and meaning == outcome.meaning
        if not agreed and not approve:
            asked = self._approvals.ask(caller.run, trail.position, name, args, outcome)
            trail.append("approval", name, {"id": asked, "status": "pending", "summary": outcome.summary})
            raise NeedsApproval(asked)
        trail.append(
            "applying", name, {"step": trail.position, "summary": outcome.summary, "diff": outcome.diff}
        )
        return self._apply(name, args, caller, outcome)

    def _apply(self, name: str, args: Any, caller: Caller, proposal: Proposal) -> Any:
        """Make the change. If another writer came first, make the same change to what they left."""
        for _ in range(RETRIES):
            try:
                return proposal.apply()
            except Conflict:
                fresh = self._prepare(name, args, caller)
                if not isinstance(fresh, Proposal) or fresh.meaning != proposal.meaning:
                    raise
                proposal = fresh
        return proposal.apply()

    def _prepare(self, name: str, args: Any, caller: Caller) -> Any:
        if name not in self.capabilities:
            raise BadInput(unknown("capability", name, self.capabilities))
        capability = self.capabilities[name]
        if not capability.effects <= caller.grant.effects:
            if caller.grant.effects == READ:
                raise Refused(f"This run is read-only, so it cannot use {name}.")
            lacking = ", ".join(sorted(capability.effects - caller.grant.effects))
            raise Refused(f"This run cannot use {name}, which needs: {lacking}.")
        try:
            checked = capability.args.model_validate(args)
        except ValidationError as error:
            takes = ", ".join(capability.args.model_fields) or "no arguments"
            raise BadInput(f"Bad arguments for {name}: {describe(error)}. It takes {takes}.") from error
        return capability.function(caller, checked)
