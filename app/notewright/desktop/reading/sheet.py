"""How the reading view's HTML looks."""

from PySide6.QtGui import QColor

from notewright.desktop.editor.styles import wash
from notewright.desktop.theme import DARK, Colors, mono_font
from notewright.rendering.callouts import HUES

# Pixels that a list is indented by. Qt assumes 40 for a table inside one.
INDENT = 28
# Pixels between a box's edge and its text: at the sides, and above and below.
PADDING = 14, 10
HEADINGS = (1.65, 1.38, 1.18, 1.05, 1, 0.95)


def hue_of(name: str, c: Colors) -> str:
    return HUES[name][c is DARK] if name in HUES else c.accent


def sheet(c: Colors, size: float) -> str:
    """`size` is the text's, in pixels."""
    small, mono = f"font-size: {round(size * 0.87)}px", f"font-family: '{mono_font().family()}'"
    rules = f"""
    p, li {{ line-height: {round(size * 1.55)}px; }}
    p {{ margin: 6px 0 10px; }}
    ul, ol {{ margin: 4px 0 10px; }}
    li ul, li ol, li p {{ margin-top: 2px; margin-bottom: 2px; }}
    li {{ margin-bottom: 2px; }}
    li.task {{ list-style-type: none; text-indent: -{round(size * 1.6)}px; }}
    li.task li, li.task p, li.task td {{ text-indent: 0px; }}
    li.task ul {{ list-style-type: circle; }}
    li.task ol {{ list-style-type: decimal; }}
    li table.box {{ margin-left: {INDENT - 40}px; }}
    li.task li.task {{ text-indent: -{round(size * 1.6)}px; }}
    a {{ color: {c.accent}; text-decoration: none; }}
    a.missing {{ color: {c.muted}; text-decoration: underline; }}
    a.tag {{ background-color: {c.tint}; }}
    hr {{ background-color: {c.border}; height: 1px; }}
    code {{ {mono}; {small}; background-color: {c.code}; }}
    pre {{ {mono}; {small}; white-space: pre-wrap; margin: 0; line-height: {round(size * 1.35)}px; }}
    table.box, table.grid {{ margin-top: 8px; margin-bottom: 12px; }}
    td.box {{ padding: {PADDING[1]}px {PADDING[0]}px; }}
    td.box p {{ margin-top: 4px; margin-bottom: 4px; }}
    table.code, table.properties {{ background-color: {_hidden(c.code)}; }}
    table.ask {{ background-color: {_hidden(wash(c.tint, 0.6))}; }}
    table.reply {{ background-color: {_hidden(wash(c.accent, 0.04))}; border-color: {c.border}; }}
    table.embed {{ background-color: {_hidden(c.base)}; border-color: {c.border}; }}
    td.quote-cell {{ border-left: 3px solid {c.border}; padding-top: 2px; padding-bottom: 2px; }}
    div.deep {{ margin-left: 8px; }}
    table.grid {{ border-collapse: collapse; }}
    td.grid, th.grid {{ border: 1px solid {c.border}; padding: 6px 12px; }}
    th.grid {{ background-color: {c.code}; font-weight: 600; }}
    td.name, td.value {{ {small}; padding: 3px 0; }}
    td.name {{ color: {c.muted}; padding-right: 28px; }}
    .title {{ font-weight: 600; }}
    .caption, .when {{ color: {c.muted}; {small}; font-weight: 400; }}
    .cause {{ color: {c.danger}; {small}; }}
    .done {{ color: {c.muted}; text-decoration: line-through; }}
    .mark {{ background-color: {wash("#ffd000", 0.25 if c is DARK else 0.4).name()}; }}
    ol.footnotes {{ {small}; }}
    """
    for level, share in enumerate(HEADINGS, 1):
        font = f"font-size: {round(size * share)}px; font-weight: 600"
        rules += f"h{level} {{ margin: {24 - 2 * level}px 0 8px; }} span.h{level} {{ {font}; }}\n"
    for name in HUES:
        color = hue_of(name, c)
        fill = _hidden(wash(color, 0.1))
        rules += f".{name} {{ color: {color}; }} table.callout-{name} {{ background-color: {fill}; }}\n"
    return rules


def _hidden(color: QColor | str) -> str:
    """Qt cannot round a box. So its colour is made transparent, and the view paints it."""
    made = QColor(color)
    return f"rgba({made.red()}, {made.green()}, {made.blue()}, 0)"
