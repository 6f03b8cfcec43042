"""Any server that speaks OpenAI's chat completions, such as llama-server, LM Studio or vLLM."""

import json
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import httpx

from notewright.cancel import Cancel
from notewright.errors import ModelError
from notewright.models import server, web
from notewright.models.base import Listener, Message, ModelInfo, Reply, Request, Tokens, ToolCall
from notewright.models.keys import load_key
from notewright.models.ollama import named_cloud
from notewright.runs.events import Progress, Text

RETRIES = 2
LONGEST_WAIT = 120.0
# Fields that some servers refuse by name, and what to send instead.
SUBSTITUTES = {"max_tokens": "max_completion_tokens", "temperature": "", "stream_options": ""}
MEND = "Start it, or check its address (openai_url in the settings, or NOTEWRIGHT_OPENAI_URL)."


def address(given: str) -> str:
    url = given.strip().rstrip("/")
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username:
            return url if parts.path else f"{url}/v1"
    raise ModelError(
        "An OpenAI-compatible model needs its server's address, such as http://localhost:8080/v1, without a "
        "password in it. Set openai_url in the settings, or NOTEWRIGHT_OPENAI_URL."
    )


def _message(message: Message) -> dict[str, Any]:
    sent: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.role == "tool":
        sent |= {"tool_call_id": _id(message.calls[0])} if message.calls else {"role": "user"}
    elif message.calls:
        sent["tool_calls"] = [
            {
                "id": _id(call),
                "type": "function",
                # Servers parse the history's arguments, and refuse what is not an object.
                "function": {
                    "name": call.name,
                    "arguments": json.dumps(
                        call.args if isinstance(call.args, dict) else {}, ensure_ascii=False
                    ),
                },
            }
            for call in message.calls
        ]
    return sent


def _id(call: ToolCall) -> str:
    return call.id or f"call_{call.name}"


def _gather(calls: list[dict[str, Any]], delta: dict[str, Any]) -> None:
    """Add a piece of a call: matched by index, else by id, else it continues the last one."""
    index, name = delta.get("index"), delta.get("id")
    matching = [c for c in calls if index in (None, c["index"]) and (not name or c["id"] in ("", name))]
    if not matching:
        calls.append({"index": index, "id": "", "name": "", "arguments": ""})
    call, function = (matching or calls)[-1], delta.get("function") or {}
    call["id"], call["name"] = call["id"] or name or "", call["name"] or function.get("name") or ""
    piece = function.get("arguments") or ""
    call["arguments"] += piece if isinstance(piece, str) else json.dumps(piece)


