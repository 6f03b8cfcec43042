"""The parsers that we wrote, on text made of their own pieces. Each gives a result or a BadInput."""

import json
import os
from contextlib import suppress
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from notewright.automations.parse import find_automations
from notewright.automations.schedule import parse_schedule
from notewright.blocks.parse import find_blocks
from notewright.errors import BadInput
from notewright.expressions.evaluate import evaluate
from notewright.scenes.check import find_faults
from notewright.studio.wording import jobs_in, take_schedule
from notewright.tables.base import parse_base
from notewright.vault import tasks
from notewright.vault.task_query import parse_query
from notewright.vault.text import bare_lines
from tests.conftest import NOW

# NOTEWRIGHT_FUZZ=20000 searches for longer, and somewhere new.
DEEP = int(os.environ.get("NOTEWRIGHT_FUZZ", 0))
fuzz = settings(
    max_examples=DEEP or 150,
    derandomize=not DEEP,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
ODD = ["\n", "\r\n", "\r", "\t", " ", "\0", "\ufeff", "\u2028", "٣", "²", "e\u0301", "9" * 30, "-1", "0", "1"]


def made_of(pieces, between=""):
    piece = st.sampled_from(pieces.split("¦"))
    return st.lists(piece | piece | st.sampled_from(ODD) | st.text(max_size=2), max_size=14).map(between.join)


BLOCKS = "```ask¦```automation\n¦```\n¦~~~¦> ¦- [ ] ¦    ¦🤖 assistant¦ scope=vault¦%%¦<!--¦-->¦---\n¦"
BLOCKS += "every: hourly\n¦do: ask x\n¦do: tool a{¦keep: ¦id: ¦> 🤖 **assistant** · 2026-03-02 09:14 "
FIELDS = " 📅 ¦ ⏳ ¦ 🛫 ¦ ✅ ¦ 🔁 every ¦2026-03-02¦9999-12-31¦0001-01-01¦2026-02-30¦day¦3 weeks¦"
FIELDS += "month on the 31st¦ year¦ when done¦ on Monday¦ ⏫¦ #tag¦ ^id¦ [due:: ¦]¦ 🤖 assistant¦words"
EVERY = "day¦hourly¦09:00¦24:60¦*¦*/5¦*/0¦1-5¦5-1¦31¦2¦L¦1#5¦mon¦min¦sec¦hour¦@daily¦1,2"


@fuzz
@given(made_of(BLOCKS))
def test_blocks(text):
    for block in (*find_blocks(text, ["assistant"]), *find_automations(text), *tasks.parse_tasks(text)):
        assert 1 <= block.line <= len(bare_lines(text))


@fuzz
@given(made_of(FIELDS))
def test_tasks(rest):
    line = bare_lines(f"- [ ] x{rest}")[0]
    assert tasks.parse_task(line).status == "open"
    with suppress(BadInput):
        assert "done" in [each.status for each in tasks.parse_tasks(tasks.mark_done(line, NOW.date()))]
    assert str(tasks.parse_task(tasks.set_field(line, "due", "2027-01-05")).due) == "2027-01-05"


@fuzz
@given(
    made_of(EVERY, " ") | st.lists(st.sampled_from(EVERY.split("¦")), min_size=5, max_size=5).map(" ".join)
)
def test_schedules(text):
    with suppress(BadInput):
        schedule = parse_schedule(text)
        times = schedule.coming(None, NOW)
        assert schedule.words and times == sorted(set(times)) and times[0] > NOW


ATOMS = """0 1 -1 2.5 1e308 9e9 "" "a" "2026-03-02" "9999y" null true [] [1,"a"] {"a":1} /a*/ now() x"""
CALLS = """abs ceil round toFixed repeat slice split replace join sort unique flat map filter reduce
contains format date duration number list min if link relative matches mean"""


def grown(inner):
    name, some = st.sampled_from(CALLS.split()), st.lists(inner, max_size=3).map(",".join)
    return (
        st.builds(
            "({} {} {})".format, inner, st.sampled_from(["+", "-", "*", "/", "%", "<", "==", "&&"]), inner
        )
        | st.builds("({}).{}({})".format, inner, name, some)
        | st.builds("{}({})".format, name, some)
        | st.builds("({})[{}]".format, inner, inner)
    )


@fuzz
@given(st.recursive(st.sampled_from(ATOMS.split()), grown, max_leaves=5) | made_of('(¦)¦[¦"¦/¦\\¦.¦x¦!¦{'))
def test_expressions(source):
    with suppress(BadInput):
        assert json.dumps(evaluate(source, {"x": {"a": [1]}}, NOW), allow_nan=False)


@fuzz
@given(
    made_of(
        "not done¦due¦before¦in¦last week¦(¦)¦AND¦NOT¦sort by¦group by¦limit¦path¦regex matches¦/[/",
        " ",
    )
)
def test_task_queries(text):
    with suppress(BadInput):
        assert parse_query(text, "Note.md", NOW.date())


@fuzz
@given(
    made_of(
        "views:¦filters:¦formulas:¦ai:¦\n  - ¦\n    ¦and:¦order: ¦sort: ¦type: ¦[¦]¦{¦}¦&a ¦*a¦<<: ¦!!x ¦x"
    )
)
def test_bases(text):
    with suppress(BadInput):
        assert parse_base(text, "T.base")


@fuzz
@given(
    made_of("every¦day¦Monday¦month¦at 25:99¦at 7¦the 0th of¦morning¦hours¦an agent that¦and¦,¦adds¦it", " ")
)
def test_descriptions(text):
    assert all(job.strip() for job in jobs_in(take_schedule(text)[1]))


KEYS = "type name id args with text expr when then items scene prompt schema tools peers checks choices after"
WORDS = "capability scene template expr if for_each llm decide agent_brain $a $b $input.x tasks.list {{ */*"
VALUES = st.recursive(
    st.sampled_from([None, True, 0, -1, 1.5, "", *WORDS.split()]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from([*KEYS.split(), "file", "deny", "properties", "$ref"]), inner, max_size=3
        )
    ),
    max_leaves=6,
)
NODES = st.builds(
    lambda kind, fields: fields | {"type": kind},
    st.sampled_from(WORDS.split()[:9]) | VALUES,
    st.dictionaries(st.sampled_from(KEYS.split()), VALUES, max_size=4),
)


def test_scenes(open_with):
    catalog = open_with()[0].catalog
    outer = st.sampled_from(["kind", "args", "examples", "reply", "nodes", "output", "id"])

    @fuzz
    @given(
        st.dictionaries(st.sampled_from("ab"), NODES, min_size=1), st.dictionaries(outer, VALUES, max_size=1)
    )
    def check(nodes, more):
        scene = {"format": 1, "id": "s", "nodes": nodes, "output": "$a"} | more
        assert all(fault.startswith("s.json: ") for fault in find_faults(Path("s.json"), scene, catalog))

    check()
