"""The kinds of callout, as Obsidian names them."""

# A hue's colour on a light and on a dark page.
HUES = {
    "blue": ("#1668c9", "#6cb0ff"),
    "teal": ("#0a7b7b", "#53d0cd"),
    "green": ("#1a7f3c", "#5fd083"),
    "orange": ("#a85a00", "#f0a550"),
    "red": ("#c2352b", "#ff8a80"),
    "purple": ("#6f45d6", "#b79aff"),
    "grey": ("#666a76", "#9a9eab"),
}
_KINDS = {
    "note": ("blue", "pencil-outline"),
    "info": ("blue", "information-outline"),
    "todo": ("blue", "check-circle-outline"),
    "abstract summary tldr": ("teal", "clipboard-text-outline"),
    "tip hint important": ("teal", "fire"),
    "success check done": ("green", "check"),
    "question help faq": ("orange", "help-circle-outline"),
    "warning caution attention": ("orange", "alert-outline"),
    "failure fail missing": ("red", "close"),
    "danger error": ("red", "lightning-bolt-outline"),
    "bug": ("red", "bug-outline"),
    "example": ("purple", "format-list-bulleted"),
    "quote cite": ("grey", "format-quote-close"),
}


def look_of(kind: str) -> tuple[str, str]:
    """Its hue and its Material Design icon. An unknown kind looks like a note."""
    return next((look for names, look in _KINDS.items() if kind.lower() in names.split()), _KINDS["note"])
