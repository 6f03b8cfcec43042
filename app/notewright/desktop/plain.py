"""A line of Markdown as a reader sees it, for the rows of a list."""

import re

from notewright.vault.links import split_link

LINK = re.compile(r"!?\[\[[^\[\]]+\]\]|!?\[([^\[\]]*)\]\((?:[^()]|\([^()]*\))*\)")
_LEAD = r"^(?:\s*(?:#{1,6}\s|>|[-*+]\s|\[.\]\s|\[![\w-]+\][+-]?(?:\s|$)))+"
# Only at the edge of a word, so that "a == b" and "a==b" stay.
_PAIRED = r"(?<!\w)(?:==|~~)(?!\s)|(?<!\s)(?:==|~~)(?!\w)"
_MARKS = re.compile(rf"{_LEAD}|{_PAIRED}|\*\*|`")


def unmarked(text: str) -> str:
    """Its links stay as they are written."""
    return _MARKS.sub("", text)


def plain(text: str) -> str:
    def words(link: re.Match[str]) -> str:
        name, part, shown = split_link(link[0])
        return link[1] if link[1] is not None else shown or " › ".join(filter(None, (name, part)))

    return unmarked(LINK.sub(words, text))
