"""Finding a name among thousands as it is typed."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, count, islice
from typing import Any, NamedTuple

from notewright.strings import fold
from notewright.vault.files import is_markdown, title_of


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
        # Shortest first, which is the order among equal fits.
        self._sorted = sorted(self.all, key=lambda each: len(each.name))
        self._names = [fold(each.name) for each in self._sorted]
        self._wholes = [fold(f"{each.context}/{each.name}") for each in self._sorted]

    def matching(self, typed: str, most: int, recent: Sequence[Any] = ()) -> list[Option]:
        """Best first. Among equal fits, values that come early in `recent` lead."""
        typed = " ".join(fold(typed).split())
        age = {value: place for place, value in enumerate(recent)}

        def led(options: list[Option]) -> list[Option]:
            seen = sorted((each for each in options if each.value in age), key=lambda each: age[each.value])
            return [*seen, *islice((each for each in options if each.value not in age), most)]

        if not typed:
            return led(self.all)[:most]
        found: list[Option] = []
        taken: set[int] = set()
        for fit in self._fits(typed):
            found += led([self._sorted[index] for index in fit if index not in taken])
            if len(found) >= most:
                break
            taken.update(fit)
        return (found or led([self._sorted[index] for index in self._misspelt(typed)]))[:most]

    def _fits(self, typed: str) -> Iterator[list[int]]:
        """From the closest kind of fit to the loosest. Each is worked out only if more are wanted."""
        names, wholes, spaced = self._names, self._wholes, f" {typed}"
        holding = [index for index, name in enumerate(names) if typed in name]
        yield [index for index in holding if names[index] == typed]
        yield [index for index in holding if names[index].startswith(typed)]
        yield [index for index in holding if spaced in names[index]]
        yield holding
        for texts in (names, wholes):
            left = list(range(len(texts)))
            for word in typed.split():
                left = [index for index in left if word in texts[index]]
            yield left
        # Its letters in order. Each step can go only one way, so nothing is tried twice.
        spread = re.compile("".join(f"[^{each}]*+{each}" for each in map(re.escape, typed.replace(" ", ""))))
        yield list(compress(count(), map(spread.match, wholes if "/" in typed else names)))

    def _misspelt(self, typed: str) -> list[int]:
        if len(typed) < 4:
            return []
        from rapidfuzz import distance, process

        starts = [name[: len(typed)] for name in self._names]
        near = process.extract(typed, starts, scorer=distance.OSA.distance, score_cutoff=1, limit=None)
        return [index for _, _, index in near]


def file_options(paths: Iterable[str], aliases: Mapping[str, Sequence[str]]) -> Options:
    """Notes before other files, each under its title and under each alias. The value is its path."""
    paths = sorted(paths, key=lambda path: not is_markdown(path))
    named = [Option(title_of(path), posixpath.dirname(path), path, posixpath.dirname(path)) for path in paths]
    also = [Option(name, f"→ {title_of(path)}", path) for path in paths for name in aliases.get(path, ())]
    return Options(named + also)
