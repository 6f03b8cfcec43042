"""The text.* capabilities, which find the sentences that matter, so that a model need read no more."""

import re
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pydantic import Field

from notewright.gate.capability import Args, Caller, Capability
from notewright.gate.grant import READ
from notewright.vault.links import link_to
from notewright.vault.markdown import front_length
from notewright.vault.text import bare_lines

if TYPE_CHECKING:
    from notewright.knowledge.passages import Sentence
    from notewright.models.embedder import Embedder

MOST_SENTENCES, LONGEST = 5000, 500
_MARKER = re.compile(r"^(?:[-*+]|\d+[.)]) +")


class SentenceArgs(Args):
    # Notes, documents, search hits or web pages, as their capabilities give them.
    sources: Any = None
    about: str = ""
    limit: int = Field(1000, ge=1, le=1000)


class CompareArgs(Args):
    first: Any
    second: Any


def capabilities(embedder: Callable[[], "Embedder | None"]) -> list[Capability]:
    def sentences(caller: Caller, args: SentenceArgs) -> list[dict[str, Any]]:
        from notewright.knowledge.passages import fits

        found = _sentences(args.sources)
        scores = fits(args.about, found, embedder()) if args.about else [0.0] * len(found)
        ranked = sorted(zip(found, scores, strict=True), key=lambda pair: -pair[1])[: args.limit]
        return [_told(each) | {"fit": round(fit, 3)} for each, fit in ranked]

    def key_points(caller: Caller, args: SentenceArgs) -> list[dict[str, Any]]:
        """Each is the one that adds most of the text's common words to those before it."""
        from notewright.knowledge.passages import terms

        held = {each: terms(each.text) for each in _sentences(args.sources)}
        worth = Counter(word for words in held.values() for word in words)
        chosen: set[Sentence] = set()
        while len(chosen) < min(args.limit, len(held), 20):
            best = max(
                (each for each in held if each not in chosen),
                key=lambda each: sum(worth[word] for word in held[each]) / (len(held[each]) + 8),
            )
            chosen.add(best)
            for word in held[best]:
                worth[word] = 0
        return [_told(each) for each in held if each in chosen]

    about = "Split texts into sentences, those nearest to a topic first."
    return [
        Capability("text.sentences", about, READ, SentenceArgs, sentences),
        Capability(
            "text.key_points", "Pick the sentences that sum a text up.", READ, SentenceArgs, key_points
        ),
        Capability(
            "text.compare", "List the sentences in which two texts differ.", READ, CompareArgs, _compare
        ),
    ]


def _compare(caller: Caller, args: CompareArgs) -> dict[str, Any]:
    from rapidfuzz import fuzz, process

    first, second = ({each.text: each for each in _sentences(source)} for source in (args.first, args.second))
    added, removed, changed = [text for text in second if text not in first], [], []
    for text in (text for text in first if text not in second):
        if near := process.extractOne(text, added, scorer=fuzz.ratio, score_cutoff=65):
            changed.append({"first": text, "second": added.pop(near[2])})
        else:
            removed.append(text)
    return {"same": len(first.keys() & second.keys()), "changed": changed, "removed": removed, "added": added}


def _sentences(sources: Any) -> list["Sentence"]:
    from notewright.knowledge.passages import sentences_of

    def plain(source: Any) -> Any:
        if isinstance(source, list):
            return list(map(plain, source))
        if not isinstance(source, dict):
            return {"path": "", "title": "", "text": str(source or "")}
        source = {"path": source.get("url", ""), "title": ""} | source
        if isinstance(source.get("text"), str) and source.get("line", 1) == 1:
            lines = bare_lines(source["text"])
            source["text"] = "\n" * front_length(lines) + "\n".join(lines[front_length(lines) :])
        return source

    return list({each.text: each for each in sentences_of(plain(sources))[:MOST_SENTENCES]}.values())


def _told(sentence: "Sentence") -> dict[str, Any]:
    path, link = sentence.path, ""
    if "://" in path:
        title = re.sub(r"[\[\]<>\\`]", "", sentence.title) or "source"
        link = f"[{title}](<{re.sub(r'[<> ]', lambda found: f'%{ord(found[0]):X}', path)}>)"
    elif path:
        link = link_to(path) + (f", {sentence.place}" if sentence.place else "")
    text = _MARKER.sub("", sentence.text)[:LONGEST]
    return {"text": text, "path": path, "title": sentence.title, "heading": sentence.heading, "link": link}
