"""What is put into a note from outside it: attachments and templates."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage, QPixmap, QTextCursor

from notewright.desktop.editor.page import NotePage
from notewright.desktop.editor.view import NoteView
from notewright.desktop.links.offers import link_for, name_for
from notewright.desktop.links.picker import MOST, Picker
from notewright.desktop.worker import background, explain
from notewright.errors import BadInput
from notewright.vault import daily, files
from notewright.vault.attachments import attach, attach_file
from notewright.vault.choosing import Option, Options
from notewright.vault.links import Links
from notewright.vault.markdown import front_length
from notewright.vault.obsidian import obsidian_settings
from notewright.vault.revisions import Place
from notewright.vault.text import BOM, bare_lines, newline_of, split_lines, with_newline
from notewright.workspace import Workspace


def _below_properties(view: NoteView) -> tuple[Place, Place, str]:
    """The selection, and what must come first there."""
    (start, end), texts = view.selection(), view.structure.texts
    front = front_length(texts)
    if start.line >= front:
        return start, end, ""
    here = Place(front, 0) if front < len(texts) else Place(front - 1, len(texts[-1]))
    return here, here, "\n" * (front == len(texts))


def _apart(link: str, cursor: QTextCursor) -> str:
    """With a space towards any word beside it. After a "!" a link would even become an embed."""
    at = cursor.document().characterAt
    before = at(start - 1) if (start := cursor.selectionStart()) else " "
    return (
        " " * (not before.isspace() and before not in "([{“‘")
        + link
        + " " * at(cursor.selectionEnd()).isalnum()
    )


def _at_cursor(page: NotePage, work: Callable[[], str]) -> None:
    """What `work` gives goes where the cursor is now, whatever is typed meanwhile."""
    view = page.view
    start, end, gap = _below_properties(view)
    cursor, moved = view.cursor_for(start, end), start != view.selection()[0]

    def insert(text: str) -> None:
        if not view.isReadOnly():
            view.note.insert(cursor, gap + text + "\n" if moved else _apart(text, cursor))

    background(page, work, insert, lambda error: page.buffer.message.emit(explain(error)))


def add_attachment(workspace: Workspace, page: NotePage, given: QImage | QPixmap | list[Path]) -> None:
    root, note = workspace.vault.root, page.path
    content = given.toImage() if isinstance(given, QPixmap) else given

    def store() -> list[str]:
        if isinstance(content, list):
            return [attach_file(root, note, each) for each in content]
        png = QBuffer()
        if not content.save(png, "PNG"):  # type: ignore[call-overload]
            raise BadInput("The image cannot be read, so nothing was pasted.")
        return [
            attach(root, note, f"Pasted image {workspace.clock():%Y%m%d%H%M%S}.png", bytes(png.data().data()))
        ]

    def work() -> str:
        paths, settings = store(), obsidian_settings(root)
        links, written = Links(files.scan(root, wanted=bool)[0]), []
        for path in paths:
            bang = "!" * files.is_attachment(path)
            written.append(
                bang + link_for(name_for(path, note, links, settings), path, "", "", bang, "", settings)[0]
            )
        return "\n".join(written)

    _at_cursor(page, work)


def choose_template(workspace: Workspace, page: NotePage) -> None:
    def offer(paths: list[str]) -> None:
        options = Options(Option(files.title_of(path), path.rpartition("/")[0], path) for path in paths)
        keys = "Enter inserts   ·   Esc closes"
        picker = Picker(page.window(), "Choose a template", keys, lambda typed: options.matching(typed, MOST))
        picker.chosen.connect(lambda option: _insert_template(workspace, page, option.value))

    background(
        page, partial(daily.templates, workspace.vault), offer, lambda e: page.buffer.message.emit(explain(e))
    )


def _insert_template(workspace: Workspace, page: NotePage, template: str) -> None:
    """Its properties join the note's own, which win."""
    from notewright.tables.front import front_of, set_property
    from notewright.tables.notes import DATE
    from notewright.tables.yaml_writing import Bare

    def insert(text: str) -> None:
        view = page.view
        if view.isReadOnly():
            return
        start, end, gap = _below_properties(view)
        whole, texts = view.note.text(), view.structure.texts
        bom, lines = BOM * whole.startswith(BOM), split_lines(whole.removeprefix(BOM))
        first, last = (len(bom) + sum(map(len, lines[: at.line])) + at.column for at in (start, end))
        lines_after, tail = len(texts) - end.line, len(texts[end.line]) - end.column
        body = "".join(split_lines(text)[front_length(bare_lines(text)) :]) if lines else text
        whole = whole[:first] + with_newline(gap + body, newline_of(whole)) + whole[last:]
        given, own = front_of(text), front_of(whole)
        # An empty note takes the template as it is written.
        left_out = [
            f"Not every property of {template} was inserted. {cause}"
            for cause in given.broken.values()
            if lines
        ]
        for key, value in given.properties.items():
            if key not in own.properties and key not in own.broken:
                is_day = isinstance(value, str) and DATE.fullmatch(value)
                try:
                    whole = set_property(whole, key, Bare(value) if is_day else value)
                except BadInput as error:
                    left_out.append(f"The template's property “{key}” was not inserted. {error}")
        if left_out:
            page.buffer.message.emit(" ".join(left_out))
        view.splice(whole)
        number = len(view.structure.texts) - lines_after
        here = Place(number, len(view.structure.texts[number]) - tail)
        view.setTextCursor(view.cursor_for(here, here))

    work = partial(daily.filled, workspace.vault, template, page.title, workspace.clock())
    background(page, work, insert, lambda error: page.buffer.message.emit(explain(error)))
