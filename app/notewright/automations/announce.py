"""Desktop notifications for the inbox's new entries, without Qt."""

import html
import logging
import queue
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from notewright.automations.inbox import Entry
from notewright.strings import clipped

log = logging.getLogger(__name__)

# More entries than this at once are a flood, which is told when it pauses, or has lasted too long.
FEW = 3
PAUSE_SECONDS, LONGEST_FLOOD_SECONDS = 2.5, 60
_APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def notify(title: str, text: str) -> None:
    """Through the system's command, if it has one. The inbox holds the entry either way."""
    if program := shutil.which("notify-send"):
        # It reads backslash escapes in the text, and the desktop then reads markup.
        body = html.escape(text, quote=False).replace("\\", "\\\\")
        command = [program, "--app-name=Notewright", "--", title, body]
    elif program := shutil.which("osascript"):
        command = [program, *(word for line in _APPLESCRIPT for word in ("-e", line)), "--", title, text]
    else:
        return
    nowhere = subprocess.DEVNULL
    try:
        subprocess.run(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, timeout=5, check=False)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        log.warning("No notification was shown: %s", error)


def notifications(news: list[Entry]) -> list[tuple[str, str]]:
    """The title and text of each."""
    if len(news) <= FEW:
        return [(_brief(entry.title, 100), _brief(entry.text, 300)) for entry in news]
    # Reminders and warnings have no run, and matter more than one fire among many.
    first = sorted(news, key=lambda entry: (entry.run is not None, -entry.id))[:FEW]
    lines = [_brief(" ".join(f"{entry.title}: {entry.text}".split()), 90) for entry in first]
    return [(f"{len(news):,} new entries in the inbox", "\n".join(lines))]


def without_links(text: str) -> str:
    """Each wikilink becomes its label, for places where it cannot be followed."""
    return re.sub(r"\[\[(?:[^\[\]|]+\|)?([^\[\]|]+)\]\]", r"\1", text)


def _brief(text: str, most: int) -> str:
    return clipped(_CONTROL.sub(" ", without_links(text)).strip(), most)


class Announcer:
    """Shows news from a thread of its own, so that a slow desktop never delays a fire."""

    def __init__(self, show: Callable[[str, str], object] = notify) -> None:
        self._show = show
        # An empty list ends the thread.
        self._news: queue.SimpleQueue[list[Entry]] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="announcer", daemon=True)
        self._thread.start()

    def announce(self, news: list[Entry]) -> None:
        if news:
            self._news.put(list(news))

    def close(self) -> None:
        """What it holds is shown first."""
        self._news.put([])
        self._thread.join()

    def _serve(self) -> None:
        more = True
        while more and (news := self._news.get()):
            deadline = time.monotonic() + LONGEST_FLOOD_SECONDS
            with suppress(queue.Empty):
                while more and len(news) > FEW and time.monotonic() < deadline:
                    news += (later := self._news.get(timeout=PAUSE_SECONDS))
                    more = bool(later)
            for title, text in notifications(news):
                self._show(title, text)
