"""A summary of the turns that no longer fit. Code writes it, so it costs no time and invents nothing."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from notewright.knowledge.passages import terms

TOPICS, LATEST, LONGEST = 10, 6, 70


def summary(turns: Sequence[dict[str, Any]]) -> str:
    def brief(turn: dict[str, Any]) -> str:
        line = " ".join(turn["message"].split())
        return f"“{line[:LONGEST]}{'…' * (len(line) > LONGEST)}”"

    counts = Counter(word for turn in turns for word in sorted(terms(turn["message"][:400])) if len(word) > 3)
    topics = ", ".join(word for word, count in counts.most_common(TOPICS) if count > 1)
    parts = [f"Earlier in this thread the user began with {brief(turns[0])}."]
    parts += [f"They often spoke of: {topics}."] if topics else []
    parts += [f"Most lately: {'; '.join(map(brief, turns[:0:-1][:LATEST]))}."] if turns[1:] else []
    return " ".join(parts)
