"""What a dot or an index reads from a value, as in `due.year` or `tags[0]`."""

from decimal import Decimal
from typing import Any

from notewright.expressions.dates import SECONDS, Date, Duration
from notewright.expressions.files import FILE_FIELDS, File, Link
from notewright.expressions.syntax import Fault, unknown
from notewright.expressions.values import Context, kind, to_text


def field(owner: Any, key: Any, context: Context) -> Any:
    fields: dict[str, float] = {}
    match owner, key:
        case None, _:
            return None
        case Link(), _:
            return _of_link(owner, to_text(key), context)
        case File(), _:
            if key not in FILE_FIELDS:
                raise Fault(unknown("file field", to_text(key)[:40], FILE_FIELDS))
            return context.files.read(owner.path, "file", key)
        case dict(), _:
            return owner.get(to_text(key))
        case list() | str(), Decimal():
            return owner[int(key)] if -len(owner) <= key < len(owner) and key == int(key) else None
        case list() | str(), _:
            fields = {"length": len(owner)}
        case Date(), _:
            names = ("year", "month", "day", "hour", "minute", "second")
            fields = dict(zip(names, owner.at.timetuple(), strict=False))
            fields["millisecond"] = owner.at.microsecond // 1000
        case Duration(), _:
            fields = {unit: owner.total / size for unit, size in SECONDS.items()}
            fields["milliseconds"] = round(owner.total * 1000)
    if to_text(key) not in fields:
        raise Fault(unknown(f"{kind(owner)} field", to_text(key)[:40], fields))
    return Decimal(repr(fields[to_text(key)]))


def _of_link(link: Link, key: str, context: Context) -> Any:
    """A link, as `this` is one, gives its note's properties."""
    if link.path is None:
        return None
    value = None if key in ("file", "properties") else context.files.read(link.path, "note", key)
    # Not `size` or the like: a note that lacks that property would add its bytes to a sum.
    if value is None and key in ("file", "properties", "name", "basename", "path"):
        return context.files.read(link.path, "file", key)
    return value
