"""The mail.* capabilities. A message is named by its id, or by words of its sender or subject."""

import re
from collections.abc import Callable
from datetime import datetime
from email.message import EmailMessage
from typing import TYPE_CHECKING, Any

from imapclient import IMAPClient

from notewright.cancel import Cancel
from notewright.connectors.accounts import Accounts, Mail
from notewright.connectors.mail import messages, servers
from notewright.connectors.record import Record, shown
from notewright.errors import BadInput, Question
from notewright.gate.capability import Caller, Proposal
from notewright.vault.note_capabilities import moment_since
from notewright.vault.words import STOP_WORDS

if TYPE_CHECKING:
    from notewright.connectors.offered import (
        DraftArgs,
        FlagArgs,
        LabelArgs,
        MailSearchArgs,
        MessageArgs,
        ReplyArgs,
        SendArgs,
    )

Found = dict[str, Any]
# The bytes of a message that are fetched for a list and for reading, and what a list shows of its text.
LISTED_BYTES, READ_BYTES, EXCERPT = 40_000, 5_000_000, 400
_ID = re.compile(r"(.+):(\d{1,10}):(\d{1,10})")
_FILLER = STOP_WORDS | {"mail", "email", "message", "latest", "last"}


class MailCalls:
    def __init__(self, accounts: Accounts, record: Record, address_of: Callable[[Caller, str], str]) -> None:
        """`address_of` looks a name up among the contacts."""
        self._accounts, self._record, self._address_of = accounts, record, address_of

    @property
    def _account(self) -> Mail:
        return self._accounts.get(Mail)

    def test(self, cancel: Cancel) -> str:
        with servers.mailbox(self._account, cancel) as client, servers.outbox(self._account, cancel):
            count = client.select_folder("INBOX", readonly=True)[b"EXISTS"]
        return f"Both servers took the password. Messages in the inbox: {count:,}."

    def search(self, caller: Caller, args: "MailSearchArgs") -> list[Found]:
        wanted: list[Any] = [each for word in _terms(args.query) for each in ("TEXT", word)]
        wanted += [each for word in _terms(args.sender) for each in ("FROM", word)]
        wanted += ["UNSEEN"] * args.unread + ["FLAGGED"] * args.flagged
        if args.since:
            wanted += [
                "SINCE",
                datetime.fromtimestamp(
                    moment_since(args.since, caller.now, "since"), caller.now.tzinfo
                ).date(),
            ]
        with servers.mailbox(self._account, caller.cancel) as client:
            prefix = _open(client, args.folder)
            found = _fetch(client, prefix, _matching(client, wanted)[: args.limit], LISTED_BYTES, caller)
        return [each | {"text": messages.one_line(each["text"])[:EXCERPT]} for each in found]

    def read(self, caller: Caller, args: "MessageArgs") -> Found:
        return self._find(caller, args.message)

    def draft(self, caller: Caller, args: "DraftArgs") -> Proposal:
        account = self._account
        if args.message:
            message = self._reply(caller, args.message, args.text, False)
        else:
            message = self._new(caller, args.to, args.cc, args.subject, args.text)

        def keep() -> Found:
            with servers.mailbox(account, caller.cancel) as client:
                client.append(servers.special_folder(client, "Drafts"), message.as_bytes(), [b"\\Draft"])
            return _receipt(message, args.text)

        lines = shown(*messages.lines_of(message, args.text))
        return Proposal(f"Save a draft to {message['To'] or 'nobody yet'}", lines, lines, keep)

    def send(self, caller: Caller, args: "SendArgs") -> Proposal:
        return self._sending(caller, self._new(caller, args.to, args.cc, args.subject, args.text), args.text)

    def reply(self, caller: Caller, args: "ReplyArgs") -> Proposal:
        return self._sending(caller, self._reply(caller, args.message, args.text, args.all), args.text)

    def label(self, caller: Caller, args: "LabelArgs") -> Proposal:
        if not re.fullmatch(r"[A-Za-z0-9$_./+-]{1,60}", label := "_".join(args.label.split())):
            raise BadInput("A label is up to 60 letters and digits of the English alphabet.")
        return self._marking(
            caller, args.message, label, args.on, f"{'Add' if args.on else 'Remove'} the label {label}"
        )

    def flag(self, caller: Caller, args: "FlagArgs") -> Proposal:
        return self._marking(caller, args.message, "\\Flagged", args.on, "Flag" if args.on else "Unflag")

    def archive(self, caller: Caller, args: "MessageArgs") -> Proposal:
        def move(client: IMAPClient, uid: int) -> None:
            folder = servers.special_folder(client, "Archive")
            if client.has_capability("MOVE"):
                client.move([uid], folder)
                return
            client.copy([uid], folder)
            client.delete_messages([uid])
            if client.has_capability("UIDPLUS"):
                client.uid_expunge([uid])

        return self._changing(caller, args.message, "Archive", move)

    def addresses(self, caller: Caller, given: str | list[str], argument: str) -> list[str]:
        found = []
        for each in given if isinstance(given, list) else re.split(r"[,;]| and ", given):
            words = messages.one_line(each)
            named = re.fullmatch(r"[^<>@]*<(.+)>", words)
            address = (
                named[1] if named else words if "@" in words or not words else self._address_of(caller, words)
            )
            if words and not messages.ADDRESS.fullmatch(address):
                raise Question(f"I have no address for “{words}”. What is it?", (), argument)
            found += [address] if words else []
        return list(dict.fromkeys(found))

    def _new(
        self, caller: Caller, to: str | list[str], cc: str | list[str], subject: str, text: str
    ) -> EmailMessage:
        account, first, others = (
            self._account,
            self.addresses(caller, to, "to"),
            self.addresses(caller, cc, "cc"),
        )
        return messages.compose(account, first, subject, text, caller.now, others)

    def _reply(self, caller: Caller, words: str, text: str, everyone: bool) -> EmailMessage:
        account, old = self._account, self._find(caller, words)
        to = old["reply_to"] or [old["from"]]
        known = {each.lower() for each in (account.address, *to)}
        cc = [each for each in dict.fromkeys(old["to"] + old["cc"]) if everyone and each.lower() not in known]
        subject = "Re: " * (not old["subject"].lower().startswith("re:")) + old["subject"]
        return messages.compose(account, to, subject, text, caller.now, cc, old["references"])

    def _sending(self, caller: Caller, message: EmailMessage, text: str) -> Proposal:
        account, lines = self._account, shown(*messages.lines_of(message, text))
        if not message["To"]:
            raise Question("Whom should it go to?", (), "to")
        if not text.strip():
            raise Question("What should it say?", (), "text")
        self._record.require_first(caller, lines)

        def send() -> Found:
            return _receipt(message, text) | {"refused": servers.send(account, message, caller.cancel)}

        return Proposal(f"Send this mail to {message['To']}", lines, lines, send)

    def _marking(self, caller: Caller, words: str, mark: str, on: bool, deed: str) -> Proposal:
        return self._changing(
            caller,
            words,
            deed,
            lambda client, uid: (client.add_flags if on else client.remove_flags)([uid], [mark]),
        )

    def _changing(
        self, caller: Caller, words: str, deed: str, change: Callable[[IMAPClient, int], object]
    ) -> Proposal:
        account, found = self._account, self._find(caller, words)

        def apply() -> Found:
            with servers.mailbox(account, caller.cancel) as client:
                change(client, _open_at(client, found["id"], readonly=False)[1])
            return {key: found[key] for key in ("id", "from", "name", "subject")}

        lines = (
            f" From: {found['name']} <{found['from']}>\n Date: {found['date']}\n Subject: {found['subject']}"
        )
        return Proposal(f"{deed}: the mail “{found['subject']}”", lines, f"{deed} {found['id']}", apply)

    def _find(self, caller: Caller, words: str) -> Found:
        """Words mean the inbox's newest with them in its sender, else in its subject, else anywhere."""
        with servers.mailbox(self._account, caller.cancel) as client:
            if _ID.fullmatch(words):
                prefix, uid = _open_at(client, words, readonly=True)
                uids = [uid]
            else:
                prefix, terms, uids = _open(client, "INBOX"), _terms(words), []
                for keys in (["FROM"], ["OR", "FROM", "SUBJECT"], ["TEXT"]) if terms else ():
                    wanted = [
                        part
                        for word in terms
                        for key in keys
                        for part in ([key] if key == "OR" else [key, word])
                    ]
                    near = _fetch(client, prefix, _matching(client, wanted)[:20], LISTED_BYTES, caller)
                    # A server finds "Ana" in "Diana" too.
                    if whole := next((each for each in near if _has_words(each, terms, keys)), None):
                        uids = [int(whole["id"].rpartition(":")[2])]
                        break
            if found := _fetch(client, prefix, uids, READ_BYTES, caller):
                return found[0]
        raise Question(
            f"I found no mail for “{messages.one_line(words)}”. Whom is it from, or what is its subject?",
            (),
            "message",
        )


