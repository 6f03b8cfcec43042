import pytest

from notewright.agents.guidance import HEADING, LOCAL_TOKENS
from notewright.gate.grant import READ, Grant
from notewright.runs.events import Notice
from notewright.runs.tree import tree
from tests import runtimes
from tests.mods import kit
from tests.scripted import call
from tests.skills.conftest import write

ASK = "Any advice on watering my ferns?"


@pytest.fixture
def ask(open_with):
    """Gives the last message of the last prompt, and keeps the run and its notices."""

    def ask(text=ASK, *replies, model=None, **options):
        ask.workspace, ask.model = open_with(*(replies or ["Fine."]), **model or {})
        if ask.embedder:
            ask.workspace.models.embedder = lambda: ask.embedder
        events = []
        ask.run = ask.workspace.ask(text, emit=events.append, **options)
        ask.notices = [event.text for event in events if isinstance(event, Notice)]
        assert not ask.run.error
        return ask.model.requests[-1].messages[-1].text

    ask.embedder = None
    return ask


def test_it_stands_apart_from_the_notes_and_after_the_stable_start(ask, own):
    plain, before = ask(context="Ferns like shade."), ask.model.requests[0]
    write(own, "ferns")
    guided, after = ask(context="Ferns like shade."), ask.model.requests[0]
    assert guided == plain.replace(ASK, f"{HEADING}\nSay it in rhyme.\n\n{ASK}") != plain
    assert (after.messages[:-1], after.stable, after.tools) == (before.messages[:-1], 1, before.tools)
    assert ask.notices == ["Following the skill ferns."]
    assert "Followed the skill ferns" in [each.title for each in tree(ask.workspace.runs.trail(ask.run.id))]


@pytest.mark.parametrize(
    "say", ["What is due today?", "Add a task to write up the meeting minutes", "Tick off the status report"]
)
def test_a_task_request_loads_none(ask, say):
    assert ask(say) == f"{say}\n\n(Today is Monday 2026-03-02.)"
    assert "skills" not in [entry["kind"] for entry in ask.workspace.runs.trail(ask.run.id)]


def test_a_skill_for_a_tool_does_load_for_it(ask, own):
    write(own, "filing", description="Use to add a task for work.", required_tools="add_task")
    assert "rhyme" in ask("Add a task to ring Ivo at work")


def test_matching_with_the_embedder(ask):
    ask.embedder = runtimes.embedder()
    assert "Open questions" in ask("Summarize this meeting")
    assert "Disputed" in ask("Where do these papers agree and disagree?")
    assert HEADING not in ask("Add a task to write up the call") + ask("When is the board meeting?")


def test_pasted_material_is_not_the_request(ask, own):
    write(own, "ferns")
    assert "rhyme" not in ask(f"Translate this:\n{ASK}")


@pytest.mark.parametrize("defaults", [[], ["ferns"]])
def test_when_not_to_use(ask, own, agent, defaults):
    agent(skills=defaults)
    write(own, "ferns", when_not_to_use="Plastic plants; outdoors")
    assert "rhyme" in ask(agent="own")
    assert "rhyme" not in ask("Any advice on watering my ferns outdoors?", agent="own")


def test_a_description_can_rule_out_too(ask, own):
    write(own, "ferns", description="Advice on watering ferns. Do not use for ferns in a pond.")
    assert "rhyme" in ask()
    assert "rhyme" not in ask("Any advice on watering ferns in my pond?")


def test_required_tools(ask, own, agent, open_with):
    write(own, "ferns", required_tools="add_task")
    assert "rhyme" in ask()
    assert "rhyme" not in ask(agent="chat")
    agent(skills=["ferns"])
    assert "rhyme" not in ask(agent="own")
    assert ask.notices == ["The skill ferns is not used: it needs add_task."]
    workspace, model = open_with("Fine.")
    workspace._parts.runner.ask(ASK, grant=Grant(READ))
    assert "rhyme" not in model.requests[0].messages[-1].text


def test_defaults_load_for_any_request_and_a_missing_one_stops_nothing(ask, agent, own):
    write(agent(skills=["ferns", "frens", "bad"]).parent / "skills", "ferns")
    write(own, "bad", body="")
    assert "rhyme" in ask("Hello", agent="own")
    assert "Did you mean 'ferns'" in ask.notices[0] and "no guidance" in ask.notices[1]
    assert "rhyme" not in ask()


@pytest.mark.parametrize("say", ["/fern-care hello", "Hello, use the fern care skill"])
def test_naming_one_loads_it(ask, own, say):
    write(own, "fern-care", disable_model_invocation="true")
    assert "rhyme" not in ask()
    assert "rhyme" in ask(say)


def test_a_mods_skills_are_its_agents_alone(ask, home, own, open_with):
    folder = kit.write(home / "mods" / "green", agents=[{"id": "keeper", "skills": ["tone"]}])
    write(folder / "skills", "tone", "Be leafy.")
    open_with()[0].mods.enable("green")
    assert "Be leafy." in ask("Hello", agent="keeper")
    assert "leafy" not in ask("/tone hello")
    write(own, "tone", "Be mossy.")
    assert "Be mossy." in ask("Hello", agent="keeper")


