"""How automations are put into words, and a table of captioned facts."""

import re
from html import escape

from notewright.desktop.console.markup import plain_html
from notewright.desktop.console.text_view import TextView

# Each status has a name, an icon and a colour of the theme.
LOOKS = {
    "unapproved": ("Not approved", "shield-alert-outline", "text"),
    "active": ("Active", "clock-check-outline", "accent"),
    "paused": ("Paused", "pause-circle-outline", "muted"),
    "held": ("All paused", "pause-circle-outline", "muted"),
    "invalid": ("Invalid", "alert-circle-outline", "danger"),
}
# Unseen characters, with those that reverse text, which could make an action read as something else.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def look_of(status: str, all_paused: bool) -> tuple[str, str, str]:
    return LOOKS["held" if all_paused and status == "active" else status]


class Facts(TextView):
    def show_facts(self, facts: dict[str, str]) -> None:
        cell = 'valign="top" style="border: none; padding: 4px 0"'
        rows = (
            f'<tr><td width="110" {cell}><p class="caption" style="margin: 0">{escape(caption)}</p></td>'
            f"<td {cell}>{plain_html(_UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text))}</td></tr>"
            for caption, text in facts.items()
        )
        self.show_html(f'<table width="100%" style="margin: 0">{"".join(rows)}</table>')
