"""What a move asks of the links in a note: each must go on meaning the file that it meant."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from notewright.errors import BadInput
from notewright.vault.files import is_markdown, title_of
from notewright.vault.links import Links, relative
from notewright.vault.markdown import fences, front_matter
from notewright.vault.seals import resealed
from notewright.vault.text import BOM, bare_lines, end_of, split_lines
from notewright.vault.written import Written, possible_links, written_links

# A line as it is, and as it is to be.
Swap = Sequence[str]


def after_move(path: str, old: str, new: str) -> str:
    """Where a path is once the file or folder `old` has become `new`."""
    return new + path[len(old) :] if path == old or path.startswith(old + "/") else path


@dataclass(frozen=True)
class Relinked:
    text: str
    # How many links were rewritten.
    links: int = 0
    # What an undo needs to give back the very spelling: each line concerned, as it is now and as it was.
    back: Sequence[Swap] = ()


class Relinker:
    def __init__(self, paths: Collection[str], old: str, new: str) -> None:
        """`paths` are all the vault's files before the move."""
        self._old, self._new = old, new
        self._before, self._after = Links(paths), Links(map(self.moved, paths))

    def moved(self, path: str) -> str:
        return after_move(path, self._old, self._new)

    def relink(self, text: str, source: str, swaps: Sequence[Swap] = ()) -> Relinked:
        """`source` is the note's path before the move. `swaps` overrule what would be worked out."""
        if not (swaps or any(self._concerns(link, source) for link in possible_links(text))):
            return Relinked(text)
        links, before = written_links(text), bare_lines(text)
        lines, count = list(before), 0
        for link in reversed(links):
            if name := self._name(link, source):
                lines[link.line - 1] = _rewritten(lines[link.line - 1], link, name)
                count += 1
        if count:
            self._verify(text, _joined(text, lines), links, source)
        linking = sorted({link.line - 1 for link in links})
        waiting = defaultdict(list)
        for now, wanted in swaps:
            waiting[now].append(wanted)
        for index in linking:
            if waiting[before[index]]:
                lines[index] = waiting[before[index]].pop(0)
        # Lines that now read alike are all listed, since only their order tells them apart.
        concerned = {lines[link.line - 1] for link in links if self._concerns(link, source)}
        back = [(lines[index], before[index]) for index in linking if lines[index] in concerned]
        return Relinked(_joined(text, resealed(before, lines)), count, back)

    def leaves_behind(self, text: str, source: str) -> bool:
        """Whether a block that runs names what is moved. It is code, so it is not rewritten."""
        stale = [link.line for link in possible_links(text) if self._name(link, source)]
        blocks = [each for each in fences(text) if each.kind in ("ask", "automation")] if stale else []
        return any(block.line <= line <= block.end_line for block in blocks for line in stale)

    def _concerns(self, link: Written, source: str) -> bool:
        meant = self._before.find(link.name, source), self._after.find(link.name, self.moved(source))
        return (
            self.moved(source) != source
            or meant[0] != meant[1]
            or self.moved(meant[0] or "") != (meant[0] or "")
        )

    def _name(self, link: Written, source: str) -> str | None:
        """The name that the link needs from now on, in its own style. None if it can stay."""
        was = self._before.find(link.name, source)
        if was is None:
            return None
        path, here = self.moved(was), self.moved(source)
        ended = posixpath.basename(link.name).lower().endswith(".md") and not was.lower().endswith(".md.md")
        way = posixpath.normpath(link.name if ended or not is_markdown(was) else link.name + ".md")
        dotted = link.name.startswith(("./", "../"))
        # Other programs take a Markdown link from the note's folder alone, so one that held there must still.
        is_relative = dotted or (link.form != "wiki" and way == relative(was, source))
        holds = self._after.find(link.name, here) == path and title_of(was) == title_of(path)
        if holds and (not is_relative or relative(was, source) == relative(path, here)):
            return None
        if is_relative:
            way = relative(path, here)
            names = [way] if way.startswith("../") else [way, f"./{way}"][dotted:]
        elif "/" in link.name:
            names = ["/" * link.name.startswith("/") + path]
        else:
            short = self._after.shortest(path, here)
            names = [
                short + path[-3:]
                if is_markdown(path) and self._after.find(short + ".md", here) == path
                else short
            ]
        name = next((each for each in names if self._after.find(each, here) == path), path)
        name = name if ended else self._after.spelt(name, path, here)
        return None if name == link.name else name

    def _verify(self, before: str, after: str, links: list[Written], source: str) -> None:
        """Some names cannot stand in a link, or in the YAML around it."""
        now = written_links(after)
        meant = (self._before.find(link.name, source) for link in links)
        sound = len(now) == len(links) and all(
            was is None or self._after.find(link.name, self.moved(source)) == self.moved(was)
            for was, link in zip(meant, now, strict=True)
        )
        # YAML is slow to load, and only a few characters can upset it.
        if sound and re.search(r"""[^\w /.()-]""", self._new):
            sound = front_matter(before).keys() <= front_matter(after).keys()
        if not sound:
            raise BadInput(f"A link in {source} cannot be written for {self._new}. Choose a plainer name.")


def _rewritten(line: str, link: Written, name: str) -> str:
    if link.label:
        start, end = link.label
        # Such a label only hides the folders, or gives a citation's line.
        old = re.escape(link.encoded(title_of(link.name)))
        if echo := re.fullmatch(rf"{old}(:\d+){'?' * ('/' in link.name)}", line[start:end]):
            line = line[:start] + link.encoded(title_of(name)) + (echo[1] or "") + line[end:]
    return line[: link.start] + link.encoded(name) + line[link.end :]


def _joined(model: str, lines: list[str]) -> str:
    """With the BOM and the line ends of `model`."""
    ends = map(end_of, split_lines(model.removeprefix(BOM)))
    return BOM * model.startswith(BOM) + "".join(line + end for line, end in zip(lines, ends, strict=True))
