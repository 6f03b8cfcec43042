"""Finding a name among thousands as it is typed."""

import heapq
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from notewright.vault.files import is_markdown, title_of
from notewright.vault.words import fold


class Option(NamedTuple):
    name: str
    # Shown beside the name.
    detail: str = ""
    value: Any = None
    # What else its words may be found in, such as its folder.
    context: str = ""


class Options:
    def __init__(self, options: Iterable[Option]) -> None:
        self.all = list(options)
        self._names = [fold(each.name) for each in self.all]
        self._wholes = [
            f"{fold(each.context)}/{name}" for each, name in zip(self.all, self._names, strict=True)
        ]

    def matching(self, typed: str, most: int, recent: Sequence[Any] = ()) -> list[Option]:
        """Best first. Among equal fits, values that come early in `recent` lead."""
        typed = " ".join(fold(typed).split())
        age = {value: place for place, value in enumerate(recent)}
        fits = self._fits(typed) if typed else dict.fromkeys(range(len(self.all)), 0)

        def rank(index: int) -> tuple[int, int, int, int]:
            length = len(self._names[index]) if typed else 0
            return fits[index], age.get(self.all[index].value, len(age)), length, index

        return [self.all[index] for index in heapq.nsmallest(most, fits, key=rank)]

    def _fits(self, typed: str) -> dict[int, int]:
        words = typed.split()
        # Its letters in order. Each step can go only one way, so nothing is tried twice.
        spread = re.compile("".join(f"[^{each}]*+{each}" for each in map(re.escape, typed.replace(" ", ""))))
        fits = {}
        for index, (name, whole) in enumerate(zip(self._names, self._wholes, strict=True)):
            if typed in name:
                fits[index] = (
                    0 if name == typed else 1 if name.startswith(typed) else 2 if f" {typed}" in name else 3
                )
            elif words[0] in whole and all(word in whole for word in words):
                fits[index] = 4 if all(word in name for word in words) else 5
            elif spread.match(whole if "/" in typed else name):
                fits[index] = 6
        return fits or self._misspelt(typed)

    def _misspelt(self, typed: str) -> dict[int, int]:
        from rapidfuzz import distance, process

        if len(typed) < 4:
            return {}
        starts = [name[: len(typed)] for name in self._names]
        near = process.extract(typed, starts, scorer=distance.OSA.distance, score_cutoff=1, limit=None)
        return {index: 7 for _, _, index in near}


def file_options(paths: Iterable[str], aliases: Mapping[str, Sequence[str]]) -> Options:
    """Notes before other files, each under its title and under each alias. The value is its path."""
    paths = sorted(paths, key=lambda path: not is_markdown(path))
    named = [Option(title_of(path), posixpath.dirname(path), path, posixpath.dirname(path)) for path in paths]
    also = [Option(name, f"→ {title_of(path)}", path) for path in paths for name in aliases.get(path, ())]
    return Options(named + also)
