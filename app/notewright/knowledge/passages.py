"""Choosing the sentences of the vault that are worth a place in a prompt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from typing import Any

from notewright.models.embedder import Embedder
from notewright.vault.matching import SLIP, slip
from notewright.vault.tasks import parse_task
from notewright.vault.text import bare_lines
from notewright.vault.words import STOP_WORDS, stem, words_of

# The least that a sentence must fit a query: when a search was asked for, and when not.
SOUGHT, UNASKED = 0.3, 0.5
# How far behind the best sentence another may be: with an embedder, and by words alone.
BEHIND, BEHIND_IN_WORDS = 0.1, 0.3
# The part of a fit that comes from shared words rather than from meaning.
WORDING = 0.25
MOST_CHOSEN = 4
MOST_WORDS = 130
PASSAGE_WORDS = 300
# Of more sentences than this, only those that share most words with the query are embedded.
MOST_EMBEDDED = 80

THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")
_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)\s+(?=[^a-z])|(?<=[。！？])")
_HEADING = re.compile(r" {0,3}#{1,6} +(.*)")
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)]) ")
_RULE = re.compile(r"[\s|:-]*")
_LEANS = re.compile(r"(?i)(?:he|she|they|it|its|his|her|their|this|that|these|those|both|but|so|then)\b")


@dataclass(frozen=True)
class Sentence:
    # Empty for context that came from no file.
    path: str
    title: str
    place: str
    line: int
    heading: str
    text: str

    @property
    def in_full(self) -> str:
        return ": ".join(filter(None, (self.title, self.heading, self.text)))


def sentences_of(result: Any) -> list[Sentence]:
    """The sentences of a hit, a note, a document or a list of them. Any other result has none."""
    if isinstance(result, list):
        return [sentence for each in result for sentence in sentences_of(each)]
    if not (isinstance(result, dict) and all(isinstance(result.get(k), str) for k in ("path", "title"))):
        return []
    if isinstance(result.get("parts"), list):
        named = {key: result[key] for key in ("path", "title")}
        return sentences_of([named | part for part in result["parts"] if isinstance(part, dict)])
    return _split(result) if isinstance(result.get("text"), str) else []


def _split(hit: dict[str, Any]) -> list[Sentence]:
    found: list[Sentence] = []
    heading = str(hit.get("heading", ""))
    columns: list[str] = []
    first = hit["line"] if isinstance(hit.get("line"), int) else 1
    for number, (before, line) in enumerate(pairwise(["", *bare_lines(hit["text"])]), first):
        cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", line.strip().strip("|"))]
        pieces = []
        if titled := _HEADING.fullmatch(line):
            heading = titled[1].strip()
        elif task := parse_task(line):
            # In words: a small model misreads the signs.
            due = f", due {task.due}" if task.due else ""
            pieces = [f"- {'To do' if task.is_open else task.status.capitalize()}: {task.text}{due}"]
        elif columns and not any(cells):
            columns = columns if line.strip() else []
        elif line.strip() and _RULE.fullmatch(line):
            above = before if "|" in line else ""
            columns = [cell.strip() for cell in above.strip().strip("|").split("|")] if above else []
            found = found[:-1] if columns else found
        elif line.lstrip().startswith("|") and len(cells) == len(columns):
            pieces = ["; ".join(f"{name}: {cell}" for name, cell in zip(columns, cells, strict=True) if cell)]
        else:
            pieces = [line] if _ITEM.match(line) or "|" in line else _END.split(line)
        where = (hit["path"], hit["title"], str(hit.get("place", "")), number)
        under = "" if heading == hit["title"] else heading
        found += [Sentence(*where, under, piece.strip()) for piece in pieces if piece.strip()]
    return found


def terms(text: str) -> set[str]:
    return {word for word in words_of(THOUSANDS.sub("", text)) if word not in STOP_WORDS}


def shared(wanted: set[str], text: str) -> set[str]:
    """The words that the text holds, in some form or with a slip of the keys."""
    held = terms(text)
    stems = set(map(stem, held))
    return {w for w in wanted if stem(w) in stems or any(w[0] == h[0] and slip(w, h) == SLIP for h in held)}


def _respelt(query: str, held: set[str]) -> str:
    """A word that is mistyped means nothing to an embedder."""
    stems = set(map(stem, held))

    def mended(match: re.Match[str]) -> str:
        word = match[0].lower()
        if word in STOP_WORDS or stem(word) in stems:
            return match[0]
        return min((h for h in held if word[0] == h[0] and slip(word, h) == SLIP), default=match[0])

    return re.sub(r"\w+", mended, query)


def fits(query: str, sentences: Sequence[Sentence], embedder: Embedder | None) -> list[float]:
    """How well each sentence fits the query, from about 0 to 1."""
    wanted = terms(query)
    wording = [len(shared(wanted, each.in_full)) / max(len(wanted), 1) for each in sentences]
    if not embedder or not sentences:
        return wording
    best = sorted(range(len(sentences)), key=lambda i: -wording[i])[:MOST_EMBEDDED]
    texts = [sentences[i].in_full for i in best]
    vectors = embedder.embed([_respelt(query, terms(" ".join(texts))), *texts])
    meaning = dict(zip(best, (vectors[1:] * vectors[0]).sum(axis=1).tolist(), strict=True))
    return [WORDING * share + (1 - WORDING) * meaning.get(i, 0) for i, share in enumerate(wording)]


def relevant(
    query: str, sentences: Sequence[Sentence], embedder: Embedder | None, least: float
) -> list[Sentence]:
    """The sentences that fit best, with those that they need beside them. The best source comes first."""
    sentences = list(dict.fromkeys(sentences))
    scores = fits(query, sentences, embedder)
    least = max(least, max(scores, default=0) - (BEHIND if embedder else BEHIND_IN_WORDS))
    best = [i for i in sorted(range(len(scores)), key=lambda i: -scores[i]) if scores[i] >= least]
    best = best[:MOST_CHOSEN]
    kept: list[int] = []
    words = 0
    beside = [j for i in best[:2] for j in _beside(sentences, i)]
    for i in dict.fromkeys(best + beside):
        words += _words(sentences[i])
        if kept and words > MOST_WORDS:
            break
        kept.append(i)
    sources = list(dict.fromkeys((sentences[i].path, sentences[i].place) for i in kept))
    return sorted(
        (sentences[i] for i in sorted(kept)),
        key=lambda each: (sources.index((each.path, each.place)), each.line),
    )


def passages(
    query: str, sentences: Sequence[Sentence], embedder: Embedder | None, least: float
) -> list[Sentence]:
    """The best sentences of the sources that fit, as many as a passage holds. The best source comes first."""
    sentences = list(dict.fromkeys(sentences))
    scores = fits(query, sentences, embedder)
    ranked = sorted(range(len(scores)), key=lambda i: -scores[i])
    least = max(min(least, SOUGHT), max(scores, default=0) - 2 * (BEHIND if embedder else BEHIND_IN_WORDS))
    paths = list(dict.fromkeys(sentences[i].path for i in ranked if scores[i] >= least))[:MOST_CHOSEN]
    ranked = [i for i in ranked if sentences[i].path in paths]
    totals = accumulate(_words(sentences[i]) for i in ranked)
    kept = [i for i, total in zip(ranked, totals, strict=True) if total <= PASSAGE_WORDS] or ranked[:1]
    return sorted((sentences[i] for i in sorted(kept)), key=lambda each: (paths.index(each.path), each.line))


def _words(sentence: Sentence) -> int:
    return max(len(sentence.text.split()), len(sentence.text) // 8)


def _beside(sentences: Sequence[Sentence], at: int) -> list[int]:
    """The neighbours that a sentence leans on or that lean on it, and the rest of its list."""
    one = sentences[at]

    def near(i: int, other: int) -> bool:
        if not 0 <= i < len(sentences) or abs(sentences[i].line - sentences[other].line) > 2:
            return False
        return (sentences[i].path, sentences[i].place, sentences[i].heading) == (
            one.path,
            one.place,
            one.heading,
        )

    found = [at - 1] if near(at - 1, at) and _LEANS.match(one.text) else []
    if near(at + 1, at) and (sentences[at + 1].line == one.line or _LEANS.match(sentences[at + 1].text)):
        found.append(at + 1)
    for way in (1, -1) if _ITEM.match(one.text) else (1,) if one.text.endswith(":") else ():
        i = at + way
        while near(i, i - way) and _ITEM.match(sentences[i].text):
            found.append(i)
            i += way
    return found


def quote(sentences: Sequence[Sentence]) -> str:
    blocks = []
    for (title, heading), group in groupby(sentences, lambda each: (each.title, each.heading)):
        head = " ".join(filter(None, (title and f"[[{title}]]", heading)))
        blocks.append("\n".join(filter(None, [head, *(each.text for each in group)])))
    return "\n\n".join(blocks)
