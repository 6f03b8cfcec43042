"""`<home>/mcp.json`: the person's servers, in the `mcpServers` form that other apps use."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, field_validator

from notewright.errors import BadInput, json_fault
from notewright.folders import home_dir, read_text
from notewright.settings import describe

# What the person allows a tool: a yes for each call; no asking; that, and it counts as reading; nothing.
Access = Literal["ask", "allow", "read", "off"]

KEY = "mcpServers"
EXAMPLE = '{"mcpServers": {"time": {"command": "uvx", "args": ["mcp-server-time"]}}}'
LONGEST_ID = 60
MOST_SECONDS = 3600
# `${NAME}`, `${env:NAME}` or `${NAME:-default}`, and what other apps mean by a prompt for input.
VARIABLE = re.compile(r"\$\{(?:env:)?((?:input:[\w-]+)|[A-Za-z_]\w*)(?::-([^}]*))?\}")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_URL_KEYS = ("url", "serverUrl", "httpUrl")


def config_file() -> Path:
    return home_dir() / "mcp.json"


def id_of(name: str) -> str:
    """A server's or a tool's name, as it can stand in a capability's name and be shown to any model."""
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_")[:LONGEST_ID]


class Server(BaseModel):
    # Other apps' keys are kept and do nothing. No error quotes a value, which may be secret.
    model_config = ConfigDict(
        extra="allow", coerce_numbers_to_str=True, hide_input_in_errors=True, defer_build=True
    )

    type: str = ""
    command: str = ""
    args: list[str] = Field([], repr=False)
    env: dict[str, str] = Field({}, repr=False)
    cwd: str = ""
    url: str = Field("", validation_alias=AliasChoices(*_URL_KEYS), repr=False)
    headers: dict[str, str] = Field({}, repr=False)
    disabled: bool = False
    timeout: float = Field(60, gt=0)
    # By tool, with "*" for the others.
    access: dict[str, Access] = {}
    # Those that are offered its tools without listing them.
    agents: list[str] = ["assistant"]
    # By tool: requests that call for it, which help a small model to choose it.
    examples: dict[str, list[str]] = {}

    @field_validator("env", mode="before")
    @classmethod
    def _spell_flags(cls, env: Any) -> Any:
        if not isinstance(env, dict):
            return env
        return {name: json.dumps(value) if isinstance(value, bool) else value for name, value in env.items()}

    @classmethod
    def of(cls, name: str, data: Any) -> Self:
        """BadInput says all that is wrong with it."""
        if not id_of(name):
            raise BadInput("Name the server with letters from a to z, or digits.")
        if not isinstance(data, dict):
            raise BadInput('A server is a JSON object with a "command" or a "url".')
        try:
            server = cls.model_validate({key: value for key, value in data.items() if value is not None})
        except ValidationError as error:
            raise BadInput(f"{describe(error)}.") from None
        if faults := server._faults():
            raise BadInput(" ".join(faults))
        return server

    def _faults(self) -> list[str]:
        faults = []
        kinds = ("", "http", "streamablehttp") if self.url else ("", "stdio", "local")
        if bool(self.command.strip()) == bool(self.url):
            faults.append('Give either a "command" or a "url".')
        elif self.type.lower() == "sse":
            faults.append("The old SSE transport is not supported. Most servers also answer at /mcp.")
        elif re.sub("[-_]", "", self.type.lower()) not in kinds:
            faults.append('"type" is "stdio" with a "command", or "http" with a "url".')
        if self.url and not VARIABLE.search(self.url) and not origin_of(self.url):
            faults.append('"url" must be an address that starts with http:// or https://.')
        if "\0" in "".join([self.command, self.cwd, *self.args, *self.env, *self.env.values()]):
            faults.append("A command cannot be given a null character.")
        if self.timeout > MOST_SECONDS:
            faults.append(f'"timeout" is in seconds, and at most {MOST_SECONDS}.')
        if "read" in self.access.values() and self.is_remote:
            faults.append('A call leaves this machine, so no tool here can be "read". Use "allow".')
        return faults

    @property
    def is_remote(self) -> bool:
        from notewright.models.web import is_loopback

        return bool(self.url) and not (origin_of(self.url) and is_loopback(self.url))

    @property
    def identity(self) -> str:
        """Tells one program or address from another. A new token leaves it as it is."""
        return hashlib.sha256(ascii([self.command, self.args, self.cwd, self.url]).encode()).hexdigest()[:16]

    def connects_as(self, other: "Server") -> bool:
        return (self.identity, self.env, self.headers) == (other.identity, other.env, other.headers)

    def access_of(self, tool: str) -> Access:
        return self.access.get(tool, self.access.get("*", "ask"))

    def expanded(self) -> Self:
        """With the environment's variables filled in."""
        server = self.model_copy(
            update={key: _expand(getattr(self, key)) for key in ("command", "cwd", "url")}
            | {key: {n: _expand(v) for n, v in getattr(self, key).items()} for key in ("env", "headers")}
            | {"args": [_expand(arg) for arg in self.args]}
        )
        if server.url and not origin_of(server.url):
            raise BadInput('Its "url" must be an address that starts with http:// or https://.')
        for name, value in server.headers.items():
            if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.strip().isprintable()):
                raise BadInput("A header holds a line break or a character outside ASCII. Copy it again.")
        return server


