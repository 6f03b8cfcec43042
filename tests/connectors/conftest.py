import pytest

from tests.connectors.kit import Peer, configure


@pytest.fixture
def peer(tmp_path):
    return Peer(tmp_path / "peer.log")


@pytest.fixture
def web(peer):
    """The peer over HTTP, written into the file as `weather`."""
    with peer.http():
        configure(weather={"url": peer.url})
        yield peer
