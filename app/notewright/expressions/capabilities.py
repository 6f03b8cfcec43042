"""The calculator, so that no model does arithmetic."""

from notewright.expressions.arithmetic import calculate
from notewright.gate.capability import Args, Caller, Capability
from notewright.gate.grant import READ


class Calculation(Args):
    expression: str


def capabilities() -> list[Capability]:
    def run(caller: Caller, args: Calculation) -> int | float:
        return calculate(args.expression, caller.now)

    return [Capability("math.calculate", "Work out an arithmetic expression.", READ, Calculation, run)]
