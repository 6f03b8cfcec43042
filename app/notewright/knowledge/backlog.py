"""What the index has yet to do, and the steps that do it. Any thread may take a step."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING

from notewright.errors import ModelError
from notewright.knowledge import reading, vectors
from notewright.knowledge.tables import Tables
from notewright.knowledge.worker import FAULT, Died, Worker
from notewright.models.embedders import Embedders
from notewright.settings import Settings
from notewright.vault.files import is_markdown

if TYPE_CHECKING:
    from notewright.models.embedder import Embeds

# Notes and chunks in a step: small, so that a pause takes hold soon and no other process waits long.
NOTES, CHUNKS = 250, 16
# How long an embedder that failed is left alone.
RETRY_SECONDS = 30
LIGHT_BYTES = 100_000


class Backlog:
    def __init__(self, root: Path, tables: Tables, embedders: Embedders, settings: Settings) -> None:
        self._root, self._tables, self._embedders, self._settings = root, tables, embedders, settings
        self._lock, self._surveying = threading.Lock(), threading.Lock()
        self._hints = {""}
        # Files to read, the latest last. The number tells whether one changed again while it was read.
        self.notes: dict[str, int] = {}
        self.documents: dict[str, int] = {}
        self._numbers = count()
        self._skip, self._generation = tuple(settings.skip), 0
        self._adopted = ""
        # The settings under which the embedder last failed, when, and why.
        self._failure: tuple[object, float, str] = (None, 0, "")

    @property
    def unread(self) -> int:
        return len(self.notes) + len(self.documents)

    def waiting(self) -> int:
        with self._tables.reading() as database:
            return int(database.query("SELECT count(*) FROM waiting")[0][0])

    def has_vectors(self) -> bool:
        with self._tables.reading() as database:
            return bool(database.query("SELECT 1 FROM signs LIMIT 1"))

    def is_gone(self, path: str) -> bool:
        """Whether the index holds the file only because its turn to be removed has not come."""
        waits = path in self.notes or path in self.documents
        return waits and not reading.look(self._root, path, self._skip)

    def hint(self, paths: Iterable[str]) -> None:
        """These files or folders may have changed. "" is the whole vault."""
        with self._lock:
            self._hints.update(paths)

    def survey(self) -> None:
        """Turn the hints into files to read."""
        with self._surveying:
            with self._tables.reading():
                now = tuple(self._settings.skip), self._tables.generation
            with self._lock:
                hints, self._hints = self._hints, set()
            if now != (self._skip, self._generation):
                hints = {""}
                self._skip, self._generation = now
            try:
                stale = reading.stale_paths(self._tables, self._root, hints, self._skip)
            except BaseException:
                self.hint(hints)
                raise
            with self._lock:
                # What was named goes last, to be read first.
                for path in sorted(stale, key=hints.__contains__):
                    files = self.notes if is_markdown(path) else self.documents
                    files.pop(path, None)
                    files[path] = next(self._numbers)

    def is_light(self, most: int) -> bool:
        """Whether the notes to read are so few and short that parsing them here will not slow the typing."""
        if len(self.notes) > most:
            return False
        with suppress(OSError):
            return sum((self._root / path).stat().st_size for path in list(self.notes)) < LIGHT_BYTES
        return True

    def read_notes(self, worker: Worker | None = None) -> None:
        batch = self._latest(self.notes, NOTES)
        if worker:
            worker.do(read=list(batch), root=str(self._root), skip=self._skip)
        else:
            reading.read(self._tables, self._root, list(batch), self._skip)
        self._done(self.notes, batch)

    def read_document(self, worker: Worker) -> None:
        batch = self._latest(self.documents, 1)
        if not all(reading.settle(self._tables, self._root, path, self._skip) for path in batch):
            try:
                worker.do(read=list(batch), root=str(self._root), skip=self._skip)
            except Died:
                reading.read(self._tables, self._root, list(batch), self._skip, FAULT)
        self._done(self.documents, batch)

    def embedder(self) -> "Embeds | str":
        """The embedder that the index's vectors belong to, or why there is none."""
        setup, when, why = self._failure
        if setup == self._setup() and time.monotonic() < when + RETRY_SECONDS:
            return why
        try:
            embedder = self._embedders.search_embedder()
        except ModelError as error:
            # Looking for a download costs nothing; asking a server may.
            return self.failed(error) if self._settings.embedder.startswith("ollama:") else str(error)
        with self._tables.reading() as database:
            name = vectors.made_by(database)
        if name and name != embedder.name == self._adopted:
            # Taking the index back would have two processes undo each other's work for ever.
            return "Another Notewright process changed the embedder. Open the vault again to use it."
        vectors.adopt(self._tables, embedder.name)
        self._adopted = embedder.name
        return embedder

    def failed(self, error: Exception) -> str:
        self._failure = self._setup(), time.monotonic(), str(error)
        return str(error)

    def embed(self, embedder: "Embeds", worker: Worker | None = None, most: int = CHUNKS) -> int:
        """Returns how many texts were embedded. A failure shows in `embedder`."""
        try:
            if not worker:
                return vectors.embed_some(self._tables, embedder, most)
            name, remote = self._setup()
            return int(worker.do(embed=most, embedder=name, allow_remote=remote, name=embedder.name))
        except (ModelError, Died) as error:
            self.failed(error)
            return 0

    def _setup(self) -> tuple[str, bool]:
        return self._settings.embedder, self._settings.allow_remote

    def _latest(self, files: dict[str, int], most: int) -> dict[str, int]:
        with self._lock:
            return dict(islice(reversed(files.items()), most))

    def _done(self, files: dict[str, int], batch: dict[str, int]) -> None:
        with self._lock:
            for path, number in batch.items():
                if files.get(path) == number:
                    del files[path]
