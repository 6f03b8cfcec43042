"""Liquid, with limits, since templates come from other people."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from liquid import BoundTemplate, Environment
from liquid.exceptions import LiquidError, TemplateNotFoundError

from notewright.errors import BadInput
from notewright.vault.links import link_to


class _Limited(Environment):
    loop_iteration_limit = 100_000
    output_stream_limit = 2_000_000
    local_namespace_limit = 4_000_000
    # A loop body of only a line break is meant.
    suppress_blank_control_flow_blocks = False


@cache
def _environment() -> Environment:
    environment = _Limited()
    environment.add_filter("link", lambda path: link_to(str(path)))
    return environment


@lru_cache(maxsize=512)
def parse_template(text: str) -> BoundTemplate:
    try:
        return _environment().from_string(text)
    except LiquidError as error:
        raise BadInput(f"The template is not valid Liquid: {error.message}.") from error


def render(text: str, names: Mapping[str, Any]) -> str:
    try:
        return parse_template(text).render(dict(names))
    except TemplateNotFoundError as error:
        raise BadInput("A template cannot include another. Pass its text in through 'with'.") from error
    except LiquidError as error:
        raise BadInput(f"The template failed: {error.message}.") from error
