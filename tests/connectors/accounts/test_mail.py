import pytest

from notewright.cancel import Cancel
from notewright.connectors.mail import messages, servers
from notewright.errors import BadInput, NotewrightError, Question
from tests.servers import PASSWORD

LETTER = {"to": "ana@example.org", "subject": "Tea", "text": "At four?\nGrüße"}


def test_it_is_off_until_connected_and_its_secret_goes_with_it(workspace, post, secrets, home):
    assert "inbox: 0" in workspace.connectors.test("mail", Cancel())
    assert PASSWORD not in (home / "connectors.json").read_text()
    workspace.connectors.accounts.disconnect("mail")
    with pytest.raises(NotewrightError, match="connectors connect mail"):
        workspace.call("mail.search", {})
    assert not secrets


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_searching_and_reading_leave_mail_unread(workspace, post, security):
    port = post.imap if security == "tls" else post.imap_starttls
    workspace.connect("mail", post.settings | {"imap_port": port, "imap_security": security})
    post.deliver("Zoë Hart <zoe@example.org>", "Café plan", "Shall we meet?")
    post.deliver("news@example.org", "Offers", "Buy a café", seen=True, List_Id="<news.example.org>")
    assert [(each["subject"], each["bulk"]) for each in workspace.call("mail.search", {"query": "café"})] == [
        ("Offers", True),
        ("Café plan", False),
    ]
    assert workspace.call("mail.read", {"message": "Zoë's mail"})["text"] == "Shall we meet?"
    [unread] = workspace.call("mail.search", {"unread": True})
    assert workspace.call("mail.read", {"message": unread["id"]})["name"] == "Zoë Hart"
    assert workspace.call("mail.search", {"query": 'x" OR ALL\r\nA LOGOUT'}) == []
    with pytest.raises(Question):
        workspace.call("mail.read", {"message": "the"})


@pytest.mark.parametrize(
    ("data", "subject", "text"),
    [
        (b"Subject: Gr\xc3\xbc\xc3\x9fe\n\nHi", "Grüße", "Hi"),
        (b"Subject: =?nope?q?a?=\nContent-Type: text/plain; charset=nope\n\n\xff", "=?nope?q?a?=", "\ufffd"),
        (
            b"Content-Type: text/html; charset=latin-1\n\n<style>p{}</style><p>caf\xe9</p><p>two</p>",
            "",
            "café\ntwo",
        ),
        (b"From: <<>>,\nContent-Type: multipart/mixed; boundary=x\n\nbroken", "", ""),
        (b"", "", ""),
    ],
)
def test_any_message_can_be_read(data, subject, text):
    assert [messages.parse(data)[key] for key in ("subject", "text")] == [subject, text]


def test_sending_shows_all_waits_for_a_yes_and_goes_once(workspace, post, start):
    run = start(("mail.send", LETTER), ("mail.send", LETTER))
    assert (
        "+To: ana@example.org\n+Subject: Tea\n+\n+At four?\n+Grüße"
        in workspace.approvals.get(run.approval).diff
    )
    assert not post.sent
    run = workspace.decide(run.approval, True)
    assert "already begun to send" in run.error
    [(to, message)] = post.sent
    assert (to, message.get_content().split()) == (["ana@example.org"], LETTER["text"].split())
    assert len(post.folder("Sent")) == 1 and PASSWORD not in str(workspace.runs.trail(run.id))


def test_a_run_that_dies_while_sending_does_not_send_again(workspace, post, start, monkeypatch):
    def send_and_die(*args, send=servers.send):
        send(*args)
        raise SystemExit

    run = start(("mail.send", LETTER))
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(servers, "send", send_and_die)
        workspace.decide(run.approval, True)
    workspace.state.query("UPDATE runs SET owner = '0 0'")
    assert "may have been done already" in workspace.resume(run.id).error
    assert len(post.sent) == 1


def test_no_automation_sends_without_a_yes(workspace, post, fire):
    run = fire('tool mail.send{"to": "ana@example.org", "text": "Hi"}')()
    assert (run.status, post.sent) == ("needs_approval", [])


def test_words_cannot_add_a_header_or_a_recipient(workspace, post):
    for subject in ("Hi\r\nBcc: eve@example.org", "=?utf-8?q?Hi=0D=0ABcc:_eve@example.org?="):
        workspace.call("mail.send", LETTER | {"subject": subject})
    assert [(to, message["Bcc"]) for to, message in post.sent] == [(["ana@example.org"], None)] * 2
    with pytest.raises(Question):
        workspace.call("mail.send", LETTER | {"to": "ana@example.org\nBcc: eve@example.org"})


