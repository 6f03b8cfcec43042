"""Liquid, with limits, since templates come from other people."""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from datetime import datetime
from functools import cache, lru_cache
from typing import Any

from liquid import BoundTemplate, Environment, RenderContext, Token
from liquid.ast import Node
from liquid.builtin.expressions.primitive import RangeLiteral
from liquid.exceptions import LiquidError, TemplateNotFoundError
from liquid.expression import Expression

from notewright.errors import BadInput
from notewright.scenes.outline import outline
from notewright.scenes.sizes import size_of
from notewright.vault.links import link_to

MOST_SECONDS = 5.0
MOST_TURNS = 100_000
# Of what a filter gives.
MOST_SIZE, MOST_BITS = 20_000_000, 4096
# The library's `uniq` compares every pair.
MOST_UNIQUE = 10_000
# Among the names, where no name of an author's replaces it.
_CLOCK = "the clock"


class _Context(RenderContext):
    """The library bounds nested loops and the output, but neither the time nor what filters make."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._deadline = time.monotonic() + MOST_SECONDS

    def _tick(self) -> None:
        if time.monotonic() > self._deadline:
            raise BadInput(f"The template took over {MOST_SECONDS:g} seconds. Give it less to do.")

    def get(self, *args: Any, **options: Any) -> object:
        self._tick()
        return super().get(*args, **options)

    def loop(self, namespace: Mapping[str, object], forloop: Any) -> AbstractContextManager[RenderContext]:  # type: ignore[override]
        def timed(items: Iterable[object]) -> Iterator[object]:
            for item in items:
                self._tick()
                yield item

        forloop.it = timed(forloop.it)
        return super().loop(namespace, forloop)

    def filter(self, name: str, token: Token | None) -> Callable[..., object]:
        function = super().filter(name, token)

        def bounded(left: Any, *args: Any, **options: Any) -> object:
            self._tick()
            if name == "date" and left in ("now", "today"):
                left = self.globals.get(_CLOCK, left)
            if not _is_too_much(name, left, args):
                made = function(left, *args, **options)
                if made.bit_length() <= MOST_BITS if isinstance(made, int) else size_of(made) <= MOST_SIZE:
                    return made
            raise BadInput(f"The template's filter {name!r} was given or would make too much.")

        return bounded


def _is_too_much(name: str, left: Any, args: tuple[Any, ...]) -> bool:
    """For the filters whose cost is a product, which must be known beforehand."""
    count = len(left) if isinstance(left, list | tuple | range) else 1
    if name == "join" and args:
        return count * len(str(args[0])) > MOST_SIZE
    if name == "replace" and args[1:]:
        return str(left).count(str(args[0] or "")) * len(str(args[1])) > MOST_SIZE
    return name == "uniq" and count > MOST_UNIQUE


class _Template(BoundTemplate):
    context_class = _Context


class _Limited(Environment):
    template_class = _Template
    loop_iteration_limit = MOST_TURNS
    output_stream_limit = 2_000_000
    local_namespace_limit = 4_000_000
    # A loop body of only a line break is meant.
    suppress_blank_control_flow_blocks = False


class _ShortRange(RangeLiteral):
    """Reversing, joining or searching a range walks all of it before any loop is counted."""

    __slots__ = ()

    def evaluate(self, context: RenderContext) -> range:
        made = super().evaluate(context)
        if made.stop - made.start > MOST_TURNS:
            raise BadInput(f"A template's range may hold at most {MOST_TURNS:,} numbers.")
        return made


def _shorten_ranges(template: BoundTemplate) -> None:
    context = RenderContext(template)
    waiting: list[Node | Expression] = list(template.nodes)
    while waiting:
        part = waiting.pop()
        if isinstance(part, Node):
            waiting += [*part.expressions(), *part.children(context, include_partials=False)]
            continue
        waiting += part.children()
        if isinstance(part, RangeLiteral):
            part.__class__ = _ShortRange


@cache
def _environment() -> Environment:
    environment = _Limited()
    environment.add_filter("link", lambda path: link_to(str(path)))
    environment.add_filter(
        "json", lambda value: json.dumps(value, ensure_ascii=False, default=lambda _: None)
    )
    environment.add_filter("outline", outline)
    return environment


@lru_cache(maxsize=512)
def parse_template(text: str) -> BoundTemplate:
    try:
        template = _environment().from_string(text)
    except LiquidError as error:
        raise BadInput(f"The template is not valid Liquid: {error.message}.") from error
    _shorten_ranges(template)
    return template


def render(text: str, names: Mapping[str, Any], now: datetime | None = None) -> str:
    """`now` replaces the library's own clock, which would give other text when a run is continued."""
    clock = {"now": now, "today": now.date(), _CLOCK: now} if now else {}
    try:
        return parse_template(text).render({**clock, **names})
    except TemplateNotFoundError as error:
        raise BadInput("A template cannot include another. Pass its text in through 'with'.") from error
    except LiquidError as error:
        raise BadInput(f"The template failed: {error.message}.") from error
    except (ArithmeticError, ValueError) as error:
        raise BadInput(f"The template failed: a value is out of range ({error}).") from error
    except (TypeError, LookupError) as error:
        raise BadInput(f"The template failed: a value is of the wrong kind ({error}).") from error
