"""What tables know of each file. It is read when first needed, and again only once the file has changed."""

import json
import os
import re
import threading
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from notewright.tables.front import Front, front_of
from notewright.vault import files, markdown
from notewright.vault.text import bare_lines
from notewright.vault.vault import Vault

# Raise it whenever the same file would give other facts.
FORMAT = 3
# How many neighbours are read together. Reading between one row's work and the next is much slower.
BATCH = 200

_LINK = re.compile(
    r"(!?)(?:\[\[([^\[\]\n]+)\]\]|\[[^\[\]\n]*\]\((?:<([^<>\n]+)>|([^()\s]+))(?: \"[^\"\n]*\")?\))"
)
_BINARY = getattr(os, "O_BINARY", 0)
_MAY_HOLD_CODE = re.compile(r"```|~~~|    |\t")


class Body(NamedTuple):
    """What the text below the front matter holds, outside code."""

    # With the embeds.
    links: list[str]
    embeds: list[str]
    tags: list[str]


_NOTHING = Body([], [], [])


class Facts:
    """One file at one time. A change makes new Facts, so comparing identities finds what changed."""

    __slots__ = ("_body", "_front", "_root", "batch", "buffered", "path", "stamp")

    def __init__(self, root: str, path: str, stamp: str = "", buffered: str | None = None) -> None:
        self._root = root
        self.path = path
        self.stamp = stamp
        # An open note's text.
        self.buffered = buffered
        # The files whose front matter is read when this one's is.
        self.batch: list[Facts] | None = None
        self._front: Front | None = None
        self._body: Body | None = None

    def front(self) -> Front:
        return self._front or self._read_batch()

    def _read_batch(self) -> Front:
        batch, texts = self.batch or [self], {}
        for each in batch:
            each.batch = None
            try:
                texts[each] = each._text()
            except OSError as error:
                each.stamp = ""
                each._front = Front({}, {"": f"It cannot be read: {error.strerror}. Check the file."})
        for each, text in texts.items():
            each._front = front_of(text)
        return self.front()

    def body(self) -> Body:
        if self._body is None:
            try:
                self._body = _body_of(self._text())
            except OSError:
                self.stamp, self._body = "", _NOTHING
        return self._body

    def prose(self) -> str:
        """The text below the front matter."""
        with suppress(OSError):
            lines = bare_lines(self._text())
            return "\n".join(lines[markdown.front_length(lines) :]).strip()
        return ""

    def stat(self) -> os.stat_result | None:
        with suppress(OSError):
            return Path(self._root, self.path).stat()
        return None

    def stored(self) -> list[Any] | None:
        worth = self.stamp and self._front and files.is_markdown(self.path)
        return [self.stamp, self._front, self._body] if worth else None

    def restore(self, front: list[Any], body: list[Any] | None) -> None:
        self._front, self._body = Front(*front), Body(*body) if body else None

    def _text(self) -> str:
        if self.buffered is not None or not files.is_markdown(self.path):
            return self.buffered or ""
        # Half the time of open(), which counts when every note is read.
        handle = os.open(f"{self._root}/{self.path}", os.O_RDONLY | _BINARY)
        try:
            data = b""
            while more := os.read(handle, len(data) + 16_384):
                data += more
        finally:
            os.close(handle)
        return files.decode(data)[0]


def _body_of(text: str) -> Body:
    lines = bare_lines(text)
    prose = "\n".join(lines[markdown.front_length(lines) :])
    if not _LINK.search(prose) and not markdown.TAG.search(prose):
        return _NOTHING
    if _MAY_HOLD_CODE.search(prose):
        shape = markdown.outline(text)
        numbered = enumerate(shape.lines[shape.front :], shape.front + 1)
        prose = "\n".join(line for number, line in numbered if number not in shape.code)
    prose = markdown.without_code_spans(prose)
    body = Body([], [], markdown.TAG.findall(prose))
    for bang, wiki, angled, plain in _LINK.findall(prose):
        if wiki or ":" not in angled + plain:
            body.links.append(wiki or unquote(angled or plain))
            body.embeds.extend(body.links[-1:] if bang else [])
    return body


