"""What a run can ask about itself."""

from typing import Any

from notewright.gate.capability import Args, Caller, Capability
from notewright.gate.grant import READ


def capabilities() -> list[Capability]:
    return [Capability("clock.now", "The date and time.", READ, Args, _now)]


def _now(caller: Caller, args: Args) -> dict[str, Any]:
    now = caller.now
    return {
        "now": now.isoformat(timespec="seconds"),
        "date": now.date().isoformat(),
        "time": f"{now:%H:%M}",
        "weekday": f"{now:%A}",
    }
