import pytest

from notewright.blocks.parse import find_again, find_blocks

AGENTS = ["assistant", "chat", "tasks"]
ASK = "```ask\nWhy?\n```\n"


def only(text):
    (block,) = find_blocks(text, AGENTS)
    return block


@pytest.mark.parametrize(
    ("info", "body", "expected"),
    [
        ("ask", "Why?", ("assistant", "branch", "read", "Why?")),
        ("ask chat", "Why?", ("chat", "branch", "read", "Why?")),
        ("ask scope=vault", "Why?", ("assistant", "vault", "read", "Why?")),
        ("ask tasks access=write scope=vault", "Why?", ("tasks", "vault", "write", "Why?")),
        ("ask scope=vault chat", "Why?", ("chat", "vault", "read", "Why?")),
        ("ask chat scope=vault Tell me", "why.", ("chat", "vault", "read", "Tell me\nwhy.")),
        ("ask what is open?", "", ("assistant", "branch", "read", "what is open?")),
        ("ask Summarise", "", ("assistant", "branch", "read", "Summarise")),
        ("ask chat Explain access=write", "", ("chat", "branch", "read", "Explain access=write")),
    ],
)
def test_info_string(info, body, expected):
    block = only(f"Intro\n\n```{info}\n{body}\n```\n")
    assert (block.agent, block.scope, block.access, block.prompt) == expected
    assert (block.kind, block.line, block.end_line, block.fault) == ("ask", 3, 5, "")


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("```ask\nWhy?\n", "never closed"),
        ("```ask nobody\nWhy?\n```", "no agent named “nobody”. Use one of: assistant, chat, tasks"),
        ("```ask nobody scope=vault\nWhy?\n```", "no agent named “nobody”"),
        ("```ask asistant Why?\n```", "no agent named “asistant”"),
        ("```ask scope=world\nWhy?\n```", "“scope=world” is not an option"),
        ("```ask chat acess=write\nWhy?\n```", "“acess=write” is not an option"),
        ("```ask\n\n```", "no prompt"),
        ("- [ ] 🤖 assistant", "no prompt"),
    ],
)
def test_faults(text, fault):
    assert fault in only(text).fault


@pytest.mark.parametrize(
    "text",
    [
        "```asking\nWhy?\n```",
        f"````markdown\n{ASK}- [ ] Go 🤖 assistant\n````",
        "- [ ] Buy 🤖 toy",
        "- [ ] Hire 🤖 assistants",
        "- [x] Go 🤖 assistant",
        "- [-] Go 🤖 assistant",
        "Go 🤖 assistant",
        "> 🤖 **chat** · 2026-03-02 09:14 <!--3f9a1c-->\n>\n> ```ask\n> Why?\n> ```\n> - [ ] Go 🤖 assistant",
    ],
)
def test_not_blocks(text):
    assert find_blocks(text, AGENTS) == []


@pytest.mark.parametrize(
    "line",
    [
        "- [ ] Plan the day 🤖 tasks",
        "\ufeff- [ ] 🤖 tasks Plan the day 📅 2026-03-05",
        "1. [/] Plan 🤖\ufe0ftasks the day ⏫ ^plan",
        "> - [ ] Plan the day 📅 2026-03-05 🤖 tasks",
        "- [ ] Plan the day 📅 2026-03-05 🤖 tasks scope=vault",
    ],
)
def test_binding_anywhere_on_the_line(line):
    block = only(line)
    assert (block.kind, block.agent, block.prompt, block.line) == ("task", "tasks", "Plan the day", 1)


def test_binding_takes_options():
    block = only("- [ ] Tidy 🤖 assistant scope=vault access=write 📅 2026-03-05")
    assert (block.prompt, block.scope, block.access) == ("Tidy", "vault", "write")


def test_reply_is_the_one_directly_below():
    reply = "> 🤖 **chat** · 2026-03-02 09:14 <!--3f9a1c-->\n>\n> So.\n"
    assert only(f"{ASK}\n\n{reply}\n> Other quote\n").reply == (6, 8)
    assert only(f"{ASK}Text\n\n{reply}").reply is None
    assert only(f"{ASK}> Just a quote\n").reply is None
    assert only(f"- [ ] Go 🤖 chat\n\n{reply}").reply is None


@pytest.mark.parametrize(
    ("now", "line"),
    [
        (f"New\nA\n{ASK}B\nTyped\n{ASK}C\n{ASK}", 8),
        (f"{ASK}A\n{ASK}B\n{ASK}C\n{ASK}", 9),
        (f"A\nB\n{ASK}C\n{ASK}", 3),
        (f"A\n{ASK}B\n{ASK}C\n", 6),
        (f"A\n{ASK}B\nC\n{ASK}", None),
        ("A\nB\nC\n", None),
    ],
)
def test_the_middle_one_of_three_twins_is_followed(now, line):
    middle = find_blocks(f"A\n{ASK}B\n{ASK}C\n{ASK}", AGENTS)[1]
    found = find_again(now, AGENTS, middle.anchor)
    assert (found and found.line) == line


def test_a_pasted_non_breaking_space_does_not_hide_a_binding():
    (block,) = find_blocks("- [ ] Report\u00a0🤖\u00a0assistant\u00a0scope=vault\n", AGENTS)
    assert (block.agent, block.prompt, block.scope) == ("assistant", "Report", "vault")
