"""Ollama, through its native API. Its Python client cannot turn truncation off and strips tool schemas."""

import json
import os
import re
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from notewright.cancel import Cancel
from notewright.errors import ModelError
from notewright.models import server, web
from notewright.models.base import Listener, Message, ModelInfo, Reply, Request, Tokens, ToolCall
from notewright.runs.events import Emit, Progress, Text, ignore

EMBED_PATIENCE = 20.0
# Ollama drops these from a tool's schema, so they are given in words.
BOUNDS = (
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "pattern",
    "format",
    "default",
)


def address() -> str:
    """OLLAMA_HOST, read as Ollama's own tools read it."""
    given = os.environ.get("OLLAMA_HOST", "").strip().strip("\"'").strip()
    scheme, _, rest = given.rpartition("://")
    place, _, path = rest.partition("/")
    if place.count(":") > 1 and not place.startswith("["):
        place = f"[{place}]"
    try:
        parts = urlsplit(f"//{place}")
        host, port = parts.hostname or "", parts.port or {"": 11434, "http": 80, "https": 443}[scheme]
    except (ValueError, KeyError) as error:
        raise ModelError(f"OLLAMA_HOST is {given!r}, which is no address. Write it as host:port.") from error
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    path = f"/{path}".rstrip("/").removesuffix("/v1")
    return f"{scheme or 'http'}://{f'[{host}]' if ':' in host else host}:{port}{path}"


def named_cloud(name: str) -> bool:
    return name.lower().endswith((":cloud", "-cloud"))


def _stream(
    host: str, route: str, body: dict[str, Any] | None, cancel: Cancel, patience: float
) -> Generator[dict[str, Any], None, None]:
    def fault(error: Any, status: int = 200) -> ModelError:
        words, name = server.complaint(error), (body or {}).get("model", "").removesuffix(":local")
        if status == 404 and name and "model" in words:
            return ModelError(f"Ollama has no model {name!r}. Run `notewright models pull ollama:{name}`.")
        kind = server.Rejected if status == 400 else ModelError
        mend = (
            "Check the name and the connection." if route == "pull" else "See its log, or use another model."
        )
        return server.overflow(words) or kind(f"Ollama at {host} failed: {words}. {mend}")

    with (
        server.explained(f"Ollama at {host}", "Start it with `ollama serve`, or check OLLAMA_HOST."),
        web.stream(f"{host}/api/{route}", cancel, patience=patience, body=body) as response,
    ):
        if response.status_code != 200:
            raise fault(response.read(), response.status_code)
        for line in server.lines(response) if body and body.get("stream") else [response.read()]:
            chunk = json.loads(line)
            if chunk.get("error"):
                raise fault(chunk)
            yield chunk


