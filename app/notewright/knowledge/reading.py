"""Finds the files that changed, and puts their text in the index."""

import fnmatch
import hashlib
import os
import re
import stat
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

from notewright.errors import BadInput
from notewright.folders import MOST_BYTES
from notewright.knowledge.chunks import Chunk, cut, size_of
from notewright.knowledge.formats import limits
from notewright.knowledge.tables import FILE_SHIFT, Tables, ids_of
from notewright.knowledge.tokens import spaced
from notewright.store.database import Database, to_json
from notewright.strings import fold
from notewright.vault import files
from notewright.vault.markdown import passed_limit

SPAN_WORDS = 400
# With more hints than this, one walk of the vault is quicker than a look at each.
MOST_HINTS = 500
Known = tuple[int, str, str]


@dataclass
class Reading:
    """A file as it was found. Without `seen`, it does not belong in the index."""

    path: str
    seen: os.stat_result | None = None
    stamp: str = ""
    digest: str = ""
    tags: Sequence[str] = ()
    # Why it is left out, wholly or in part.
    skipped: str = ""
    # Rows for `chunks` and `words`, numbered from 0. None if the content is what the index holds.
    chunks: list[tuple[int, int, str, int, bytes | None, str, str]] | None = None
    spans: list[tuple[int, str, str, str]] = field(default_factory=list)


