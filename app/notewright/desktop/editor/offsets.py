"""Qt counts a character above U+FFFF as two positions, and Python as one."""


def to_qt(text: str, index: int | None = None) -> int:
    """The Qt position of `text[index]`, or of the text's end."""
    before = text[:index]
    return len(before) if before.isascii() else len(before.encode("utf-16-le", "surrogatepass")) // 2


def from_qt(text: str, position: int) -> int:
    """The index in `text` of a Qt position."""
    return len(text.encode("utf-16-le", "surrogatepass")[: position * 2].decode("utf-16-le", "surrogatepass"))