class Store:
    """The facts of every file in the vault. `file` keeps them for the next process, and may be deleted."""

    def __init__(self, vault: Vault, file: Path | None) -> None:
        self._vault = vault
        self._root = str(vault.root)
        self._file = file
        self._facts: dict[str, Facts] | None = None
        self._open: dict[str, str] = {}
        self._saved = b""
        self._announced: set[str] = set()
        self._hearing = threading.Lock()
        self._unsubscribe = vault.subscribe(self._hear)

    def _hear(self, paths: Iterable[str]) -> None:
        with self._hearing:
            self._announced.update(paths)

    def current(self, changed: Iterable[str] = ()) -> dict[str, Facts]:
        """Takes in what the vault announced, and `changed`. A folder there, such as "", lists all anew."""
        with self._hearing:
            paths, self._announced = self._announced | set(changed), set()
        facts, opened = self._facts, self._vault.open_notes()
        texts = {path: self._vault.text_of_listed(path) for path in opened}
        if facts is not None and not paths and texts == self._open:
            return facts
        # Callers keep the dict that they were given.
        facts = dict(facts or {})
        listed = [self._look_at(path, facts) for path in paths]
        if self._facts is None or not all(listed):
            facts = self._scan(facts)
        for path in (self._open.keys() | opened) & facts.keys():
            if texts.get(path) != facts[path].buffered:
                facts[path] = Facts(self._root, path, buffered=texts.get(path))
        self._facts, self._open = facts, texts
        return facts

    def _look_at(self, path: str, facts: dict[str, Facts]) -> bool:
        """False if it takes a listing to tell what changed."""
        file = os.path.join(self._root, path)  # noqa: PTH118
        was_file = facts.pop(path, None) is not None
        if "/." in "/" + path or "\0" in path or Path(path).anchor or not files.is_text(path):
            return False
        # Like the rest of the vault, tables leave symlinks out: they would count a note twice.
        if os.path.realpath(file) == os.path.normpath(file) and os.path.isfile(file):  # noqa: PTH113
            facts[path] = Facts(self._root, path)
            return True
        return was_file and not os.path.lexists(file)

    def _scan(self, old: dict[str, Facts]) -> dict[str, Facts]:
        stored = self._load() if self._facts is None else {}
        facts, unread = {}, []
        for path, entry in files.scan(self._vault.root, wanted=bool)[0].items():
            if entry.real != path:
                continue
            kept = old.get(path)
            if not (kept and entry.stamp and kept.stamp == entry.stamp):
                kept = Facts(self._root, path, entry.stamp)
                if (saved := stored.get(path)) and saved[0] == entry.stamp:
                    kept.restore(saved[1], saved[2])
                elif files.is_markdown(path):
                    unread.append(kept)
            facts[path] = kept
        for start in range(0, len(unread), BATCH):
            batch = unread[start : start + BATCH]
            for each in batch:
                each.batch = batch
        return facts

    def _load(self) -> dict[str, Any]:
        with suppress(OSError):
            head, _, data = self._file.read_bytes().partition(b"\n") if self._file else (b"", b"", b"")
            if head == _head(data):
                self._saved = head
                return dict(json.loads(data))
        return {}

    def close(self) -> None:
        self._unsubscribe()
        if self._file is None or self._facts is None:
            return
        kept = {path: stored for path, facts in self._facts.items() if (stored := facts.stored())}
        data = json.dumps(kept, separators=(",", ":")).encode()
        if (head := _head(data)) != self._saved:
            # It only saves time, so a full disk is no failure.
            with suppress(OSError), files.drafted(self._file, head + b"\n" + data) as draft:
                draft.chmod(0o600)
                draft.replace(self._file)
                self._saved = head


def _head(data: bytes) -> bytes:
    return f"{FORMAT} {len(data)} {zlib.crc32(data)}".encode()
