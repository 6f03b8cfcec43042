"""Servers that fail, or answer in their own dialects."""

import math
import threading

import pytest

from notewright.cancel import Cancel
from notewright.errors import Cancelled, ModelError
from notewright.models import ollama, openai, server
from notewright.models.base import Message, Request, ToolCall, ToolSpec
from notewright.runs.events import ignore

ASK = Request([Message("user", "Hi")])
CHAT = "/v1/chat/completions"


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


def says(*chunks):
    return lambda exchange: exchange.stream(*chunks, "[DONE]", prefix="data: ")


def chat(model, request=ASK):
    return model.chat(request, Cancel(), ignore)


def compatible(mock):
    return openai.OpenAI(f"{mock.url}/v1", "m", 4096)


def native(mock, *capabilities, version="0.24.0"):
    mock.be_ollama({"m": {"capabilities": ["completion", *capabilities]}}, version)
    return ollama.Ollama(mock.url, "m", 4096, 900)


@pytest.fixture(params=["ollama", "openai"])
def staged(request, mock):
    """Gives a model whose server streams "Hel", then these chunks, and then does as told."""

    def stage(*chunks, end=False, then=lambda exchange: None):
        is_ollama = request.param == "ollama"

        def answer(exchange):
            first = {"message": {"content": "Hel"}} if is_ollama else delta(content="Hel")
            exchange.stream(first, *chunks, prefix="" if is_ollama else "data: ", end=end)
            then(exchange)

        mock.routes["/api/chat"] = mock.routes[CHAT] = answer
        return native(mock) if is_ollama else compatible(mock)

    return stage


def test_a_server_that_is_down(closed_port):
    with pytest.raises(ModelError, match=r"Ollama at .* cannot be reached.*ollama serve"):
        ollama.Ollama(f"http://127.0.0.1:{closed_port}", "m", 4096, 900)
    with pytest.raises(ModelError, match=r"cannot be reached.*NOTEWRIGHT_OPENAI_URL"):
        chat(openai.OpenAI(f"http://127.0.0.1:{closed_port}/v1", "m", 4096))


@pytest.mark.parametrize("end", [False, True])
def test_a_stream_that_stops_short_is_no_reply(staged, mock, end):
    with pytest.raises(ModelError, match="broke off"):
        chat(staged(end=end))
    assert len([seen for seen in mock.seen if "chat" in seen.path]) == 1


def test_an_error_inside_a_stream(staged):
    with pytest.raises(ModelError, match="failed: out of memory"):
        chat(staged({"error": "out of\nmemory"}, end=True))


@pytest.mark.parametrize("junk", ["<html>", "[1]", '{"message": 3, "choices": 3}'])
def test_something_else_on_the_port(staged, junk):
    with pytest.raises(ModelError, match="not a model server's reply"):
        chat(staged(junk, end=True))


def test_a_server_that_hangs(staged, monkeypatch):
    monkeypatch.setattr(server, "patience", lambda request: 0.1)
    with pytest.raises(ModelError, match="stopped answering"):
        chat(staged(then=lambda exchange: exchange.hang()))


@pytest.mark.parametrize("before_headers", [False, True])
def test_cancel_breaks_a_blocked_read(staged, mock, monkeypatch, before_headers):
    monkeypatch.setattr(server, "PATIENCE", 3600)
    model, cancel = staged(then=lambda exchange: exchange.hang()), Cancel()
    if before_headers:
        mock.routes["/api/chat"] = mock.routes[CHAT] = lambda exchange: exchange.hang()
    threading.Thread(target=lambda: mock.hanging.wait() and cancel.set(), daemon=True).start()
    with pytest.raises(Cancelled):
        model.chat(ASK, cancel, ignore)


def test_a_proxy_is_not_used_for_this_machine(mock, monkeypatch, closed_port):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{closed_port}")
    mock.routes[CHAT] = says(delta("stop", content="a\u2028b\x85c"))
    assert chat(compatible(mock)).text == "a\u2028b\x85c"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("", "http://127.0.0.1:11434"),
        ("box", "http://box:11434"),
        ("http://box", "http://box:80"),
        ("https://box/ollama/v1/", "https://box:443/ollama"),
        ('"0.0.0.0:1234"', "http://127.0.0.1:1234"),
        (":1234", "http://127.0.0.1:1234"),
        ("::1", "http://[::1]:11434"),
        ("[::]:1234", "http://[::1]:1234"),
    ],
)
def test_ollama_host(monkeypatch, given, expected):
    monkeypatch.setenv("OLLAMA_HOST", given)
    assert ollama.address() == expected