@lru_cache(maxsize=4)
def _skipping(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """Matches "/path/" where a pattern names the file, or a folder that it is in."""
    usable = (fold(each).strip().replace("\\", "/").removeprefix("./") for each in patterns)
    globs = (
        # As in .gitignore, only a pattern with a slash in front or inside is tied to the vault's root.
        ("/" if "/" in each.rstrip("/") and not each.startswith("**/") else "*/")
        + each.removeprefix("**/").strip("/")
        + "/*"
        for each in usable
        if each.strip("/")
    )
    return re.compile("|".join(map(fnmatch.translate, globs)) or "(?!)")


def is_skipped(path: str, skip: tuple[str, ...]) -> bool:
    return bool(skip) and bool(_skipping(skip).match(f"/{fold(path)}/"))


def stale_paths(tables: Tables, root: Path, hints: Collection[str], skip: tuple[str, ...]) -> list[str]:
    """The files that may differ from the index, at or below these paths. "" is the whole vault."""
    stale: list[str] = []
    for hint in [""] if "" in hints or len(hints) > MOST_HINTS else hints:
        if files.is_note_or_document(hint):
            stale.append(hint)
        with tables.reading() as database:
            # "0" is the character after "/".
            below = "WHERE path > ?1 || '/' AND path < ?1 || '0'" if hint else "WHERE ?1 = ''"
            indexed = dict(database.query(f"SELECT path, stamp FROM files {below}", hint))
        found = files.scan(root, hint, files.is_note_or_document)[0] if os.path.isdir(root / hint) else {}  # noqa: PTH112
        # A symlink's target is indexed under its own name, where scope can see it.
        stamps = {p: each.stamp for p, each in found.items() if each.real == p and not is_skipped(p, skip)}
        stale += [
            path for path in indexed | stamps if not stamps.get(path) or stamps[path] != indexed.get(path)
        ]
    return stale


def read(tables: Tables, root: Path, paths: Sequence[str], skip: tuple[str, ...], fault: str = "") -> None:
    """Bring these files' rows up to date. With a `fault`, they are recorded as skipped for that reason."""
    with tables.reading() as database:
        known = _known(database, paths)
    # Parsing comes before the transaction, so that other processes get their turn to write.
    folders = {folder: _is_plain(root, folder) for folder in {path.rpartition("/")[0] for path in paths}}
    renamed = _renamed(root, known)
    readings = [
        _read(f"{root}/{path}", path, known.get(path), fault)
        if folders[path.rpartition("/")[0]] and path not in renamed and not is_skipped(path, skip)
        else Reading(path)
        for path in paths
    ]
    words = set(" ".join(text for each in readings for span in each.spans for text in span[1:]).split())
    with tables.writing() as database:
        _write(database, root, readings)
        spellings = to_json([word for word in words if word.isalpha() and 2 < len(word) < 30])
        database.query("INSERT OR IGNORE INTO spellings SELECT value FROM json_each(?) ORDER BY 1", spellings)


def settle(tables: Tables, root: Path, path: str, skip: tuple[str, ...]) -> bool:
    """Bring a document's row up to date if that takes no parsing, because it is gone or as it was."""
    with tables.reading() as database:
        known = _known(database, [path]).get(path)
    seen = look(root, path, skip)
    if not seen:
        with tables.writing() as database:
            _write(database, root, [Reading(path)])
        return True
    return bool(known and known[1] == files.stamp_of(seen))


def look(root: Path, path: str, skip: tuple[str, ...]) -> os.stat_result | None:
    """None unless the file belongs in the index."""
    return None if is_skipped(path, skip) or _renamed(root, [path]) else _look(f"{root}/{path}")


def _renamed(root: Path, paths: Collection[str]) -> set[str]:
    """Those that their folders do not list. On macOS and Windows, a name in its old case still opens."""

    @cache
    def names(folder: str) -> set[str]:
        with suppress(OSError):
            return set(os.listdir(root / folder))  # noqa: PTH208
        return set()

    def is_listed(path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return not path or (name in names(folder) and is_listed(folder))

    return {path for path in paths if not is_listed(path)}


def _is_plain(root: Path, folder: str) -> bool:
    """False if the way to the folder leads through a symlink."""
    return os.path.realpath(root / folder) == str(root / folder)


def _known(database: Database, paths: Sequence[str]) -> dict[str, Known]:
    rows = database.query(
        "SELECT path, id, stamp, digest FROM files WHERE path IN (SELECT value FROM json_each(?))",
        to_json(paths),
    )
    return {path: (file, stamp, digest) for path, file, stamp, digest in rows}


def _look(file: str) -> os.stat_result | None:
    try:
        seen = os.lstat(file)
    except OSError:
        return None
    return seen if stat.S_ISREG(seen.st_mode) else None


def _read(file: str, path: str, known: Known | None, fault: str) -> Reading:
    if not (seen := _look(file)):
        return Reading(path)
    reading = Reading(path, seen, files.stamp_of(seen) if files.is_settled(seen) else "")
    name, is_note = path.rpartition("/")[2], files.is_markdown(path)
    try:
        if is_note and seen.st_size > MOST_BYTES:
            raise BadInput(f"{name} is over {MOST_BYTES // 1_000_000} MB. Split it into smaller notes.")
        if seen.st_size > limits.FILE_BYTES:
            # Before its digest, which would take seconds.
            raise BadInput(f"{name} {limits.too_large(f'{limits.FILE_BYTES // limits.MB} MB')}")
        with open(file, "rb") as stream:  # noqa: PTH123 (a Path for each note is a tenth of the first open)
            data = stream.read() if is_note else b""
            digest = hashlib.sha256(data) if is_note else hashlib.file_digest(stream, "sha256")
        reading.digest = digest.hexdigest()[:32]
        if known and known[2] == reading.digest:
            return reading
        if fault:
            raise BadInput(f"{name} {fault}")
        if is_note:
            text = files.decode(data)[0]
            chunks, reading.tags = cut(text)
            if limit := passed_limit(text):
                reading.skipped = (
                    f"{name} has front matter that is not read: {limit}. Its words are searched, "
                    "but its tags and aliases count nowhere else. Shorten it."
                )
            parts = [("", chunks or [Chunk(1, (), "")])]
        else:
            from notewright.knowledge.documents import extract

            parts = [(part.place, cut(part.text, markdown=False).chunks) for part in extract(Path(file))]
        if sum(len(chunks) for _, chunks in parts) >> FILE_SHIFT:
            raise BadInput(f"{name} has over a million paragraphs. Split it into smaller files.")
        _fill(reading, parts)
    except OSError as error:
        # The cause may pass without the file changing.
        reading.stamp, reading.chunks = "", []
        reading.skipped = f"{name} cannot be read: {error.strerror}. Check the file and its folder."
    except BadInput as error:
        reading.skipped, reading.chunks = str(error), []
    return reading


def _fill(reading: Reading, parts: list[tuple[str, list[Chunk]]]) -> None:
    rows = reading.chunks = []
    title, folder = spaced(files.title_of(reading.path)), reading.path.rpartition("/")[0]
    for place, chunks in parts:
        for span in _spans(chunks):
            first = len(rows)
            for line, above, text in span:
                headings = "\n".join(above)
                # The title is left out, so that a renamed note keeps its vectors.
                key = hashlib.sha256(f"{headings}\0{text}".encode()).digest()[:16] if text else None
                rows.append((len(rows), first, place, line, key, headings, text))
            context = " ".join([folder, place if place.startswith("sheet") else "", *span[0].headings])
            body = "\n".join(chunk.text for chunk in span)
            reading.spans.append((first, title, spaced(context), spaced(body)))


def _spans(chunks: list[Chunk]) -> list[list[Chunk]]:
    spans: list[list[Chunk]] = []
    size = SPAN_WORDS
    for chunk in chunks:
        if size >= SPAN_WORDS:
            spans.append([])
            size = 0
        spans[-1].append(chunk)
        size += size_of(chunk.text)
    return spans


def _write(database: Database, root: Path, readings: list[Reading]) -> None:
    known, fresh = _known(database, [each.path for each in readings]), []
    for each in readings:
        file, _, digest = known.get(each.path, (0, "", None))
        if each.seen and file:
            now = _look(f"{root}/{each.path}")
            if not now or files.stamp_of(now) != files.stamp_of(each.seen):
                # It has changed again, and another reader may have put in the newer text.
                database.query("UPDATE files SET stamp = '' WHERE id = ?", file)
                continue
            if digest == each.digest and (digest or not each.stamp):
                database.query("UPDATE files SET stamp = ? WHERE id = ?", each.stamp, file)
                continue
        if file:
            database.query("DELETE FROM files WHERE id = ?", file)
            for table in ("words", "chunks", "signs", "waiting"):
                database.query(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", *ids_of(file))
        if each.chunks is not None:
            fresh.append(each)
    if fresh:
        _insert(database, fresh)


def _insert(database: Database, readings: list[Reading]) -> None:
    """Table by table and with rising ids, or FTS5 would write a segment for each row."""
    [(last,)] = database.query("SELECT coalesce(max(seq), 0) FROM sqlite_sequence")
    numbered = list(enumerate(readings, last + 1))
    many = database.connection.executemany
    many(
        "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (file, r.path, r.stamp, r.digest, fold(r.path), _tags(r.tags), len(r.chunks or ()), r.skipped)
            for file, r in numbered
        ],
    )
    many(
        "INSERT INTO chunks VALUES (?1 + ?2, ?1 + ?3, ?4, ?5, ?6, ?7, ?8)",
        [(file << FILE_SHIFT, *row) for file, each in numbered for row in each.chunks or ()],
    )
    start = (last + 1) << FILE_SHIFT
    database.query(
        "INSERT INTO signs SELECT id, bits FROM chunks JOIN vectors USING (hash) WHERE id >= ?", start
    )
    database.query(
        "INSERT INTO waiting SELECT id FROM chunks WHERE id >= ? AND hash NOTNULL "
        "AND id NOT IN (SELECT id FROM signs)",
        start,
    )
    many(
        "INSERT INTO words (rowid, title, context, body) VALUES (?1 + ?2, ?3, ?4, ?5)",
        [(file << FILE_SHIFT, *row) for file, each in numbered for row in each.spans],
    )


def _tags(tags: Sequence[str]) -> str:
    """As " a/ b/c/", so that " b/" finds a tag and those nested in it."""
    return "".join(f" {fold(tag)}/" for tag in tags)
