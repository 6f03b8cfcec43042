"""Firing what is due. Of the processes that share a vault, the one with the lease does."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial

from filelock import FileLock, Timeout

from notewright.automations.fires import Fires
from notewright.automations.inbox import Entry
from notewright.automations.registry import Automation, id_of
from notewright.automations.reminders import Reminders
from notewright.cancel import Cancel
from notewright.errors import NotewrightError
from notewright.runs.run import Run
from notewright.settings import is_paused
from notewright.vault.files import is_document

log = logging.getLogger(__name__)

# It looks at the clock this often rather than sleeping until a fire, so that it notices sleep and new zones.
TICK_SECONDS = 1.0
# In case the watcher misses a change.
WALK_SECONDS = 600
Job = Callable[[Cancel], Run | None]


class Scheduler:
    def __init__(
        self,
        fires: Fires,
        reminders: Reminders,
        tidy: Callable[[], None],
        prepare: Callable[[], None],
        upkeep: Job,
    ) -> None:
        """It calls `tidy` and the slower `upkeep` now and then, and `prepare` before each fire."""
        self._upkeep = upkeep
        self._fires = fires
        self._reminders = reminders
        self._tidy = tidy
        self._prepare = prepare
        self._lease = FileLock(fires.state.path.with_name("scheduler.lock"), mode=0o600, thread_local=False)
        self._stop = Cancel()
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()
        self._changed: set[str] = set()
        self._walk_at = 0.0
        self._known: dict[str, Automation] = {}
        self._version: object = None
        # When each schedule is next due from its cursor. It holds while the clock runs on in one zone.
        self._due_at: dict[tuple[str, datetime], float] = {}
        self._clock_was: tuple[float, timedelta | None] = (0, None)
        self._jobs: dict[str, Future[None]] = {}
        self._reported: object = None
        # One slow model call must not hold up the fires that need no model.
        self._slow, self._quick = (ThreadPoolExecutor(n, "fire") for n in (1, 2))

    @property
    def has_lease(self) -> bool:
        return self._lease.is_locked

    def run_due(self, cancel: Cancel) -> list[Run]:
        """One round, in this thread. It needs no lease, since a fire can be claimed only once."""
        self._fires.release_dropped()
        self._reminders.deliver(self._fires.clock())
        self._fires.registry.refresh()
        self._due_at = {}
        runs = []
        # In this order, so that a fire that was interrupted ends before the next one is due.
        for jobs in (self._abandoned, self._due):
            self._look()
            runs += [job(cancel) for job in jobs().values() if not cancel.is_set() and not is_paused()]
        self._tell_hidden()
        self._tidy()
        if not is_paused():
            self._upkeep(cancel)
        return [run for run in runs if run]

    def start(self, announce: Callable[[list[Entry]], None]) -> None:
        """Schedule in the background until `close`. `announce` is given the inbox's new entries."""
        if not self._thread:
            self._fires.vault.subscribe(self._note_changes)
            self._thread = threading.Thread(
                target=self._serve, args=(announce,), name="scheduler", daemon=True
            )
            self._thread.start()

    def close(self) -> None:
        """Fires that are running stop, and carry on at the next start."""
        self._stop.set()
        if self._thread:
            self._thread.join()
        for pool in (self._slow, self._quick):
            pool.shutdown(cancel_futures=True)
        self._lease.release(force=True)

    def tick(self) -> None:
        """Take the lease if it is free, and with it start what is due."""
        self._fires.release_dropped()
        if not self.has_lease:
            with suppress(Timeout):
                self._lease.acquire(blocking=False)
            if not self.has_lease:
                return
        self._reminders.deliver(self._fires.clock())
        with self._lock:
            changed, self._changed = self._changed, set()
        if walking := time.monotonic() >= self._walk_at:
            self._fires.vault.watch()
            self._due_at = {}
        # If the refresh fails, these changes are lost, and so the next tick walks.
        walk_at, self._walk_at = time.monotonic() + WALK_SECONDS if walking else self._walk_at, 0
        self._fires.registry.refresh(None if walking else changed)
        self._walk_at = walk_at
        self._look()
        self._jobs = {key: job for key, job in self._jobs.items() if not job.done()}
        for key, job in (self._abandoned() | self._due()).items():
            if key not in self._jobs:
                pool = self._slow if self._known[key].permissions.needs_model else self._quick
                self._jobs[key] = pool.submit(self._guarded, job)
        if walking:
            self._tell_hidden()
            self._tidy()
            if "" not in self._jobs:
                self._jobs[""] = self._slow.submit(self._guarded, self._upkeep)

    def _look(self) -> None:
        if self._version != (version := (self._fires.state.version(), self._fires.registry.version)):
            self._known = {each.key: each for each in self._fires.registry.all()}
            self._tell_lapses()
            self._version = version

    def _abandoned(self) -> dict[str, Job]:
        fires = self._fires
        return {
            key: partial(fires.recover, run)
            for key, (run, announced) in fires.history.open().items()
            if key in self._known and not is_paused() and fires.is_abandoned(run, announced)
        }

    def _due(self) -> dict[str, Job]:
        if is_paused():
            return {}
        fires, now, unended = self._fires, self._fires.clock(), self._fires.history.open()
        stamp, jobs = now.timestamp(), dict[str, Job]()
        runs_on = stamp >= self._clock_was[0] and now.utcoffset() == self._clock_was[1]
        known, due_at = self._due_at if runs_on else {}, {}
        for key, each in self._known.items():
            schedule, cursor = each.block.schedule, each.cursor
            if each.status != "active" or not schedule or not cursor:
                continue
            at = due_at[each.meaning, cursor] = known.get((each.meaning, cursor), 0)
            if stamp < at or (each.rests_until and each.is_resting(now)):
                continue
            moved, due, _ = schedule.check(cursor, now)
            if moved == cursor:
                due_at[each.meaning, cursor] = schedule.due_at(cursor, now)
            elif due and key not in unended:
                jobs[key] = partial(fires.fire, key)
            elif not due or not fires.is_abandoned(*unended[key]):
                fires.skip(each)
        self._due_at, self._clock_was = due_at, (stamp, now.utcoffset())
        return jobs

    def _tell_lapses(self) -> None:
        """An approved automation must not just fall silent."""
        state = self._fires.state
        for key, told in state.query("SELECT key, told FROM automations WHERE meaning != ''"):
            if key not in self._known or self._known[key].approved != told:
                continue
            # Its note may have been changed and approved again since the watcher last reported.
            if (each := self._fires.registry.fresh(key)) and (each.approved or each.error):
                with state.transaction():
                    sql = "UPDATE automations SET told = ?1 WHERE key = ?2 AND told != ?1 RETURNING key"
                    if state.query(sql, not each.approved, key) and not each.approved:
                        self._fires.inbox.add(f"{each.id} has stopped", each.error, each.path)

    def _tell_hidden(self) -> None:
        """Only now and then, since typing a fence above a block hides it for a moment."""
        state = self._fires.state
        sql = "SELECT key, path, identity FROM automations WHERE meaning != '' AND NOT told"
        for key, path, identity in state.query(sql):
            if key in self._known or self._fires.registry.fresh(key):
                continue
            why = f"Its block in {path} lies in a comment or an open fence, or the note cannot be read."
            with state.transaction():
                if state.query("UPDATE automations SET told = 1 WHERE key = ? AND NOT told RETURNING 1", key):
                    self._fires.inbox.add(f"{id_of(key, identity)} has stopped", why, path)

    def _note_changes(self, paths: set[str]) -> None:
        with self._lock:
            self._changed |= {path for path in paths if not is_document(path)}

    def _guarded(self, job: Job) -> None:
        with self._reporting():
            # It may have queued since before the switch was set.
            if not is_paused():
                self._prepare()
                job(self._stop)

    def _serve(self, announce: Callable[[list[Entry]], None]) -> None:
        while not self._stop.is_set():
            with self._reporting():
                self.tick()
            with self._reporting():
                if news := self._fires.inbox.take_news():
                    announce(news)
            self._stop.wait(TICK_SECONDS - time.time() % TICK_SECONDS)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """A full disk or an unplugged vault passes. The schedule must outlive it, and not flood the log."""
        try:
            yield
        except Exception as error:
            if self._reported != (report := (str(error), time.monotonic() // WALK_SECONDS)):
                self._reported = report
                log.error("The scheduler: %s", error, exc_info=not isinstance(error, NotewrightError))
