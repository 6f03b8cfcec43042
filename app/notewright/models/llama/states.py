"""Stable prefixes, saved so that none is read twice. The system's file cache keeps the busy ones in memory.

A file is named KEY-TOKENS-CHECKSUM.state. If reading was stopped, it holds only the prefix's start.
A KEY that begins with "own" marks one that holds the person's memory, which forgetting deletes.
"""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from notewright.folders import make_private
from notewright.models.llama.context import Context

MAX_BYTES = 4 * 2**30
# Never take the last of the disk, which the notes need.
SPARE_BYTES = 2**30


def _checksum(path: Path) -> str:
    """A sum of words for each block, hashed. It is several times quicker than a CRC of the whole file."""
    digest, block = hashlib.sha256(), np.zeros(2**15, np.uint64)
    with path.open("rb", buffering=0) as file:
        while size := file.readinto(block.data):
            block.view(np.uint8)[size:] = 0
            digest.update(b"%d %d," % (size, block.sum()))
    return digest.hexdigest()[:16]


class States:
    def __init__(self, folder: Path, model: Path, context: Context, max_bytes: int = MAX_BYTES) -> None:
        file = model.stat()
        self._folder, self._context, self._max_bytes = folder, context, max_bytes
        self._identity = f"{model.resolve()} {file.st_size} {file.st_mtime_ns} {context.layout}"
        self._checked: set[Path] = set()
        # Whether the prefix at hand holds some of the person's memory.
        self.personal = False

    def _key(self, prefix: Sequence[int]) -> str:
        data = self._identity.encode(errors="replace") + np.array(prefix, np.int32).tobytes()
        return "own" * self.personal + hashlib.sha256(data).hexdigest()[:32]

    def _files(self, prefix: Sequence[int]) -> list[tuple[int, Path]]:
        found = self._folder.glob(f"{self._key(prefix)}-*-*.state")
        return sorted((int(size), path) for path in found if (size := path.stem.split("-")[1]).isdecimal())

    def held(self, prefix: Sequence[int]) -> int:
        """How many of these tokens are saved. Asking counts as a use."""
        for size, path in reversed(self._files(prefix)):
            with suppress(OSError):
                os.utime(path)
                return size
        return 0

    def restore(self, prefix: Sequence[int]) -> None:
        """Load what is saved of the prefix, discarding a bad file."""
        self._context.reserve(len(prefix))
        for size, path in reversed(self._files(prefix)):
            with suppress(OSError):
                sound = path in self._checked or path.stem.endswith(_checksum(path))
                if sound and self._context.load(path) and self._context.tokens == list(prefix[:size]):
                    self._checked.add(path)
                    return
                path.unlink()

    def save(self, prefix: Sequence[int]) -> None:
        """Save the context, which holds the prefix or its start. Failing costs only time, so it is silent."""
        with suppress(OSError):
            make_private(self._folder)
            if shutil.disk_usage(self._folder).free < SPARE_BYTES:
                return
            older = self._files(prefix)
            with tempfile.TemporaryDirectory(dir=self._folder, prefix="draft") as scratch:
                draft = Path(scratch, "state")
                draft.touch(0o600)
                if not self._context.save(draft):
                    return
                path = (
                    self._folder / f"{self._key(prefix)}-{len(self._context.tokens)}-{_checksum(draft)}.state"
                )
                draft.replace(path)
            self._checked.add(path)
            for _, replaced in older:
                if replaced != path:
                    replaced.unlink(missing_ok=True)
            self._trim()

    def _trim(self) -> None:
        for left in self._folder.glob("draft*"):
            if time.time() - left.stat().st_mtime > 600:
                shutil.rmtree(left, ignore_errors=True)
        total = 0
        for path in sorted(self._folder.glob("*.state"), key=lambda path: -path.stat().st_mtime_ns):
            total += path.stat().st_size
            if total > self._max_bytes:
                path.unlink(missing_ok=True)
