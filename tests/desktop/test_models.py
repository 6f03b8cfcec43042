"""The offer of a model, the status bar and the settings, with the real registry and downloader."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

import keyring
import pytest
from keyring.backend import KeyringBackend
from PySide6.QtCore import Qt

from notewright.desktop.theme import DARK, colors
from notewright.models.base import Listing
from notewright.models.catalogue import File, Source, catalogue
from notewright.models.registry import Models
from notewright.runs.events import Progress
from notewright.settings import Settings
from tests.desktop.driver import Held
from tests.scripted import Scripted

BODY = b"x" * 200_000
needs_runtime = pytest.mark.skipif(not find_spec("llama_cpp"), reason="llama-cpp-python is not installed.")


class Hub(BaseHTTPRequestHandler):
    """Refuses one repository. Elsewhere it sends half a file, and the rest once `flowing` is set."""

    def do_GET(self):
        self.server.asked.append((self.path, self.headers["Range"]))
        if "refusing" in self.path:
            self.send_error(403)
            return
        start = int((self.headers["Range"] or "bytes=0-")[6:-1])
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(BODY) - start))
        self.end_headers()
        half = max(start, len(BODY) // 2)
        with suppress(OSError):
            self.wfile.write(BODY[start:half])
            self.server.flowing.wait()
            self.wfile.write(BODY[half:])

    def log_message(self, *args):
        pass


@pytest.fixture
def hub(monkeypatch):
    def source(repo):
        return Source(repo=f"test/{repo}", files=[File(path="file", size=len(BODY))])

    for entry in catalogue().models:
        monkeypatch.setattr(entry, "sources", [source("refusing"), source("willing")])
    monkeypatch.setattr(catalogue(), "embedder", source("embedder"))
    monkeypatch.setattr(catalogue(), "multilingual", source("multilingual"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.flowing = [], threading.Event()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.flowing.set()
        server.shutdown()


@needs_runtime
def test_a_model_is_offered_downloads_on_a_click_and_the_message_is_kept(hub, launch):
    app = launch(model=None)
    offer, status = app.console.offer, app.window.status
    app.start("What is due?")
    app.settle()
    assert (app.turns, app.console.composer.text(), hub.asked) == ([], "What is due?", [])
    assert "MB" in offer.download.text()
    app.click(offer.download)
    app.until(lambda: offer.bar.value() > 0)
    assert "refused" in offer.notices.text()
    assert "Downloading" in status.activity.text()
    app.click(offer.pause)
    app.settle()
    hub.flowing.set()
    app.press("Resume")
    app.settle()
    assert any(asked_range for _, asked_range in hub.asked)
    assert catalogue().recommended().path.read_bytes() == BODY
    assert app.console.composer.text() == "What is due?"


@needs_runtime
def test_a_block_with_no_model_brings_up_the_offer(launch):
    app = launch(model=None)
    app.console.hide()
    app.run_block("Welcome.md", 6)
    assert app.console.offer.download.isVisible()


@needs_runtime
def test_a_model_downloads_from_the_settings(hub, launch):
    hub.flowing.set()
    app = launch(model=None)
    dialog = app.window.open_settings()
    app.settle()
    dialog.pages.setCurrentIndex(1)
    app.click(dialog.downloads.buttons["bundled:smollm2-135m"])
    app.settle()
    assert catalogue().entry("smollm2-135m").path.exists()
    assert "bundled:smollm2-135m" not in dialog.downloads.buttons


def test_the_embedder_is_offered_only_to_a_model_without_native_tools(hub, launch):
    app = launch()
    assert not app.console.offer.isVisible()
    app.close()
    hub.flowing.set()
    app = launch(model=Scripted(native_tools=False))
    assert hub.asked == []
    app.click(app.console.offer.download)
    app.settle()
    assert catalogue().has_embedder()
    app.press("Not now")
    assert not app.console.offer.isVisible()


def test_the_search_pane_offers_the_embedder_with_its_size(hub, launch):
    app = launch()
    notice = app.search("parsnips").notice
    app.until(notice.download.isVisible)
    assert (notice.heading.text(), hub.asked) == ("Keywords only", [])
    assert "MB" in notice.download.text()
    app.click(notice.download)
    app.until(lambda: notice.bar.value() > 0)
    app.click(notice.cancel)
    app.settle()
    assert notice.download.isVisible() and not catalogue().has_embedder()


def test_an_embedder_is_chosen_and_downloaded_in_the_settings(hub, launch, qtbot):
    app = launch()
    dialog = app.window.open_settings()
    page = dialog.search
    dialog.pages.setCurrentWidget(page)
    app.settle()
    qtbot.keyClick(page.embedder, Qt.Key.Key_Down)
    assert page.embedder.currentText() == "multilingual · not downloaded"
    app.click(page.download)
    app.until(lambda: page.bar.value() > 0)
    hub.flowing.set()
    app.settle()
    assert (page.embedder.currentText(), page.download.isVisible()) == ("multilingual", False)
    assert page.values()["embedder"] == "multilingual"


def test_a_remote_embedder_is_marked(launch, monkeypatch):
    Settings().change(embedder="ollama:far")
    listed = Models.embedders
    far = Listing("ollama:far", "ollama", False, True, 1, "")
    monkeypatch.setattr(Models, "embedders", lambda self: [*listed(self), far])
    app = launch()
    assert app.window.status.model_button.property("role") == "remote"
    page = app.window.open_settings().search
    assert page.embedder.currentText() == "ollama:far · remote"
    assert "Every note is sent" in page.about.text()


@pytest.mark.parametrize(
    ("local", "words", "role"), [(True, "on this machine", "quiet"), (False, "Remote", "remote")]
)
def test_the_status_bar_says_where_the_model_runs(launch, local, words, role):
    shown = launch(model=Scripted(local=local)).window.status.model_button
    assert words in shown.text()
    assert shown.property("role") == role


def test_a_remote_tier_is_marked_though_the_main_model_is_local(launch, monkeypatch):
    Settings().change(tiers={"deep": "openai:big"})
    far = Scripted(local=False)
    monkeypatch.setattr(Models, "get", lambda self, tier="general": far if tier == "deep" else Scripted())
    shown = launch().window.status.model_button
    assert shown.text().strip().startswith("Remote for some work")
    assert shown.property("role") == "remote"


def test_the_settings_name_the_model_that_automatic_chose(launch):
    dialog = launch().window.open_settings()
    assert dialog.model.currentText() == "Automatic"
    assert dialog.reason.text().startswith("Answers come from scripted.")
    dialog.close()


def test_a_new_theme_does_not_warm_the_model_again_but_a_new_window_does(launch):
    model, warmed = Scripted(), []
    model.warm = lambda *_: warmed.append(True)
    app = launch(model=model)
    for change, again in (
        (lambda dialog: dialog.theme.choose("dark"), False),
        (lambda dialog: dialog.agents.keep_days.setValue(7), False),
        (lambda _: app.window.workspace.settings.change(zoom=120), False),
        (lambda dialog: dialog.window_tokens.setValue(2048), True),
    ):
        warmed.clear()
        dialog = app.window.open_settings()
        change(dialog)
        app.click(dialog.save)
        app.settle()
        assert bool(warmed) is again


def test_a_long_warming_is_explained_and_its_steps_are_numbered(launch):
    model = Scripted()
    held = Held(*(Progress("Reading the prompt", *each) for each in ((0, 9), (6, 9), (0, 4), (1, 4))))
    app = launch(model=model)
    assert not app.console.preparing.isVisible()
    model.warm = held
    app.window.workspace.settings.change(window_tokens=2048)
    app.window.model.refresh()
    app.until(lambda: app.window.status.activity.text() == "Preparing the model, step 2 · 25%")
    assert app.console.preparing.isVisible()
    held.release.set()
    app.settle()
    assert not app.console.preparing.isVisible()


class MemoryKeyring(KeyringBackend):
    priority = 0

    def __init__(self):
        self.secrets, self.threads = {}, set()

    def get_password(self, service, username):
        self.threads.add(threading.current_thread())
        return self.secrets.get((service, username))

    def set_password(self, service, username, password):
        self.threads.add(threading.current_thread())
        self.secrets[service, username] = password


@pytest.fixture
def ring():
    before, ring = keyring.get_keyring(), MemoryKeyring()
    keyring.set_keyring(ring)
    yield ring
    keyring.set_keyring(before)


def test_settings_are_saved_and_take_effect(launch, qtbot, ring, home, closed_port):
    app = launch(model=None)
    app.shortcut("Ctrl+,")
    dialog = app.dialog()
    app.settle()
    url = f"http://127.0.0.1:{closed_port}/v1"
    for field, text in ((dialog.url, url), (dialog.server_model, "big"), (dialog.key, "secret-key")):
        qtbot.keyClicks(field, text)
    dialog.strategy.choose("guided")
    dialog.tiers["mini"].choose("bundled:smollm2-135m")
    dialog.window_tokens.setValue(2048)
    dialog.idle_minutes.setValue(3)
    dialog.allow_remote.setChecked(True)
    dialog.theme.choose("dark")
    app.click(dialog.save)
    app.settle()
    assert Settings.load().model_dump(exclude={"last_vault", "recent_vaults"}, exclude_defaults=True) == {
        "model": "openai:big",
        "tiers": {"mini": "bundled:smollm2-135m"},
        "strategies": {"openai:big": "guided"},
        "openai_url": url,
        "allow_remote": True,
        "window_tokens": 2048,
        "idle_minutes": 3,
        "theme": "dark",
    }
    assert list(ring.secrets.values()) == ["secret-key"]
    assert threading.main_thread() not in ring.threads
    assert "secret-key" not in (home / "settings.json").read_text()
    assert colors() is DARK
    assert "openai:big" in app.window.status.model_button.text()


def test_a_setting_that_cannot_be_kept_is_explained(launch, qtbot, closed_port):
    app = launch(model=None)
    dialog = app.window.open_settings()
    dialog.url.setText("nonsense")
    app.click(dialog.save)
    app.settle()
    assert "such as http://" in dialog.problem.text()
    assert Settings.load().openai_url == ""
    dialog.url.setText(f"http://127.0.0.1:{closed_port}/v1")
    dialog.key.setText("no keyring will take this")
    app.click(dialog.save)
    app.settle()
    assert "the key was not" in dialog.problem.text()
    assert dialog.isVisible()
