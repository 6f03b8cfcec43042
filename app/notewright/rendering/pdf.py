"""Our own HTML as a PDF, through Typst. Text reaches Typst only as string literals, so it is never code."""

import base64
import re
import tempfile
import unicodedata
from pathlib import Path

import typst
from lxml import html as lxml_html
from lxml.html import HtmlElement

from notewright.errors import BadInput
from notewright.rendering.callouts import HUES

# Points to a CSS pixel: text of 16 pixels is set at 10.4 points.
_POINT = 0.65
_PREAMBLE = """
#let (muted, rule, accent) = (rgb("#666a76"), rgb("#dfe0e6"), rgb("#5851d8"))
#set page(paper: "a4", margin: 22mm, footer: context align(center, text(8pt, muted, counter(page).display())))
#set text(10.4pt, rgb("#1f2128"), features: (calt: 0),
  font: ("Inter", "Noto Sans", "Segoe UI", "Helvetica Neue", "Arial", "DejaVu Sans", "Libertinus Serif"))
#set par(leading: 0.7em, spacing: 1.15em)
#show heading: set block(above: 1.5em, below: 0.85em)
#show heading.where(level: 1): set text(19pt)
#show heading.where(level: 2): set text(14.5pt)
#show heading.where(level: 3): set text(12pt)
#show link: set text(accent)
#let mono(body) = text(0.86em, font: "DejaVu Sans Mono", body)
#let panel = block.with(width: 100%, inset: 10pt, radius: 5pt)
#let tick(done) = box(width: 0.8em, height: 0.8em, baseline: 0.05em, radius: 2pt,
  stroke: 0.7pt + if done { accent } else { muted }, fill: if done { accent },
  if done { place(curve(stroke: 1pt + white, curve.move((0.17em, 0.42em)), curve.line((0.34em, 0.59em)),
    curve.line((0.64em, 0.22em)))) })
#let fitted(file, alt, width) = box(layout(room => {
  let own = measure(image(file, width: width))
  let share = calc.min(1, room.width / own.width, 235mm / own.height)
  image(file, alt: alt, width: own.width * share)
}))
"""
_TAGS = {
    "strong": "strong",
    "b": "strong",
    "th": "strong",
    "em": "emph",
    "i": "emph",
    "u": "underline",
    "s": "strike",
    "sub": "sub",
    "sup": "super.with(typographic: false)",
    "small": "text.with(0.85em)",
    "code": "mono",
    **{f"h{level}": f"heading.with(level: {level})" for level in range(1, 7)},
}
_CLASSES = {
    "code": 'panel.with(fill: rgb("#f4f4f7"))',
    "ask": 'panel.with(fill: rgb("#f0effc"))',
    "reply": "panel.with(stroke: 0.6pt + rule)",
    "embed": "panel.with(stroke: 0.6pt + rule)",
    "quote": "block.with(inset: (left: 11pt, y: 3pt), stroke: (left: 2pt + rule))",
    "title": "(body => block(sticky: true, strong(body)))",
    "caption": "text.with(0.87em, muted)",
    "when": "text.with(0.87em, muted, weight: 100)",
    "name": "text.with(muted)",
    "cause": 'text.with(0.87em, rgb("#c2352b"))',
    "done": "(body => text(muted, strike(body)))",
    "mark": 'highlight.with(fill: rgb("#ffe98a"))',
    "tag": "text.with(accent)",
    "link": "text.with(accent)",
    "figure": "align.with(center)",
    "footnotes": "text.with(0.9em)",
    **{hue: f'text.with(rgb("{color}"))' for hue, (color, _) in HUES.items()},
    **{f"callout-{hue}": f'panel.with(fill: rgb("{color}16"))' for hue, (color, _) in HUES.items()},
}


def typeset(html: str, title: str) -> tuple[bytes, list[tuple[int, str]]]:
    """The PDF, and the line and cause of each image that had to be left out."""
    html = re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", html)
    body = lxml_html.fromstring(f"<div>{html}</div>", parser=lxml_html.HTMLParser(huge_tree=True))
    # Typst can read only below this folder.
    with tempfile.TemporaryDirectory() as folder:
        try:
            return _Writer(Path(folder), body, careful=False).compile(title)
        except typst.TypstError:
            # One broken image fails it all, and Typst does not say which.
            try:
                return _Writer(Path(folder), body, careful=True).compile(title)
            except typst.TypstError as error:
                raise BadInput(f"The PDF cannot be made: {error.message}. Export it as HTML.") from error


