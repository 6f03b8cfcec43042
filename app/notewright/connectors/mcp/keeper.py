"""Runs a server's command, and ends it with all its children once it or Notewright has ended.

It is a script that leads a process group of its own: `keeper.py PARENT_PID MOST_BYTES COMMAND…`.
The SDK alone would leave a server behind after a crash, and would read a line of any length.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO

LOOK_SECONDS = 0.25
GRACE_SECONDS = 2


def _end(last_words: str = "") -> None:
    with suppress(OSError):
        os.write(2, f"\n{last_words}\n".encode())
    os.killpg(os.getpid(), signal.SIGKILL)


def _relay(output: IO[bytes], most: int) -> None:
    with suppress(OSError):
        while line := output.readline(most + 1):
            if len(line) > most:
                _end(f"It sent a message of more than {most:,} bytes.")
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()


def main(parent: int, most: int, command: list[str]) -> None:
    # A handler, unlike SIG_IGN, is not inherited. The server gets the group's signal too.
    signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        server = subprocess.Popen(command, stdout=subprocess.PIPE)
    except OSError as error:
        return _end(f"Its command cannot be run: {error.strerror}.")
    relay = threading.Thread(target=_relay, args=(server.stdout, most), daemon=True)
    relay.start()
    while server.poll() is None and os.getppid() == parent:
        with suppress(subprocess.TimeoutExpired):
            server.wait(LOOK_SECONDS)
    os.killpg(os.getpid(), signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        server.wait(GRACE_SECONDS)
    relay.join(GRACE_SECONDS)
    return _end(f"It ended with status {server.returncode}." if server.returncode else "")


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
