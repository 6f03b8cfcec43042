"""Check that every note of some vaults survives an edit and its undo, byte for byte, in the real editor.

    python tests/benchmarks/roundtrip.py VAULT [VAULT ...]

It works on copies. Each note is tried as it is, with a BOM, with CRLF and with mixed line ends.
"""

import argparse
import os
import re
import sys
import tempfile
from itertools import cycle
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from notewright.desktop.editor.tabs import NoteTabs
from notewright.desktop.worker import finish_work
from notewright.workspace import Workspace

BOM = b"\xef\xbb\xbf"
ENDING = re.compile(rb"\r\n|\r|\n")
TYPED = "Qz7"


def mixed(data):
    endings = cycle([b"\r\n", b"\n", b"\n", b"\r", b"\r\n"])
    return ENDING.sub(lambda _: next(endings), data)


FORMS = {
    "as is": lambda data: data,
    "BOM": lambda data: BOM + data.removeprefix(BOM),
    "CRLF": lambda data: ENDING.sub(b"\r\n", data),
    "mixed": mixed,
}


def rest():
    if not finish_work(60):
        sys.exit("The editor did not finish its work.")


def fault(tabs, file):
    """Edit the open note, save, undo and save. Returns what went wrong, or ""."""
    view, original = tabs.current_page().view, file.read_bytes()

    def saved():
        tabs.save_all()
        rest()
        return file.read_bytes()

    # Type at the start of the middle line, then join that line to the one above.
    ends = list(ENDING.finditer(original))
    above = ends[len(ends) // 2] if ends else None
    start, end = above.span() if above else [len(BOM) * original.startswith(BOM)] * 2
    line = len(ends) // 2 + 2 if ends else 1
    view.go_to(line)
    QTest.keyClicks(view, TYPED)
    view.go_to(line)
    QTest.keyClick(view, Qt.Key.Key_Backspace)
    if saved() != original[:start] + TYPED.encode() + original[end:]:
        return "the edit was not saved exactly"
    while view.note.isUndoAvailable():
        view.undo()
    return "" if saved() == original else "undo did not bring the bytes back"


def check(vault, form, scratch):
    """Returns how many notes survived, opened read-only and failed."""
    sources = [file for file in sorted(vault.rglob("*.md")) if file.is_file()]
    survived = locked = failed = 0
    with tempfile.TemporaryDirectory(dir=scratch) as root, Workspace(Path(root)) as workspace:
        tabs = NoteTabs(workspace)
        for number, source in enumerate(sources):
            file = Path(root, f"{number}.md")
            file.write_bytes(FORMS[form](source.read_bytes()))
            tabs.open(file.name)
            rest()
            if tabs.current_page().view.isReadOnly():
                locked += 1
            elif problem := fault(tabs, file):
                failed += 1
                print(f"{source} ({form}): {problem}")
            else:
                survived += 1
            tabs.close_current()
            rest()
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    return survived, locked, failed


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("vaults", nargs="+", type=Path, metavar="VAULT")
    vaults = parser.parse_args().vaults
    for vault in vaults:
        if not any(vault.rglob("*.md")):
            parser.error(f"{vault} holds no notes.")
    failures = 0
    app = QApplication(["roundtrip", "-platform", "offscreen"])
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NOTEWRIGHT_HOME"] = str(Path(scratch, "home"))
        for vault in vaults:
            for form in FORMS:
                survived, locked, failed = check(vault, form, scratch)
                print(f"{vault} ({form}): {survived} survived, {locked} read-only, {failed} failed")
                failures += failed
    app.quit()
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
