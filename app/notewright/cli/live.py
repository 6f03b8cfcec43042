"""Shows work as it happens, and lets Ctrl+C cancel it."""

import json
import sys
import textwrap
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING, Any, TypeVar

from notewright.cancel import Cancel
from notewright.cli.output import console, safe, say, tell
from notewright.runs.events import Event, Notice, Progress, Text, ToolFinished, ToolStarted
from notewright.runs.run import Step, is_declined
from notewright.strings import brief

if TYPE_CHECKING:
    import rich.progress

T = TypeVar("T")
INDENT = "  "


def describe_call(name: str, args: Any) -> str:
    return f"{name} {json.dumps(args, ensure_ascii=False)}" if args else name


class Live:
    def __init__(self, *, stream: bool = True) -> None:
        # A preview may yet be replaced, so it is for eyes only: a pipe gets the finished answer alone.
        terminals = [each for each in (sys.stdout, sys.stderr) if stream and each.isatty()]
        self._screen = terminals[0] if terminals else None
        self._preview = ""
        # Those whose rows the next answer may show as a table.
        self._steps: list[Step] = []
        self._line_open = False
        self._what = ""
        self._bar: rich.progress.Progress | None = None

    def watch(self, work: Callable[..., T], *args: Any, **options: Any) -> T:
        """Call `work` with `emit` and `cancel`. Ctrl+C cancels it, and a second one stops waiting for it."""
        cancel, result = Cancel(), Future[T]()

        def attempt() -> None:
            try:
                result.set_result(work(*args, emit=self._show, cancel=cancel, **options))
            except BaseException as error:
                result.set_exception(error)

        # On this thread, KeyboardInterrupt could land in the middle of a write.
        worker = threading.Thread(target=attempt, daemon=True)
        self._preview = ""
        try:
            worker.start()
            _wait(result)
        except KeyboardInterrupt:
            cancel.set()
            _wait(result)
        finally:
            self._clear()
        return result.result()

    def answer(self, text: str) -> None:
        """Print the finished answer, unless that is just what was streamed."""
        shown = self._preview.strip() if self._screen is sys.stdout else ""
        text, self._steps = self._with_cards(text, finished=True), []
        if shown and text.strip().startswith(f"{shown}\n\n"):
            text = text.strip().removeprefix(f"{shown}\n")
        if text.strip() not in ("", shown):
            say(text)

    def _with_cards(self, text: str, *, finished: bool) -> str:
        """A pipe gets the answer as it is stored."""
        if not (self._steps and sys.stdout.isatty()):
            return text
        from notewright.blocks.cards import text_form

        gap = text[: len(text) - len(text.lstrip("\n"))]
        return gap + text_form(text.removeprefix(gap), self._steps, finished=finished)

    def _show(self, event: Event) -> None:
        match event:
            case Text(text) if self._screen and text:
                self._end_bar()
                text = self._with_cards(text, finished=False)
                self._preview += text
                self._line_open = not text.endswith("\n")
                print(safe(text), end="", file=self._screen, flush=True)
            case Progress():
                self._progress(event)
            case Notice(text):
                self._clear()
                tell(text, "yellow")
            case ToolStarted(name, args, depth):
                self._clear()
                self._preview = ""
                tell(f"{INDENT * depth}→ {brief(describe_call(name, args))}", "dim")
            case ToolFinished(step, depth):
                if "peer" not in step:
                    self._steps.append(step)
                if "error" in step:
                    self._clear()
                    tell(
                        textwrap.indent(step["error"], INDENT * (depth + 1)),
                        "dim" if is_declined(step) else "yellow",
                    )

    def _progress(self, event: Progress) -> None:
        if event.what != self._what:
            self._clear()
            self._what = event.what
            if sys.stderr.isatty():
                self._bar = _start_bar(event.what)
            else:
                tell(f"{event.what}…")
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=event.done, total=event.total or None)

    def _end_bar(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar, self._what = None, ""

    def _clear(self) -> None:
        self._end_bar()
        if self._line_open:
            print(file=self._screen, flush=True)
            self._line_open = False


def _wait(result: Future[T]) -> None:
    # On Windows an endless wait does not notice Ctrl+C.
    while not wait([result], timeout=0.2).done:
        pass


def _start_bar(what: str) -> "rich.progress.Progress":
    from rich import progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=console(),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    bar.add_task(safe(what), total=None)
    bar.start()
    return bar
