"""Data of any shape as a short list for a person: the template filter `outline`."""

from typing import Any

MOST_LINES, LONGEST_LINE, MOST_DEPTH = 30, 300, 3


def outline(value: Any) -> str:
    if not isinstance(value, dict | list):
        return _inline(value)[: MOST_LINES * LONGEST_LINE]
    lines = []
    for name, part in value.items() if isinstance(value, dict) else [("", value)]:
        # Services often wrap their rows, as in {"total": 2, "items": […]}.
        if isinstance(part, list) and (not name or any(isinstance(each, dict) for each in part)):
            lines += [f"- {_inline(name)}:"] if name else []
            lines += [f"{'  ' * bool(name)}- {_inline(each)}" for each in part]
        elif part is not None:
            lines.append(f"- {_inline(name)}: {_inline(part)}")
    shown = [line[:LONGEST_LINE] + "…" * (len(line) > LONGEST_LINE) for line in lines[:MOST_LINES]]
    more = f"\n\nAnd {len(lines) - MOST_LINES:,} more." if lines[MOST_LINES:] else ""
    return "\n".join(shown) + more or "Nothing."


def _inline(value: Any, depth: int = 0) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, dict | list):
        return "" if value is None else " ".join(str(value).split())
    if depth == MOST_DEPTH:
        return "…"
    if isinstance(value, list):
        return ", ".join(_inline(each, depth + 1) for each in value[:MOST_LINES]) or "none"
    parts = (f"{_inline(k)}: {_inline(each, depth + 1)}" for k, each in value.items() if each is not None)
    return f"({', '.join(parts)})" if depth else ", ".join(parts)
