import errno
import hashlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from notewright.cancel import Cancel
from notewright.errors import Cancelled, ModelError
from notewright.models import child, download, web
from notewright.models.catalogue import Entry, File, Source, catalogue, models_dir
from notewright.runs.events import Notice, Progress, ignore
from tests.runtimes import missing

DATA = bytes(range(256)) * 4000
SHA = hashlib.sha256(DATA).hexdigest()
PATH = "/a/one/resolve/main/m.gguf"


def entry(*repos, sha256=SHA, **fields):
    files = [File(path="m.gguf", size=len(DATA), sha256=sha256)]
    return Entry(name="m", description="", sources=[Source(repo=r, files=files) for r in repos], **fields)


def serve(exchange):
    start = int(exchange.headers.get("range", "bytes=0-")[6:-1])
    exchange.reply(DATA[start:], 206 if start else 200)


def half(exchange):
    exchange.reply(DATA[:400_000], content_length=len(DATA))


def pull(wanted, emit=ignore):
    return download.pull_model(wanted, emit, Cancel()).path.read_bytes()


@pytest.fixture(autouse=True)
def hub(mock, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", mock.url)
    monkeypatch.setattr(child, "require_runtime", lambda: None)
    monkeypatch.setattr(download, "RETRIES", 1)


def test_a_dropped_connection_resumes(mock):
    mock.in_turn(PATH, half, serve)
    events = []
    assert pull(entry("a/one"), events.append) == DATA
    assert mock.seen[1].headers["range"] == "bytes=399999-"
    assert events[-1] == Progress("Downloading m", len(DATA), len(DATA))
    assert not list(models_dir().glob("*.download"))


@pytest.mark.parametrize("then", [serve, lambda e: e.reply(DATA)], ids=["range", "no range"])
def test_a_cancelled_download_resumes(mock, then):
    mock.in_turn(PATH, lambda e: (half(e), e.hang()), then)
    cancel = Cancel()
    with pytest.raises(Cancelled):
        download.pull_model(entry("a/one"), lambda event: cancel.set(), cancel)
    assert not entry().path.exists()
    assert pull(entry("a/one")) == DATA
    assert "range" in mock.seen[1].headers


@pytest.mark.parametrize(
    ("refusal", "words"),
    [
        (lambda e: e.reply(b"", 403), "refused (HTTP 403)"),
        (lambda e: e.reply(b"Sign in", content_type="text/html"), "a web page"),
        (lambda e: e.reply(DATA[::-1]), "damaged"),
    ],
)
def test_the_next_source_is_tried_and_named(mock, refusal, words):
    mock.routes |= {PATH: refusal, "/a/two/resolve/main/m.gguf": serve}
    events = []
    assert pull(entry("a/one", "a/two"), events.append) == DATA
    [notice] = [event.text for event in events if isinstance(event, Notice)]
    assert words in notice and "Trying a/two (1 MB)" in notice


def test_the_hubs_own_hash_is_checked_across_a_redirect(mock):
    mock.routes[PATH] = lambda e: e.reply(b"", 302, location="/store", x_linked_etag=f'"{SHA}"')
    mock.in_turn("/store", lambda e: e.reply(DATA[::-1]), serve)
    with pytest.raises(ModelError, match=r"damaged.*No other source"):
        pull(entry("a/one", sha256=""))
    assert pull(entry("a/one", sha256="")) == DATA


def test_a_refused_model_falls_back_to_a_smaller_one(mock):
    small, events = catalogue().entry("smollm2-1.7b"), []
    mock.routes[f"/{small.sources[0].repo}/resolve/main/{small.sources[0].files[0].path}"] = serve
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            shutil, "disk_usage", lambda path, real=shutil.disk_usage: real(path)._replace(free=10**11)
        )
        assert download.pull_model(catalogue().entry("qwen3-4b"), events.append, Cancel()) == small
    assert "Fetching smollm2-1.7b instead of qwen3-4b" in events[0].text


def test_two_downloads_at_once_fetch_once(mock):
    mock.routes[PATH] = lambda e: (e.hang(), serve(e))
    with ThreadPoolExecutor() as pool:
        first = pool.submit(pull, entry("a/one"))
        mock.hanging.wait()
        second = pool.submit(pull, entry("a/one"), lambda event: mock.released.set())
        assert first.result() == second.result() == DATA
    assert len(mock.seen) == 1


def test_no_network(monkeypatch, closed_port):
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed_port}")
    with pytest.raises(ModelError, match="Check the connection"):
        pull(entry("a/one"))


def test_a_missing_certificate_file_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    web.certificates.cache_clear()
    with pytest.raises(ModelError, match="SSL_CERT_FILE"):
        pull(entry("a/one"))


def test_too_little_space_is_found_before_downloading(mock):
    huge = entry("a/one")
    huge.sources[0].files[0].size = 10**16
    with pytest.raises(ModelError, match=r"needs .* GB .* is free"):
        pull(huge)
    assert not mock.seen


def test_a_disk_that_fills_up(mock, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    mock.routes[PATH] = serve
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ModelError, match=r"No space left on device.*NOTEWRIGHT_CACHE"):
        pull(entry("a/one"))
    assert not entry().path.exists()


def test_a_failed_conversion_installs_nothing(mock):
    if not child.has_runtime():
        missing("llama-cpp-python is not installed")
    mock.routes[PATH] = serve
    broken = entry("a/one")
    broken.sources[0].convert = True
    with pytest.raises(ModelError, match="Converting m failed"):
        pull(broken)
    assert not broken.path.exists()
