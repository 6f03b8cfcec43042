"""Finds candidates by keyword and by meaning, and ranks their passages by both."""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from notewright.knowledge.chunks import WORDS, size_of
from notewright.knowledge.query import Query, Scope, terms_of
from notewright.knowledge.tables import FILE_SHIFT, ids_of
from notewright.knowledge.tokens import UNSPACED, spaced
from notewright.knowledge.vectors import Vector
from notewright.store.database import Damaged, Database, to_json
from notewright.vault.files import title_of
from notewright.vault.matching import SLIP, slip
from notewright.vault.words import stem

Hit = dict[str, Any]

# Each side offers this many candidates. Meaning picks them from SIFTED times as many, found by signs alone.
POOL, SIFTED = 40, 10
MOST_CORRECTIONS, MOST_CORRECTED = 3, 8
# The keywords' share of a score, and the share of that which is the passage's own and not its span's.
KEYWORDS, OWN_WORDS = 0.65, 0.2
# Keywords get their full share if a span holds this much of the query. One stray word must not beat meaning.
COVERED = 0.5
# Cosines: below the first a passage is not found by meaning alone; below the second, even the best is weak.
UNRELATED, SURE = 0.25, 0.5
# What each further passage of a file is worth, so that one note does not fill the list.
FURTHER = 0.8
RELATED_TERMS = 12

_CLOSING_HASHES = re.compile(r"(?<=\s)#+$")


@dataclass
class Passage:
    id: int
    span: int
    path: str
    place: str
    line: int
    headings: str
    text: str
    # None until it is embedded.
    cosine: float | None
    # The weight of the query's terms that it holds.
    words: float = 0.0
    score: float = 0.0


def search(database: Database, query: Query, vector: Vector | None, scope: Scope, k: int) -> list[Hit]:
    """The best passages, best first."""
    if not query.terms:
        return _listing(database, scope, k) if query.filters else []
    return _hits(*_ranked(database, query, vector, scope, max(POOL, k)), k, FURTHER)


def related(database: Database, path: str, scope: Scope, by_meaning: bool, k: int) -> list[Hit]:
    """The best passage of each of the files most like this one."""
    found = database.query("SELECT id FROM files WHERE path = ?", path)
    if not found:
        return []
    own = "FROM chunks LEFT JOIN vectors USING (hash) WHERE id BETWEEN ? AND ? LIMIT 200"
    rows = database.query(f"SELECT text, vector {own}", *ids_of(found[0][0]))
    vector = None
    if by_meaning and (vectors := [each for _, each in rows if each]):
        import numpy as np

        mean = np.mean([np.frombuffer(each, np.float32) for each in vectors], axis=0)
        vector = mean.tobytes(), np.packbits(mean > 0).tobytes()
    lines = [title_of(path), *(line for text, _ in rows for line in text.split("\n"))]
    counts = Counter(
        term for line in lines for term in terms_of(line) if len(term) > 2 and not term.isdigit()
    )
    often = dict(counts.most_common(100))
    # A term that no other span holds leads nowhere.
    rarity = _rarity(database, list(often), least=2)
    terms = sorted(rarity, key=lambda term: -rarity[term] * (1 + math.log(often[term])))[:RELATED_TERMS]
    return _hits(*_ranked(database, Query("", terms), vector, scope, max(POOL, 4 * k)), k, further=0)


