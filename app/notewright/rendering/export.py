"""A note as one HTML or PDF file."""

import base64
from html import escape
from pathlib import Path

from notewright.errors import BadInput
from notewright.rendering.blocks import render
from notewright.rendering.callouts import HUES
from notewright.rendering.page import Page, Problem
from notewright.rendering.painter import paint_once
from notewright.vault import files

PDF_SECONDS = 300
# A second guard: even a slip in escaping could then run and load nothing.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
_STYLE = """
body { max-width: 44rem; margin: 3rem auto; padding: 0 1.25rem; background: #fff; color: #1f2128;
  font: 16px/1.6 Inter, system-ui, sans-serif; overflow-wrap: break-word; font-variant-ligatures: none; }
p, li, h1, h2, h3, h4, h5, h6, td { unicode-bidi: plaintext; }
h1, h2, h3, h4, h5, h6 { line-height: 1.25; margin: 1.4em 0 .5em; }
p, ul, ol, pre { margin: .6em 0; }
li > ul, li > ol { margin: 0; }
li.task { list-style: none; }
li.task > input { margin: 0 .2em 0 -1.3em; }
a { color: #5851d8; }
img { max-width: 100%; object-fit: contain; }
hr { border: 0; border-top: 1px solid #dfe0e6; margin: 1.6em 0; }
code, pre { font: .875em/1.5 ui-monospace, "DejaVu Sans Mono", Consolas, monospace; }
code { background: #f0f0f4; padding: .1em .3em; border-radius: 4px; }
pre { white-space: pre-wrap; tab-size: 4; }
table { border-collapse: collapse; }
table.grid { display: block; overflow-x: auto; margin: 1em 0; }
td.grid, th.grid { border: 1px solid #dfe0e6; padding: .35em .75em; }
th.grid, .code, .properties { background: #f6f6f8; }
td.name { color: #666a76; padding-right: 2em; vertical-align: top; }
.box { margin: 1em 0; padding: .3em 1em; border-radius: 8px; }
.box.properties { padding: .7em 1em; font-size: .9em; }
.quote { border-left: 3px solid #dfe0e6; border-radius: 0; padding: 0 1em; }
.reply, .embed { border: 1px solid #dfe0e6; }
.ask { background: #f0effc; }
.title { font-weight: 600; }
.caption, .when, .cause { color: #666a76; font-size: .875em; font-weight: 400; }
.cause { color: #c2352b; }
.done { color: #666a76; text-decoration: line-through; }
.mark { background: #ffe98a; }
.tag, .link { color: #5851d8; }
.footnotes { font-size: .9em; }
sup { line-height: 0; }
sup a { text-decoration: none; }
""" + "".join(
    f".{hue} {{ color: {color}; }} .callout-{hue} {{ background: {color}16; }}\n"
    for hue, (color, _) in HUES.items()
)


def as_html(page: Page, path: str, text: str) -> str:
    """It holds its images, and loads nothing."""
    return (
        '<!doctype html>\n<html><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(files.title_of(path))}</title>\n<style>{_STYLE}</style></head>\n"
        f"<body>\n{_body(page, path, text)}\n</body></html>\n"
    )


def as_pdf(page: Page, path: str, text: str) -> bytes:
    made = paint_once("pdf", PDF_SECONDS, html=_body(page, path, text), title=files.title_of(path))
    page.problems += [Problem(path, line, cause) for line, cause in made["faults"]]
    return base64.b64decode(made["data"])


def export(page: Page, path: str, file: Path) -> list[Problem]:
    """Write the note in the format that the file's name asks for. Gives what was shown as code."""
    suffix = file.suffix.lower()
    if suffix not in (".html", ".htm", ".pdf"):
        raise BadInput(f"A note is exported as HTML or PDF. End the name {file.name} in .html or .pdf.")
    if not file.parent.is_dir():
        raise BadInput(f"There is no folder {file.parent}. Make it first, or choose another.")
    text = page.vault.read(path).text
    data = (
        as_pdf(page, path, text) if suffix == ".pdf" else as_html(page, path, text).encode(errors="replace")
    )
    files.write_whole(file, data)
    return page.problems


def _body(page: Page, path: str, text: str) -> str:
    blocks = [html for _, html in render(page, path, text) if html]
    # The file's name is the title, unless the note opens with its own.
    if not any(html.startswith("<h1>") for html in blocks[:2]):
        blocks.insert(0, f"<h1>{escape(files.title_of(path))}</h1>")
    return "\n".join(blocks)
