import os
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from agentmemory.settings import Settings
from tests.support import postgres
from tests.support.api import InProcessApi
from tests.support.needs import need
from tests.support.server import ServerProcess

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Read before any test changes the environment.
TEST_DATA = os.environ.get("AGENTMEMORY_TEST_DATA")
MODEL_CACHE = os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface")
AGENT_VARIABLES = (
    "AGENTMEMORY_",
    "CLAUDE",
    "CODEX",
    "COPILOT",
    "CLINE",
    "CURSOR",
    "GEMINI",
    "XDG_",
    "DEVIN",
)

# Collected only when named, as scripts/live does.
collect_ignore = ["live"]


def pytest_addoption(parser):
    parser.addoption(
        "--store",
        choices=("sqlite", "postgres"),
        default="sqlite",
        help="With postgres, run the tests that use a store, each on a database of its own.",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("store") == "postgres":
        config.hook.pytest_deselected(items=[item for item in items if not suits_postgres(item)])
        items[:] = filter(suits_postgres, items)
    for item in items:
        if "outside_data" in item.fixturenames:
            item.add_marker("outside_data")


def suits_postgres(item):
    uses_store = {"make_api", "start_server"} & {*item.fixturenames}
    return uses_store and not item.get_closest_marker("sqlite_only")


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """No test, and no process it starts, can reach the real home or a real key."""
    names = {
        name for field in Settings.model_fields.values() for name in field.validation_alias.choices
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name in names or name.startswith(AGENT_VARIABLES):
                patch.delenv(name)
        move_home(patch, tmp_path_factory.mktemp("user"))
        patch.setenv("HF_HOME", MODEL_CACHE)
        patch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        patch.setenv("AGENTMEMORY_EMBEDDINGS", "off")
        # On a busy machine the hook would give up on a server that is only slow.
        patch.setenv("AGENTMEMORY_HOOK_TIMEOUT", "45")
        patch.setenv("NO_PROXY", "localhost,127.0.0.1," + os.environ.get("NO_PROXY", ""))
        yield


def move_home(patch, folder):
    for name in ("HOME", "USERPROFILE"):
        patch.setenv(name, str(folder))
    patch.setenv("APPDATA", str(folder / "AppData"))
    patch.setenv("LOCALAPPDATA", str(folder / "AppData" / "Local"))
    patch.setenv("AGENTMEMORY_HOME", str(folder / ".agentmemory"))


@pytest.fixture(autouse=True)
def user_home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("user")
    move_home(monkeypatch, folder)
    return folder


@pytest.fixture
def data_home(user_home):
    return user_home / ".agentmemory"


@pytest.fixture(scope="session")
def postgres_server():
    with closing(postgres.Postgres()) as server:
        yield server


@pytest.fixture
def store_settings(request, data_home, monkeypatch):
    """A function that gives the settings of a data folder's store, under `--store`."""
    if request.config.getoption("store") == "sqlite":
        yield lambda home: {}
        return
    with postgres.databases(request.getfixturevalue("postgres_server")) as url_of:
        # For the commands and hooks that a test starts.
        monkeypatch.setenv("AGENTMEMORY_DATABASE_URL", url_of(data_home))
        yield lambda home: {"AGENTMEMORY_DATABASE_URL": url_of(home)}


@pytest.fixture
def make_api(data_home, store_settings):
    """Start the app in this process, with settings as keywords. Call it again to restart."""
    with ExitStack() as stack:
        yield lambda home=data_home, **variables: stack.enter_context(
            closing(InProcessApi(home, store_settings(home) | variables))
        )


@pytest.fixture
def api(make_api):
    return make_api()


@pytest.fixture
def start_server(data_home, store_settings):
    """Start a real server process on a free port, with settings as keywords."""
    with ExitStack() as stack:
        yield lambda home=data_home, **variables: stack.enter_context(
            closing(ServerProcess(home, store_settings(home) | variables))
        )


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture(scope="session")
def outside_data():
    """The folder that holds `data/` and `transcripts/`."""
    need(TEST_DATA and Path(TEST_DATA).is_dir(), "AGENTMEMORY_TEST_DATA names no folder")
    return Path(TEST_DATA).resolve()