def _look_up(host: str, route: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
    [answer] = _stream(host, route, body, Cancel(), server.LOOKUP_PATIENCE)
    return answer


def _readable(host: str) -> Any:
    return server.explained(f"Ollama at {host}", "Check OLLAMA_HOST.")


@dataclass(frozen=True)
class Details:
    name: str
    capabilities: frozenset[str]
    # 0 when unknown.
    window: int
    cloud: bool
    size: int = 0
    description: str = ""
    digest: str = ""


def details(host: str, name: str) -> Details:
    shown = _look_up(host, "show", {"model": name})
    with _readable(host):
        facts, about = shown.get("model_info") or {}, shown.get("details") or {}
        return Details(
            name,
            # Servers from before capabilities were reported list none.
            frozenset(shown.get("capabilities") or ["completion"]),
            next((int(value) for key, value in facts.items() if key.endswith(".context_length")), 0),
            cloud=named_cloud(name) or bool(shown.get("remote_host")),
            description=" ".join(about.get(k) or "" for k in ("family", "parameter_size")).strip(),
        )


def chat_models(host: str, known: dict[str, Details]) -> list[Details]:
    return models(host, known, "completion")


def models(host: str, known: dict[str, Details], capability: str) -> list[Details]:
    """Those that can do this, the newest first. `known` remembers details by digest."""
    found = []
    with _readable(host):
        for tag in _look_up(host, "tags").get("models") or ():
            name, digest = tag["name"], tag.get("digest") or tag["name"]
            if named_cloud(name) or tag.get("remote_host"):
                # Asking for its details would make Ollama call the cloud.
                found.append(Details(name, frozenset(["completion"]), 0, cloud=True))
                continue
            try:
                known[digest] = known.get(digest) or details(host, name)
            except ModelError:
                continue
            found.append(replace(known[digest], name=name, size=int(tag.get("size") or 0), digest=digest))
    return [model for model in found if capability in model.capabilities]


def embed(host: str, name: str, texts: list[str]) -> Any:
    """A list of numbers for each text, if the server keeps to its API."""
    # A passage too long for the model is cut, as the bundled embedders cut it.
    body = {"model": name, "input": texts, "truncate": True}
    [answer] = _stream(host, "embed", body, Cancel(), EMBED_PATIENCE * (1 + len(texts) / 4))
    return answer.get("embeddings")


def pull(host: str, name: str, emit: Emit, cancel: Cancel) -> None:
    """Ollama keeps what has arrived, so pulling again resumes."""
    status = ""
    for chunk in _stream(host, "pull", {"model": name, "stream": True}, cancel, 5 * server.PATIENCE):
        status = chunk.get("status", "")
        emit(Progress(f"Downloading {name}", chunk.get("completed", 0), chunk.get("total", 0)))
    if status != "success":
        raise server.broke_off(f"Ollama at {host}")


def spelled_out(schema: Any, root: dict[str, Any], seen: tuple[str, ...] = ()) -> Any:
    """A tool's schema with references inlined and bounds in its descriptions."""
    if isinstance(schema, list):
        return [spelled_out(item, root, seen) for item in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {key: value for key, value in schema.items() if key not in ("$defs", "definitions")}
    if (reference := schema.pop("$ref", "")) and reference not in seen:
        target: Any = root
        for key in reference.split("/")[1:]:
            target = target.get(key) if isinstance(target, dict) else None
        return spelled_out((target if isinstance(target, dict) else {}) | schema, root, (*seen, reference))
    for key in schema.keys() & {"items", "anyOf"}:
        schema[key] = spelled_out(schema[key], root, seen)
    if "properties" in schema:
        schema["properties"] = {
            key: spelled_out(item, root, seen) for key, item in schema["properties"].items()
        }
    if bounds := ", ".join(f"{key} {schema[key]}" for key in BOUNDS if key in schema):
        schema["description"] = f"{schema.get('description', '')} ({bounds})".strip()
    return schema


def _message(message: Message) -> dict[str, Any]:
    sent: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.role == "tool" and message.calls:
        sent |= {"tool_name": message.calls[0].name, "tool_call_id": message.calls[0].id}
    elif message.calls:
        sent["tool_calls"] = [
            {
                "id": c.id,
                "function": {"name": c.name, "arguments": c.args if isinstance(c.args, dict) else {}},
            }
            for c in message.calls
        ]
    return sent


class Ollama(server.Server):
    def __init__(self, host: str, name: str, window: int, idle_seconds: int) -> None:
        self._host, self._name, self._idle_seconds = host, name, idle_seconds
        model = details(host, name)
        if "completion" not in model.capabilities:
            raise ModelError(f"Ollama's {name} cannot chat. Choose another from `notewright models list`.")
        self._thinks = "thinking" in model.capabilities
        try:
            version = str(_look_up(host, "version").get("version"))
        except ModelError:
            version = ""
        self._version = tuple(map(int, re.findall(r"\d+", version)[:3]))
        # With this suffix Ollama refuses to forward, even if the name is later pointed at its cloud.
        self._suffix = ":local" if not model.cloud and self._version >= (0, 17, 6) else ""
        self.info = ModelInfo(
            f"ollama:{name}",
            local=web.is_loopback(host) and not model.cloud,
            window=min(window, model.window or window),
            native_tools="tools" in model.capabilities,
            keeps_prefixes=False,
        )

    def check(self) -> None:
        details(self._host, self._name)

    def warm(self, request: Request, cancel: Cancel, listen: Listener) -> None:
        listen(Progress("Loading the model"))
        stable = [*request.messages[: request.stable], Message("user", ".")]
        self.chat(replace(request, messages=stable, schema=None, max_tokens=1), cancel, ignore)

    def _body(self, request: Request) -> tuple[str, dict[str, Any]]:
        body: dict[str, Any] = {
            "model": self._name + self._suffix,
            "stream": True,
            # Left on, these drop the start of a long prompt without a word.
            "truncate": False,
            "shift": False,
            "keep_alive": self._idle_seconds,
            "options": {
                # The same in every request, since a change reloads the model.
                "num_ctx": self.info.window,
                "num_predict": request.max_tokens,
                "temperature": request.temperature,
                "repeat_penalty": 1.0,
                "presence_penalty": 0.0,
            },
        }
        if self._thinks:
            body["think"] = False
        if request.schema is not None:
            body["format"] = request.schema
            # Before 0.31.2, the chat route drops the schema when thinking is turned off.
            if self._thinks and self._version < (0, 31, 2):
                system = "\n\n".join(m.text for m in request.messages if m.role == "system")
                turns = "\n\n".join(f"{m.role}: {m.text}" for m in request.messages if m.role != "system")
                return "generate", body | server.defuse({"system": system, "prompt": turns})
        messages = request.messages
        if not self.info.native_tools:
            # The template of such a model leaves tool messages out.
            messages = [Message("user", m.text) if m.role == "tool" else m for m in messages]
        body["messages"] = server.defuse([_message(message) for message in messages])
        if request.tools:
            tools = [replace(tool, args=spelled_out(tool.args, tool.args)) for tool in request.tools]
            body["tools"] = server.defuse([server.function(tool) for tool in tools])
        return "chat", body

    def _complete(
        self, request: Request, cancel: Cancel, listen: Listener, logprobs: bool
    ) -> tuple[Reply, list[server.Step]]:
        route, body = self._body(request)
        if logprobs:
            body |= {"logprobs": True, "top_logprobs": server.TOP_LOGPROBS}
        text, calls, steps = "", [], []
        with closing(_stream(self._host, route, body, cancel, server.patience(request))) as chunks:
            for chunk in chunks:
                with _readable(self._host):
                    message = chunk.get("message") or {}
                    text += (piece := message.get("content") or chunk.get("response") or "")
                    steps += server.steps_of(chunk.get("logprobs"))
                    for call in message.get("tool_calls") or ():
                        args = server.arguments(call["function"].get("arguments"))
                        calls.append(ToolCall(call["function"]["name"], args, call.get("id") or ""))
                if piece:
                    listen(Text(piece))
                if chunk.get("done") and (reason := chunk.get("done_reason", "stop")) in ("stop", "length"):
                    # Ollama does not say how much of the prompt it had cached.
                    tokens = Tokens(chunk.get("prompt_eval_count", 0), 0, chunk.get("eval_count", 0))
                    return Reply(server.restore(text), tuple(calls), reason == "length", tokens), steps
        raise server.broke_off(f"Ollama at {self._host}")
