"""Highlighted code, in a few classes that each medium colours."""

from html import escape

from pygments.lexers import get_lexer_by_name
from pygments.token import Token, is_token_subtype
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
    pieces = hued(code.removesuffix("\n"), language)
    html = "".join(
        f'<span class="{hue}">{escape(text)}</span>' if hue else escape(text) for hue, text in pieces
    )
    # HTML drops a newline that opens a <pre>.
    lead = " " if code.startswith("\n") or not html else ""
    return f"<pre>{lead}{html}</pre>"


def hued(code: str, language: str) -> list[tuple[str, str]]:
    """The code in pieces that join to it, each after its hue. Plain text has none."""
    if not language or len(code) > _MOST:
        return [("", code)]
    try:
        tokens = list(get_lexer_by_name(language, stripnl=False).get_tokens(code + "\n"))
    except ClassNotFound:
        return [("", code)]
    # A few lexers change or skip text.
    if "".join(text for _, text in tokens) != code + "\n":
        return [("", code)]
    tokens = [each for each in tokens if each[1]]
    tokens[-1] = tokens[-1][0], tokens[-1][1].removesuffix("\n")
    return [
        (next((hue for kind, hue in _HUES if is_token_subtype(token, kind)), ""), text)
        for token, text in tokens
    ]
