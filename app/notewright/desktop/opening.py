"""Where a link leads, and handing a document to the program that the system has for it."""

import re
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from notewright.errors import BadInput, explained
from notewright.vault import files
from notewright.vault.history import PERSON
from notewright.vault.links import Links
from notewright.vault.obsidian import path_for_link
from notewright.vault.places import check_new
from notewright.vault.sections import lines_of
from notewright.vault.vault import Vault

# Where in a file a citation points. Notes hold only the page: `link_target` takes the line from the label.
_CITED = re.compile(r"(.+?)(?:#line=(\d{1,9})|#page=\d+)?", re.DOTALL)


def link_target(link: str) -> str:
    """What `reach` needs of a wikilink. A citation gives its line in its label: `[[Home/Car|Car:7]]`."""
    # In a table the bar is escaped, and in a reply whatever could begin HTML or a comment.
    target, _, label = re.sub(r"\\(?=[|<%])", "", link.removeprefix("!")[2:-2]).partition("|")
    target = target.strip()
    cited = re.fullmatch(r"(.+):(\d{1,9})", label)
    return f"{target}#line={cited[2]}" if cited and cited[1] == target.rpartition("/")[2] else target


def reach(vault: Vault, source: str, target: str, create: bool) -> tuple[str, int | None, str]:
    """The file and line that a link in the note `source` means, and what to tell the person.

    It reads the disk. With `create`, a link to nothing makes its note.
    """
    paths = files.scan(vault.root, wanted=lambda _: True)[0]
    cited = _CITED.fullmatch(target)
    whole, line = (cited[1], cited[2]) if cited else ("", None)
    # A citation's path is exact, and may hold a "#".
    exact = f"{whole}.md" if line else whole
    name, _, part = (exact, "", "") if exact in paths else whole.partition("#")
    path = Links(paths).find(name.strip(), source)
    if path is None:
        if files.is_document(name) or files.is_attachment(name) or files.is_base(name):
            raise BadInput(f"No file is named “{name}”.")
        # A citation is of a note that has gone.
        if line or not (create and name.strip()):
            raise BadInput(f"No note is named “{name}”.")
        check_new(vault.root, path := path_for_link(vault.root, name.strip(), source))
        vault.write(path, None, "", PERSON)
        return path, None, f"Created {path}."
    if not files.is_markdown(path) or line or not part.strip():
        return path, int(line) if line else None, ""
    if lines := lines_of(vault.read(path).text, part):
        return path, lines[0], ""
    return path, None, f"{files.title_of(path)} has no {'block' if '^' in part else 'heading'} “{part}”."


def document_file(vault: Vault, path: str) -> Path:
    """The system may run what it is handed, so a symlink must lead to a document too. It reads the disk."""
    with explained(f"open {path}"):
        file = (vault.root / path).resolve()
        if not file.is_file():
            raise BadInput(f"{path} is gone.")
    if not file.is_relative_to(vault.root) or not (
        files.is_document(file.name) or files.is_attachment(file.name)
    ):
        raise BadInput(f"{path} is not a document or attachment in this vault, so it was not opened.")
    return file


def launch(file: Path) -> str:
    """Returns what to tell the person."""
    if QDesktopServices.openUrl(QUrl.fromLocalFile(file)):
        return f"Opening {file.name} in another program."
    return f"No program is set to open {file.suffix} files. This one is at {file}"
