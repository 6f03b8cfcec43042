"""Times and long texts, as the screens show them."""

from datetime import datetime, timedelta

from notewright import strings


def when(at: str, now: datetime) -> str:
    moment = datetime.fromisoformat(at).astimezone(now.tzinfo)
    days = {now.date(): "Today", now.date() - timedelta(1): "Yesterday"}
    day = f"{moment.day} {moment:%b}" + (f" {moment.year}" if moment.year != now.year else "")
    return f"{days.get(moment.date(), day)} {moment:%H:%M}"


def moment(at: str) -> str:
    time = datetime.fromisoformat(at)
    return f"{time:%a} {time.day} {time:%b, %H:%M}"


def brief(text: str, most: int = 200) -> str:
    """Only the start is looked at, so a huge text costs nothing."""
    return strings.brief(text[: 4 * most], most)
