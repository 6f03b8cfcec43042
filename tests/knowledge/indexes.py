"""A vault with its index, for the tests of both."""

import os
import queue
from contextlib import contextmanager

from notewright.knowledge.index import Index
from notewright.models.catalogue import catalogue
from notewright.models.registry import Models
from notewright.settings import Settings
from notewright.store.state import open_state
from notewright.vault.vault import Vault
from tests import runtimes
from tests.conftest import NOW


def put(root, notes):
    """Write files that are old enough for their stamps to count."""
    for path, text in notes.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text if isinstance(text, bytes) else text.encode())
        os.utime(root / path, (0, 0))


def install_embedder():
    """Put the real embedder in this test's cache."""
    runtimes.embedder()
    folder = catalogue().embedder_dir
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.symlink_to(runtimes.CACHE / "models" / folder.name)


@contextmanager
def opened(root, home, settings=None):
    state, settings = open_state(home), settings or Settings()
    vault = Vault(root, state, lambda: NOW)
    index = Index(vault, home, Models(settings), settings)
    try:
        yield vault, index
    finally:
        vault.close()
        index.close()
        state.close()


def paths(hits):
    return [hit["path"] for hit in hits]


def until(index, test):
    """The first status that the background reports which passes the test."""
    heard = queue.Queue()
    unsubscribe = index.subscribe(heard.put)
    try:
        while not test(status := heard.get(timeout=120)):
            assert not status.error
        return status
    finally:
        unsubscribe()
