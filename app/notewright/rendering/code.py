"""Highlighted code, in a few classes that each medium colours."""

from html import escape

from pygments.lexers import get_lexer_by_name
from pygments.token import Token
from pygments.util import ClassNotFound

# Longer code is shown plain.
_MOST = 100_000
# The first that fits a token gives its hue.
_HUES = (
    (Token.Comment, "grey"),
    (Token.Keyword, "purple"),
    (Token.Operator.Word, "purple"),
    (Token.String, "green"),
    (Token.Generic.Inserted, "green"),
    (Token.Generic.Deleted, "red"),
    (Token.Generic.Heading, "blue"),
    (Token.Number, "orange"),
    (Token.Name.Function, "blue"),
    (Token.Name.Class, "blue"),
    (Token.Name.Tag, "blue"),
    (Token.Name.Builtin, "teal"),
    (Token.Name.Attribute, "teal"),
    (Token.Name.Decorator, "orange"),
)


def code_html(code: str, language: str = "") -> str:
    # HTML drops a newline that opens a <pre>.
    lead = " " if code.startswith("\n") else ""
    return f"<pre>{lead}{_highlighted(code.removesuffix(chr(10)), language) or ' '}</pre>"


def _highlighted(code: str, language: str) -> str:
    if not language or len(code) > _MOST:
        return escape(code)
    try:
        tokens = list(get_lexer_by_name(language, stripnl=False).get_tokens(code + "\n"))
    except ClassNotFound:
        return escape(code)
    # A few lexers change or skip text.
    if "".join(text for _, text in tokens) != code + "\n":
        return escape(code)
    tokens[-1] = tokens[-1][0], tokens[-1][1].removesuffix("\n")
    hued = ((next((hue for kind, hue in _HUES if token in kind), ""), escape(text)) for token, text in tokens)
    return "".join(f'<span class="{hue}">{text}</span>' if hue else text for hue, text in hued)