def test_replies_drafts_labels_flags_and_the_archive(workspace, post):
    old = post.deliver("ana@example.org", "Tea", "When?", Cc="bo@example.org")
    post.deliver("diana@example.org", "Bananas", "Ripe.")
    workspace.call("mail.draft", {"message": "ana", "text": "Later"})
    assert ([each["Subject"] for each in post.folder("Drafts")], post.sent) == (["Re: Tea"], [])
    workspace.call("mail.reply", {"message": "tea", "text": "Four", "all": True})
    [(to, reply)] = post.sent
    assert (to, reply["In-Reply-To"].strip()) == (["ana@example.org", "bo@example.org"], old["Message-ID"])
    workspace.call("mail.label", {"message": "tea", "label": "to do"})
    workspace.call("mail.flag", {"message": "tea"})
    workspace.call("mail.archive", {"message": "tea"})
    [kept] = workspace.call("mail.search", {"folder": "archive"})
    assert (kept["labels"], kept["flagged"], kept["unread"], len(post.folder("INBOX"))) == (
        ["to_do"],
        True,
        True,
        1,
    )
    with pytest.raises(BadInput, match="no mail folder"):
        workspace.call("mail.search", {"folder": "Nope"})


def test_refused_recipients_are_named(workspace, post):
    assert workspace.call("mail.send", LETTER | {"cc": "nobody@example.org"})["refused"] == [
        "nobody@example.org"
    ]
    with pytest.raises(NotewrightError, match="Nothing was sent"):
        workspace.call("mail.send", LETTER | {"to": "nobody@example.org"})


@pytest.mark.parametrize("call", [("mail.search", {}), ("mail.send", LETTER)])
def test_faults_are_plain(workspace, post, closed_port, call):
    for change, password, said in (
        ({}, "wrong", "refused the user name or password"),
        ({"certificate": ""}, PASSWORD, "not trusted"),
        ({"imap_port": closed_port, "smtp_port": closed_port}, PASSWORD, "cannot be reached"),
    ):
        workspace.connect("mail", post.settings | change, password)
        with pytest.raises(NotewrightError, match=said):
            workspace.call(*call)
    assert not post.sent


@pytest.mark.parametrize(
    "old", ["<=?utf-8?q?=0D=0ABcc:_eve@example.org?=>", f"<{'A' * 70}@mail.example.org>"]
)
def test_a_reply_names_its_mail_as_that_was_written(workspace, post, old):
    post.deliver_bytes(f"From: ana@example.org\r\nSubject: Tea\r\nMessage-ID: {old}\r\n\r\nWhen?".encode())
    workspace.call("mail.reply", {"message": "tea", "text": "Four"})
    [(_, reply)] = post.sent
    written = {name: value.strip() for name, value in reply.raw_items()}
    assert (written["In-Reply-To"], written["References"], reply["Bcc"]) == (old, old, None)


@pytest.mark.parametrize("name", ["bo", "a=0D=0Ab", ""])
def test_an_address_is_not_decoded_into_another(workspace, post, name):
    with pytest.raises(Question, match="no address"):
        workspace.call("mail.send", LETTER | {"to": f"=?utf-8?q?{name}?=@example.org"})


@pytest.mark.parametrize(
    "data",
    [
        b"From: " + b"(" * 3000 + b"\r\n\r\nHi",
        b"Content-Disposition: attachment; filename*=a; filename*0=b\r\n\r\nHi",
        b"Content-Disposition: attachment; filename*=idna''a%ff\r\n\r\nHi",
        b"Content-Type: text/html\r\n\r\n<![foo x]>Hi",
    ],
    ids=["brackets", "numbering", "charset", "markup"],
)
def test_a_malformed_mail_does_not_hide_the_others(workspace, post, data):
    post.deliver("ana@example.org", "Tea", "When?")
    post.deliver_bytes(data)
    _, sound = workspace.call("mail.search", {})
    assert sound["subject"] == "Tea"


def test_a_certificate_in_nobodys_home_is_named(workspace, post):
    workspace.connect("mail", post.settings | {"certificate": "~mine.pem"})
    with pytest.raises(BadInput, match=r"~mine\.pem cannot be read"):
        workspace.call("mail.search", {})


def test_the_secret_for_a_former_server_is_removed(workspace, secrets):
    account = {"address": "me@example.org", "imap_host": "old.example.org", "smtp_host": "old.example.org"}
    workspace.connect("mail", account, "first")
    workspace.connect("mail", account | {"name": "Me"})
    assert list(secrets.values()) == ["first"]
    workspace.connect("mail", account | {"imap_host": "new.example.org"}, "second")
    assert list(secrets.values()) == ["second"]
    workspace.connect("mail", account)
    assert not secrets


@pytest.mark.parametrize(
    "header",
    [
        'Content-Disposition: attachment; filename="Grüße 日本.pdf"',
        'Content-Type: application/pdf; name="Grüße 日本.pdf"',
        "Content-Disposition: attachment; filename*=utf-8''Gr%C3%BC%C3%9Fe%20%E6%97%A5%E6%9C%AC.pdf",
    ],
)
def test_an_attachment_keeps_its_name(header):
    assert messages.parse(f"{header}\r\n\r\nx".encode())["attachments"] == ["Grüße 日本.pdf"]