class _Writer:
    def __init__(self, folder: Path, body: HtmlElement, careful: bool) -> None:
        self._folder, self._body, self._careful = folder, body, careful
        self._files: dict[str, str] = {}
        self._faults: list[tuple[int, str]] = []
        self._line = 1
        ids = set(body.xpath("//a/@id"))
        self._targets = {href[1:] for href in body.xpath("//a/@href") if href[:1] == "#"} & ids
        self._unplaced = set(self._targets)

    def compile(self, title: str) -> tuple[bytes, list[tuple[int, str]]]:
        source = f"#set document(title: {_string(title)}){_PREAMBLE}{self._inside(self._body)}"
        return self._compile(source, system_fonts=True), self._faults

    def _compile(self, source: str, system_fonts: bool) -> bytes:
        (main := self._folder / "note.typ").write_text(source, encoding="utf-8")
        made = typst.compile(str(main), root=str(self._folder), ignore_system_fonts=not system_fonts)
        assert isinstance(made, bytes)
        return made

    def _inside(self, element: HtmlElement, exact: bool = False) -> str:
        children = (self._element(child, exact) + _text(child.tail, exact) for child in element)
        return _text(element.text, exact) + "".join(children)

    def _element(self, element: HtmlElement, exact: bool = False) -> str:
        made = self._bare(element, exact)
        for name in (_TAGS.get(element.tag), *map(_CLASSES.get, element.classes)):
            if name:
                made = f"#({name})([{made}]);"
        if element.tag in ("p", "div"):
            made = f"#align(right, text(dir: rtl)[{made}]);" if _is_rtl(element) else made
            return f"#parbreak();{made}#parbreak();"
        return made

    def _bare(self, element: HtmlElement, exact: bool) -> str:
        match element.tag:
            case "br":
                return "#linebreak();"
            case "hr":
                return "#line(length: 100%, stroke: 0.6pt + rule);"
            case "input":
                return f"#tick({str('checked' in element.attrib).lower()});"
            case "img":
                return self._image(element)
            case "pre":
                return f"#block(mono[{self._inside(element, True)}]);"
            case "a":
                return self._link(element)
            case "ul" | "ol":
                return self._list(element)
            case "table":
                return self._table(element)
        return self._inside(element, exact)

    def _link(self, element: HtmlElement) -> str:
        inner, href, name = self._inside(element), element.get("href", ""), element.get("id", "")
        if name.startswith("line-"):
            self._line = int(name[5:])
        if name in self._unplaced:
            self._unplaced.remove(name)
            return f"#metadata(none)#label({_string(name)});"
        if href.startswith("#"):
            return f"#link(label({_string(href[1:])}))[{inner}];" if href[1:] in self._targets else inner
        # Typst refuses a longer address.
        return f"#link({_string(href)})[{inner}];" if 0 < len(href.encode()) < 8000 else inner

    def _list(self, element: HtmlElement) -> str:
        rows = []
        for number, item in enumerate(element.findall("li"), int(element.get("start", 1))):
            marker = f"[{number}\\.]" if element.tag == "ol" else "[•]"
            box = item.find("input") if "task" in item.classes else None
            if box is not None:
                marker = f"[{self._bare(box, False)}]"
            words = (self._element(each) * (each is not box) + _text(each.tail, False) for each in item)
            rows.append(f"{marker}, [{_text(item.text, False)}{''.join(words)}],")
        spacing = "above: 0.8em, " if element.getparent().tag == "li" else ""
        grid = f"grid(columns: (auto, 1fr), gutter: 0.8em, align: (right, start), {''.join(rows)})"
        return f"#block({spacing}inset: (left: 0.4em), {grid});"

    def _table(self, element: HtmlElement) -> str:
        rows = [list(row) for row in element.xpath("./tr | ./*/tr")]
        columns = max(map(len, rows), default=0)
        if not columns:
            return ""
        lines = []
        for row in rows:
            sides = (
                each.get("align") if each.get("align") in ("center", "right") else "start" for each in row
            )
            cells = [
                f"table.cell(align: {side})[{self._element(each)}],"
                for side, each in zip(sides, row, strict=True)
            ]
            line = "".join(cells) + "[]," * (columns - len(row))
            lines.append(f"table.header({line})," if row is rows[0] and row[0].tag == "th" else line)
        look = (
            "stroke: none, inset: (right: 16pt, rest: 3.5pt)"
            if "properties" in element.classes
            else 'stroke: 0.6pt + rule, inset: 6pt, fill: (_, y) => if y == 0 { rgb("#f6f6f8") }'
        )
        size = 1 if columns < 7 else max(6.5 / columns, 0.55)
        return f"#text({size:.2f}em, table(columns: {columns}, {look}, {''.join(lines)}));"

    def _image(self, element: HtmlElement) -> str:
        alt = element.get("alt", "")
        written = re.match(r"data:image/(\w+)[^,]*,", source := element.get("src", ""))
        if not written:
            return _text(alt, False)
        if source not in self._files:
            self._files[source] = f"{len(self._files)}.{written[1]}"
            (self._folder / self._files[source]).write_bytes(base64.b64decode(source[written.end() :]))
        width = f"{float(element.get('width')) * _POINT:.2f}pt" if element.get("width") else "auto"
        made = f"fitted({_string(self._files[source])}, {_string(alt)}, {width})"
        if self._careful:
            try:
                self._compile(f"{_PREAMBLE}#{made}", system_fonts=False)
            except typst.TypstError as error:
                self._faults.append((self._line, f"The image {alt} cannot be put in a PDF: {error.message}."))
                return f"#({_CLASSES['cause']})({_string(self._faults[-1][1])});"
        if drop := re.search(r"vertical-align: (-?[\d.]+)px", element.get("style", "")):
            return f"#box(baseline: {-float(drop[1]) * _POINT:.2f}pt, {made});"
        return f"#{made};"


def _text(text: str | None, exact: bool) -> str:
    text = (text or "").expandtabs(4) if exact else re.sub(r"[ \t\n]+", " ", text or "")
    # A word longer than a line would run off the page.
    text = re.sub(r"[!-~]{60,}", lambda word: "\u200b".join(re.findall(".{1,10}", word[0])), text)
    if not exact and text == " ":
        return " "
    return "#linebreak();".join(line and f"#{_string(line)};" for line in text.split("\n"))


def _string(text: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f]', lambda sign: f"\\u{{{ord(sign[0]):x}}}", text) + '"'


def _is_rtl(element: HtmlElement) -> bool:
    directions = (unicodedata.bidirectional(letter) for letter in element.text_content())
    return element.tag == "p" and next((each for each in directions if each in ("L", "R", "AL")), "L") != "L"
