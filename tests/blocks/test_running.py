import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from notewright.blocks.parse import find_blocks
from notewright.cancel import Cancel
from notewright.errors import BadInput, ModelError
from notewright.folders import shipped
from notewright.vault.markdown import reply_lines
from notewright.vault.tasks import mark_done
from notewright.vault.text import split_lines
from notewright.workspace import Workspace
from tests.conftest import NOW
from tests.scripted import Scripted, call

ASK = "```ask\nWhy?\n```\n"
TASK = "- [ ] Summarise [[Far]] 🤖 assistant\n"


class Bench:
    """A vault with the note under test in a branch, and two notes outside that branch."""

    def __init__(self, workspace, model):
        self.workspace, self.model = workspace, model
        self.file = workspace.vault.root / "Work" / "Note.md"

    @property
    def text(self):
        return self.file.read_bytes().decode()

    def write(self, text):
        self.file.write_bytes(text.encode())

    def run(self, text, *replies, index=0, **options):
        self.write(text)
        self.model.replies[:] = replies
        block = find_blocks(text, ["assistant", "chat"])[index]
        return self.workspace.blocks.run("Work/Note.md", block, **options)

    def typing(self, text):
        """A reply during which the note becomes this text."""
        return lambda *_: self.write(text) or "So."


@pytest.fixture
def bench(root):
    (root / "Work").mkdir()
    (root / "Far.md").write_text("The key is under the mat.\n")
    (root / "Private.md").write_text("My salary is 9000.\n")
    model = Scripted()
    with Workspace(root, model=model, clock=lambda: NOW) as workspace:
        yield Bench(workspace, model)


def sent(request):
    return "\n".join(message.text for message in request.messages)


def test_a_second_run_replaces_the_reply_and_never_sees_it(bench):
    first = bench.run(f"The sky is green.\n\n{ASK}\n```ask\nAnother prompt\n```\n", "Former answer.")
    assert f"{ASK}> 🤖 **assistant** · 2026-03-02 09:14 <!--" in bench.text
    second = bench.run(bench.text, "Latter answer.")
    assert bench.text.count("🤖") == 1 and "\n> Latter answer.\n" in bench.text
    assert (second.status, second.trigger["kind"], second.trigger["note"]) == ("done", "ask", "Work/Note.md")
    assert first.thread != second.thread
    prompt = sent(bench.model.requests[1])
    assert "The sky is green." in prompt and "Former" not in prompt and "Another" not in prompt
    assert bench.workspace.blocks.context("Work/Note.md") == "The sky is green."


def test_a_task_is_answered_and_ticked_in_one_write(bench, monkeypatch):
    vault, changes = bench.workspace.vault, []
    update = vault.update
    monkeypatch.setattr(vault, "update", lambda *args: changes.append(update(*args)))
    bench.run(f"{TASK}- [ ] Next\n", call("read_note", title="Far"), "Under the mat.")
    lines = bench.text.split("\n")
    assert lines[0] == "- [x] Summarise [[Far]] 🤖 assistant ✅ 2026-03-02"
    assert lines[2:] == ["  >", "  > Under the mat.", "  >", "  > Sources: [[Far|Far:1]]", "- [ ] Next", ""]
    assert [(change.before, change.after) for change in changes] == [(f"{TASK}- [ ] Next\n", bench.text)]
    assert "# Far\n\nThe key is under the mat." in sent(bench.model.requests[0])


def test_a_recurring_task_comes_back_above_its_answered_self(bench):
    bench.run("- [ ] Report 🤖 assistant 🔁 every day 📅 2026-03-02\r\n", "So.")
    lines = split_lines(bench.text)
    assert lines[0] == "- [ ] Report 🤖 assistant 🔁 every day 📅 2026-03-03\r\n"
    assert lines[1].startswith("- [x]") and lines[2].startswith("  > 🤖")


