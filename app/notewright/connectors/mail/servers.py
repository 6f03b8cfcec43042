"""Talking to the IMAP and SMTP servers, always encrypted and with their certificates checked."""

import smtplib
import socket
import ssl
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.message import EmailMessage

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientError, LoginError

from notewright.cancel import Cancel
from notewright.connectors.accounts import Mail
from notewright.connectors.mail.messages import one_line
from notewright.errors import BadInput, NotewrightError
from notewright.folders import expanded

SECONDS = 30.0


def _trust(account: Mail) -> ssl.SSLContext:
    context = ssl.create_default_context()
    try:
        if account.certificate:
            context.load_verify_locations(expanded(account.certificate))
    except OSError:
        raise BadInput(f"{account.certificate} cannot be read as a certificate in PEM format.") from None
    return context


@contextmanager
def _explained(host: str, password: str, cancel: Cancel) -> Iterator[None]:
    if not password:
        raise NotewrightError(
            f"No mail password is saved. Give it in Settings › Connectors, or set {Mail.VARIABLE}."
        )
    try:
        yield
    except (LoginError, smtplib.SMTPAuthenticationError):
        raise NotewrightError(
            f"{host} refused the user name or password. It may need an app password."
        ) from None
    except ssl.SSLCertVerificationError:
        raise NotewrightError(f"The certificate of {host} is not trusted, so nothing was sent.") from None
    except (IMAPClientError, OSError, UnicodeError) as error:
        cancel.check()
        if isinstance(error, TimeoutError) or "timed out" in str(error):
            why = f"did not answer within {SECONDS:g} seconds."
        elif isinstance(error, IMAPClientError | smtplib.SMTPException):
            why = f"reports: {one_line(str(error).replace(password, '[secret]'))[:200]}"
        else:
            why = "cannot be reached. Check its name, port and security, and the network."
        raise NotewrightError(f"{host} {why}") from None


@contextmanager
def mailbox(account: Mail, cancel: Cancel) -> Iterator[IMAPClient]:
    trust, password, tls = _trust(account), account.secret(), account.imap_security == "tls"
    with _explained(account.imap_host, password, cancel):
        client = IMAPClient(account.imap_host, account.imap_port, ssl=tls, ssl_context=trust, timeout=SECONDS)
        client.normalise_times = False

        def hang_up() -> None:
            with suppress(OSError):
                client.socket().shutdown(socket.SHUT_RDWR)

        try:
            with cancel.calling(hang_up):
                if not tls:
                    client.starttls(trust)
                user = account.user or account.address
                (client.login if (user + password).isascii() else client.plain_login)(user, password)
                yield client
        finally:
            # No CLOSE, which would expunge what another program has marked.
            with suppress(OSError):
                client.shutdown()


@contextmanager
def outbox(account: Mail, cancel: Cancel) -> Iterator[smtplib.SMTP]:
    trust, password, host = _trust(account), account.secret(), account.smtp_host
    # In place of this machine's name.
    hello = "[127.0.0.1]"
    with _explained(host, password, cancel):
        cancel.check()
        if account.smtp_security == "tls":
            server: smtplib.SMTP = smtplib.SMTP_SSL(
                host, account.smtp_port, hello, timeout=SECONDS, context=trust
            )
        else:
            server = smtplib.SMTP(host, account.smtp_port, hello, timeout=SECONDS)
        with closing(server):
            if account.smtp_security == "starttls":
                server.starttls(context=trust)
            _log_in(server, account.user or account.address, password)
            yield server


def _log_in(server: smtplib.SMTP, user: str, password: str) -> None:
    if (user + password).isascii():
        server.login(user, password)
        return
    # The library's own way takes ASCII only.
    server.ehlo_or_helo_if_needed()
    code, _ = server.docmd("AUTH", "PLAIN " + b64encode(f"\0{user}\0{password}".encode()).decode())
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, b"")


def special_folder(client: IMAPClient, name: str) -> str:
    """Drafts, Sent or Archive, by its mark or its usual names. It is made if there is none."""
    found = client.find_special_folder(f"\\{name}".encode())
    found = found or (name == "Archive" and client.find_special_folder(b"\\All"))
    if not found and not client.folder_exists(name):
        client.create_folder(name)
    return str(found or name)


def send(account: Mail, message: EmailMessage, cancel: Cancel) -> list[str]:
    """Gives the recipients that the server refused. Once begun, it is not broken off."""
    with outbox(account, cancel) as server:
        try:
            refused = server.send_message(message)
        except smtplib.SMTPRecipientsRefused as error:
            raise NotewrightError(
                f"Nothing was sent: {account.smtp_host} refused {', '.join(error.recipients)}."
            ) from None
        except smtplib.SMTPServerDisconnected:
            raise NotewrightError(
                f"{account.smtp_host} hung up, so the mail may or may not have gone."
            ) from None
    # It has gone, whether or not a copy can be kept.
    with suppress(NotewrightError), mailbox(account, Cancel()) as client:
        client.append(special_folder(client, "Sent"), message.as_bytes(), [b"\\Seen"])
    return list(refused)