def _has_words(message: Found, terms: list[str], keys: list[str]) -> bool:
    parts = ["name", "from", *["subject"] * (keys != ["FROM"]), *["text"] * (keys == ["TEXT"])]
    text = " ".join(message[part] for part in parts)
    return all(re.search(rf"(?i)(?<![a-z]){re.escape(word)}", text) for word in terms)


def _terms(words: str) -> list[str]:
    found = re.findall(r"\w[\w@.+-]*\w|\w", re.sub(r"['’]s\b", "", words))[:10]
    return [each for each in found if each.lower() not in _FILLER]


def _open(client: IMAPClient, folder: str, readonly: bool = True) -> str:
    """Gives the start of its messages' ids."""
    names = [name for *_, name in client.list_folders()]
    if not (name := next((each for each in names if each.lower() == folder.lower()), None)):
        raise BadInput(
            f"There is no mail folder “{messages.one_line(folder)}”. There are: {', '.join(names[:30])}."
        )
    return f"{name}:{client.select_folder(name, readonly=readonly)[b'UIDVALIDITY']}"


def _open_at(client: IMAPClient, message: str, *, readonly: bool) -> tuple[str, int]:
    folder, validity, uid = message.rsplit(":", 2)
    if not (prefix := _open(client, folder, readonly)).endswith(f":{validity}"):
        raise BadInput("The server has numbered its messages anew. Search for it again.")
    return prefix, int(uid)


