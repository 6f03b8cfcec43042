"""The one check before any capability runs."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, cast

from notewright.errors import BadInput, Conflict, Denied, Forbidden, NotewrightError, Refused, unknown
from notewright.gate.approvals import Approvals
from notewright.gate.capability import Caller, Capability, Proposal
from notewright.gate.grant import LOOK_UP, READ, WRITE, Grant
from notewright.gate.rules import Rules
from notewright.runs.run import DECLINED, DECLINED_AGAIN
from notewright.runs.trail import Trail

# How often a change is worked out again because another writer came first.
RETRIES = 20
UNKNOWN_OUTCOME = "The run was interrupted while doing this, so it may have been done already."


class NeedsApproval(Exception):
    def __init__(self, approval: str) -> None:
        super().__init__(approval)
        self.approval = approval


class Gate:
    def __init__(
        self,
        capabilities: Iterable[Capability],
        approvals: Approvals,
        rules: Rules,
        writes: Callable[[str], int],
        changing: Mapping[str, Capability] | None = None,
    ) -> None:
        """`writes` counts a run's writes that have landed. The `changing` capabilities come and go."""
        fixed = {capability.name: capability for capability in capabilities}
        # Only the first map is ever written to.
        self.capabilities = ChainMap(fixed, cast(dict[str, Capability], {} if changing is None else changing))
        self._approvals = approvals
        self.rules = rules
        self._writes = writes

    def call_as_person(self, name: str, args: Any, caller: Caller) -> Any:
        """A call that the person typed, which is its own approval."""
        outcome = self._prepare(name, args, caller)
        return self._apply(name, args, caller, outcome) if isinstance(outcome, Proposal) else outcome

    def rehearse(self, name: str, args: Any, caller: Caller) -> tuple[str, list[str]]:
        """What a change would be, without making it, and what its loose words would be taken for."""
        guessed: list[str] = []

        def note(guess: str) -> bool:
            guessed.append(guess)
            return True

        outcome = self._prepare(name, args, replace(caller, may_guess=note))
        return outcome.summary if isinstance(outcome, Proposal) else "", guessed

    def call(
        self, name: str, args: Any, caller: Caller, trail: Trail, approve: bool, agreed: bool = False
    ) -> Any:
        """A run's call. `approve` is a yes given beforehand to vault writes, `agreed` one to this call."""
        beforehand = "yes" if approve and self._is_plain(name) else "automation" if agreed else ""
        return trail.step("call", name, args, lambda: self._call(name, args, caller, trail, beforehand))

    def _call(self, name: str, args: Any, caller: Caller, trail: Trail, beforehand: str) -> Any:
        assert caller.run
        begun = trail.died_applying()
        if begun and "result" in begun["data"]:
            if self._writes(caller.run) > begun["data"].get("writes", -1):
                return begun["data"]["result"]
            # It never landed, so it is made now as if for the first time.
            begun = None
        asked, status, meaning = self._approvals.latest(caller.run, trail.position) or ("", None, "")
        if status == "pending":
            raise NeedsApproval(asked)
        if status:
            trail.append("approval", name, {"id": asked, "status": status})
        if status == "denied":
            raise Denied(f"{UNKNOWN_OUTCOME} {DECLINED_AGAIN}" if begun else DECLINED)
        try:
            proposal = self._prepare(name, args, caller)
        except NotewrightError as error:
            if begun:
                raise NotewrightError(f"{UNKNOWN_OUTCOME} It cannot be done again. {error}") from error
            raise
        if not isinstance(proposal, Proposal):
            return proposal
        shown, agent = proposal, caller.agent if proposal.paths and self._is_plain(name) else None
        if begun:
            # Nothing said before the interruption answers this, not even a yes to the same question.
            summary = f"Do it again? {proposal.summary}. {UNKNOWN_OUTCOME}"
            shown = replace(proposal, summary=summary, meaning=f"{begun['number']} {proposal.meaning}")
            beforehand, agent = "", None
        if proposal.needs_yes or self.capabilities[name].always_asks:
            beforehand = ""
        # A yes is for the change that was shown. If the note now calls for another, ask again.
        if status == "approved" and meaning == shown.meaning:
            why = {"allowed": "approval"}
        elif beforehand:
            why = {"allowed": beforehand}
        elif proposal.needs_yes is False:
            why = {"allowed": "rule", "rule": "you gave its address"}
        elif proposal.always and not begun and caller.grant.capabilities is None:
            why = {"allowed": "rule", "rule": proposal.always}
        elif agent and (rule := self.rules.find(agent, name, proposal.paths)):
            why = {"allowed": "rule", "rule": f"rule {rule.id}: {rule.words}"}
        else:
            asked = self._approvals.ask(caller.run, trail.position, name, args, shown, agent)
            trail.append("approval", name, {"id": asked, "status": "pending", "summary": shown.summary})
            raise NeedsApproval(asked)
        return self._apply_on_record(name, args, caller, trail, proposal, why)

    def _apply_on_record(
        self, name: str, args: Any, caller: Caller, trail: Trail, proposal: Proposal, why: dict[str, str]
    ) -> Any:
        """Leave on the trail what a later process needs to tell whether the change was made."""
        assert caller.run
        entry = {"step": trail.position, "summary": proposal.summary, "diff": proposal.diff, **why}
        if self._is_plain(name) and not proposal.paths:
            with trail.transaction():
                result = self._apply(name, args, caller, proposal)
                trail.append("applying", name, entry | {"result": result})
            return result
        if self._is_plain(name):
            entry |= {"result": proposal.result, "writes": self._writes(caller.run)}
        trail.append("applying", name, entry)
        return self._apply(name, args, caller, proposal)

    def _is_plain(self, name: str) -> bool:
        """Whether all that it does can be undone."""
        return (capability := self.capabilities.get(name)) is not None and capability.effects <= WRITE

    def only_reads(self, name: str) -> bool:
        """One that has gone may have done more."""
        return (capability := self.capabilities.get(name)) is not None and capability.effects == READ

    def changes_nothing(self, name: str) -> bool:
        return (capability := self.capabilities.get(name)) is not None and capability.effects <= LOOK_UP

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
        require_use(caller.grant, name)
        if not capability.effects <= caller.grant.effects:
            if caller.grant.effects == READ:
                raise Refused(f"This run is read-only, so it cannot use {name}.")
            lacking = ", ".join(sorted(capability.effects - caller.grant.effects))
            raise Refused(f"This run cannot use {name}, which needs: {lacking}.")
        outcome = capability.function(caller, capability.checked(args))
        for host in outcome.hosts if isinstance(outcome, Proposal) else ():
            if not caller.grant.can_reach(host):
                raise Forbidden(f"{host} is not among the hosts of {caller.grant.whose}.")
        return outcome


def require_use(grant: Grant, capability: str) -> None:
    if capability in grant.denied:
        raise Forbidden(f"This work was handed on without the use of {capability}.")
    if not grant.can_use(capability):
        raise Forbidden(f"{capability} is not among the permissions of {grant.whose}.")