def _expand(text: str) -> str:
    def value(found: re.Match[str]) -> str:
        if found[1].startswith("input:"):
            raise BadInput(f"Write the value in place of {found[0]}, or name a variable as in ${{TOKEN}}.")
        if (known := os.environ.get(found[1]) or found[2]) is None:
            raise BadInput(f"It needs the environment variable {found[1]}, which is not set.")
        return known

    return VARIABLE.sub(value, text)


def origin_of(url: str) -> str:
    """The address without the parts that may hold a secret. Empty if it is not one."""
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return ""
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if sound else ""


def read_config() -> dict[str, Any]:
    """All that the file holds, with its servers under KEY."""
    file = config_file()
    text = read_text(file) if file.exists() else ""
    data = _parse(text, str(file)) if text.strip() else {}
    if not isinstance(data, dict) or not isinstance(data.get(KEY, None if data else {}), dict):
        raise BadInput(f"{file} must look like {EXAMPLE}")
    return {KEY: {}} | data


def pasted_servers(text: str, name: str = "") -> dict[str, Any]:
    """The servers in what a person copied: a whole file, some of its entries, or one server's settings."""
    text = text.removeprefix("\ufeff").strip().removesuffix(",")
    if fenced := re.fullmatch(r"```\w*\s(.*)```", text, re.S):
        text = fenced[1].strip()
    data = _parse(f"{{{text}}}" if text[:1] in ('"', "") else text, "The text")
    for wrapper in ("mcp", KEY, "servers"):
        if isinstance(data, dict) and isinstance(data.get(wrapper), dict) and not _is_server(data[wrapper]):
            data = data[wrapper]
    if not isinstance(data, dict) or not data:
        raise BadInput(f"The text holds no server. It should look like {EXAMPLE}")
    if _is_server(data):
        if not name:
            raise BadInput("These settings do not name their server. Give it a name.")
        return {name: data}
    if name and len(data) > 1:
        raise BadInput("The text holds several servers, so one name cannot be given.")
    return {name or key: value for key, value in data.items()}


def _is_server(data: dict[str, Any]) -> bool:
    return any(isinstance(data.get(key), str) for key in ("command", *_URL_KEYS))


def _parse(text: str, where: str) -> Any:
    def unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        keys = [key for key, _ in pairs]
        if len(set(keys)) < len(keys):
            raise BadInput(f"{where}: the key {max(keys, key=keys.count)!r} stands twice in one object.")
        return dict(pairs)

    try:
        data = json.loads(text, object_pairs_hook=unrepeated)
        json.dumps(data, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise BadInput(f"{where} is not JSON at {place}: {json_fault(error)}.") from None
    except (ValueError, RecursionError):
        raise BadInput(f"{where} holds half a character, or is nested too deeply.") from None
    return data
