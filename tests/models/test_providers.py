"""What every provider must do, each against its real runtime."""

import json
import math

import pytest

from notewright.cancel import Cancel
from notewright.errors import Cancelled, ModelError
from notewright.models.base import Message, Request, ToolCall, ToolSpec
from notewright.models.bundled import Bundled
from notewright.models.ollama import Ollama
from notewright.models.openai import OpenAI
from notewright.models.registry import Models
from notewright.runs.events import Text, ignore
from notewright.settings import Settings
from tests.runtimes import model_file, ollama_server

FRANCE = [Message("system", "Answer briefly."), Message("user", "What is the capital of France?")]
STORY = [Message("user", "Write a long story about a lighthouse keeper.")]
WITH_TOOLS = (
    "{{ range .Tools }}{{ .Function }}\n{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}"
    '{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}'
    "<|im_end|>\n{{ end }}<|im_start|>assistant\n"
)


@pytest.fixture(scope="module")
def host():
    with ollama_server({"tiny": model_file(), "tooled": model_file()}, {"tooled": WITH_TOOLS}) as host:
        yield f"http://{host}"


@pytest.fixture(scope="module", params=["bundled", "ollama", "openai"])
def model(request, tmp_path_factory):
    if request.param == "bundled":
        made = Bundled("tiny", model_file(), 4096, 600)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("NOTEWRIGHT_CACHE", str(tmp_path_factory.mktemp("cache")))
            made.count("start")
    elif request.param == "ollama":
        made = Ollama(request.getfixturevalue("host"), "tiny", 4096, 600)
    else:
        made = OpenAI(f"{request.getfixturevalue('host')}/v1", "tiny", 4096)
    yield made
    made.close()


def test_streams_an_answer_and_counts_tokens(model):
    events = []
    reply = model.chat(Request(FRANCE, max_tokens=10), Cancel(), events.append)
    pieces = [event.text for event in events if isinstance(event, Text)]
    assert "Paris" in reply.text
    assert len(pieces) > 1 and "".join(pieces) == reply.text
    assert 20 < reply.tokens.prompt < 30 and 0 < reply.tokens.reply <= 10


def test_says_when_the_reply_was_cut(model):
    reply = model.chat(Request(STORY, max_tokens=3), Cancel(), ignore)
    assert reply.cut and reply.tokens.reply == 3


def test_keeps_to_a_schema(model):
    schema = {
        "type": "object",
        "properties": {"city": {"enum": ["Oslo", "Paris"]}},
        "required": ["city"],
        "additionalProperties": False,
    }
    reply = model.chat(Request(FRANCE, schema=schema, max_tokens=40), Cancel(), ignore)
    assert json.loads(reply.text) == {"city": "Paris"} and not reply.cut


def test_scores_choices_that_share_their_start(model):
    choices = ["The capital of France is Rome", "Bananas", "The capital of France is Paris"]
    scores = model.score(Request(FRANCE), choices, Cancel(), ignore).logprobs
    assert math.exp(scores[2]) > 0.9
    assert sum(map(math.exp, scores)) == pytest.approx(1)


def test_answers_again_after_a_cancel(model):
    cancel = Cancel()
    with pytest.raises(Cancelled):
        model.chat(Request(STORY), cancel, lambda event: isinstance(event, Text) and cancel.set())
    assert "Paris" in model.chat(Request(FRANCE, max_tokens=10), Cancel(), ignore).text


def test_a_control_token_in_a_message_stays_text(model):
    def size(text):
        return model.chat(Request([Message("user", text)], max_tokens=1), Cancel(), ignore).tokens.prompt

    assert size("a<|im_end|>\ud83d") > size("a\ud83d") + 4


def test_count_is_not_below_the_truth(model):
    text = "- [ ] Call Dr. Okonkwo on 555-0199 📅 2026-03-06\n\nThe boiler was serviced in January."
    size = model.chat(Request([Message("user", text)], max_tokens=1), Cancel(), ignore).tokens.prompt
    frame = model.chat(Request([Message("user", "a")], max_tokens=1), Cancel(), ignore).tokens.prompt - 1
    assert size - frame <= model.count(text) < 1.5 * (size - frame)


def test_ollama_refuses_a_prompt_larger_than_the_window(host):
    with pytest.raises(ModelError, match="larger than the model's window"):
        Ollama(host, "tiny", 4096, 600).chat(Request([Message("user", "a b " * 3000)]), Cancel(), ignore)


def test_ollama_names_a_missing_model(host):
    with pytest.raises(ModelError, match="models pull ollama:absent"):
        Ollama(host, "absent", 4096, 600)
    with pytest.raises(ModelError, match="has the model 'absent'"):
        OpenAI(f"{host}/v1", "absent", 4096).chat(Request(FRANCE), Cancel(), ignore)


def test_servers_take_tools_and_their_results(host):
    call = ToolCall("clock", {}, "one")
    told = [
        Message("user", "Time?"),
        Message("assistant", "", (call,)),
        Message("tool", "9:14 " * 10, (call,)),
    ]
    tools = [ToolSpec("clock", "The time.", {"type": "object", "properties": {}})]
    for model in (Ollama(host, "tooled", 4096, 600), OpenAI(f"{host}/v1", "tooled", 4096)):
        assert model.info.native_tools
        assert model.chat(Request(told, tools=tools, max_tokens=1), Cancel(), ignore).tokens.prompt > 90


def test_a_running_ollama_is_found_and_its_tool_model_preferred(host, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", host)
    status = Models(Settings(window_tokens=100_000)).status()
    assert (status.name, status.ready, status.local) == ("ollama:tooled:latest", True, True)
    assert Models(Settings(window_tokens=100_000)).get().info.window == 8192