def _ranked(
    database: Database, query: Query, vector: Vector | None, scope: Scope, pool: int
) -> tuple[list[Passage], dict[int, Passage]]:
    """The passages that were found, with scores, and all the passages of their spans."""
    rarity = _rarity(database, query.terms)
    unknown = [term for term in query.terms if term not in rarity and not query.phrases][:MOST_CORRECTED]
    meant = [_corrections(database, term) for term in unknown]
    asked = sum(rarity.values()) + len(unknown) * max(rarity.values(), default=0)
    rarity |= _rarity(database, [word for words in meant for word in words])
    by_words = _by_words(database, list(rarity), query.phrases, scope, pool * SIFTED)
    # A phrase is a demand that meaning cannot meet.
    near = _by_meaning(database, vector, scope, pool) if vector and not query.phrases else []
    spans = {*list(by_words)[:pool], *(span for span, _ in near)}
    passages = _passages(database, spans, vector)

    stems = {_stemmed(term): weight for term, weight in rarity.items()}
    phrases = [_stemmed(phrase) for phrase in query.phrases]
    within: dict[int, list[Passage]] = defaultdict(list)
    for each in passages:
        within[each.span].append(each)
    held = max((_weigh(within[span], stems, phrases) for span in within if span in by_words), default=0)
    meaning = 1 - KEYWORDS * min(1, held / (COVERED * asked) if asked else held) ** 2

    scores = list(by_words.values())
    best, floor = (scores[0], scores[-1] if len(scores) == pool * SIFTED else 0) if scores else (1, 0)
    most_words = max((each.words for each in passages), default=0) or 1
    cosines = [each.cosine for each in passages if each.cosine is not None]
    top = max([*cosines, SURE])
    bottom = min(near[-1][1] if len(near) == pool else 0, top - 0.1)
    found: list[Passage] = []
    for span, members in within.items():
        span_words = (by_words[span] - floor) / (best - floor or 1) if span in by_words else 0
        for each in members:
            each.score = (1 - OWN_WORDS) * span_words + OWN_WORDS * each.words / most_words
            # Until a passage is embedded, its words speak for its meaning too.
            if each.cosine is not None:
                each.score += meaning * ((each.cosine - bottom) / (top - bottom) - each.score)
            if not each.text:
                # BM25 favours what is short, but an empty note answers nothing.
                each.score /= 4
        fits = [p for p in members if p.words or (not phrases and (p.cosine or 0) >= UNRELATED)]
        # A span may have been found by its title alone.
        found += fits or ([max(members, key=lambda p: p.score)] if span in by_words else [])
    return found, {each.id: each for each in passages}


def _weigh(span: list[Passage], stems: dict[str, float], phrases: list[str]) -> float:
    """Set each passage's `words`. Returns the weight of the terms that the span and its path hold."""
    whole = _stemmed(spaced(span[0].path))
    for each in span:
        text, headings = _stemmed(spaced(each.text)), _stemmed(spaced(each.headings))
        whole += text + headings
        if not phrases or any(phrase in text for phrase in phrases):
            each.words = sum(w if s in text else w / 2 if s in headings else 0 for s, w in stems.items())
    return sum(weight for each, weight in stems.items() if each in whole)


def _stemmed(words: str) -> str:
    return f" {' '.join(map(stem, words.split()))} "


def _rarity(database: Database, terms: list[str], least: int = 1) -> dict[str, float]:
    """The weights of those terms that are in at least so many spans."""
    # Counting a common word to the end would take as long as the search.
    counting = "SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT 2000)"
    counts = {term: database.query(counting, f'"{term}"')[0][0] for term in terms}
    [(files,)] = database.query("SELECT count(*) FROM files")
    total = max([files, *counts.values()])
    return {term: math.log(1 + total / count) for term, count in counts.items() if count >= least}


def _corrections(database: Database, term: str) -> list[str]:
    """The notes' words that a term which no note holds may be a slip for."""
    if not term.isalpha() or UNSPACED.match(term):
        return []
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    [(alike,)] = database.query(
        "SELECT group_concat(word, ' ') FROM spellings WHERE word >= ?1 AND word < char(unicode(?1) + 1) "
        "AND abs(length(word) - ?2) <= 2",
        term[0],
        len(term),
    )
    near = process.extract(term, (alike or "").split(), scorer=OSA.distance, score_cutoff=3, limit=20)
    # The spellings outlive the notes that they came from.
    held = _rarity(database, [word for word, *_ in near if slip(term, word) == SLIP])
    return sorted(held, key=held.__getitem__)[:MOST_CORRECTIONS]


def _by_words(
    database: Database, terms: list[str], phrases: list[str], scope: Scope, most: int
) -> dict[int, float]:
    """Spans and their BM25 scores, best first."""
    if not terms:
        return {}
    any_term = " OR ".join(f'"{term}"' for term in terms)
    return dict(
        database.query(
            f"SELECT rowid, -bm25(words, 2, 1, 1) AS score FROM words WHERE words MATCH ? AND {scope.chunks} "
            "ORDER BY score DESC LIMIT ?",
            " AND ".join([f"({any_term})", *(f'"{phrase}"' for phrase in phrases)]),
            *scope.values,
            most,
        )
    )