@pytest.mark.parametrize(
    ("replies", "said"),
    [
        (["Which part do you mean?"], "Which part"),
        ([call("read_note", title="Private"), "I could not."], "`scope=vault`"),
        ([call("add_task", text="Call Bo"), "I could not."], "`access=write`"),
    ],
)
def test_a_question_or_a_refusal_is_written_and_leaves_the_task_open(bench, replies, said):
    bench.run(TASK, *replies)
    assert bench.text.startswith(TASK) and said in bench.text
    assert not any("9000" in sent(request) for request in bench.model.requests)
    assert bench.workspace.vault.notes() == ["Far.md", "Private.md", "Work/Note.md"]


@pytest.mark.parametrize(("info", "options"), [("ask scope=vault", {}), ("ask", {"scope": "vault"})])
def test_a_wider_scope_reads_the_vault(bench, info, options):
    run = bench.run(f"```{info}\nWhy?\n```\n", call("read_note", title="Private"), "So.", **options)
    assert run.refused == [] and "9000" in sent(bench.model.requests[1])


def test_write_access_does_not_reach_a_linked_note(bench, root):
    text = "```ask access=write\nAdd to [[Far]]\n```\n"
    run = bench.run(text, call("append_note", title="Far", text="More"), "I could not.", approve=True)
    assert run.refused == ["scope"]
    assert (root / "Far.md").read_text() == "The key is under the mat.\n"


def test_the_reply_waits_for_an_approval_given_after_a_restart(bench, root):
    text = "```ask access=write\nNote it down\n```\n"
    run = bench.run(text, call("append_note", title="Note", text="\nNoted line"))
    assert (run.status, bench.text) == ("needs_approval", text)
    bench.write(f"Typed meanwhile\n\n{text}")
    with Workspace(root, model=Scripted("There it is."), clock=lambda: NOW) as later:
        assert later.decide(run.approval, True).status == "done"
    assert bench.text.startswith(f"Typed meanwhile\n\n{text}> 🤖")
    assert "Noted line" in bench.text.partition("> There it is.\n")[2]


def test_a_failed_or_cancelled_run_keeps_the_older_reply(bench):
    bench.run(ASK, "Older.")
    before, cancel = bench.text, Cancel()
    assert bench.run(before, ModelError("The server is down.")).status == "error"
    assert bench.text == before
    assert bench.run(before, lambda *_: cancel.set() or "Newer.", cancel=cancel).status == "cancelled"
    assert bench.text == before


def test_the_right_twin_is_answered_after_typing_above(bench):
    now = f"{ASK}New\n\nA\n{ASK}B\n{ASK}"
    bench.run(f"A\n{ASK}B\n{ASK}", bench.typing(now), index=1)
    assert bench.text.startswith(f"{now}> 🤖")


@pytest.mark.parametrize(
    ("before", "now"),
    [(ASK, "Gone\n"), (ASK, ASK.replace("Why", "How")), (ASK, ASK[:-4]), (TASK, TASK.replace("[ ]", "[x]"))],
)
def test_nothing_is_written_when_the_block_has_gone(bench, before, now):
    run = bench.run(before, bench.typing(now))
    assert (run.status, run.answer, bench.text) == ("error", "So.", now)
    assert "reply was not written" in run.error
    assert bench.workspace.runs.get(run.id) == run


@pytest.mark.parametrize("due", ["", " 📅 2026-03-02"])
def test_ticking_a_recurring_task_meanwhile_leaves_its_next_occurrence_alone(bench, due):
    task = f"- [ ] Report 🤖 assistant 🔁 every week{due}\n"
    ticked = mark_done(task, NOW.date())
    run = bench.run(task, bench.typing(ticked))
    assert (run.status, bench.text) == ("error", ticked)


@pytest.mark.parametrize("fields", ["", " 🔁 every week", " 🔁 every week 📅 2026-03-02"])
def test_an_agent_that_ticks_its_own_task_still_replies(bench, fields):
    task = f"- [ ] Report 🤖 assistant access=write{fields}\n"
    run = bench.run(task, call("complete_task", text="Report"), "So.", approve=True)
    assert run.status == "done" and bench.text.startswith(mark_done(task, NOW.date()) + "  > 🤖")


