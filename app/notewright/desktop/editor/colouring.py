"""The colours of fenced code. A block is lexed on a worker, since some lexers take long even to load."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from notewright.desktop.editor.inline import Span
from notewright.desktop.worker import background

# A language, and lines of code.
Code = tuple[str, tuple[str, ...]]

_PAUSE_MS = 120
_MOST_BLOCKS, _MOST_LINES = 64, 5000
# A line that is being typed is lexed alone and at once, up to this length.
_SHORT = 200


class Colouring(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._blocks: dict[Code, list[list[Span]]] = {}
        # What each line was in the block that last held it. It stands in until a changed block is lexed.
        self._lines: dict[tuple[str, str], list[Span]] = {}
        self._loaded: set[str] = set()
        self._wanted: set[Code] = set()
        self._working = False
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._lex_wanted)

    def forget_wanted(self) -> None:
        self._wanted.clear()

    def spans(self, code: Code, index: int, *, typing: bool) -> list[Span]:
        if code in self._blocks:
            return self._blocks[code][index]
        self._wanted.add(code)
        self._pause.start(_PAUSE_MS if self._blocks else 0)
        language, line = code[0], code[1][index]
        if (language, line) in self._lines:
            return self._lines[language, line]
        return (
            _lex((language, (line,)))[0] if typing and language in self._loaded and len(line) < _SHORT else []
        )

    def _lex_wanted(self) -> None:
        if self._wanted and not self._working:
            self._working, wanted, self._wanted = True, self._wanted, set()
            background(self, partial(_lex_all, wanted), self._take)

    def _take(self, lexed: dict[Code, list[list[Span]]]) -> None:
        self._working = False
        if len(self._blocks) > _MOST_BLOCKS or len(self._lines) > _MOST_LINES:
            self._blocks, self._lines = {}, {}
        self._blocks |= lexed
        for (language, lines), spans in lexed.items():
            self._lines |= {(language, line): each for line, each in zip(lines, spans, strict=True)}
            if any(spans):
                self._loaded.add(language)
        self.changed.emit()


def _lex_all(wanted: set[Code]) -> dict[Code, list[list[Span]]]:
    return {code: _lex(code) for code in wanted}


def _lex(code: Code) -> list[list[Span]]:
    from notewright.rendering.code import hued

    lines: list[list[Span]] = [[]]
    place = 0
    for hue, text in hued("\n".join(code[1]), code[0]):
        for number, part in enumerate(text.split("\n")):
            if number:
                lines.append([])
                place = 0
            if hue and part:
                lines[-1].append(Span(place, place + len(part), f"hue {hue}"))
            place += len(part)
    return lines