class OpenAI(server.Server):
    def __init__(self, url: str, name: str, window: int) -> None:
        self._url, self._name, self._title = url, name, f"The server at {url}"
        self._refused: set[str] = set()
        local = web.is_loopback(url) and not named_cloud(name)
        self.info = ModelInfo(f"openai:{name}", local, window, native_tools=True, keeps_prefixes=False)

    @cached_property
    def _key(self) -> str:
        return load_key(self._url)

    @property
    def _headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._key}"} if self._key else {}

    def names(self) -> list[str]:
        """The server's models; none if it does not list them."""
        url, patience = f"{self._url}/models", server.LOOKUP_PATIENCE
        with (
            server.explained(self._title, MEND),
            web.stream(url, Cancel(), patience=patience, headers=self._headers) as response,
        ):
            body = response.read()
            if response.status_code == 401:
                raise self._fault(body, 401)
            listed = json.loads(body).get("data") if response.status_code == 200 else None
            return [str(model["id"]) for model in listed or ()]

    def check(self) -> None:
        self.names()

    def warm(self, request: Request, cancel: Cancel, listen: Listener) -> None:
        """Sends nothing: the server loads its own models, and a request may cost money."""

    def _fault(self, error: Any, status: int = 200) -> ModelError:
        words = server.complaint(error)
        words = words.replace(self._key, "…") if len(self._key) > 7 else words
        if status in (401, 403):
            mend = "Save its key in the settings, or set NOTEWRIGHT_OPENAI_KEY."
        elif status == 404:
            mend = f"Check that it has the model {self._name!r} and that the address ends in /v1."
        elif "tool" in words:
            mend = "Turn tool calling on in the server, or set this model's strategy to guided."
        else:
            mend = "Try again later, or see its log."
        kind = server.Rejected if status in (400, 422) else ModelError
        return server.overflow(words) or kind(f"{self._title} failed: {words}. {mend}")

    def _chunks(
        self, body: dict[str, Any], patience: float, cancel: Cancel, listen: Listener
    ) -> Generator[dict[str, Any], None, None]:
        """Retries only before a reply begins. The last chunk is empty if the server said it was done."""
        url, attempt = f"{self._url}/chat/completions", 0
        while True:
            sent = {SUBSTITUTES[key] if key in self._refused else key: value for key, value in body.items()}
            sent.pop("", None)
            with (
                server.explained(self._title, MEND),
                web.stream(url, cancel, patience=patience, body=sent, headers=self._headers) as response,
            ):
                if (status := response.status_code) == 200:
                    yield from self._parse(response)
                    return
                error = response.read()
            words, wait = server.complaint(error), web.retry_after(response.headers, 0.5 * 2**attempt)
            if server.overflow(words):
                raise self._fault(error, status)
            if status in (400, 422) and (named := {k for k in SUBSTITUTES if k in sent and k in words}):
                self._refused |= named
            elif (status in (408, 409, 429) or status >= 500) and attempt < RETRIES and wait <= LONGEST_WAIT:
                attempt += 1
                listen(Progress("Waiting for a busy server"))
                cancel.sleep(wait)
            else:
                raise self._fault(error, status)

    def _parse(self, response: httpx.Response) -> Generator[dict[str, Any], None, None]:
        if response.headers.get("content-type", "").startswith("application/json"):
            # A server that does not stream.
            events: Any = [response.read(), b"[DONE]"]
        else:
            wanted = (b"data:", b"error:")
            events = (
                line.partition(b":")[2].strip() for line in server.lines(response) if line.startswith(wanted)
            )
        for event in events:
            chunk = {} if event == b"[DONE]" else json.loads(event or b"0") or {"choices": []}
            if chunk.get("error") or ("message" in chunk and "choices" not in chunk):
                raise self._fault(chunk)
            yield chunk
            if not chunk:
                return

    def _body(self, request: Request, logprobs: bool) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self._name,
            "messages": server.defuse([_message(message) for message in request.messages]),
            "stream": True,
            "stream_options": {"include_usage": True},
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
        }
        if request.tools:
            body["tools"] = server.defuse([server.function(tool) for tool in request.tools])
        if request.schema is not None:
            named = {"name": "reply", "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        return body | ({"logprobs": True, "top_logprobs": server.TOP_LOGPROBS} if logprobs else {})

    def _complete(
        self, request: Request, cancel: Cancel, listen: Listener, logprobs: bool
    ) -> tuple[Reply, list[server.Step]]:
        text = reasoning = reason = ""
        calls: list[dict[str, Any]] = []
        steps, tokens = [], Tokens()
        body = self._body(request, logprobs)
        with closing(self._chunks(body, server.patience(request), cancel, listen)) as chunks:
            for chunk in chunks:
                with server.explained(self._title, MEND):
                    choice = (chunk.get("choices") or [{}])[0]
                    delta = choice.get("delta") or choice.get("message") or {}
                    text += (piece := delta.get("content") or "")
                    reasoning += delta.get("reasoning_content") or delta.get("reasoning") or ""
                    reason = choice.get("finish_reason") or reason or ("" if chunk else "stop")
                    steps += server.steps_of((choice.get("logprobs") or {}).get("content"))
                    for call in delta.get("tool_calls") or ():
                        _gather(calls, call)
                    if usage := chunk.get("usage"):
                        cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
                        tokens = Tokens(
                            usage.get("prompt_tokens") or 0, cached, usage.get("completion_tokens") or 0
                        )
                if piece:
                    listen(Text(piece))
        if not reason:
            raise server.broke_off(self._title)
        # LM Studio puts a reasoning model's JSON in the reasoning.
        if request.schema is not None and not text and isinstance(server.arguments(reasoning), dict):
            text = reasoning
        if not tokens.prompt:
            written = text + reasoning + "".join(call["arguments"] for call in calls)
            tokens = replace(tokens, prompt=server.prompt_size(request), reply=server.estimate(written))
        made = tuple(
            ToolCall(call["name"], server.arguments(call["arguments"]), call["id"]) for call in calls
        )
        return Reply(server.restore(text), made, reason in ("length", "content_filter"), tokens), steps
