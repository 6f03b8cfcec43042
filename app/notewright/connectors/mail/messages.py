"""Reading a message, and writing one. People's words go into headers only as text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from email import message_from_bytes, policy
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from email.headerregistry import Address
from email.message import EmailMessage, Message
from email.utils import format_datetime, getaddresses, make_msgid
from typing import Any

from notewright.connectors.accounts import Mail
from notewright.strings import storable

MOST_CHARACTERS = 50_000
# Without "=?", which begins an encoded word: the library would decode that into another address.
ADDRESS = re.compile(r"(?!.*=\?)[A-Za-z0-9!#$%&'*+/=?^_`{|}~.-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*")


def one_line(text: str) -> str:
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def _words(header: Any) -> str:
    """Decoded as far as it can be, since any bytes may arrive."""
    with suppress(LookupError, ValueError, HeaderParseError):
        return one_line(str(make_header(decode_header(header))))
    return one_line(str(header))


def _raw(message: Message, name: str) -> list[str]:
    """Some senders put UTF-8 into headers as it is."""
    found = (value for key, value in message.raw_items() if key.lower() == name)
    return [each.encode("ascii", "surrogateescape").decode(errors="replace") for each in found]


def _people(message: Message, name: str) -> list[tuple[str, str]]:
    return [
        (_words(who), address)
        for who, address in getaddresses(_raw(message, name))
        if ADDRESS.fullmatch(address)
    ]


def _file_name(part: Message) -> str:
    decoded = Message()
    for name in ("content-disposition", "content-type"):
        for value in _raw(part, name):
            decoded[name] = value
    return _words(decoded.get_filename(""))


def _text(part: Message) -> str:
    data = part.get_payload(decode=True)
    data = data if isinstance(data, bytes) else b""
    try:
        text = data.decode(part.get_content_charset() or "utf-8", errors="replace")
    except (LookupError, ValueError):
        text = data.decode(errors="replace")
    if part.get_content_subtype() == "html":
        from bs4 import BeautifulSoup

        page = BeautifulSoup(f"<div>{text}</div>", "html.parser")
        for hidden in page(["style", "script", "head"]):
            hidden.decompose()
        for block in page(["p", "div", "br", "tr", "li", "h1", "h2", "h3"]):
            block.append("\n")
        text = re.sub(r"\s*\n\s*", "\n", page.get_text())
    return storable(text).replace("\r\n", "\n").strip()


def parse(data: bytes) -> dict[str, Any]:
    try:
        return _parse(data)
    except Exception:
        # The parsers raise every kind of exception at malformed mail, and one must not hide the others.
        return _parse(b"") | {"subject": "(a mail that cannot be read)"}


def _parse(data: bytes) -> dict[str, Any]:
    message = message_from_bytes(data)
    files = [part for part in message.walk() if part.get_filename()]
    texts = [part for part in message.walk() if part.get_content_maintype() == "text" and part not in files]
    best = min(texts, key=lambda part: part.get_content_subtype() != "plain", default=None)
    name, sender = next(iter(_people(message, "from")), ("", ""))
    ids = re.findall(
        r"<[!-;=?-~]{1,200}>", " ".join(_raw(message, "references") + _raw(message, "message-id"))
    )
    return {
        "from": sender,
        "name": name or sender,
        **{
            key.replace("-", "_"): [each for _, each in _people(message, key)]
            for key in ("to", "cc", "reply-to")
        },
        "subject": _words(" ".join(_raw(message, "subject"))),
        # Sent to a list, or by a program.
        "bulk": any(key in message for key in ("List-Id", "List-Unsubscribe"))
        or any(each.lower() != "no" for each in _raw(message, "auto-submitted")),
        "attachments": [_file_name(part) for part in files],
        "references": ids[-10:],
        "text": "" if best is None else _text(best)[:MOST_CHARACTERS],
    }


def compose(
    account: Mail,
    to: Sequence[str],
    subject: str,
    text: str,
    now: datetime,
    cc: Sequence[str] = (),
    references: Sequence[str] = (),
) -> EmailMessage:
    message = EmailMessage(policy.SMTP.clone(cte_type="7bit", refold_source="none"))
    user, _, domain = account.address.rpartition("@")
    message["From"] = Address(_as_text(account.name), user, domain)
    headers = {
        "To": ", ".join(to),
        "Cc": ", ".join(cc),
        "Subject": _as_text(subject),
        "Date": format_datetime(now),
        "Message-ID": make_msgid(domain=domain),
    }
    for name, value in headers.items():
        if value:
            message[name] = value
    if references:
        # As they came. The library would encode a long id, and decode one that hides a line break.
        message.set_raw("In-Reply-To", references[-1])
        message.set_raw("References", "\n ".join(references))
    message.set_content(storable(text))
    return message


def _as_text(words: str) -> str:
    """The library would decode an encoded word, which can hide a line break."""
    return one_line(words).replace("=?", "= ?")


def lines_of(message: EmailMessage, text: str) -> list[str]:
    """All that its readers will see."""
    return [
        *(f"{name}: {message[name]}" for name in ("From", "To", "Cc", "Subject") if name in message),
        "",
        text,
    ]
