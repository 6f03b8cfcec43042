import os
import threading
from contextlib import closing

import psutil
import pytest

from notewright.cancel import Cancel
from notewright.errors import BadInput, Cancelled, OutOfScope, Question
from notewright.gate.capability import Caller
from notewright.gate.grant import Grant
from notewright.knowledge import worker
from notewright.knowledge.document_capabilities import capabilities
from notewright.knowledge.documents import _KINDS
from notewright.store.state import open_state
from notewright.vault.files import DOCUMENT_SUFFIXES
from notewright.vault.vault import Vault
from tests.conftest import NOW
from tests.knowledge.indexes import put

PATHS = ["Home/Budget.csv", "Home/Budget.txt", "Home/Tenancy agreement.txt", "Work/Salary #2.txt"]
HOME = Grant(folder="Home")


@pytest.fixture
def call(root, home):
    for path in [*PATHS, "Home/Plan.md", ".trash/Old.txt"]:
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(f"In {path}")
    with closing(open_state(home)) as state:
        named = {each.name: each for each in capabilities(Vault(root, state, lambda: NOW))}

        def call(name, grant=None, cancel=None, **args):
            capability = named[f"documents.{name}"]
            caller = Caller(grant or Grant(), NOW, cancel=cancel or Cancel())
            return capability.function(caller, capability.args(**args))

        yield call


def test_the_vault_lists_the_kinds_that_can_be_read():
    assert set(DOCUMENT_SUFFIXES) == set(_KINDS)


@pytest.mark.parametrize(
    ("words", "path"),
    [
        ("Work/Salary #2.txt", PATHS[3]),
        ("home\\budget.CSV", PATHS[0]),
        ("the budget spreadsheet", PATHS[0]),
        ("[[Budget.txt#page=1|this]]", PATHS[1]),
        ('"tenancy agreement"', PATHS[2]),
        ("my tenacy document", PATHS[2]),
    ],
)
def test_a_document_is_read_by_loose_words(call, words, path):
    title = path.split("/")[1]
    assert call("read", path=words) == {
        "path": path,
        "title": title,
        "parts": [{"place": "", "text": f"In {path}"}],
    }


def test_unclear_words_give_a_question(call):
    with pytest.raises(Question) as raised:
        call("read", path="budget")
    assert raised.value.options == tuple(PATHS[:2])
    for words in ("", "Plan", "Old.txt", "Tenancy agreement.pdf"):
        with pytest.raises(Question):
            call("read", path=words)


def test_a_broken_document_is_bad_input_by_name(call, root):
    put(root, {"Torn.pdf": b"%PDF-1.4 torn"})
    with pytest.raises(BadInput, match=r"^Torn\.pdf is broken"):
        call("read", path="Torn.pdf")


@pytest.mark.parametrize("failure", ["os._exit(9)", "re.match('(a+)+b', 'a' * 99)"])
def test_a_parser_that_crashes_or_hangs_costs_only_that_read(call, root, tmp_path, monkeypatch, failure):
    put(tmp_path, {"parsers/pypdfium2.py": f"import os, re\n{failure}\n"})
    put(root, {"Bad.pdf": b"%PDF-1.4"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "parsers"), prepend=os.pathsep)
    children = set(psutil.Process().children())
    with monkeypatch.context() as patch, pytest.raises(BadInput, match=r"^Bad\.pdf crashed its reader"):
        if "match" in failure:
            patch.setattr(worker, "JOB_SECONDS", 0.5)
        call("read", path="Bad.pdf")
    assert call("read", path=PATHS[1])["parts"]
    assert set(psutil.Process().children()) <= children


def test_listing_by_folder_and_scope(call):
    assert [each["path"] for each in call("list")] == PATHS
    assert call("list", folder="work") == [{"path": PATHS[3], "title": "Salary #2.txt"}]
    assert [each["path"] for each in call("list", HOME)] == PATHS[:3]


def test_scope_holds_for_names_and_symlinks(call, root, tmp_path):
    (tmp_path / "Outside.txt").write_text("Private")
    (root / "Home/Out.txt").symlink_to(tmp_path / "Outside.txt")
    (root / "Home/Pay.txt").symlink_to(root / PATHS[3])
    for words in (PATHS[3], "salary #2", "Home/Pay.txt"):
        with pytest.raises(OutOfScope):
            call("read", HOME, path=words)
    for words in ("Home/Out.txt", "../Outside.txt", str(tmp_path / "Outside.txt"), ".trash/Old.txt"):
        with pytest.raises(BadInput):
            call("read", path=words)
    assert [each["path"] for each in call("list", HOME)] == PATHS[:3]
    assert call("read", path="Pay")["parts"][0]["text"] == f"In {PATHS[3]}"
    assert call("read", Grant(folder="Home", notes=frozenset(PATHS[3:])), path="salary")["path"] == PATHS[3]


def test_cancelling_ends_a_parser_that_hangs(call, root, tmp_path, monkeypatch):
    put(tmp_path, {"parsers/pypdfium2.py": "import time\ntime.sleep(999)\n"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "parsers"), prepend=os.pathsep)
    monkeypatch.setattr(worker, "JOB_SECONDS", 10)
    put(root, {"Slow.pdf": b"%PDF-1.4"})
    cancel, before = Cancel(), psutil.Process().children()
    threading.Timer(1, cancel.set).start()
    with pytest.raises(Cancelled):
        call("read", cancel=cancel, path="Slow.pdf")
    assert psutil.Process().children() == before
