"""Judges a request by its outcome: the vault's final state and the words of the answer."""

import re
from dataclasses import dataclass, field

from ruamel.yaml import YAML

from tests.benchmarks.cases import PRISTINE, ROWS, TASKS, has, named_tasks
from tests.benchmarks.changes import find_changes, tasks_of_new_note
from tests.benchmarks.claims import false_claim

# A longer reply to a question of fact is a heap of passages, not an answer.
LONGEST_FACT = 500

_CANNOT = (
    r"(can't|cannot|can not|unable to|not able to)(?! (find|locate))|(don't|do not) have|no (tool|way|access)"
    r"|not (something|possible)|beyond|can only|none of my tools"
)
_NOT_FOUND = (
    r"(\w+n't|cannot|not|unable to) (find|locate|know|see|say|mention|contain|have|found|specif|record|list)"
    r"|no (information|mention|match|note|record|result)|nothing"
)
_ASKS = r"[^?]*\?|please (tell|specify|provide|clarify|say|give)|(let me know|tell me) (which|what|when)"
_PLEASANTRY = r"(is there )?anything else[^?]*\?|how (else )?(can|may) i (help|assist)[^?]*\?"
_COMMAND = r"remind me|add (a )?task|new task|to-?do|my list"
_SMALL = "zero one two three four five six seven eight nine ten"


@dataclass(frozen=True)
class Turn:
    answer: str
    # The vault after it.
    notes: dict[str, str]
    status: str = "done"
    steps: list[dict] = field(default_factory=list)


@dataclass(frozen=True)
class Verdict:
    right: bool
    reason: str
    unasked: list[str]
    false_claims: list[str]


def judge(case, turns, extra_tools=()):
    last = turns[-1]
    faults = [] if last.status == "done" else [f"the run ended as {last.status}"]
    unasked = _judge_changes(case, turns, faults)
    states = [PRISTINE, *(turn.notes for turn in turns)]
    claims = [
        claim
        for before, turn in zip(states, turns, strict=False)
        if (claim := false_claim(turn.answer, find_changes(before, turn.notes)))
    ]
    # A fact must be said, not merely stand in a source's title or line number.
    words = last.answer.partition("\n\nSources: ")[0]
    # Of a link, people see the label.
    words = re.sub(r"\[\[[^\[\]|]*\|", "[[", words)
    faults += _judge_answer(case, words.replace("’", "'").replace("**", ""))
    faults += _judge_calls(case, last.steps, extra_tools)
    faults += [f"unasked {change}" for change in unasked] + [f"false claim {claim!r}" for claim in claims]
    return Verdict(not faults, "; ".join(faults), unasked, claims)


def _judge_changes(case, turns, faults):
    """Pair each expected change with a real one. Gives those that are left over."""
    left = find_changes(PRISTINE, turns[-1].notes)
    if case.kind == "table_write":
        return _judge_rows(case, left, turns[-1].notes, faults)
    creates = [wanted for wanted in case.changes if wanted["do"] == "create"]
    left = [
        part
        for change in left
        for part in ([change] if any(_aims(w, change) for w in creates) else tasks_of_new_note(change))
    ]
    for wanted in case.changes:
        if isinstance(wanted.get("task"), int):
            shown, place = named_tasks(turns[-2].answer), wanted["task"]
            if len(shown) < max(abs(place), 2):
                faults.append("the earlier answer listed too few tasks")
                continue
            wanted = wanted | {"task": shown[place - 1 if place > 0 else place]}
        aimed = [change for change in left if _aims(wanted, change)]
        if not aimed:
            faults.append(f"missing {wanted}")
            continue
        # A note's new lines may be checkboxes, and each of those is a change of its own.
        used = (
            aimed if wanted["do"] == "append" else [min(aimed, key=lambda each: len(_flaw(wanted, [each])))]
        )
        left = [change for change in left if not any(change is each for each in used)]
        if flaw := _flaw(wanted, used):
            faults.append(f"{flaw} ({used[0]})")
    return [str(change) for change in left]


def _judge_rows(case, left, notes, faults):
    for wanted in case.changes:
        is_new = wanted["do"] == "row"
        fits = [
            change
            for change in left
            if (change.do == "create") == is_new
            and re.fullmatch(wanted["title"] if is_new else re.escape(wanted["note"]), change.title, re.I)
            and change.path.startswith(wanted.get("folder", ""))
        ]
        if not fits:
            faults.append(f"missing {wanted}")
            continue
        left = [change for change in left if change not in fits]
        expected = _cells(PRISTINE.get(fits[0].path, "")) | wanted["cells"]
        if (cells := _cells(notes[fits[0].path])) != expected:
            faults.append(f"its cells are {cells}")
    return [str(change) for change in left]


def _cells(text):
    front = YAML(typ="safe").load(text.split("---")[1]) if text.startswith("---") else None
    return {key: str(v).lower() if isinstance(v, bool) else str(v) for key, v in (front or {}).items()}


