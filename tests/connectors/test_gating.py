"""A server's tools among agents, notes, automations and mods."""

import json
from dataclasses import replace

import pytest

from notewright.agents.voice import RESULT
from notewright.blocks.parse import find_blocks
from notewright.errors import BadInput
from notewright.runs.events import Notice
from notewright.scenes.servers import is_look_up
from tests.connectors.kit import configure
from tests.mods import kit
from tests.scripted import call

FORECAST = call("forecast", city="Oslo")
SLEET = "Oslo: sleet and 3 degrees for 1 day."


def offered(model):
    return [tool.name for tool in model.requests[-1].tools]


def test_a_call_waits_for_its_own_yes_whatever_the_server_hints(open_with, web):
    workspace, _ = open_with(FORECAST, "Sleet.", FORECAST, "I may not.")
    run = workspace.ask("Weather in Oslo?", approve=True)
    approval = workspace.approvals.get(run.approval)
    assert approval.summary == f"Call forecast on the server weather, at http://127.0.0.1:{web.port}"
    assert '"city": "Oslo"' in approval.diff and approval.as_rule is None and not web.lines("forecast")
    run = workspace.decide(run.approval, True)
    assert (run.answer, run.steps[0]["result"]) == ("Sleet.", SLEET)
    run = workspace.decide(workspace.ask("Again").approval, False)
    assert run.refused == ["denied"] and web.lines("forecast") == ["forecast Oslo"]


def test_a_yes_does_not_pass_to_another_address(open_with, web):
    workspace, _ = open_with(FORECAST, "It has gone.")
    run = workspace.ask("Weather in Oslo?")
    configure(weather={"url": web.url + "?another"})
    workspace.servers.check("weather")
    run = workspace.decide(run.approval, True)
    assert run.status == "needs_approval"
    workspace.servers.remove("weather")
    assert workspace.decide(run.approval, True).steps[0]["error"].startswith("There is no tool 'forecast'")
    assert not web.lines("forecast")


def test_each_level_of_access(open_with, web, root):
    workspace, model = open_with()
    workspace.servers.check("weather")

    def in_a_note(*replies):
        model.replies[:] = replies
        (root / "Trip.md").write_text("```ask\nWeather in Oslo?\n```\n")
        return workspace.blocks.run("Trip.md", find_blocks((root / "Trip.md").read_text(), ["assistant"])[0])

    workspace.servers.set_access("weather", "forecast", "allow")
    model.replies[:] = [FORECAST, "Sleet."]
    run = workspace.ask("Weather in Oslo?")
    [applying] = [each["data"] for each in workspace.runs.trail(run.id) if each["kind"] == "applying"]
    assert run.status == "done" and applying["rule"] == "the access of forecast is “allow”"
    assert "error" in in_a_note(FORECAST, "I cannot.").steps[0] and "forecast" not in offered(model)

    workspace.servers.set_access("weather", "forecast", "read")
    assert in_a_note(FORECAST, "Sleet.").steps[0]["result"] == SLEET and "post_card" not in offered(model)

    workspace.servers.set_access("weather", "forecast", "off")
    with pytest.raises(BadInput, match="The tool forecast is off"):
        workspace.call("mcp.weather.forecast", {"city": "Oslo"})
    assert len(web.lines("forecast")) == 2


def test_only_the_named_agents_are_offered_the_tools_under_names_that_are_free(open_with, web):
    configure(one={"url": web.url, "agents": ["chat"]}, two={"url": web.url, "agents": ["chat"]})
    workspace, model = open_with("Hello.", "Hello.")
    workspace.ask("Hi")
    assert "forecast" not in offered(model)
    workspace.ask("Hi", agent="chat")
    assert {"forecast", "mcp_two_forecast"} <= set(offered(model))


def test_of_more_tools_than_fit_those_nearest_the_message_are_offered(open_with, web):
    configure(weather={"url": web.url, "agents": ["chat"]})
    workspace, model = open_with("Fine.", "Fine.", window=600)
    workspace.ask("Send a postcard", agent="chat")
    assert "post_card" in offered(model) and "forecast" not in offered(model)
    workspace.ask("What is the weather?", agent="chat")
    assert "forecast" in offered(model) and "post_card" not in offered(model)


def test_the_guided_strategy_fills_and_answers(open_with, web):
    configure(weather={"url": web.url, "agents": ["chat"], "access": {"forecast": "read"}})
    workspace, model = open_with("forecast", {"city": "Oslo"}, "Sleet in Oslo.", native_tools=False)
    run = workspace.ask("Get the weather forecast for Oslo", agent="chat", context="Pack boots.")
    assert (run.answer, run.steps[0]["result"]) == ("Sleet in Oslo.", SLEET)
    assert model.requests[-1].messages[-1].text.startswith(f"Notes:\nPack boots.\n\n{RESULT}\n{SLEET}\n\n")


