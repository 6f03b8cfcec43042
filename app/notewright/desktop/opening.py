"""Where a link leads, and handing a document to the program that the system has for it."""

import re
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from notewright.errors import BadInput
from notewright.vault import files
from notewright.vault.links import resolve_link
from notewright.vault.text import split_lines
from notewright.vault.vault import Vault

# Where in a file a citation points. Notes hold only the page: `link_target` takes the line from the label.
_CITED = re.compile(r"(.+?)(?:#line=(\d{1,9})|#page=\d+)?", re.DOTALL)


def link_target(link: str) -> str:
    """What `locate` needs of a wikilink. A citation gives its line in its label: `[[Home/Car|Car:7]]`."""
    # In a table the bar is escaped, and in a reply whatever could begin HTML or a comment.
    target, _, label = re.sub(r"\\(?=[|<%])", "", link.removeprefix("!")[2:-2]).partition("|")
    target = target.strip()
    cited = re.fullmatch(r"(.+):(\d{1,9})", label)
    return f"{target}#line={cited[2]}" if cited and cited[1] == target.rpartition("/")[2] else target


def locate(vault: Vault, source: str, target: str) -> tuple[str, int | None]:
    """The file and line that a link in the note `source` means. It reads the disk."""
    paths = files.scan(vault.root, wanted=files.is_note_or_document)[0]
    cited = _CITED.fullmatch(target)
    whole, line = (cited[1], cited[2]) if cited else ("", None)
    # A citation's path is exact, and may hold a "#".
    exact = f"{whole}.md" if line else whole
    name, _, part = (exact, "", "") if exact in paths else whole.partition("#")
    path = name if name in paths else resolve_link(name, source, paths)
    if path is None:
        raise BadInput(f"No note is named “{name}”.")
    if not files.is_markdown(path):
        return path, None
    return path, int(line) if line else _line_of(part, vault.read(path).text)


def document_file(vault: Vault, path: str) -> Path:
    """The system may run what it is handed, so a symlink must lead to a document too. It reads the disk."""
    with files.explained(f"open {path}"):
        file = (vault.root / path).resolve()
        if not file.is_file():
            raise BadInput(f"{path} is gone.")
    if not file.is_relative_to(vault.root) or not files.is_document(file.name):
        raise BadInput(f"{path} is not a document in this vault, so it was not opened.")
    return file


def launch(file: Path) -> str:
    """Returns what to tell the person."""
    if QDesktopServices.openUrl(QUrl.fromLocalFile(file)):
        return f"Opening {file.name} in another program."
    return f"No program is set to open {file.suffix} files. This one is at {file}"


def _line_of(part: str, text: str) -> int | None:
    """Where a link's `#Heading` or `#^block` points."""
    wanted = part.rpartition("#")[2].strip().casefold()
    for number, line in enumerate(split_lines(text.removeprefix("\ufeff").casefold()) if wanted else (), 1):
        is_heading = line.startswith("#") and line.strip().strip("#").strip() == wanted
        if is_heading or (wanted.startswith("^") and line.rstrip().endswith(wanted)):
            return number
    return None
