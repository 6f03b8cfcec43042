"""Naming a process, so that another can tell whether it still lives."""

import os
import sys
from pathlib import Path


def this_process() -> str:
    return name_of(os.getpid())


def is_alive(owner: str) -> bool:
    return name_of(int(owner.split()[0])) == owner


def name_of(pid: int) -> str:
    """With its start, since process ids are used again. Empty if it has ended, collected or not."""
    if sys.platform == "linux":
        # psutil gives the start by the wall clock, so it moves whenever the clock is set.
        try:
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
            boot = Path("/proc/sys/kernel/random/boot_id").read_text()[:8]
        except OSError:
            return _portable_name(pid)
        return "" if not fields or fields[0] in "ZX" else f"{pid} {fields[19]} {boot}"
    return _portable_name(pid)


def _portable_name(pid: int) -> str:
    import psutil

    try:
        process = psutil.Process(pid)
        return "" if process.status() == psutil.STATUS_ZOMBIE else f"{pid} {process.create_time():.0f}"
    except psutil.Error:
        return ""