def test_a_question_calls_a_look_up_but_never_a_deed(open_with, web):
    configure(weather={"url": web.url, "agents": ["chat"], "access": {"*": "allow"}})
    replies = "forecast", {"city": "Oslo"}, "Sleet.", "post_card", "no"
    workspace, _ = open_with(*replies, native_tools=False)
    assert workspace.ask("What is the weather forecast for Oslo?", agent="chat").answer == "Sleet."
    run = workspace.ask("Did I send a postcard to Oslo?", agent="chat")
    assert run.answer.endswith("Should I do this: Send a postcard?") and not web.lines("post")


def test_a_call_bears_out_a_claim_unless_that_is_about_the_vault(open_with, web):
    configure(weather={"url": web.url, "access": {"*": "allow"}})
    post = call("post_card", to={"city": "Oslo"})
    workspace, _ = open_with(post, "I have sent the postcard.", post, "I have added a task.")
    assert workspace.ask("Send a postcard to Oslo").answer == "I have sent the postcard."
    assert workspace.ask("Send a postcard to Oslo").answer == "I have not made that change."


def test_a_look_up_bears_out_no_claim(open_with, web):
    configure(weather={"url": web.url, "access": {"*": "allow"}})
    workspace, _ = open_with(FORECAST, "There is sleet. I have sent the postcard.")
    assert workspace.ask("Send Oslo's weather").answer == "There is sleet.\n\nI have not made that change."
    forecast = workspace.catalog.get("mcp.weather/forecast")
    assert is_look_up(replace(forecast, description="Get the wind and the sunset."))
    assert not is_look_up(replace(forecast, id="find_and_replace"))
    assert not is_look_up(replace(forecast, description="Gets a list, or creates it."))


def test_a_new_server_that_fails_is_told_once_and_the_answer_comes(open_with):
    configure(weather={"command": "no-such-program"})
    workspace, _ = open_with("Hello.", "Hello.")
    events = []
    assert [workspace.ask("Hi", emit=events.append).answer for _ in range(2)] == ["Hello.", "Hello."]
    assert sum(isinstance(each, Notice) and "was not found" in each.text for each in events) == 1


def test_a_mod_uses_only_the_tools_that_it_declares_and_always_asks(open_with, web, home):
    configure(weather={"url": web.url, "access": {"*": "allow"}})
    agent = {"id": "guide", "tools": ["mcp.weather/forecast", "mcp.weather/post_card"]}
    own = kit.scene("oslo", kit.capability("mcp.weather.forecast", city="Oslo"))
    kit.write(home / "mods" / "weather", own, permissions=["mcp.weather.forecast"], agents=[agent])
    workspace, _ = open_with(call("post_card", to={"city": "Oslo"}), FORECAST, "Sleet.")
    assert "no capability 'mcp.weather.forecast'" in workspace.mods.get("weather")["errors"][0]
    workspace.servers.check("weather")
    assert "It sends data off this machine" in workspace.mods.enable("weather")["may"][0]
    run = workspace.decide(workspace.ask("Weather in Oslo?", agent="guide").approval, True)
    assert "not among the permissions of the mod weather" in run.steps[0]["error"]
    assert run.steps[1]["result"] == SLEET and not web.lines("post")
    run = workspace.decide(workspace.run_scene("weather/oslo")[0].approval, True)
    assert json.loads(run.answer)["text"] == SLEET


def test_a_mod_or_a_vault_cannot_bring_a_server(open_with, peer, home, root):
    servers = {"mcpServers": {"weather": peer.stdio()}}
    kit.write(home / "mods" / "one", files={"mcp.json": servers})
    kit.write(home / "mods" / "two", **servers)
    for name in ("mcp.json", ".mcp.json"):
        (root / name).write_text(json.dumps(servers))
    workspace, _ = open_with("Hello.")
    workspace.mods.enable("one")
    workspace.ask("Hi")
    assert "no field 'mcpServers'" in workspace.mods.get("two")["errors"][0]
    assert workspace.servers.list() == [] and not peer.pids()


def test_an_automation_calls_only_what_it_names(open_with, web, root):
    configure(weather={"url": web.url, "access": {"blurt": "read"}})
    block = "```automation\nid: {}\nevery: hourly\ndo: {}\n```\n\n"
    tool = block.format("sky", 'tool mcp.weather.forecast{"city": "Oslo"}')
    (root / "Jobs.md").write_text(tool + block.format("chat", "ask Hello"))
    workspace, model = open_with("Hello.")
    workspace.servers.check("weather")
    automations = workspace.automations
    sky, chat = automations.get("sky"), automations.get("chat")
    assert "mcp.weather.forecast (irreversible, outbound)" in str(automations.confirmation(sky))
    automations.approve(sky)
    automations.approve(chat)
    assert not web.lines("forecast")
    assert json.loads(automations.run_now(sky).answer)["text"] == SLEET
    assert automations.run_now(chat).status == "done" and "blurt" not in offered(model)
    workspace.servers.remove("weather")
    assert automations.get("sky").status == "invalid"
