import json

import keyring
import pytest

from notewright import wiring
from notewright.models.child import has_runtime
from notewright.models.keys import load_key
from notewright.models.registry import Models
from notewright.runs.events import Progress
from notewright.settings import Settings
from tests.scripted import Scripted

SMALL = "bundled:smollm2-135m"
needs_llama = pytest.mark.skipif(not has_runtime(), reason="llama.cpp is not installed.")


def test_list_needs_no_vault(command):
    listed = {model["name"]: model for model in command("models", "list", "--json").json}
    assert listed[SMALL].items() >= {"installed": False, "local": True, "in_use": False}.items()
    assert SMALL in command("models", "list").out


@needs_llama
def test_use_saves_the_tier_and_the_strategy(command):
    result = command("models", "use", "smollm2-135m", "--tier", "mini", "--strategy", "direct")
    assert result.status == 0 and f"models pull {SMALL}" in result.err
    assert (Settings.load().tiers, Settings.load().strategies) == ({"mini": SMALL}, {SMALL: "direct"})
    command("models", "use", SMALL, "--strategy", "auto")
    assert (Settings.load().model, Settings.load().strategies) == (SMALL, {})
    command("models", "use", "auto")
    assert Settings.load().model == ""


def test_a_remote_model_needs_its_flag(command, closed_port):
    # A cloud tag makes a model remote even behind a local address, and choosing it sends nothing.
    command("models", "openai", f"http://127.0.0.1:{closed_port}/v1")
    result = command("models", "use", "openai:big-cloud")
    assert result.status == 2 and "--allow-remote" in result.err
    assert (Settings.load().model, Settings.load().allow_remote) == ("", False)
    assert "(REMOTE)" in command("models", "use", "openai:big-cloud", "--allow-remote").out
    assert Settings.load().allow_remote
    command("models", "use", "auto", "--no-allow-remote")
    assert not Settings.load().allow_remote


def test_the_key_goes_to_the_keyring_and_nowhere_else(command, home, closed_port, monkeypatch):
    url = f"http://127.0.0.1:{closed_port}/v1"
    result = command("models", "openai", url, "--key", typed="secret\n")
    assert result.status == 1 and "NOTEWRIGHT_OPENAI_KEY" in result.err
    kept = {}
    monkeypatch.setattr(keyring, "set_password", lambda service, name, key: kept.update({name: key}))
    monkeypatch.setattr(keyring, "get_password", lambda service, name: kept.get(name))
    assert command("models", "openai", url, "--key", "--json", typed="secret\n").json == {"url": url}
    assert load_key(url) == "secret"
    assert json.loads((home / "settings.json").read_text()) == {"openai_url": url}


@pytest.mark.parametrize("args", [["use", "nonsense"], ["pull", "bundled:nonsense"], ["openai", "nonsense"]])
def test_bad_names(command, args):
    result = command("models", *args, "--json")
    assert result.status == 2 and result.json["error"]


@needs_llama
@pytest.mark.parametrize("options", [{}, {"terminal": True, "typed": "n\n"}])
def test_without_a_model_the_pull_command_is_named(command, root, options):
    result = command("ask", "Hi", "--vault", root, **options)
    assert result.status == 1 and "notewright models pull bundled:" in result.err
    assert ("GB)? [y/N]" in result.out) == bool(options)


@needs_llama
def test_a_terminal_is_offered_the_download_and_then_gets_its_answer(command, root, monkeypatch):
    class Downloading(Models):
        def pull(self, name, emit, cancel):
            emit(Progress(f"Downloading {name}", 1, 2))
            self._fixed = Scripted("Hello.")
            return name

    monkeypatch.setattr(wiring, "Models", Downloading)
    result = command("ask", "Hi", "--vault", root, terminal=True, typed="y\n")
    assert result.status == 0 and result.out.endswith("Hello.\n") and "Downloading bundled:" in result.err


def test_doctor_names_each_fault_with_its_mend(command, root, home):
    (home / "scenes").mkdir(parents=True)
    (home / "scenes" / "broken.json").write_text("{")
    result = command("doctor", "--vault", root, "--json")
    found = {finding["name"]: finding for finding in result.json}
    assert result.status == 1
    assert set(found) == {
        "model",
        "Ollama",
        "llama.cpp",
        "embedder",
        "keyring",
        "Qt",
        "home",
        "cache",
        "vault",
        "index",
        "scenes",
    }
    assert found["model"]["status"] == "fault" and "ollama serve" in found["Ollama"]["detail"]
    assert "models pull embedder" in found["embedder"]["mend"]
    assert "broken.json" in found["scenes"]["detail"] and found["vault"]["status"] == "ok"


def test_doctor_goes_on_past_broken_settings_and_folders(command, home, tmp_path):
    home.mkdir()
    (home / "settings.json").write_text("{")
    (tmp_path / "cache").write_text("A file is in the way.")
    result = command("doctor")
    assert result.status == 1 and "settings.json" in result.out and "NOTEWRIGHT_CACHE" in result.out
