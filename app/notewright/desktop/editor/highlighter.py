"""Markdown styling, a line at a time. It only colours: what can run is the backend parser's to say."""

import re
from enum import IntEnum

from PySide6.QtGui import QColor, QFont, QSyntaxHighlighter, QTextBlock, QTextCharFormat, QTextDocument

from notewright.desktop.editor.offsets import to_qt
from notewright.desktop.theme import colors, mono_font
from notewright.vault.markdown import REPLY_HEADER


class Kind(IntEnum):
    TEXT = 0
    QUOTE = 1
    REPLY = 2
    FRONT = 3
    FRONT_END = 4
    CODE = 5
    CODE_END = 6
    ASK = 7
    ASK_END = 8
    AUTOMATION = 9


# A block's state is its kind. Inside a fence it also holds the fence's shape.
_KIND, _TILDES, _QUOTED, _LENGTH = 15, 16, 32, 64

WIKILINK = re.compile(r"!?\[\[([^\[\]|]+)(?:\|[^\[\]]*)?\]\]")
_QUOTE = re.compile(r"[ \t]*(?:>[ \t]*)+")
_FENCE = re.compile(r"((?:[ \t>]|[-*+] |\d{1,9}[.)] )*)(`{3,}(?=[^`]*$)|~{3,})(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]+|$)")
_RULE = re.compile(r" {0,3}([-*_=])(?: *\1){2,} *$")
_ITEM = re.compile(r"[ \t]*([-*+]|\d{1,9}[.)])[ \t]+(\[(.)\](?= |$))?")
_KEY = re.compile(r"[^\s:#-][^:]*:(?= |$)")
_LIVE = {"ask": Kind.ASK, "automation": Kind.AUTOMATION}
_SETTING = re.compile(r"[ \t>]*(?P<key>\w+:)?")
_COMMENT = re.compile(r"(?<!\S)#.*")
# Each alternative's name is a style for its group. The rest of the match is markers.
_INLINE = re.compile(
    r"(?<!`)(?P<ticks>`+)(?P<code>[^`].*?)(?<!`)(?P=ticks)(?!`)"
    r"|\\(?P<plain>[^\w\s])"
    r"|(?P<faint><!--.*?-->|%%.*?%%)"
    r"|!?\[\[(?:[^\[\]|]+\|)?(?P<wikilink>[^\[\]]+)\]\]"
    r"|!?\[(?P<link>[^\[\]]*)\]\([^()]*(?:\([^()]*\)[^()]*)*\)"
    r"|(?P<url>\bhttps?://[^\s<>]*[^\s<>.,;:!?)])"
    r"|(?<!\S)(?P<tag>#(?!\d+\b)[\w/-]+)"
    r"|\*\*\*(?P<both>[^\s*][^*]*)(?<!\s)\*\*\*"
    r"|(?P<pair>\*\*|\b__)(?P<bold>[^\s*_].{0,500}?)(?<!\s)(?P=pair)"
    r"|(?P<one>\*|\b_)(?P<italic>[^\s*_].{0,500}?)(?<!\s)(?P=one)(?!(?<=_)\w)"
    r"|~~(?P<struck>[^\s~][^~]*)~~"
    r"|==(?P<marked>[^\s=][^=]*)=="
)
_NESTING = {"both", "bold", "italic", "struck", "marked"}
_HEADING_SIZES = (1.7, 1.38, 1.18, 1.06, 1.0, 1.0)
# A longer line is data, such as an embedded image, and styling it would slow typing.
_LONGEST = 5000


def kind_of(block: QTextBlock) -> Kind:
    return Kind(max(block.userState(), 0) & _KIND) if block.isValid() else Kind.TEXT


