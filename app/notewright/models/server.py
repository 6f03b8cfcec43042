"""What Ollama and OpenAI-compatible servers share: streamed JSON, token estimates and scoring."""

import json
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import httpx

from notewright.cancel import Cancel
from notewright.errors import ModelError
from notewright.models.base import Listener, Reply, Request, Scores, Tokens, ToolSpec
from notewright.runs.events import ignore
from notewright.strings import as_text, storable

# The longest silence, in seconds: time to load a model, plus time to read the prompt on a slow CPU.
PATIENCE = 120.0
PATIENCE_PER_TOKEN = 0.2
# For listings, which need no model.
LOOKUP_PATIENCE = 5.0
TOP_LOGPROBS = 20
# What a reply under an enum is taken to be worth, where a server gives no probabilities.
ENUM_CONFIDENCE = 0.7

# A server tokenises a message's text with control tokens on, so a note could otherwise end its turn.
_CONTROL = re.compile(
    r"<(?=[|｜]|\w{1,30}\|>|/?(?:s|bos|eos|think|tool_call|tool_response|(?:start|end)_of_turn)>|<?/?SYS>>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|TOOL_CALLS|TOOL_RESULTS|AVAILABLE_TOOLS)\])"
)
_BREAK = "\u200b"
# A single space joins the letter or mark after it, but not a digit or an emoji.
_PIECE = re.compile(r"[A-Za-z]{1,5}|[^ ]| {2,8}| (?![!-/:-~])")

# One generated token, with the log-probabilities of the likeliest tokens in its place.
Step = tuple[str, dict[str, float]]


class Rejected(ModelError):
    """The server understood the request and will not take it as it stands."""


def defuse(value: Any) -> Any:
    """JSON with every control token in its strings broken by a zero-width space."""
    if isinstance(value, str):
        return _CONTROL.sub(rf"\g<0>{_BREAK}", storable(value))
    if isinstance(value, dict):
        return {defuse(key): defuse(item) for key, item in value.items()}
    return [defuse(item) for item in value] if isinstance(value, list) else value


def restore(text: str) -> str:
    """Undo `defuse` in what the model copied, so that the break never lands in a note."""
    return text.replace(f"<{_BREAK}", "<").replace(f"[{_BREAK}", "[")


def arguments(raw: Any) -> dict[str, Any] | str:
    """A call's arguments, which may arrive as an object, as text, empty or null."""
    text = restore(as_text(raw))
    try:
        parsed = json.loads(text.strip() or "null")
    except ValueError:
        return text
    return {} if parsed is None else parsed if isinstance(parsed, dict) else text


def function(tool: ToolSpec) -> dict[str, Any]:
    described = {"name": tool.name, "description": tool.description, "parameters": tool.args}
    return {"type": "function", "function": described}


def estimate(text: str) -> int:
    # Outside ASCII, a character of n bytes counts as n - 1 tokens.
    return sum(
        1 if piece.isascii() else len(piece.encode(errors="replace")) - 1 for piece in _PIECE.findall(text)
    )


def prompt_size(request: Request) -> int:
    tools = json.dumps([function(tool) for tool in request.tools]) if request.tools else ""
    return estimate(tools) + sum(estimate(message.text) + 5 for message in request.messages)


def patience(request: Request) -> float:
    return PATIENCE + PATIENCE_PER_TOKEN * prompt_size(request)


def lines(response: httpx.Response) -> Iterator[bytes]:
    # httpx's own iter_lines also splits at U+2028, which cuts JSON.
    # In pieces, or a long line would be copied again for each block.
    rest: list[bytes] = []
    for block in response.iter_bytes():
        rest.append(block)
        if b"\n" in block:
            *whole, last = b"".join(rest).split(b"\n")
            rest = [last]
            yield from (line.strip() for line in whole if line.strip())
    if last := b"".join(rest).strip():
        yield last


def complaint(body: Any) -> str:
    """The words of a server's error, from a response's bytes or an object in a stream."""
    if isinstance(body, bytes):
        try:
            body = json.loads(body)
        except ValueError:
            body = body.decode(errors="replace")
    kind = ""
    while isinstance(body, dict) and (
        inner := body.get("error") or body.get("message") or body.get("detail")
    ):
        kind, body = str(body.get("code")) + str(body.get("type")), inner
    words = " ".join("".join(c if c.isprintable() else " " for c in str(body)).split())[:300].rstrip(".")
    return f"{words} (context length exceeded)" if "context" in kind else words or "no reason given"


def overflow(words: str) -> ModelError | None:
    if re.search(r"context (length|size|window)", words):
        return ModelError(
            f"The prompt is larger than the model's window: {words}. "
            "Shorten it, or set window_tokens to what the model can hold."
        )
    return None


