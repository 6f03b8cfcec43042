"""Problems that are the person's to know about. Any other exception is a bug."""

import difflib
import errno
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class NotewrightError(Exception):
    """Its message names the cause and the mend, and is shown without a traceback."""


class BadInput(NotewrightError):
    """What was typed, named or written is wrong."""


class Question(BadInput):
    """The words fit several things, or none. The message is a question for the person."""

    def __init__(self, message: str, options: tuple[str, ...] = (), argument: str = "") -> None:
        super().__init__(message)
        # Each option, given as that argument, settles the question.
        self.options = options
        self.argument = argument


class Refused(NotewrightError):
    """The run's grant does not allow this."""


class OutOfScope(Refused):
    """The path lies in the vault but outside the run's folders."""


class Forbidden(Refused):
    """A mod's permissions, or a delegation's, rule this out. No option of the run would allow it."""


class Denied(Refused):
    """The person said no."""


class Conflict(NotewrightError):
    """The note changed under a write, so nothing was written."""


class ModelError(NotewrightError):
    """The model could not be reached or did not finish."""


class NoModel(ModelError):
    """No model is chosen, or the chosen bundled one is not downloaded yet."""


class Cancelled(Exception):
    """The person stopped the work."""


def json_fault(error: json.JSONDecodeError) -> str:
    """The parser says what it expected. For the usual slips, say what is there."""
    before, here = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    slips = {
        "It is empty": not before and not here,
        "Remove the comma before the closing bracket": before.endswith(",") and here.startswith(("}", "]")),
        "JSON cannot hold comments": here.startswith(("//", "/*", "#")),
        "Remove the lines of ``` around it": here.startswith("```"),
        'Use straight double quotes, as in "this"': here.startswith(("'", "“", "”", "„", "‘", "’")),
        "Use a plain space in place of the no-break space": here.startswith("\xa0"),
    }
    return next((words for words, found in slips.items() if found), error.msg)


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Say that a name is unknown, and which was probably meant."""
    names = sorted(known)
    if near := difflib.get_close_matches(name, names, n=1):
        return f"There is no {what} {name!r}. Did you mean {near[0]!r}?"
    return f"There is no {what} {name!r}." + (f" Choose from: {', '.join(names)}." if names else "")


@contextmanager
def explained(action: str) -> Iterator[None]:
    """Turn the system's refusal into words for the person."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise NotewrightError(f"Cannot {action}: the disk is full. Free some space.") from error
        if error.errno == errno.ENAMETOOLONG:
            raise BadInput(f"Cannot {action}: the name is too long. Choose a shorter one.") from error
        reason = error.strerror or error
        raise NotewrightError(f"Cannot {action}: {reason}. Check the file and its folder.") from error
