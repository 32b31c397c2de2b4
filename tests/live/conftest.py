import shutil
import socket

import pytest

from tests.live.clis import CLIS, PROGRAMS
from tests.live.model import ScriptedModel
from tests.support.needs import need

pytest.register_assert_rewrite("tests.live.developer")

from tests.live.developer import Developer  # noqa: E402


@pytest.fixture(params=CLIS)
def cli_class(request):
    interfaces = [name for _, name in socket.if_nameindex()]
    need(interfaces == ["lo"], "agents run only where loopback is the only network: scripts/live")
    cli_class = CLIS[request.param]
    installed = shutil.which("node") and (PROGRAMS / cli_class.program).exists()
    need(installed, f"{cli_class.name} is not installed for the tests: scripts/live")
    return cli_class


@pytest.fixture
def developer(cli_class, server, user_home, tmp_path):
    """Has run `agentmemory setup` for the agent. After a failure, `tmp_path` holds the logs."""
    with ScriptedModel(tmp_path / "model.jsonl") as model:
        developer = Developer(tmp_path, cli_class, model, server)
        developer.set_up()
        yield developer
    # Copilot CLI unpacks 200 MB of itself into each home.
    shutil.rmtree(user_home / ".cache", ignore_errors=True)
