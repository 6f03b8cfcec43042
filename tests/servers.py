"""Real mail and calendar servers on loopback, and a web server that answers as SearXNG and Brave document."""

import getpass
import grp
import json
import os
import pwd
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from email import message_from_bytes, policy
from email.message import EmailMessage
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit
from uuid import uuid4

import httpx
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from imapclient import IMAPClient

PASSWORD = "hunter-two"
DOVECOT = shutil.which("dovecot", path=f"{os.environ.get('PATH', '')}{os.pathsep}/usr/sbin")
_CONFIG = """
base_dir = {0}/run
state_dir = {0}/state
log_path = {0}/log
protocols = imap
listen = 127.0.0.1
ssl = required
ssl_cert = <{0}/server.pem
ssl_key = <{0}/server.pem
auth_failure_delay = 0
default_login_user = {login}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
mail_location = maildir:{0}/mail/%n
passdb {{
  driver = static
  args = password={password} nodelay=y
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={0}/mail/%n
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {plain}
  }}
  inet_listener imaps {{
    port = {tls}
  }}
}}
"""


def free_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        return held.getsockname()[1]


@contextmanager
def _running(command, port):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(400):
                with socket.socket() as probe:
                    if process.poll() is not None or not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.05)
            assert process.poll() is None, f"{command} did not start."
            yield
        finally:
            process.terminate()


class Post:
    """Dovecot and aiosmtpd. Each `account` is a new, empty mailbox."""

    def __init__(self, folder):
        self.certificate, self.sent = str(folder / "authority.pem"), []
        self.imap, self.imap_starttls, self.smtp = free_port(), free_port(), free_port()

    def account(self):
        self.address = f"me-{uuid4().hex[:8]}@example.org"
        self.sent.clear()
        hosts = {
            "imap_host": "127.0.0.1",
            "smtp_host": "127.0.0.1",
            "imap_port": self.imap,
            "smtp_port": self.smtp,
        }
        return hosts | {"address": self.address, "name": "Robin", "certificate": self.certificate}

    def client(self):
        client = IMAPClient(
            "127.0.0.1", self.imap, ssl_context=ssl.create_default_context(cafile=self.certificate)
        )
        client.login(self.address, PASSWORD)
        return client

    def deliver(self, sender, subject, text, seen=False, **headers):
        message = EmailMessage()
        for name, value in {
            "From": sender,
            "To": self.address,
            "Subject": subject,
            "Message-ID": f"<{uuid4().hex}@example.org>",
            **headers,
        }.items():
            message[name.replace("_", "-")] = value
        message.set_content(text)
        self.deliver_bytes(message.as_bytes(), seen)
        return message

    def deliver_bytes(self, data, seen=False):
        with self.client() as client:
            client.append("INBOX", data, [b"\\Seen"] * seen)

    def folder(self, name):
        with self.client() as client:
            if not client.folder_exists(name):
                return []
            client.select_folder(name, readonly=True)
            fetched = client.fetch(client.search(), ["BODY.PEEK[]"])
            return [message_from_bytes(each[b"BODY[]"], policy=policy.default) for each in fetched.values()]

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.sent.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"


@contextmanager
def post():
    with tempfile.TemporaryDirectory() as scratch:
        folder, authority, context = Path(scratch), trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        servers, certificate = Post(folder), authority.issue_cert("127.0.0.1")
        authority.cert_pem.write_to_path(servers.certificate)
        certificate.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        certificate.configure_cert(context)
        # It does not keep mail as root.
        user, login = ("dovecot", "dovenull") if os.geteuid() == 0 else (getpass.getuser(),) * 2
        group = grp.getgrgid(pwd.getpwnam(user).pw_gid).gr_name
        folder.chmod(0o755)
        (folder / "mail").mkdir()
        shutil.chown(folder / "mail", user, group)
        names = {"user": user, "login": login, "group": group, "password": PASSWORD}
        (folder / "conf").write_text(
            _CONFIG.format(folder, plain=servers.imap_starttls, tls=servers.imap, **names)
        )

        def check(server, session, envelope, mechanism, login):
            return AuthResult(success=login.password == PASSWORD.encode(), handled=False)

        smtp = Controller(
            servers,
            "127.0.0.1",
            servers.smtp,
            server_hostname="test",
            tls_context=context,
            require_starttls=True,
            authenticator=check,
            auth_required=True,
        )
        with _running([DOVECOT, "-F", "-c", folder / "conf"], servers.imap):
            smtp.start()
            try:
                yield servers
            finally:
                smtp.stop()


