from contextlib import ExitStack, closing

import pytest

from tests.support.api import InProcessApi
from tests.support.server import ServerProcess


@pytest.fixture
def database(postgres_server):
    """The URL of an empty database."""
    url = postgres_server.new_database()
    yield url
    postgres_server.drop(url)


def _members(kind, database, tmp_path_factory):
    with ExitStack() as stack:
        yield lambda **variables: stack.enter_context(
            closing(
                kind(
                    tmp_path_factory.mktemp("member"),
                    {"AGENTMEMORY_DATABASE_URL": database, **variables},
                )
            )
        )


@pytest.fixture
def add_server(database, tmp_path_factory):
    """Start one more server process on the database, with a data folder of its own."""
    yield from _members(ServerProcess, database, tmp_path_factory)


@pytest.fixture
def add_api(database, tmp_path_factory):
    """The same in this process, where a test moves the clock and runs the jobs."""
    yield from _members(InProcessApi, database, tmp_path_factory)
