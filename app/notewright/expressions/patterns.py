"""Regular expressions that cannot hang.

Python's `re` has no time limit, so it only matches single characters and anchors here. Groups, choices and
repeats are walked with a record of the states already tried, and every state costs a step.
"""

import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from notewright.expressions.syntax import Fault

MAX_PROGRAM = 5000

_TOKEN = re.compile(r"\(\?:|\(\?|\[(?:\\.|[^\]\\])*\]|\\(?:u\w{4}|x\w\w|.)|(?:[*+?]|\{\d+,?\d*\})\??|.", re.S)
_REPEAT = re.compile(r"(?:([*+?])|\{(\d+)(,?)(\d*)\})(\??)")
_FLAGS = {"g": 0, "u": 0, "i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL}

# ("match", pattern), ("mark", slot), or ("jump", offsets in the order to try them).
Program = list[tuple[str, Any]]
# Where the whole match and then each group starts and ends; -1 for a group that took no part.
Marks = tuple[int, ...]


class Regex:
    def __init__(self, literal: str) -> None:
        self.literal = literal
        source, _, letters = literal[1:].rpartition("/")
        if set(letters) - set(_FLAGS):
            raise Fault("A regular expression takes the flags g, i, m, s and u.")
        self.everywhere = "g" in letters
        self._flags = sum(_FLAGS[letter] for letter in set(letters))
        self._tokens: list[str] = _TOKEN.findall(source)[::-1]
        self._groups = 0
        if self._tokens.count("(") + self._tokens.count("(?:") > 50:
            raise Fault("The regular expression has too many groups.")
        self._program = self._group(captures=True)
        if self._tokens:
            raise Fault("The regular expression has a stray “)”.")

    def find(self, text: str, step: Callable[[], None]) -> Iterator[Marks]:
        start = 0
        while start <= len(text) and (marks := self._search(text, start, step)):
            yield marks
            start = max(marks[1], marks[0] + 1)

    def _search(self, text: str, first: int, step: Callable[[], None]) -> Marks | None:
        tried: set[tuple[int, int]] = set()
        for start in range(first, len(text) + 1):
            waiting = [(0, start, (-1, -1) * self._groups)]
            while waiting:
                line, at, marks = waiting.pop()
                if line == len(self._program):
                    return marks
                if (line, at) in tried:
                    continue
                tried.add((line, at))
                step()
                kind, value = self._program[line]
                if kind == "jump":
                    waiting.extend((line + offset, at, marks) for offset in reversed(value))
                elif kind == "mark":
                    waiting.append((line + 1, at, (*marks[:value], at, *marks[value + 1 :])))
                elif match := value.match(text, at):
                    waiting.append((line + 1, match.end(), marks))
        return None

    def _group(self, captures: bool) -> Program:
        slot = 2 * self._groups
        self._groups += captures
        program = self._sequence()
        while self._tokens[-1:] == ["|"]:
            self._tokens.pop()
            other = self._sequence()
            program = [("jump", (1, len(program) + 2)), *program, ("jump", (len(other) + 1,)), *other]
            _fits(len(program))
        return [("mark", slot), *program, ("mark", slot + 1)] if captures else program

    def _sequence(self) -> Program:
        program: Program = []
        while self._tokens and self._tokens[-1] not in ("|", ")"):
            item = self._item(self._tokens.pop())
            if self._tokens and (repeat := _REPEAT.fullmatch(self._tokens[-1])):
                self._tokens.pop()
                item = _repeated(item, repeat)
            program += item
            _fits(len(program))
        return program

    def _item(self, token: str) -> Program:
        if token == "(?" or re.fullmatch(r"\\[1-9]", token):
            raise Fault("Regular expressions have no look-around, named groups or back-references.")
        if token in ("(", "(?:"):
            program = self._group(captures=token == "(")
            if not self._tokens:
                raise Fault("The regular expression lacks a “)”.")
            self._tokens.pop()
            return program
        if token == "$" and not self._flags & re.MULTILINE:
            token = r"\Z"
        elif token.startswith("["):
            # Python warns that these may one day be set operations.
            token = "[" + re.sub(r"\\.|([\[&|~])", lambda m: "\\" + m[1] if m[1] else m[0], token[1:])
        try:
            with warnings.catch_warnings(action="ignore"):
                return [("match", re.compile(token, self._flags))]
        except (re.error, OverflowError) as error:
            raise Fault(f"“{token}” is not valid in the regular expression: {error}.") from None


def _repeated(item: Program, repeat: re.Match[str]) -> Program:
    sign, low, comma, high, lazy = repeat.groups()
    if sign:
        least, most = {"*": (0, None), "+": (1, None), "?": (0, 1)}[sign]
    else:
        least, most = int(low), int(high) if high else None if comma else int(low)
    if most is not None and most < least:
        raise Fault(f"The counts in “{repeat[0]}” are in the wrong order.")
    size, order = len(item) + 1, -1 if lazy else 1
    _fits(size * (most or least))
    program = item * least
    if most is None:
        return [*program, ("jump", (1, size + 1)[::order]), *item, ("jump", (-size,))]
    for left in range(most - least, 0, -1):
        program += [("jump", (1, left * size)[::order]), *item]
    return program


def _fits(size: int) -> None:
    if size > MAX_PROGRAM:
        raise Fault("The regular expression is too large. Lower its repeat counts.")
