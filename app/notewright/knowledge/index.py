"""Search over the vault's notes and documents, and the work of keeping up with them."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal, TypeVar

from notewright.cancel import Cancel
from notewright.errors import BadInput, ModelError, NotewrightError
from notewright.gate.grant import Grant
from notewright.knowledge import ranking, vectors
from notewright.knowledge.backlog import Backlog
from notewright.knowledge.query import Query, Scope, parse
from notewright.knowledge.ranking import Hit
from notewright.knowledge.tables import Broken, Tables
from notewright.knowledge.worker import Worker
from notewright.models.embedders import Embedders
from notewright.runs.events import Emit, Progress, ignore
from notewright.settings import Settings
from notewright.strings import storable
from notewright.vault.vault import Vault

T = TypeVar("T")
Work = Literal["", "reading", "embedding"]

EVERYWHERE = Grant()
MOST_HITS = 10_000
# What a search spends on catching up, in seconds. With no background work: on documents, and on embedding.
DOCUMENT_SECONDS, EMBED_SECONDS = 10.0, 2.0
# With it, on notes and again on embedding.
BRIEF_SECONDS = 0.2
# A search embeds nothing of a backlog of more chunks than this, or than FEW if the background is at it.
SMALL_BACKLOG = 300
# The background thread leaves more notes or chunks than this to its child.
FEW = 20
# In seconds: how often it looks at the settings, walks the vault in case the watcher missed something,
# reports progress, and tries again after an error.
IDLE, RESCAN, REPORT, RETRY = 2.0, 600.0, 0.25, 30.0


@dataclass(frozen=True)
class IndexStatus:
    # Notes and documents in the index, their chunks, and how many of those have a vector.
    notes: int = 0
    chunks: int = 0
    embedded: int = 0
    working: Work = ""
    # Files while reading, chunks while embedding.
    done: int = 0
    total: int = 0
    paused: bool = False
    # Why search goes by keywords alone, or "".
    keywords_only: str = ""
    # Each file that cannot be indexed, and why.
    skipped: dict[str, str] = field(default_factory=dict)
    # Files known to have changed that search does not see yet.
    unread: int = 0
    # What has stopped the background work, such as a full disk, or "".
    error: str = ""


class Index:
    def __init__(self, vault: Vault, folder: Path, embedders: Embedders, settings: Settings) -> None:
        self._vault = vault
        self._tables = Tables(folder)
        self._backlog = Backlog(vault.root, self._tables, embedders, settings)
        self._subscribers: dict[object, Callable[[IndexStatus], None]] = {}
        self._workers: set[Worker] = set()
        self._lock, self._wake = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None
        self._following = self._paused = self._closed = False
        self._holds = 0
        # The background's work, and the most of it that was left at any time.
        self._work: tuple[Work, int] = ("", 0)
        self._error = ""

    def search(
        self, query: str, k: int = 5, grant: Grant = EVERYWHERE, folders: Sequence[str] = ()
    ) -> list[Hit]:
        """The best passages for any typed text, best first, from the files as they are on disk now."""
        k, asked = _checked(k), parse(query)
        if not (asked.terms or asked.filters):
            return []

        def best() -> list[Hit]:
            self._catch_up()
            embedder, vector = self._backlog.embedder(), None
            if asked.terms and not isinstance(embedder, str) and self._backlog.has_vectors():
                try:
                    [vector] = vectors.packed(embedder, [asked.text])
                    self._tables.load_distances()
                except ModelError as error:
                    self._backlog.failed(error)
            with self._tables.reading() as database:
                if isinstance(embedder, str) or vectors.made_by(database) != embedder.name:
                    vector = None
                return ranking.search(database, asked, vector, Scope(asked, grant, folders), k)

        with self.yielding():
            return self._present(self._mending(best), grant)

    def related(self, path: str, k: int = 8) -> list[Hit]:
        """The best passage of each of the files nearest to this one."""
        k = _checked(k)
        with suppress(BadInput):
            path = self._vault.real(path)
        path = storable(path)

        def nearest() -> list[Hit]:
            self._catch_up()
            if by_meaning := not isinstance(self._backlog.embedder(), str):
                self._tables.load_distances()
            with self._tables.reading() as database:
                others = Scope(Query("", []), EVERYWHERE, but=path)
                return ranking.related(database, path, others, by_meaning, k)

        with self.yielding():
            return self._present(self._mending(nearest), EVERYWHERE)

    def status(self) -> IndexStatus:
        return self._mending(self._status)

    def refresh(
        self, embed: bool = True, emit: Emit = ignore, cancel: Cancel | None = None
    ) -> dict[str, int]:
        """Do all that there is to do. Counts the files and chunks held, and the texts embedded just now."""
        backlog, cancel = self._backlog, cancel or Cancel()

        def work() -> int:
            backlog.hint([""])
            backlog.survey()
            total, embedded = backlog.unread, 0
            with self._worker() as worker, cancel.calling(worker.stop):
                while backlog.unread:
                    cancel.check()
                    emit(Progress("Reading files", max(total - backlog.unread, 0), total))
                    backlog.read_notes() if backlog.notes else backlog.read_document(worker)
            total = left = backlog.waiting()
            while (
                embed and not isinstance(embedder := backlog.embedder(), str) and (left := backlog.waiting())
            ):
                cancel.check()
                total = max(total, left)
                emit(Progress("Embedding passages", total - left, total))
                embedded += backlog.embed(embedder)
            return embedded

        try:
            with self.yielding():
                embedded = self._mending(work)
        except NotewrightError:
            cancel.check()
            raise
        status = self.status()
        return {"notes": status.notes, "chunks": status.chunks, "embedded": embedded}

    def start(self) -> None:
        """Follow the vault and embed, in the background. Call it again to have new settings seen at once."""
        with self._lock:
            if not self._thread:
                self._thread = threading.Thread(target=self._background, name="index", daemon=True)
                self._thread.start()
        self._wake.set()

    def pause(self) -> None:
        self._paused = True
        self._wake.set()

    def resume(self) -> None:
        self._paused = False
        self._wake.set()

    @contextmanager
    def yielding(self) -> Iterator[None]:
        """Background work rests inside, once its present step has ended."""
        with self._lock:
            self._holds += 1
        try:
            yield
        finally:
            with self._lock:
                self._holds -= 1
            if self._work[0]:
                self._wake.set()

    def subscribe(self, callback: Callable[[IndexStatus], None]) -> Callable[[], None]:
        """Hear of each new status, on the background thread. Returns the function that ends it."""
        key = object()
        self._subscribers[key] = callback
        self._wake.set()

        def unsubscribe() -> None:
            self._subscribers.pop(key, None)

        return unsubscribe

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._subscribers.clear()
            for worker in self._workers:
                worker.stop()
        self._wake.set()
        self._tables.close()
        if self._thread and self._thread is not threading.current_thread():
            # It may be waiting for a server, and can do no more harm.
            self._thread.join(timeout=2)

    def _present(self, hits: list[Hit], grant: Grant) -> list[Hit]:
        return [hit for hit in hits if grant.can_read(hit["path"]) and not self._backlog.is_gone(hit["path"])]

    def _mending(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except Broken as error:
            self._tables.discard(error.generation)
        return work()

    @contextmanager
    def _worker(self) -> Iterator[Worker]:
        worker = Worker(self._tables)
        with self._lock:
            self._workers.add(worker)
            if self._closed:
                worker.stop()
        try:
            yield worker
        finally:
            worker.end()
            with self._lock:
                self._workers.remove(worker)

    def _catch_up(self) -> None:
        """Do what a search needs done first, and no more than it can afford."""
        backlog, background = self._backlog, self._thread is not None
        if not self._following:
            backlog.hint([""])
        backlog.survey()
        in_time = _within(BRIEF_SECONDS)
        while backlog.notes:
            backlog.read_notes()
            if background and not in_time():
                break
        if backlog.documents and not background:
            in_time = _within(DOCUMENT_SECONDS)
            with self._worker() as worker:
                while backlog.documents and in_time():
                    backlog.read_document(worker)
        in_time = _within(BRIEF_SECONDS if background else EMBED_SECONDS)
        while not isinstance(embedder := backlog.embedder(), str) and not self._paused and in_time():
            if not 0 < backlog.waiting() <= (FEW if background else SMALL_BACKLOG):
                break
            backlog.embed(embedder, most=4)

    def _status(self) -> IndexStatus:
        embedder = self._backlog.embedder()
        with self._tables.reading() as database:
            [(notes, chunks, embedded, waiting)] = database.query(
                "SELECT count(*), coalesce(sum(chunks), 0), (SELECT count(*) FROM signs), "
                "(SELECT count(*) FROM waiting) FROM files WHERE skipped = '' OR chunks"
            )
            skipped = dict(sorted(database.query("SELECT path, skipped FROM files WHERE skipped != ''")))
        why = embedder if isinstance(embedder, str) else ""
        if waiting and not (embedded or why):
            why = "No passage is embedded yet." + ("" if self._thread else " Run `notewright index`.")
        (work, total), unread = self._work, self._backlog.unread
        if work == "embedding":
            total = embedded + waiting
        done = embedded if work == "embedding" else max(total - unread, 0)
        # An empty note has nothing to embed.
        counts = notes, chunks, chunks - waiting if embedded else 0
        return IndexStatus(*counts, work, done, total, self._paused, why, skipped, unread, self._error)

    def _changed(self, paths: set[str]) -> None:
        self._backlog.hint(paths)
        self._wake.set()

    def _background(self) -> None:
        self._vault.subscribe(self._changed)
        # Without a watcher, each search walks the vault.
        with suppress(NotewrightError):
            self._vault.watch()
            self._backlog.hint([""])
            self._following = True
        told: dict[object, IndexStatus] = {}
        scanned, reported = _within(RESCAN), _within(0)
        with self._worker() as worker:
            while not self._closed:
                self._wake.clear()
                if not scanned():
                    self._backlog.hint([""])
                    scanned = _within(RESCAN)
                try:
                    before = self._work[0]
                    step = self._mending(lambda: self._next_step(worker))
                    if not (step and reported() and before == self._work[0]):
                        told, reported = self._tell(told, self.status()), _within(REPORT)
                    if step:
                        self._mending(step)
                    self._error = ""
                except Exception as error:
                    if self._closed:
                        return
                    if not isinstance(error, NotewrightError):
                        logging.getLogger(__name__).exception("Indexing failed")
                    self._error, self._work, step = str(error) or type(error).__name__, ("", 0), None
                    last = next(iter(told.values()), IndexStatus())
                    told = self._tell(told, replace(last, working="", error=self._error))
                if not step:
                    if self._paused or not self._work[0]:
                        worker.end()
                    self._wake.wait(RETRY if self._error else IDLE)

    def _next_step(self, worker: Worker) -> Callable[[], object] | None:
        """None if there is nothing to do, or it is time to rest."""
        backlog = self._backlog
        backlog.survey()
        step: Callable[[], object] | None = None
        if backlog.unread:
            self._work = "reading", max(backlog.unread, self._work[1] if self._work[0] == "reading" else 0)
            if backlog.notes:
                step = partial(backlog.read_notes, None if backlog.is_light(FEW) else worker)
            else:
                step = partial(backlog.read_document, worker)
        elif not isinstance(embedder := backlog.embedder(), str) and (waiting := backlog.waiting()):
            self._work = "embedding", 0
            step = partial(backlog.embed, embedder, worker if waiting > FEW or worker.is_running else None)
        else:
            self._work = "", 0
        return None if self._paused or self._holds else step

    def _tell(self, told: dict[object, IndexStatus], status: IndexStatus) -> dict[object, IndexStatus]:
        subscribers = dict(self._subscribers)
        for key, callback in subscribers.items():
            try:
                if told.get(key) != status:
                    callback(status)
            except Exception:
                logging.getLogger(__name__).exception("A subscriber to the index failed")
        return dict.fromkeys(subscribers, status)


def _checked(k: int) -> int:
    if k < 1:
        raise BadInput("Ask for at least one result.")
    return min(k, MOST_HITS)


def _within(seconds: float) -> Callable[[], bool]:
    """Gives a test of whether that much time has yet to pass."""
    end = time.monotonic() + seconds
    return lambda: time.monotonic() < end