def test_a_task_whose_tool_failed_stays_open(bench):
    run = bench.run(TASK, call("no_such_tool"), "That did not work.")
    assert run.undone and bench.text.startswith(TASK) and "> That did not work." in bench.text


def test_a_note_deleted_meanwhile_stays_deleted(bench):
    run = bench.run(ASK, lambda *_: bench.file.unlink() or "So.")
    assert run.status == "error" and not bench.file.exists()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"Caf\xe9\n" + ASK.encode(), "UTF-8"),
        (b"```ask\nWhy?\n", "line 1: This ask block is never closed"),
        (f"<details>\n{TASK}".encode(), "Put a blank line above"),
        ("- [ ] Report 🤖 assistant 🔁 every blue moon\n".encode(), "line 1: .*every blue moon"),
    ],
)
def test_what_cannot_take_a_reply_is_refused_before_the_model_is_called(bench, data, message):
    bench.file.write_bytes(data)
    (block,) = find_blocks(data.decode(errors="replace"), ["assistant"])
    with pytest.raises(BadInput, match=message):
        bench.workspace.blocks.run("Work/Note.md", block)
    assert (bench.model.requests, bench.file.read_bytes()) == ([], data)


def test_every_block_in_the_starter_vault_runs(root):
    shutil.copytree(shipped("resources") / "starter", root, dirs_exist_ok=True)
    with Workspace(root, model=Scripted(*["So."] * 3), clock=lambda: NOW) as workspace:
        runs = [
            workspace.blocks.run(path, block)
            for path in workspace.vault.notes()
            for block in find_blocks(workspace.vault.read(path).text, ["assistant"])
        ]
    assert [run.status for run in runs] == ["done"] * 3


AROUND = st.lists(
    st.sampled_from(
        [
            "",
            "Text  ",
            "a\u00a0b 😀\u2028c\x0c",
            "# Head",
            "> Quote",
            "- [ ] Task",
            "\tcode",
            "1. One",
            "***",
            "|a|",
        ]
    ),
    max_size=4,
)
BLOCKS = [
    ["```ask", "Why?", "```"],
    ["> ~~~ask chat", "> Why?", "> ~~~"],
    ["- a", "  1. ```ask Why?", "     ```"],
    ["- [ ] Go 🤖 assistant"],
    ["> * [ ] Go 🤖 assistant"],
]


@settings(
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    bom=st.sampled_from(["", "\ufeff"]),
    above=AROUND,
    block=st.sampled_from(BLOCKS),
    below=AROUND,
    ends=st.lists(st.sampled_from(["\n", "\r\n", "\r"]), min_size=1, max_size=3),
    final=st.booleans(),
    answer=st.text("ab \n\r>`[]:-", max_size=20),
)
def test_a_run_changes_no_byte_outside_its_reply(bench, bom, above, block, below, ends, final, answer):
    lines = [*above, *(["", "***"] if above else []), *block, *below]
    text = bom + "".join(line + ends[number % len(ends)] for number, line in enumerate(lines))
    text = text if final else text.rstrip("\r\n")
    found = find_blocks(text, ["assistant", "chat"])[0]
    old = split_lines(text)
    head, tail = "".join(old[: found.end_line]), "".join(old[found.end_line :])

    assert bench.run(text, f"So {answer}.").status == "done"

    after = bench.text.replace("[x]", "[ ]").replace(" ✅ 2026-03-02", "")
    assert after.startswith(head) and after.endswith(tail)
    assert after.endswith(("\r", "\n")) == text.endswith(("\r", "\n"))
    new = split_lines(after)
    added = range(found.end_line + 1, found.end_line + 1 + len(new) - len(old))
    quoted = reply_lines(after)
    assert set(added[:-1]) <= quoted <= set(added)
    assert added[-1] in quoted or not new[added[-1] - 1].strip(" >\r\n")
