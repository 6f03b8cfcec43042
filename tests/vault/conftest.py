import pytest

from notewright.gate.capability import Caller, Proposal
from notewright.gate.grant import Grant
from notewright.store.state import open_state
from notewright.vault.capabilities import capabilities
from notewright.vault.shelf import Shelf
from notewright.vault.vault import Vault
from tests.conftest import NOW


@pytest.fixture
def state(home):
    state = open_state(home)
    yield state
    state.close()


@pytest.fixture
def vault(root, state):
    vault = Vault(root, state, lambda: NOW)
    yield vault
    vault.close()


@pytest.fixture
def put(root):
    def put(path, text=""):
        file = root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    return put


@pytest.fixture
def get(root):
    return lambda path: (root / path).read_bytes().decode()


@pytest.fixture
def prepare(vault):
    """Call a capability, stopping at its proposal."""
    named = {capability.name: capability for capability in capabilities(Shelf(vault))}

    def prepare(name, *, grant=None, inside=None, **args):
        caller = Caller(grant or Grant(), NOW, "agent", "run1", inside)
        return named[name].function(caller, named[name].args(**args))

    return prepare


@pytest.fixture
def call(prepare):
    def call(name, **args):
        outcome = prepare(name, **args)
        return outcome.apply() if isinstance(outcome, Proposal) else outcome

    return call
