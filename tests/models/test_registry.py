from types import SimpleNamespace

import keyring
import psutil
import pytest

from notewright.cancel import Cancel
from notewright.errors import BadInput, ModelError, NoModel, NotewrightError
from notewright.models import catalogue, registry, web
from notewright.models.keys import load_key
from notewright.models.registry import Models
from notewright.runs.events import Progress, ignore
from notewright.settings import Settings
from tests.runtimes import model_file

CHAT = {"capabilities": ["completion"]}


@pytest.fixture
def served(mock, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", mock.url)
    mock.be_ollama(
        {
            "big:cloud": CHAT,
            "plain": CHAT | {"remote_host": "https://cloud.invalid"},
            "embed": {"capabilities": ["embedding"]},
            "one": CHAT,
            "two": CHAT,
        }
    )
    return mock


@pytest.mark.parametrize(
    ("memory_gb", "cores", "name"), [(16, 8, "qwen3-4b"), (8, 8, "smollm2-1.7b"), (32, 2, "smollm2-1.7b")]
)
def test_with_nothing_installed_a_fitting_model_is_offered(monkeypatch, memory_gb, cores, name):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=memory_gb * 2**30))
    monkeypatch.setattr(catalogue, "cores", lambda: cores)
    monkeypatch.setattr(registry, "has_runtime", lambda: True)
    models = Models(Settings())
    status = models.status()
    assert not status.ready and status.offer.name == f"bundled:{name}"
    assert status.offer.size > 10**9 and "up to 3.4 GB" in status.offer.description
    assert models.embedder() is None
    with pytest.raises(NoModel, match=f"models pull bundled:{name}"):
        models.get()


def test_without_llama_cpp_nothing_is_offered(monkeypatch):
    monkeypatch.setattr(registry, "has_runtime", lambda: False)
    status = Models(Settings()).status()
    assert status.offer is None and "Start Ollama" in status.reason


def test_a_downloaded_model_is_used_until_ollama_runs(request):
    path = catalogue.catalogue().entry("smollm2-135m").path
    path.parent.mkdir(parents=True)
    with model_file().open("rb") as file:
        path.write_bytes(file.read(2**16))
    models = Models(Settings())
    assert models.get().info.name == "bundled:smollm2-135m"
    request.getfixturevalue("served")
    assert models.status().name == "ollama:one"


def test_the_order_of_choice(served, monkeypatch):
    models = Models(Settings())
    assert models.get().info.name == "ollama:one"
    assert models.get("deep") is models.get("mini")
    models.use("ollama:two")
    models.use("ollama:one", "mini")
    reopened = Models(Settings.load())
    assert [reopened.get(tier).info.name for tier in ("deep", "mini")] == ["ollama:two", "ollama:one"]
    monkeypatch.setenv("NOTEWRIGHT_MODEL", "ollama:two")
    assert reopened.get("mini").info.name == "ollama:two"


def test_the_list_marks_cloud_models_and_hides_embedders(served):
    listed = {item.name: item.local for item in Models(Settings()).list() if item.provider == "ollama"}
    assert listed == {
        "ollama:big:cloud": False,
        "ollama:plain": False,
        "ollama:one": True,
        "ollama:two": True,
    }


@pytest.mark.parametrize("name", ["ollama:big:cloud", "ollama:plain", "openai:big-cloud"])
def test_a_cloud_model_is_opt_in(served, name):
    settings = Settings(model=name, openai_url=served.url)
    status = Models(settings).status()
    assert not status.ready and not status.local and "allow_remote" in status.reason
    settings.allow_remote = True
    models = Models(settings)
    assert models.get().info.local is False
    settings.allow_remote = False
    with pytest.raises(ModelError, match="not on this machine"):
        models.get()


@pytest.mark.parametrize("name", ["ollama:one", "openai:one", ""])
def test_another_machine_is_not_contacted_without_a_yes(served, monkeypatch, name):
    monkeypatch.setattr(web, "is_loopback", lambda url: False)
    models = Models(Settings(model=name, openai_url=served.url))
    assert not models.status().ready
    assert {item.provider for item in models.list()} == {"bundled"}
    assert not served.seen


def test_only_loopback_is_local():
    assert all(map(web.is_loopback, ["http://localhost:1", "http://127.0.0.2", "http://[::1]:1/v1"]))
    assert not any(map(web.is_loopback, ["http://localhost.invalid", "http://127.0.0.1@a.invalid"]))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("llama", "does not name a model"),
        ("bundled:llama", "Choose from bundled:"),
        ("ollama:absent", "models pull ollama:absent"),
        ("ollama:embed", "cannot chat"),
        ("gguf:absent.gguf", "Cannot read the model file"),
        ("gguf:~absent/a.gguf", "Cannot read the model file"),
        ("openai:one", "needs its server's address"),
    ],
)
def test_a_bad_name_is_explained_and_not_saved(served, name, words):
    with pytest.raises(NotewrightError, match=words):
        Models(Settings()).use(name)
    assert Settings.load().model == ""
    assert words in Models(Settings(model=name)).status().reason


def test_changed_settings_reach_the_model(served):
    settings = Settings()
    models = Models(settings)
    before = models.get()
    models.reload()
    assert models.get() is before
    settings.window_tokens = 2048
    models.reload()
    assert models.get().info.window == 2048


def test_pulling_through_ollama(served):
    layer, events = {"status": "pulling", "completed": 1, "total": 4}, []
    served.in_turn("/api/pull", lambda e: e.stream(layer), lambda e: e.stream(layer, {"status": "success"}))
    with pytest.raises(ModelError, match="broke off"):
        Models(Settings()).pull("ollama:new", ignore, Cancel())
    assert Models(Settings()).pull("ollama:new", events.append, Cancel()) == "ollama:new"
    assert events[0] == Progress("Downloading new", 1, 4)


def test_a_key_goes_only_to_its_own_server(mock, monkeypatch):
    kept = {}
    monkeypatch.setattr(keyring, "set_password", lambda service, url, key: kept.update({url: key}))
    monkeypatch.setattr(keyring, "get_password", lambda service, url: kept.get(url))
    models = Models(Settings(model="openai:one", openai_url=mock.url))
    assert models.status().ready
    models.set_openai_key(" made-up-key\n")
    assert models.status().ready
    assert [seen.headers["authorization"] for seen in mock.seen] == [None, "Bearer made-up-key"]
    assert load_key(f"{mock.url}/other") == ""
    with pytest.raises(BadInput):
        models.set_openai_key("two\nlines")


def test_a_keyring_that_keeps_nothing_is_noticed(mock):
    with pytest.raises(NotewrightError, match="NOTEWRIGHT_OPENAI_KEY"):
        Models(Settings(openai_url=mock.url)).set_openai_key("made-up-key")