def _by_meaning(database: Database, vector: Vector, scope: Scope, most: int) -> list[tuple[int, float]]:
    """The spans and cosines of the nearest chunks, best first."""
    near = database.query(
        "SELECT span, 1 - vec_distance_cosine(vector, ?) AS cosine FROM ("
        f"SELECT id FROM signs WHERE {scope.chunks} "
        "ORDER BY vec_distance_hamming(vec_bit(bits), vec_bit(?)) LIMIT ?"
        ") CROSS JOIN chunks USING (id) CROSS JOIN vectors USING (hash) ORDER BY cosine DESC LIMIT ?",
        vector[0],
        *scope.values,
        vector[1],
        most * SIFTED,
        most,
    )
    if any(cosine is None for _, cosine in near):
        raise Damaged("A vector holds something that is not a number.")
    return near


def _passages(database: Database, spans: set[int], vector: Vector | None) -> list[Passage]:
    cosine = "(SELECT 1 - vec_distance_cosine(vector, ?2) FROM vectors WHERE hash = chunks.hash)"
    rows = database.query(
        f"SELECT chunks.id, span, files.path, place, line, headings, text, {cosine if vector else '?2'} "
        f"FROM json_each(?1) AS spans CROSS JOIN files ON files.id = value >> {FILE_SHIFT} "
        # A span ends where the next begins.
        "CROSS JOIN chunks ON chunks.id >= value AND chunks.id < coalesce("
        "(SELECT rowid FROM words WHERE rowid > value ORDER BY rowid LIMIT 1), 1 << 62)",
        to_json(sorted(spans)),
        vector[0] if vector else None,
    )
    return [Passage(*row) for row in rows]


def _hits(found: list[Passage], passages: dict[int, Passage], k: int, further: float) -> list[Hit]:
    def order(each: Passage) -> tuple[float, str, int]:
        return -each.score, each.path, each.id

    taken: Counter[str] = Counter()
    for each in sorted(found, key=order):
        each.score = math.exp(each.score - 1) * further ** taken[each.path]
        taken[each.path] += 1
    hits: list[Hit] = []
    for each in sorted(found, key=order):
        if len(hits) < k and each.score and each.id in passages:
            del passages[each.id]
            hits.append(_hit(each.path, each.place, each.headings, *_widened(each, passages), each.score))
    return hits


def _widened(passage: Passage, unused: dict[int, Passage]) -> tuple[int, str]:
    """The line and text of a short paragraph with the neighbours that fit, which are then used up."""
    line, text = passage.line, passage.text
    for step in (1, -1):
        near = unused.get(passage.id + step)
        while near and (near.place, near.headings) == (passage.place, passage.headings):
            (start, first), (following, second) = sorted([(line, text), (near.line, near.text)])
            gap = following - start - first.count("\n")
            # What lies in a wider gap may be a rule, an ask block or a reply.
            if gap not in (1, 2) or size_of(first) + size_of(second) > WORDS:
                break
            line, text = start, first + "\n" * gap + second
            del unused[near.id]
            near = unused.get(near.id + step)
    return line, text


def _listing(database: Database, scope: Scope, k: int) -> list[Hit]:
    """For filters without words: how each file begins."""
    rows = database.query(
        "SELECT path, place, headings, line, text FROM files CROSS JOIN chunks "
        f"ON chunks.id = files.id << {FILE_SHIFT} WHERE {scope.files} ORDER BY path LIMIT ?",
        *scope.values,
        k,
    )
    return [_hit(path, place, headings, line, text, 1.0) for path, place, headings, line, text in rows]


def _hit(path: str, place: str, headings: str, line: int, text: str, score: float) -> Hit:
    heading = _CLOSING_HASHES.sub("", headings.rpartition("\n")[2]).strip()
    where = {"title": title_of(path), "place": place, "heading": heading}
    return {"path": path, "line": line, "text": text, "score": score} | where
