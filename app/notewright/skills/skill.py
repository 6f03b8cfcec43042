"""Reading a `SKILL.md`. As much as can be understood is taken, since most were written for other apps."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from notewright.errors import BadInput
from notewright.folders import read_text
from notewright.strings import storable
from notewright.vault import yaml_reading
from notewright.vault.text import bare_lines

# The later overrides the earlier.
Scope = Literal["built-in", "agent", "user", "vault"]

FILE = "SKILL.md"
LONGEST_NAME = 64
LONGEST_DESCRIPTION = 1024
MOST_BYTES = 500_000
NAME_RULE = f"A name is up to {LONGEST_NAME} lower-case letters and digits, with single hyphens between them."

_PROSE = ("description", "when-to-use", "when-not-to-use")
_KEYS = ("name", *_PROSE, "required-tools", "disable-model-invocation")
_OTHER_SPELLINGS = {"requires-tools": "required-tools", "requires": "required-tools"}
# Keys of the standard, and of other apps, that mean nothing here.
_IGNORED = ("license", "compatibility", "metadata", "allowed-tools", "disallowed-tools")
_FRONT = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M)
# Prose without quotes, in which YAML would stop at " #" and fail at ": ".
_UNQUOTED = re.compile(
    rf"^(( *)(?:{'|'.join(_PROSE).replace('-', '[-_]')}):[ \t]+)([^\s\"'>|\[].*(?:\n+\2[ \t]+\S.*)*)",
    re.M | re.I,
)


@dataclass(frozen=True)
class Skill:
    name: str
    scope: Scope
    file: Path
    description: str = ""
    body: str = ""
    when_to_use: str = ""
    when_not_to_use: str = ""
    required_tools: tuple[str, ...] = ()
    # It is never matched by its description.
    only_by_name: bool = False
    # With any fault it is not used. Warnings stop nothing.
    faults: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def as_name(words: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", words.lower()))[:LONGEST_NAME].rstrip("-")


def read_skill(file: Path, scope: Scope) -> Skill:
    try:
        return parse(read_inside(file.parent, file), file, scope)
    except BadInput as error:
        return Skill(as_name(file.parent.name) or "unnamed", scope, file, faults=(storable(str(error)),))


def read_inside(folder: Path, file: Path) -> str:
    """One of a skill's files. Its text goes to a model, so a link must not bring in any other."""
    try:
        if not file.resolve().is_relative_to(folder.resolve()):
            raise BadInput(f"{file} leads outside the skill's folder. Put the file itself there.")
        # Reading a pipe would wait for ever.
        if not file.is_file():
            raise BadInput(f"{folder} has no file {file.name}.")
        if file.stat().st_size > MOST_BYTES:
            raise BadInput(f"{file} is larger than {MOST_BYTES // 1000} kB. Shorten it.")
    except (OSError, RuntimeError, ValueError) as error:
        raise BadInput(f"Cannot read {file}: {getattr(error, 'strerror', error)}.") from error
    return "\n".join(bare_lines(read_text(file)))


def parse(text: str, file: Path, scope: Scope) -> Skill:
    """With all the faults of its fields. BadInput if there are no fields to be read."""
    if not (front := _FRONT.match(text)):
        raise BadInput(f"{file}: it must begin with `name:` and `description:` between two `---` lines.")
    fields = _fields(front[1], file, text.count("\n", 0, front.start(1)))
    faults, said = [], {}
    for key in _KEYS:
        value = fields.get(key, "")
        items = value if isinstance(value, list) else [value]
        if all(isinstance(item, str) for item in items):
            said[key] = storable(" ".join("; ".join(items).split()))
        else:
            faults.append(f"field {key!r}: Write it as text, or as a list of texts.")
    if said.get("description") == "":
        faults.append("field 'description': Say what the skill does and when to use it.")
    if not (body := text[front.end() :].strip()):
        faults.append("it has no guidance. Write that below the second `---`.")
    name = as_name(said.get("name", "")) or as_name(file.parent.name) or "unnamed"
    return Skill(
        name,
        scope,
        file,
        said.get("description", ""),
        body,
        said.get("when-to-use", ""),
        said.get("when-not-to-use", ""),
        tuple(re.findall(r"[^\s,;]+", said.get("required-tools", ""))),
        said.get("disable-model-invocation", "").lower() in ("true", "yes"),
        tuple(storable(f"{file}: {fault}") for fault in faults),
        tuple(storable(f"{file}: {each}") for each in _warnings(fields, said, name, file.parent.name)),
    )


def _fields(front: str, file: Path, lines_before: int) -> dict[str, Any]:
    def quoted(found: re.Match[str]) -> str:
        return found[1] + json.dumps(found[3], ensure_ascii=False) + "\n" * found[3].count("\n")

    text = _UNQUOTED.sub(quoted, front)
    try:
        data = yaml_reading.data_of(yaml_reading.compose(text), text, typed=False) or {}
    except yaml_reading.PastLimit as error:
        raise BadInput(f"{file}: its front matter is not read: {error}. Shorten it.") from error
    except yaml_reading.Broken as error:
        where = f"{file}: line {lines_before + error.line}"
        raise BadInput(f"{where}: its front matter is not valid YAML: {str(error)[:200]}.") from error
    if not isinstance(data, dict):
        raise BadInput(f"{file}: its front matter must be `key: value` lines, with a space after the colon.")
    # The standard keeps `metadata` for an app's own keys. Other apps put other things under these names.
    inner = data["metadata"] if isinstance(data.get("metadata"), dict) else {}
    ours = {_key(k): v for k, v in inner.items() if _key(k) in _KEYS[2:] and not isinstance(v, dict)}
    return ours | {_key(k): v for k, v in data.items() if k != "requires" or not isinstance(v, dict)}


def _key(written: object) -> str:
    key = re.sub(r"[_ ]", "-", str(written).lower())
    return _OTHER_SPELLINGS.get(key, key)


def _warnings(fields: dict[str, Any], said: dict[str, str], name: str, folder: str) -> Iterator[str]:
    if said.get("name") != name:
        yield f"field 'name': It goes by {name!r}. {NAME_RULE}"
    elif name != folder:
        yield f"field 'name': Other apps need it to be the folder's name, {folder!r}."
    if len(said.get("description", "")) > LONGEST_DESCRIPTION:
        yield f"field 'description': Only its first {LONGEST_DESCRIPTION:,} characters are matched."
    for key in sorted(fields.keys() - {*_KEYS, *_IGNORED}):
        if near := get_close_matches(key, _KEYS, 1, 0.8):
            yield f"field {key!r}: It is ignored. Did you mean {near[0]!r}?"


def compose(name: str, description: str, body: str, when_not_to_use: str = "") -> str:
    """A `SKILL.md` that any app can read."""
    lines = [f"name: {_scalar(name)}", f"description: {_scalar(description)}"]
    if when_not_to_use.strip():
        lines += ["metadata:", f"  when-not-to-use: {_scalar(when_not_to_use)}"]
    return "\n".join(["---", *lines, "---", "", *bare_lines(storable(body).strip()), ""])


def _scalar(text: str) -> str:
    printable = "".join(letter for letter in " ".join(text.split()) if letter.isprintable())
    return json.dumps(printable, ensure_ascii=False)
