"""Where the editor, the runnable blocks or the task list differ from markdown-it-py on what is code."""

import re

from markdown_it import MarkdownIt
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from notewright.blocks.parse import find_blocks
from notewright.desktop.editor.view import NoteView
from notewright.vault.tasks import parse_task, parse_tasks

PARSER = MarkdownIt("commonmark")
PARTS = ("editor", "editor, typed", "editor, code spans", "ask blocks", "tasks")
_FENCE = re.compile(r"(`{3,}|~{3,})[^`~]*$", re.MULTILINE)
_LEAD = re.compile(r"[ \t>]*")


def code_lines(text):
    """From 1, by markdown-it-py on the whole text."""
    tokens = (token for token in PARSER.parse(text) if token.type in ("fence", "code_block"))
    return {number + 1 for token in tokens for number in range(*token.map)}


def wait_until_settled(view):
    while not view.structure.settled:
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def editor_code_lines(view):
    """As shown: a line of code has a code box behind it."""
    wait_until_settled(view)
    return {number for number, look in enumerate(looks(view), 1) if look.line.is_code and look.line.boxes}


def looks(view):
    """Of every line but an empty last one, which is none to Markdown."""
    for number in range(view.blockCount() - (not view.note.lastBlock().text())):
        view.preview.refresh(number)
        yield view.preview.highlighter.look(view.note.findBlockByNumber(number))


def faults(view: NoteView, text):
    """The parts that disagree on this text."""
    view.note.load(text)
    found = {"editor": editor_code_lines(view) != code_lines(text)}
    pills = (look.text[p.start : p.end] for look in looks(view) for p in look.pills if p.style == "code")
    found["editor, code spans"] = _letters(pills) != _letters(_code_spans(PARSER.parse(text)))
    view.note.load("")
    for letter in text:
        view.note.insert(view.textCursor(), letter)
    found["editor, typed"] = editor_code_lines(view) != code_lines(text)
    found["ask blocks"] = any(map(_asks_differ, _with_asks(text)))
    found["tasks"] = any(map(_tasks_differ, _with_tasks(text)))
    return [part for part in PARTS if found[part]]


def _code_spans(tokens):
    for token in tokens:
        yield from [token.content] if token.type == "code_inline" else _code_spans(token.children or ())


def _letters(texts):
    return re.sub(r"[\s`]", "", "".join(texts))


def _with_line(text, new):
    """The text with `new` put in at each line in turn: at the margin, and with that line's own indent."""
    lines = text.split("\n")
    for number, line in enumerate(lines):
        for lead in {"", _LEAD.match(line)[0]}:
            yield "\n".join([*lines[:number], *(lead + each for each in new), *lines[number:]])


def _with_asks(text):
    """Few examples have a fence, and none an ask block, so some are made and some are put in."""
    yield "\n".join(_FENCE.sub(r"\1ask", line) if line.strip(" >`~") else line for line in text.split("\n"))
    yield from _with_line(text, ["```ask", "Why?", "```"])


def _asks_differ(text):
    fences = (token for token in PARSER.parse(text) if token.type == "fence")
    expected = [(token.map[0] + 1, token.map[1]) for token in fences if token.info.split()[:1] == ["ask"]]
    return [(block.line, block.end_line) for block in find_blocks(text, ["assistant"])] != expected


def _with_tasks(text):
    return _with_line(text, ["- [ ] Dig 🤖 assistant"])


def _tasks_differ(text):
    tokens = PARSER.parse(text)
    comments = (t.map for t in tokens if t.type == "html_block" and t.content.lstrip().startswith("<!--"))
    inert = code_lines(text) | {number + 1 for lines in comments for number in range(*lines)}
    expected = [n for n, line in enumerate(text.split("\n"), 1) if parse_task(line) and n not in inert]
    bound = [block.line for block in find_blocks(text, ["assistant"])]
    return not expected == bound == [task.line for task in parse_tasks(text)]
