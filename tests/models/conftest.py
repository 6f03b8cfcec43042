import pytest

from tests.models.servers import mock_server


@pytest.fixture
def mock():
    with mock_server() as server:
        yield server
