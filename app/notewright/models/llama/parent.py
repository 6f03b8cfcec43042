"""A child's line to its parent."""

import os
from collections.abc import Iterator


def lines_from_parent() -> Iterator[bytes]:
    """Read on a thread of its own. The pipe closes however the parent ends, and then so does the child."""
    # Not sys.stdin, whose lock would be held here while the interpreter exits.
    with os.fdopen(os.dup(0), "rb") as pipe:
        yield from pipe
    os._exit(0)