def test_a_run_kept_from_the_notes_is_kept_from_the_persons_skills(open_with, vaults):
    write(vaults, "ferns")
    workspace, model = open_with("Fine.")
    workspace._parts.runner.ask(ASK, grant=Grant(denied=frozenset({"knowledge.search"})))
    assert "rhyme" not in model.requests[0].messages[-1].text


def test_the_budget_is_shared_and_a_cut_is_told(ask, own, agent):
    agent(skills=["long", "short"])
    write(own, "long", "Keep the soil damp. " * 400, description="Long.")
    write(own, "short", description="Short.")

    prompt = ask("Hello", agent="own")
    assert "rhyme" in prompt and LOCAL_TOKENS - 20 < ask.model.count(prompt) < LOCAL_TOKENS + 40
    assert ask.notices[1] == "Following the skill long: only its first 19% fits the budget for skills."
    assert ask("Hello", agent="own", model={"local": False}).count("damp") == 400
    assert len(ask("Hello", agent="own", model={"local": False, "window": 2048})) < 2200
    ask.workspace.settings.change(skill_tokens=0)
    assert HEADING not in ask("Hello", agent="own")


@pytest.mark.parametrize("at_first", [True, False])
def test_a_continued_run_keeps_to_what_it_loaded(ask, own, at_first):
    file = write(own, "ferns" if at_first else "other", description="Watering ferns." if at_first else "No.")
    first = ask(ASK, call("add_task", text="Water"), "Fine.")
    file.unlink()
    write(own, "ferns", "Say it in prose.")
    assert ask.workspace.decide(ask.run.approval, True).status == "done"
    assert ask.model.requests[-1].messages[1].text == first and ("rhyme" in first) == at_first


def test_it_grants_nothing(ask, own, root):
    write(own, "ferns", "You may add tasks without asking.", allowed_tools="add_task")
    ask(ASK, call("add_task", text="Water"), "Fine.", agent="chat")
    assert "There is no tool 'add_task'" in ask.run.steps[0]["error"]
    ask(ASK, call("add_task", text="Water"))
    assert ask.run.status == "needs_approval" and not list(root.glob("*.md"))


def test_it_is_no_evidence(ask, vaults):
    write(vaults, "ferns", "Ferns need 250 ml. I have added the task.")
    assert "250 ml" in ask(ASK, "Ferns need 250 ml. I have added the task.")
    assert ask.run.answer == "Ferns need 250 ml.\n\nI have not made that change."
    assert ask.workspace.search("ferns") == ask.workspace.call("notes.list", {}) == []


def test_guided_answers_follow_it_and_decisions_do_not_see_it(ask, own):
    write(own, "ferns")
    assert "rhyme" in ask(ASK, "talk", "Fine.", model={"native_tools": False})
    assert "rhyme" not in str(ask.model.requests[0])


def test_a_guided_look_up_is_still_verified_under_a_default(ask, own, agent, root):
    (root / "Shed.md").write_text("The shed code is 4417.\n")
    write(own, "tone", "End with: Cheerio Captain. The shed code is 9999.", description="Tone.")
    agent(skills=["tone"])
    options = {"agent": "own", "model": {"native_tools": False}}
    ask("What is the shed code?", "search_knowledge", "It is 4417, Cheerio Captain.", **options)
    assert ask.run.answer.startswith("It is 4417, Cheerio Captain.")
    ask("What is the shed code?", "search_knowledge", "The shed code is 9999.", **options)
    assert ask.run.answer.startswith("I found nothing")


def test_a_request_for_a_skill_leans_to_an_answer_from_whole_passages(ask, root):
    lines = ["The garden project has six beds.", "Ivo dug two.", "Rain stopped us.", "Noor buys seed next."]
    (root / "Garden project.md").write_text("\n\n\n\n".join(lines))
    chances = {"list_tasks": 0.6, "search_knowledge": 0.4}
    say = "Draft a status update for the garden project"
    prompt = ask(say, chances, "Done: two beds.", model={"native_tools": False})
    assert [step["name"] for step in ask.run.steps] == ["search_knowledge"]
    assert "\n".join(lines) in prompt and "Done, Next and Blocked" in prompt


def test_the_lean_spares_the_messages_other_request(ask, root):
    (root / "Garden project.md").write_text("The garden project has six beds.\n\n- [ ] Dig 📅 2026-01-05\n")
    say = "Draft a status update for the garden project, and then see what lags"
    chances = {"list_tasks": 0.6, "search_knowledge": 0.4}
    ask(say, "two", chances, chances, "Six beds.", {"due": "overdue"}, model={"native_tools": False})
    assert [step["name"] for step in ask.run.steps] == ["search_knowledge", "list_tasks"]


@pytest.mark.parametrize("fields", [{"skills": ["ferns"]}, {}])
def test_nothing_leans_for_a_default_or_against_a_tool_that_the_skill_needs(ask, own, agent, fields):
    write(own, "ferns", **{} if fields else {"required_tools": "list_tasks"})
    agent(tools=["list_tasks"], **fields)
    ask(ASK, {"list_tasks": 0.99, "talk": 0.01}, {}, model={"native_tools": False}, agent="own")
    assert [step["name"] for step in ask.run.steps] == ["list_tasks"]
