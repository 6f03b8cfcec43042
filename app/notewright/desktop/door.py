"""Starting the app again brings back the window that has the vault open, which may be in the tray.

That window keeps its process's name in a file. A newcomer empties it, and the window answers by filling it.
"""

import time
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, Signal

from notewright.errors import BadInput
from notewright.folders import vault_dir
from notewright.runs.owner import is_alive, this_process
from notewright.settings import Settings

ANSWER_SECONDS = 3


class Door(QObject):
    knocked = Signal()

    def __init__(self, root: Path, parent: QObject) -> None:
        super().__init__(parent)
        self._file = _file(root)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(self._answer)
        with suppress(OSError):
            self._file.touch(0o600)
            self._file.write_text(this_process())
            self._watcher.addPath(str(self._file))

    def close(self) -> None:
        self._watcher.blockSignals(True)
        with suppress(OSError):
            if self._file.read_text() == this_process():
                self._file.unlink()

    def _answer(self) -> None:
        with suppress(OSError):
            if not self._file.read_text():
                self._file.write_text(this_process())
                self.knocked.emit()


def knock(vault: Path | None, hidden: bool) -> bool:
    """Whether a window has the vault open, and unless `hidden` has come forward. None is the last vault."""
    with suppress(OSError, ValueError, BadInput):
        root = vault or Settings.load().last_vault
        if not root or not (owner := (file := _file(Path(root))).read_text()) or not is_alive(owner):
            return False
        if hidden:
            return True
        file.write_text("")
        deadline = time.monotonic() + ANSWER_SECONDS
        while time.monotonic() < deadline:
            if file.read_text():
                return True
            time.sleep(0.05)
    return False


def _file(root: Path) -> Path:
    return vault_dir(root) / "window"