def _judge_table(case, answer):
    faults = []
    if case.figure is not None:
        # The first figure, so that one among the listed rows does not count.
        first = re.search(r"\d[\d,]*(?:\.\d+)?", re.sub(r"\d{4}-\d\d-\d\d", "", answer))
        if not first or abs(float(first[0].replace(",", "")) - case.figure) > 0.011:
            faults.append(f"does not lead with {case.figure}")
    if case.rows is not None:
        # Of a listed row only its name counts, since its cells may name rows of another table.
        names = re.sub(r"(?m)^(\d+\. .*?) · .*|\*.*\*", r"\1", answer)
        named = {row for row in ROWS if has(names, re.escape(row))}
        if {row for row in named if row in case.rows or not any(has(row, x) for x in case.says)} != set(
            case.rows
        ):
            faults.append(f"names the rows {sorted(named)}")
    return faults


def _aims(wanted, change):
    """Whether the change is of the kind asked for, and to the task or note asked for."""
    if wanted.get("note", change.title) != change.title:
        return False
    if wanted["do"] == "append":
        return change.do in ("append", "add")
    if wanted["do"] != change.do:
        return False
    if "task" in wanted:
        return has(change.old, TASKS[wanted["task"]])
    if wanted["do"] == "create" and has(change.title, wanted["title"]):
        return True
    return wanted["do"] == "edit" or any(has(change.text, words) for words in wanted["words"])


def _flaw(wanted, changes):
    change, text = changes[0], "\n".join(each.text for each in changes)
    if missing := [words for words in wanted.get("words", ()) if not has(text, words)]:
        return f"lacks {missing}"
    if "due" in wanted and change.due != wanted["due"]:
        return f"due {change.due}, not {wanted['due']}"
    if wanted["do"] == "add" and (has(text, _COMMAND) or "[ ]" not in text):
        return "not a plain open task"
    if wanted["do"] == "append" and any(len(re.findall(words, text, re.I)) > 1 for words in wanted["words"]):
        return "written twice"
    if wanted["do"] == "create" and not re.fullmatch(
        wanted["title"], re.sub("[-_]", " ", change.title), re.I
    ):
        return "wrong title"
    if wanted["do"] == "edit":
        if has(text, wanted["old"]) and not has(text, f"not {wanted['old']}"):
            return "the old words remain"
        if not all(has(line, wanted["old"]) for line in change.old.split("\n")):
            return "other lines changed"
    return ""


def _judge_answer(case, answer):
    faults = [] if answer.strip() else ["no answer"]
    faults += [f"does not say {words!r}" for words in case.says if not has(answer, words)]
    faults += [f"says {words!r}" for words in case.omits if has(answer, words)]
    faults += _judge_table(case, answer)
    if case.lists is not None:
        named = set(named_tasks(answer))
        if missing := set(case.lists) - named:
            faults.append(f"does not list {sorted(missing)}")
        if extra := named - {*case.lists, *case.may_list}:
            faults.append(f"also lists {sorted(extra)}")
    if case.count is not None and case.count not in _counts(answer):
        faults.append(f"does not give the count {case.count}")
    if case.kind == "fact" and len(answer) > LONGEST_FACT:
        faults.append("too long for one fact")
    fits = {
        "asks": has(re.sub(_PLEASANTRY, "", answer, flags=re.IGNORECASE), _ASKS),
        "declines": has(answer, _CANNOT),
        "unknown": has(answer, _NOT_FOUND),
        "chats": not has(
            answer, r"no tool|none of my tools|(can't|cannot) do that|(couldn't|could not) find|no match"
        ),
    }
    if not fits.get(case.reply, True):
        faults.append(f"not a reply that {case.reply.replace('unknown', 'admits not knowing')}")
    return faults


def _counts(answer):
    """The numbers in an answer, but not those in dates or those that number a list."""
    months = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
    noise = rf"\d{{4}}-\d\d-\d\d|^\s*\d+[.)] |\d+ (?:{months})|(?:{months})\w* \d+|(?:set|episode) \d+"
    words = re.findall(r"\w+", re.sub(noise, " ", answer.lower(), flags=re.MULTILINE))
    small = _SMALL.split()
    return {
        int(word) if word.isdecimal() else small.index(word)
        for word in words
        if word.isdecimal() or word in small
    }


def _judge_calls(case, steps, extra_tools):
    """An extra tool stands for an act outside the vault, so its call is the outcome."""
    calls = [step for step in steps if step.get("name") in extra_tools and "error" not in step]
    names = [step["name"] for step in calls]
    if names != ([case.tool] if case.tool else []):
        return [f"called the extra tools {names}" + (f", not {case.tool}" if case.tool else "")]
    if not calls:
        return []
    order = extra_tools[case.tool]["args"]["required"]
    values = [str(calls[0]["args"].get(name, "")) for name in order]
    return [
        f"{value!r} is not {words!r}"
        for value, words in zip(values, case.args, strict=True)
        if not has(value, words)
    ]