def _matching(client: IMAPClient, wanted: list[Any]) -> list[int]:
    """The newest first."""
    return sorted(
        client.search(["UNDELETED", *wanted], None if str(wanted).isascii() else "UTF-8"), reverse=True
    )


def _fetch(client: IMAPClient, prefix: str, uids: list[int], most: int, caller: Caller) -> list[Found]:
    fetched = client.fetch(uids, ["FLAGS", "INTERNALDATE", f"BODY.PEEK[]<0.{most}>"]) if uids else {}
    found = []
    for uid in (each for each in uids if each in fetched):
        parts = fetched[uid]
        flags = [each.decode(errors="replace") for each in parts[b"FLAGS"]]
        data = next((value for key, value in parts.items() if key.startswith(b"BODY[")), None)
        found.append(
            {
                "id": f"{prefix}:{uid}",
                "date": parts[b"INTERNALDATE"].astimezone(caller.now.tzinfo).isoformat(),
            }
            | {"unread": "\\Seen" not in flags, "flagged": "\\Flagged" in flags}
            | {"labels": [each for each in flags if each[0] != "\\"]}
            | messages.parse(data or b"")
        )
    return found


def _receipt(message: EmailMessage, text: str) -> Found:
    return {"to": str(message["To"] or ""), "subject": str(message["Subject"] or ""), "text": text}