class Highlighter(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self._styles: dict[str, QTextCharFormat] = {}
        self._merged: dict[tuple[str, ...], QTextCharFormat] = {}
        self._line = ""
        self.restyle()

    def restyle(self) -> None:
        self._styles = _styles(self.document().defaultFont().pointSizeF())
        self._merged = {}
        self.rehighlight()

    def highlightBlock(self, text: str) -> None:
        self._line = text
        before = max(self.previousBlockState(), 0)
        kind = before & _KIND
        if kind == Kind.FRONT:
            state = self._front_matter(text)
        elif kind in (Kind.CODE, Kind.ASK, Kind.AUTOMATION) and (not before & _QUOTED or _QUOTE.match(text)):
            state = self._fenced(text, before)
        elif text.rstrip() == "---" and self.currentBlock().blockNumber() == 0:
            self._paint(0, len(text), "mono", "marker")
            state = Kind.FRONT
        else:
            state = self._markdown(text, in_reply=kind == Kind.REPLY)
        self.setCurrentBlockState(int(state))

    def _front_matter(self, text: str) -> int:
        if text.rstrip() in ("---", "..."):
            self._paint(0, len(text), "mono", "marker")
            return Kind.FRONT_END
        self._paint(0, len(text), "mono")
        if key := _KEY.match(text):
            self._paint(0, key.end(), "mono", "muted")
        for link in WIKILINK.finditer(text):
            self._paint(*link.span(), "mono", "wikilink")
        return Kind.FRONT

    def _fenced(self, text: str, state: int) -> int:
        rest = text.lstrip(" \t>" if state & _QUOTED else " \t").rstrip()
        asking = state & _KIND == Kind.ASK
        if len(rest) >= state // _LENGTH and not rest.strip("~" if state & _TILDES else "`"):
            self._paint(0, len(text), "mono", "muted")
            return Kind.CODE_END if state & _KIND == Kind.CODE else Kind.ASK_END
        if asking:
            self._inline(0, len(text), ())
        else:
            self._paint(0, len(text), "mono")
        if state & _KIND == Kind.AUTOMATION and (setting := _SETTING.match(text)):
            if setting["key"]:
                self._paint(*setting.span("key"), "mono", "wikilink")
            if (setting["key"] or "").lower() != "do:" and (comment := _COMMENT.search(text)):
                self._paint(*comment.span(), "mono", "muted")
        return state

    def _markdown(self, text: str, in_reply: bool) -> int:
        quote = _QUOTE.match(text)
        start = quote.end() if quote else 0
        if quote and REPLY_HEADER.search(text):
            self._paint(0, start, "marker")
            self._inline(start, len(text), ("small", "muted"))
            return Kind.REPLY
        kind = Kind.TEXT if not quote else Kind.REPLY if in_reply else Kind.QUOTE
        if kind != Kind.REPLY and (fence := _FENCE.match(text)):
            fenced = _LIVE.get("".join(fence[3].split()[:1]), Kind.CODE)
            self._paint(0, len(text), "mono", "muted")
            if fenced != Kind.CODE:
                self._paint(*fence.span(3), "mono", "box")
            shape = _TILDES * (fence[2][0] == "~") + _QUOTED * (">" in fence[1])
            return fenced + shape + _LENGTH * min(len(fence[2]), _LONGEST)
        self._paint(0, start, "marker")
        if heading := _HEADING.match(text, start):
            size = f"h{len(heading[1])}"
            self._paint(start, heading.end(), size, "marker")
            self._inline(heading.end(), len(text), (size,))
        elif _RULE.match(text, start):
            self._paint(start, len(text), "marker")
        elif item := _ITEM.match(text, start):
            closed = item[3] in ("x", "X", "-")
            self._paint(*item.span(1), "muted")
            if item[2]:
                self._paint(*item.span(2), "mono", "muted" if closed else "box")
            self._inline(item.end() + closed, len(text), ("muted", "struck") if closed else ())
        else:
            self._inline(start, len(text), ("muted",) if kind == Kind.QUOTE else ())
        return kind

    def _inline(self, start: int, end: int, styles: tuple[str, ...]) -> None:
        if styles:
            self._paint(start, end, *styles)
        if end - start > _LONGEST:
            return
        for match in _INLINE.finditer(self._line, start, end):
            style = match.lastgroup
            assert style is not None
            self._paint(*match.span(), *styles, "marker")
            if style in _NESTING:
                self._inline(*match.span(style), (*styles, style))
            else:
                self._paint(*match.span(style), *styles, style)

    def _paint(self, start: int, end: int, *styles: str) -> None:
        if styles not in self._merged:
            self._merged[styles] = QTextCharFormat()
            for style in styles:
                self._merged[styles].merge(self._styles[style])
        first = to_qt(self._line, start)
        self.setFormat(first, to_qt(self._line, end) - first, self._merged[styles])


def _styles(size: float) -> dict[str, QTextCharFormat]:
    def style(
        ink: str = "", wash: str = "", scale: float = 0, *, alpha: int = 255, flags: str = ""
    ) -> QTextCharFormat:
        made = QTextCharFormat()
        if ink:
            color = QColor(ink)
            color.setAlpha(alpha)
            made.setForeground(color)
        if wash:
            made.setBackground(QColor(wash))
        if scale:
            made.setFontPointSize(size * scale)
        for flag in flags.split():
            match flag:
                case "bold":
                    made.setFontWeight(QFont.Weight.Bold)
                case "italic":
                    made.setFontItalic(True)
                case "struck":
                    made.setFontStrikeOut(True)
                case "underlined":
                    made.setFontUnderline(True)
                case "mono":
                    made.setFontFamilies([mono_font().family()])
        return made

    c = colors()
    return {
        "plain": style(),
        "marker": style(c.muted, alpha=175),
        "muted": style(c.muted),
        "faint": style(c.muted, alpha=110),
        "small": style(scale=0.88),
        "mono": style(scale=0.9, flags="mono"),
        "code": style(wash=c.code, scale=0.9, flags="mono"),
        "box": style(c.accent, flags="bold"),
        "wikilink": style(c.accent),
        "link": style(c.accent, flags="underlined"),
        "url": style(c.accent, flags="underlined"),
        "tag": style(c.accent, c.tint),
        "marked": style(wash=c.added),
        "bold": style(flags="bold"),
        "italic": style(flags="italic"),
        "both": style(flags="bold italic"),
        "struck": style(flags="struck"),
        **{f"h{level}": style(scale=scale, flags="bold") for level, scale in enumerate(_HEADING_SIZES, 1)},
    }