@contextmanager
def explained(server: str, mend: str) -> Iterator[None]:
    """Turn what can go wrong in talking to a server into a ModelError."""
    try:
        yield
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL) as error:
        raise ModelError(f"{server} cannot be reached: {error}. {mend}") from error
    except httpx.TimeoutException as error:
        raise ModelError(f"{server} stopped answering. Restart it, or use a smaller model.") from error
    except httpx.HTTPError as error:
        raise broke_off(server) from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(f"{server} sent something that is not a model server's reply. {mend}") from error


def broke_off(server: str) -> ModelError:
    return ModelError(f"{server} broke off before the reply was complete. Check that it runs, and ask again.")


def steps_of(logprobs: Any) -> list[Step]:
    return [
        (step["token"], {top["token"]: float(top["logprob"]) for top in reversed(step["top_logprobs"])})
        for step in logprobs or ()
        if step.get("top_logprobs")
    ]


def weigh(choices: Sequence[str], steps: Sequence[Step]) -> list[float] | None:
    """Probabilities of the choices, read along the path that the model wrote. None if it names none."""
    weights = [1 / len(choices)] * len(choices)
    alive, written = list(range(len(choices))), ""
    for token, top in steps:
        mass = dict.fromkeys(alive, 0.0)
        for candidate, logprob in top.items():
            text = (written + candidate).lstrip()
            fits = [i for i in alive if text != written and choices[i].startswith(text)]
            # Anything that is not more of a word, the end of the turn included, ends a complete choice.
            fits = fits or [i for i in alive if choices[i] == written and not re.match(r"\w", candidate)]
            for i in fits:
                mass[i] += math.exp(logprob) / len(fits)
        if not any(mass.values()):
            return weights if written else None
        # A token that is not listed is less likely than the last one that is.
        floor = max(math.exp(min(top.values())) / len(alive), 1e-12)
        mass = {i: share or floor for i, share in mass.items()}
        held, total = sum(weights[i] for i in alive), sum(mass.values())
        for i in alive:
            weights[i] = held * mass[i] / total
        written = (written + token).lstrip()
        alive = [i for i in alive if choices[i].startswith(written)]
        if len(alive) < 2:
            return weights
    # The model stopped by itself, and servers do not list that step.
    if whole := [i for i in alive if choices[i] == written]:
        return _favour(weights, alive, whole[0])
    return weights if steps else None


def _favour(weights: list[float], among: Sequence[int], chosen: int) -> list[float]:
    held = sum(weights[i] for i in among)
    for i in among:
        weights[i] = held * (ENUM_CONFIDENCE if i == chosen else (1 - ENUM_CONFIDENCE) / (len(among) - 1))
    return weights


class Server(ABC):
    _gives_logprobs = True

    @abstractmethod
    def _complete(
        self, request: Request, cancel: Cancel, listen: Listener, logprobs: bool
    ) -> tuple[Reply, list[Step]]: ...

    def count(self, text: str) -> int:
        return estimate(text)

    def chat(self, request: Request, cancel: Cancel, listen: Listener) -> Reply:
        return self._complete(request, cancel, listen, False)[0]

    def score(self, request: Request, choices: Sequence[str], cancel: Cancel, listen: Listener) -> Scores:
        if len(choices) < 2:
            return Scores((0.0,) * len(choices))
        longest = max(map(estimate, choices))
        request = replace(request, tools=(), schema=None, temperature=0.0, max_tokens=longest + 1)
        weights, spent = None, Tokens()
        if self._gives_logprobs:
            try:
                reply, steps = self._complete(request, cancel, ignore, True)
                weights, spent = weigh(choices, steps), reply.tokens
                self._gives_logprobs = bool(steps) or not reply.text
            except Rejected:
                self._gives_logprobs = False
        if weights is None:
            schema = {
                "type": "object",
                "properties": {"choice": {"type": "string", "enum": list(choices)}},
                "required": ["choice"],
                "additionalProperties": False,
            }
            reply = self.chat(replace(request, schema=schema, max_tokens=2 * longest + 32), cancel, ignore)
            more = reply.tokens
            spent = Tokens(spent.prompt + more.prompt, spent.cached + more.cached, spent.reply + more.reply)
            parsed = arguments(reply.text)
            chosen = parsed.get("choice") if isinstance(parsed, dict) else parsed.strip().strip('"')
            # A server that ignores the schema leaves us unsure, not wrong.
            weights = [1 / len(choices)] * len(choices)
            if chosen in choices:
                weights = _favour(weights, range(len(choices)), choices.index(chosen))
        return Scores(tuple(math.log(weight) for weight in weights), spent)

    def close(self) -> None:  # noqa: B027
        """Each request has a connection of its own, so nothing is held."""
