"""`serve`: schedules with no window."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from notewright.cli.automations import warn_if_paused
from notewright.cli.inbox import entry_text
from notewright.cli.options import JsonOption, VaultOption, open_workspace
from notewright.cli.output import say, say_json, tell
from notewright.cli.session import Session

if TYPE_CHECKING:
    from notewright.automations.inbox import Entry
    from notewright.workspace import Workspace

LOOK_SECONDS = 1


def serve(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Fire automations and deliver reminders until stopped."""
    from notewright.automations.announce import Announcer

    announced = 0

    def announce(news: list["Entry"]) -> None:
        nonlocal announced
        announced += len(news)
        announcer.announce(news)
        for entry in news:
            (tell if as_json else say)(entry_text(entry))

    with _until_signal() as stopped, closing(Announcer()) as announcer, open_workspace(vault) as workspace:
        Session(workspace, as_json)  # It says if prompts will leave this machine.
        workspace.scheduler.start(announce)
        _narrate(workspace, stopped)
    if as_json:
        say_json({"announced": announced})


def _narrate(workspace: "Workspace", stopped: Callable[[], bool]) -> None:
    from notewright.settings import is_paused

    root, leading, paused = workspace.vault.root, None, False
    while not stopped():
        time.sleep(LOOK_SECONDS)
        if leading != (leading := workspace.scheduler.has_lease):
            other = f"Another process is scheduling for {root}. This one takes over when it ends."
            tell(f"Scheduling for {root}. Ctrl+C stops." if leading else other)
        if paused != (paused := is_paused()):
            warn_if_paused() if paused else tell("Agents and automations may run again.")


@contextmanager
def _until_signal() -> Iterator[Callable[[], bool]]:
    """Gives whether one has come. A second one kills the process, which its fires survive."""
    heard: list[int] = []

    def hear(number: int, frame: object) -> None:
        heard.append(number)
        signal.signal(number, signal.SIG_DFL)

    endings = [signal.SIGINT, signal.SIGTERM]
    # Under nohup it is ignored, and stays so.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        endings.append(signal.SIGHUP)
    handlers = {each: signal.signal(each, hear) for each in endings}
    try:
        yield lambda: bool(heard)
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