class Dates:
    """Radicale. Each `account` is a new, empty calendar."""

    def __init__(self, port):
        self.url, self._users = f"http://127.0.0.1:{port}/", iter(range(500))
        self._client = httpx.Client(trust_env=False, verify=False)

    def account(self):
        self.user = f"user{next(self._users)}"
        self._send("MKCALENDAR", "")
        return {"url": self.url, "user": self.user}

    def add(self, title, *lines):
        uid = uuid4().hex
        event = [
            "BEGIN:VEVENT",
            f"UID:{uid}",
            "DTSTAMP:20260101T000000Z",
            f"SUMMARY:{title}",
            *lines,
            "END:VEVENT",
        ]
        self._send(
            "PUT",
            f"{uid}.ics",
            "\r\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:test", *event, "END:VCALENDAR", ""]),
        )

    def text(self):
        return self._send("GET", "").text.replace("\r\n ", "")

    def _send(self, method, name, content=None):
        return self._client.request(
            method, f"{self.url}{self.user}/main/{name}", content=content, auth=(self.user, PASSWORD)
        ).raise_for_status()


@contextmanager
def dates():
    with tempfile.TemporaryDirectory() as scratch:
        servers, users = Dates(port := free_port()), Path(scratch, "users")
        users.write_text("".join(f"user{number}:{PASSWORD}\n" for number in range(500)))
        options = {
            "config": "",
            "server-hosts": f"127.0.0.1:{port}",
            "storage-filesystem-folder": f"{scratch}/data",
        }
        options |= {
            "auth-type": "htpasswd",
            "auth-htpasswd-filename": users,
            "auth-htpasswd-encryption": "plain",
            "auth-delay": 0,
        }
        with (
            servers._client,
            _running(
                [sys.executable, "-m", "radicale", *(f"--{key}={value}" for key, value in options.items())],
                port,
            ),
        ):
            yield servers


@contextmanager
def site():
    """`pages` holds a (title, text) for each path, or a function that gives (status, headers, body)."""
    state = SimpleNamespace(pages={}, asked=[])

    def found(query, page):
        words = {word for word in query["q"][0].lower().strip("?").split() if len(word) > 3}
        hits = [
            (state.url + path, *each)
            for path, each in state.pages.items()
            if isinstance(each, tuple) and any(word in " ".join(each).lower() for word in words)
        ]
        return hits[3 * page : 3 * page + 3], len(hits) > 3 * page + 3

    def answer(request):
        path, query = urlsplit(request.path).path, parse_qs(urlsplit(request.path).query)
        if callable(page := state.pages.get(path)):
            return page(request)
        if page:
            text = "".join(f"<p>{each}</p>" for each in page[1].split("\n"))
            body = f"<html><head><title>{page[0]}</title></head><body><nav><a href='/'>Menu</a></nav>"
            body += f"<article>{text}</article><footer>Cookie notice</footer></body></html>"
            return 200, {"Content-Type": "text/html; charset=utf-8"}, body
        if path == "/search" and query["format"] == ["json"]:
            hits, _ = found(query, int(query["pageno"][0]) - 1)
            return (
                200,
                {},
                json.dumps(
                    {
                        "results": [
                            {"url": url, "title": title, "content": text[:200]} for url, title, text in hits
                        ]
                    }
                ),
            )
        if path == "/res/v1/web/search":
            hits, more = found(query, int(query["offset"][0]))
            results = [
                {"url": url, "title": title, "description": f"<strong>{text[:200]}</strong>"}
                for url, title, text in hits
            ]
            status = 200 if request.headers["X-Subscription-Token"] == PASSWORD else 422
            return (
                status,
                {},
                json.dumps({"query": {"more_results_available": more}, "web": {"results": results}}),
            )
        return 404, {}, ""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            state.asked.append(self)
            status, headers, body = answer(self)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else body.encode())

        do_POST = do_GET

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        state.host = f"127.0.0.1:{server.server_port}"
        state.url = f"http://{state.host}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield state
        server.shutdown()
