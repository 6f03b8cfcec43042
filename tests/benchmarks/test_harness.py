import json
from contextlib import closing

import pytest

from tests.benchmarks import crowd
from tests.benchmarks.__main__ import progress
from tests.benchmarks.cases import Case
from tests.benchmarks.report import report
from tests.benchmarks.sides import Side
from tests.scripted import Scripted, call


@pytest.fixture
def side(tmp_path, monkeypatch):
    # So that what the side sets is undone afterwards.
    monkeypatch.setenv("NOTEWRIGHT_MODEL", "")

    def reply(request, cancel, listen):
        asked = request.messages[-1].role == "user"
        return call("complete_task", text="Buy stamps") if asked else "I marked it as done."

    with closing(Side("baseline", tmp_path, "scripted", "direct", fixed=Scripted(*[reply] * 6))) as side:
        yield side


def test_each_request_meets_a_pristine_vault_and_is_reported(side):
    asked = Case("a", "task_write", "Tick off the stamps", changes=[{"do": "complete", "task": "stamps"}])
    unasked = Case("b", "task_write", "Tick off the hedge", changes=[{"do": "complete", "task": "hedge"}])
    results = [side.run(asked), side.run(unasked), side.run(asked)]
    assert [result["right"] for result in results] == [True, False, True]

    shared = {"part": "agent", "side": "baseline", "kind": "task_write", "peak_bytes": 2e9}
    table = report([json.loads(json.dumps(result | shared)) for result in results])
    assert "| Single-step right, tuning | 2/3 (67%) |" in table
    assert "| Unasked writes | 1 |" in table


def test_the_crowded_agent_loads(side):
    crowd.install(side.home)
    assert side.workspace.scene_faults() == []
    tools = {agent["id"]: agent["tools"] for agent in side.workspace.agents()}
    assert set(tools[crowd.AGENT]) == {*tools["assistant"], *crowd.extra_tools()}


def test_a_request_kept_aside_is_not_printed():
    record = {
        "side": "guided",
        "id": "x-1",
        "set": "kept_aside",
        "right": False,
        "request": "a",
        "reason": "b",
    }
    assert progress(record).split() == ["guided", "x-1", "WRONG"]
