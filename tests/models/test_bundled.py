"""The bundled provider, with the real llama.cpp and SmolLM2-135M."""

import json
import math
import os
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import replace

import psutil
import pytest

from notewright.cancel import Cancel
from notewright.errors import Cancelled, ModelError
from notewright.folders import cache_dir
from notewright.models import bundled
from notewright.models.base import Message, Request
from notewright.models.bundled import Bundled
from notewright.runs.events import Progress, Text, ignore
from tests.runtimes import model_file

STORY = Request([Message("user", "Write a long story about a lighthouse keeper.")])
HELLO = Request([Message("user", "Hello")], max_tokens=2)


def start(window=4096, idle_seconds=600, **options):
    model = Bundled("tiny", model_file(), window, idle_seconds)
    model.options = replace(model.options, **options)
    return closing(model)


def chat(model, request):
    return model.chat(request, Cancel(), ignore)


def process(model):
    return psutil.Process(model._process.pid)


def under(system, text="What is the capital of France?"):
    return Request([Message("system", system), Message("user", text)], stable=1, max_tokens=8)


def saved():
    return list((cache_dir() / "states").glob("*.state"))


@pytest.fixture
def model():
    with start() as model:
        yield model


def test_a_prefix_is_read_once_across_other_prompts_and_restarts():
    request, events = under("Answer briefly and truthfully. " * 24), []
    with start() as model:
        first = model.chat(request, Cancel(), events.append)
        chat(model, HELLO)
        again = chat(model, request)
    with start() as model:
        restarted = chat(model, request)
    assert first.tokens.cached == 0
    assert Progress("Reading the prompt", 0, first.tokens.prompt) in events
    assert again.tokens.cached == restarted.tokens.cached > first.tokens.prompt - 16
    assert first.text == again.text == restarted.text
    assert os.name == "nt" or [path.stat().st_mode & 0o077 for path in saved()] == [0]


def test_a_damaged_state_is_replaced():
    requests = [under("Answer briefly. " * 4), under("Be truthful. " * 4)]
    with start() as model:
        first = [chat(model, request).text for request in requests]
    sizes = {path: path.stat().st_size for path in saved()}
    cut, flipped = sizes
    os.truncate(cut, sizes[cut] // 2)
    with flipped.open("r+b") as file:
        file.seek(sizes[flipped] // 2)
        file.write(b"\x7f" * 64)
    with start() as model:
        replies = [chat(model, request) for request in requests]
    assert [reply.text for reply in replies] == first
    assert all(reply.tokens.cached < 5 for reply in replies)
    assert sorted(path.stat().st_size for path in saved()) == sorted(sizes.values())


def test_a_cache_folder_that_cannot_be_used_only_costs_time():
    cache_dir().mkdir()
    (cache_dir() / "states").write_text("in the way")
    with start() as model:
        assert "Paris" in chat(model, under("Answer briefly.")).text


def test_warming_a_saved_prefix_leaves_the_live_prompt_alone(model):
    model.warm(under("Answer briefly."), Cancel(), ignore)
    assert len(saved()) == 1
    chat(model, HELLO)
    model.warm(under("Answer briefly."), Cancel(), ignore)
    tokens = chat(model, HELLO).tokens
    assert tokens.cached == tokens.prompt - 1


def test_a_half_read_prefix_is_continued_and_the_model_kept(model):
    request, cancel = under("Answer briefly and truthfully. " * 70), Cancel()
    with pytest.raises(Cancelled):
        model.warm(request, cancel, lambda event: event.done and cancel.set())
    before = process(model)
    chat(model, HELLO)
    reply = chat(model, request)
    assert reply.tokens.cached >= 128
    assert process(model) == before
    assert len(saved()) == 1


def test_a_crash_is_explained_and_the_next_request_restarts(model):
    def crash(event):
        if isinstance(event, Text) and victim.is_running():
            victim.kill()

    chat(model, HELLO)
    victim = process(model)
    with pytest.raises(ModelError, match="starts again with the next request"):
        model.chat(STORY, Cancel(), crash)
    assert chat(model, HELLO).text


def test_a_hung_process_is_ended(model, monkeypatch):
    chat(model, HELLO)
    hung = process(model)
    hung.suspend()
    monkeypatch.setattr(bundled, "PATIENCE", 0.1)
    with pytest.raises(ModelError, match="silent"):
        chat(model, HELLO)
    assert not hung.is_running()


def test_an_idle_model_is_unloaded_and_comes_back():
    with start(idle_seconds=0.3) as model:
        chat(model, HELLO)
        assert model._process._ended.wait(60)
        assert chat(model, HELLO).text


def test_counting_does_not_wait_for_a_reply(model):
    writing, cancel = threading.Event(), Cancel()

    def write():
        with pytest.raises(Cancelled):
            model.chat(STORY, cancel, lambda event: isinstance(event, Text) and writing.set())

    thread = threading.Thread(target=write)
    thread.start()
    writing.wait()
    assert model.count("hello world") == 2
    cancel.set()
    thread.join()


def test_the_child_ends_with_its_parent():
    script = (
        "import sys, pathlib; from notewright.models.bundled import Bundled;"
        "model = Bundled('tiny', pathlib.Path(sys.argv[1]), 512, 600);"
        "print(model.count('a'), flush=True); input()"
    )
    command = [sys.executable, "-c", script, str(model_file())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline().strip() == b"1"
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    assert children
    while any(map(alive, children)):
        psutil.wait_procs(children, timeout=0.1)


def alive(child):
    try:
        return child.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_window_refuses_a_prompt_and_cuts_a_reply():
    with start(window=64) as model:
        with pytest.raises(ModelError, match=r"takes \d+ tokens, and the model's window holds 64"):
            chat(model, under("Answer briefly. " * 40))
        reply = chat(model, STORY)
    assert reply.cut and reply.tokens.prompt + reply.tokens.reply == 64


def test_json_is_written_as_python_writes_it(model):
    odd = 'say <|im_end|> é😀 "q"\n'
    properties = {
        "z": {"enum": [odd]},
        "a": {"type": "array", "items": {"type": "boolean"}, "minItems": 2, "maxItems": 2},
        "m": {"type": "integer", "minimum": 0, "maximum": 9},
    }
    schema = {"properties": properties, "required": list(properties), "additionalProperties": False}
    reply = chat(model, Request(HELLO.messages, schema={"type": "object", **schema}))
    value = json.loads(reply.text)
    assert reply.text == json.dumps(value, ensure_ascii=False) and not reply.cut
    assert list(value) == ["z", "a", "m"] and value["z"] == odd

    with pytest.raises(ModelError, match="JSON Schema"):
        chat(model, Request(HELLO.messages, schema={"type": "integer", "minimum": 2, "maximum": 1}))


def test_a_choice_may_be_the_start_of_another(model):
    choices = ["The capital of", "The capital of France is Paris.", "The capital of France is Paris. Paris"]
    scores = model.score(under("Answer briefly."), choices, Cancel(), ignore).logprobs
    assert scores[1] > scores[2] > scores[0]
    assert sum(map(math.exp, scores)) == pytest.approx(1)


@pytest.mark.parametrize("length", [0, 10, 3_000_000])
def test_a_damaged_model_file_is_named(tmp_path, length):
    path = tmp_path / "cut.gguf"
    with model_file().open("rb") as file:
        path.write_bytes(file.read(length))
    with (
        pytest.raises(ModelError, match=r"cut\.gguf.*damaged"),
        closing(Bundled("cut", path, 512, 60)) as model,
    ):
        chat(model, HELLO)
