"""Firing what is due. Of the processes that share a vault, the one with the lease does."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from filelock import FileLock, Timeout

from notewright.automations.fires import FIRST_REST_SECONDS, MOST_FAILURES, Fires
from notewright.automations.inbox import Entry
from notewright.automations.registry import Automation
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
    def __init__(self, fires: Fires, reminders: Reminders, tidy: Callable[[], None]) -> None:
        """`tidy` is called now and then by the process that schedules."""
        self._fires = fires
        self._reminders = reminders
        self._tidy = tidy
        self._lease = FileLock(fires.state.path.with_name("scheduler.lock"), thread_local=False)
        self._stop = Cancel()
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()
        self._changed: set[str] = set()
        self._walk_at = 0.0
        self._known: list[Automation] = []
        self._version: object = None
        self._jobs: dict[str, Future[Run | None]] = {}
        # One slow model call must not hold up the fires that need no model.
        self._slow, self._quick = (ThreadPoolExecutor(n, "fire") for n in (1, 2))

    @property
    def has_lease(self) -> bool:
        return self._lease.is_locked

    def run_due(self, cancel: Cancel) -> list[Run]:
        """One round, in this thread. It needs no lease, since a fire can be claimed only once."""
        self._fires.registry.refresh()
        self._tidy()
        runs = []
        # Twice, so that a fire that was interrupted ends before the next one is due.
        for recovering in (True, False):
            unended = self._fires.open()
            for key, job in self._due().items():
                if recovering == (key in unended) and not cancel.is_set():
                    runs.append(job(cancel))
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
        if not self.has_lease:
            with suppress(Timeout):
                self._lease.acquire(blocking=False)
            if not self.has_lease:
                return
        with self._lock:
            changed, self._changed = self._changed, set()
        if time.monotonic() >= self._walk_at:
            self._fires.vault.watch()
            self._fires.registry.refresh()
            self._tidy()
            self._walk_at = time.monotonic() + WALK_SECONDS
        elif changed or self._fires.registry.is_behind():
            self._fires.registry.refresh(changed or None)
        self._jobs = {key: job for key, job in self._jobs.items() if not job.done()}
        due, slow = self._due(), {each.key for each in self._known if each.permissions.chosen}
        for key in due.keys() - self._jobs.keys():
            self._jobs[key] = (self._slow if key in slow else self._quick).submit(self._guarded, due[key])

    def _due(self) -> dict[str, Job]:
        fires, now = self._fires, self._fires.clock()
        self._reminders.deliver(now)
        if self._version != (version := (fires.state.version(), fires.registry.version)):
            self._version, self._known = version, fires.registry.all()
            self._tell_lapses()
        if is_paused():
            return {}
        unended = fires.open()
        jobs: dict[str, Job] = {
            key: partial(fires.recover, key, run) for key, run in unended.items() if fires.is_abandoned(run)
        }
        for each in self._known:
            # A rest further off than any can be comes from a clock that was wrong.
            resting = 0 < each.rests_until - now.timestamp() <= FIRST_REST_SECONDS * 2**MOST_FAILURES
            if each.status != "active" or not each.block.schedule or not each.cursor or resting:
                continue
            cursor, due, _ = each.block.schedule.check(each.cursor, now)
            if due and each.key not in unended:
                jobs[each.key] = partial(fires.fire, each.key)
            elif cursor != each.cursor and each.key not in jobs:
                fires.skip(each)
        return jobs

    def _tell_lapses(self) -> None:
        """An approved automation must not just fall silent."""
        state = self._fires.state
        told = dict(state.query("SELECT key, told FROM automations WHERE meaning != ''"))
        for each in self._known:
            if each.key in told and told[each.key] == each.approved:
                with state.transaction():
                    sql = "UPDATE automations SET told = ?1 WHERE key = ?2 AND told != ?1 RETURNING key"
                    if state.query(sql, not each.approved, each.key) and not each.approved:
                        self._fires.inbox.add(f"{each.id} has stopped", each.error, each.path)

    def _note_changes(self, paths: set[str]) -> None:
        with self._lock:
            self._changed |= {path for path in paths if not is_document(path)}

    def _guarded(self, job: Job) -> Run | None:
        try:
            return job(self._stop)
        except Exception as error:
            _report(error)
            return None

    def _serve(self, announce: Callable[[list[Entry]], None]) -> None:
        reported = ""
        while not self._stop.is_set():
            try:
                self.tick()
                if news := self._fires.inbox.take_news():
                    announce(news)
                reported = ""
            except Exception as error:
                # A full disk or an unplugged vault passes. The schedule must outlive it.
                if reported != str(error):
                    _report(error)
                reported, self._walk_at = str(error), 0
            self._stop.wait(TICK_SECONDS - time.time() % TICK_SECONDS)


def _report(error: Exception) -> None:
    log.error("The scheduler: %s", error, exc_info=not isinstance(error, NotewrightError))
