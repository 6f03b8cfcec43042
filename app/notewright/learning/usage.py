"""What the agents and models were used for, from the runs' outcomes."""

from datetime import datetime, time, timedelta
from typing import Any

from notewright.runs.ledger import Ledger
from notewright.runs.tree import duration
from notewright.store.database import Database

_FIGURES = {
    "runs": "count(*)",
    "failed": "total(failed)",
    "seconds": "round(total(seconds), 1)",
    "prompt_tokens": "total(prompt_tokens)",
    "reply_tokens": "total(reply_tokens)",
    "tool_calls": "total(calls)",
    "tool_failures": "total(failures)",
    "searches": "total(searches)",
    "search_hits": "total(hits)",
    "thumbs_up": "total(feedback > 0)",
    "thumbs_down": "total(feedback < 0)",
}


def usage(state: Database, ledger: Ledger, now: datetime, days: int) -> dict[str, Any]:
    """For today and the days before it. Money is of all vaults, since the budget is."""
    first = now.date() - timedelta(days - 1)
    since = datetime.combine(first, time(), now.tzinfo).timestamp()

    def by(*names: str, keys: str = "") -> list[dict[str, Any]]:
        keys = keys or ", ".join(names)
        sql = f"SELECT {keys}, {', '.join(_FIGURES.values())} FROM outcomes WHERE at >= ? GROUP BY {keys}"
        rows = (dict(zip((*names, *_FIGURES), row, strict=True)) for row in state.query(sql, since))
        return [row | {key: int(row[key]) for key in _FIGURES if key != "seconds"} for row in rows]

    offset = int((now.utcoffset() or timedelta()).total_seconds())
    daily = {row["day"]: row for row in by("day", keys=f"date(at + {offset}, 'unixepoch')")}
    dates = (str(first + timedelta(step)) for step in range(days))
    return {
        "since": str(first),
        "rows": sorted(by("agent", "model"), key=lambda row: -row["runs"]),
        "days": [daily.get(day) or {"day": day} | dict.fromkeys(_FIGURES, 0) for day in dates],
        "month": ledger.month(),
    }


HEADINGS = ("Agent", "Model", "Runs", "Time", "Tokens", "Tool failures", "Search hits", "Up", "Down")


def cells(row: dict[str, Any]) -> tuple[str, ...]:
    """Under HEADINGS."""
    return (
        *(row["agent"], row["model"] or "none", f"{row['runs']:,}", duration(row["seconds"])),
        f"{row['prompt_tokens'] + row['reply_tokens']:,}",
        f"{row['tool_failures']} of {row['tool_calls']}",
        f"{row['search_hits']} of {row['searches']}",
        *(str(row["thumbs_up"]), str(row["thumbs_down"])),
    )


def spending(month: dict[str, Any]) -> str:
    limit = "" if month["budget"] is None else f" of ${month['budget']:g}"
    return f"Paid models have cost ${month['usd']:.4f}{limit} this month, in all vaults."