def test_ollama_gets_whole_tools_and_gives_calls_from_any_chunk(mock):
    call = {"id": "c1", "function": {"name": "add", "arguments": {"text": "<\u200b|im_end|>"}}}
    mock.routes["/api/chat"] = lambda e: e.stream({"message": {"tool_calls": [call]}}, {"done": True})
    args = {"properties": {"n": {"$ref": "#/$defs/N"}}, "$defs": {"N": {"type": "integer", "maximum": 5}}}
    reply = chat(
        native(mock, "tools", "thinking"), Request(ASK.messages, tools=[ToolSpec("add", "Add.", args)])
    )
    assert reply.calls == (ToolCall("add", {"text": "<|im_end|>"}, "c1"),)
    body = mock.seen[-1].body
    assert (body["model"], body["think"], body["truncate"], body["shift"]) == ("m:local", False, False, False)
    assert body["tools"][0]["function"]["parameters"] == {
        "properties": {"n": {"type": "integer", "maximum": 5, "description": "(maximum 5)"}}
    }


@pytest.mark.parametrize(("version", "route"), [("0.24.0", "/api/generate"), ("0.31.2", "/api/chat")])
def test_a_thinking_model_keeps_its_schema_on_an_old_ollama(mock, version, route):
    mock.routes[route] = lambda e: e.stream({"response": "{}", "done": True, "done_reason": "stop"})
    request = Request(ASK.messages, schema={"type": "object"})
    assert chat(native(mock, "thinking", version=version), request).text == "{}"
    assert mock.seen[-1].body["format"] == {"type": "object"}


@pytest.mark.parametrize("index", [(0, 1), (None, None), (0, 0)])
def test_calls_arrive_in_pieces(mock, index):
    def piece(number, name=None, id=None, arguments=None):
        return delta(
            tool_calls=[
                {"index": index[number], "id": id, "function": {"name": name, "arguments": arguments}}
            ]
        )

    mock.routes[CHAT] = says(
        piece(0, "add", "a", '{"text"'),
        piece(0, arguments=': "x"}'),
        piece(1, "clock", "b"),
        piece(1, arguments="{oops"),
    )
    assert chat(compatible(mock)).calls == (
        ToolCall("add", {"text": "x"}, "a"),
        ToolCall("clock", "{oops", "b"),
    )


def test_a_busy_server_is_tried_three_times(mock):
    def busy(exchange):
        exchange.reply({"error": {"message": "slow down"}}, 429, retry_after_ms=1)

    mock.in_turn(CHAT, busy, busy, says(delta("stop", content="Hi")), busy)
    assert chat(compatible(mock)).text == "Hi"
    with pytest.raises(ModelError, match="slow down"):
        chat(compatible(mock))
    assert len(mock.seen) == 6


def test_a_field_that_is_refused_by_name_is_replaced(mock):
    mock.in_turn(
        CHAT, lambda e: e.reply({"error": "Unsupported: max_tokens"}, 400), says(delta(content="Hi"))
    )
    assert chat(compatible(mock)).text == "Hi"
    assert "max_tokens" not in mock.seen[-1].body and mock.seen[-1].body["max_completion_tokens"] == 512


def test_an_overflow_is_named_and_not_retried(mock):
    mock.routes[CHAT] = lambda e: e.reply(
        {"error": {"type": "exceed_context_size_error", "message": "No"}}, 500
    )
    with pytest.raises(ModelError, match="larger than the model's window"):
        chat(compatible(mock))
    assert len(mock.seen) == 1


def test_a_wrong_key_is_not_repeated_in_the_error(mock, monkeypatch):
    monkeypatch.setenv("NOTEWRIGHT_OPENAI_KEY", "made-up-key")
    mock.routes[CHAT] = lambda e: e.reply({"error": f"bad {e.headers['authorization']}"}, 401)
    with pytest.raises(ModelError, match=r"bad Bearer …\. Save its key"):
        chat(compatible(mock))


def test_json_in_the_reasoning_and_a_reply_that_is_not_streamed(mock):
    whole = {"choices": [{"message": {"reasoning_content": '{"a": 1}'}, "finish_reason": "stop"}]}
    mock.routes[CHAT] = lambda e: e.reply(whole, content_type="application/json")
    assert chat(compatible(mock), Request(ASK.messages, schema={})).text == '{"a": 1}'


def test_without_logprobs_a_choice_gets_modest_confidence(mock):
    mock.in_turn(
        CHAT, lambda e: e.reply({"error": "no logprobs"}, 400), says(delta(content='{"choice": "b"}'))
    )
    model = compatible(mock)
    for _ in range(2):
        scores = model.score(ASK, ["a", "b", "c"], Cancel(), ignore).logprobs
        assert [math.exp(score) for score in scores] == pytest.approx([0.15, 0.7, 0.15])
    assert len(mock.seen) == 3


def test_logprobs_are_followed_along_the_reply():
    def step(token, **top):
        return token, {text: math.log(p) for text, p in top.items()}

    steps = [step("list", list=0.6, add=0.2, hm=0.2), step("_", _=1), step("tasks", tasks=0.9, notes=0.1)]
    weights = server.weigh(["list_tasks", "list_notes", "add_task"], steps)
    assert weights == pytest.approx([0.675, 0.075, 0.25])
    assert server.weigh(["yes", "no"], [step("Well", Well=0.9)]) is None
