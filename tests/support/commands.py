"""The command line in this process, on the store of an `InProcessApi`, to save start-up time."""

import json
from contextlib import nullcontext

import pytest
from click.testing import CliRunner

from agentmemory.cli import connection
from agentmemory.cli.main import cli as agentmemory
from agentmemory.common.home import DEFAULT_TENANT
from agentmemory.server.tenants import Caller


class Commands:
    def __init__(self, api):
        self.api = api

    def __call__(self, *arguments, expect=0, stdin=None):
        """Run a command, assert its exit code, and return what it printed."""
        result = CliRunner().invoke(
            agentmemory, list(map(str, arguments)), stdin, catch_exceptions=False
        )
        assert result.exit_code == expect, result.output
        return result.output

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options))

    def open_store(self, tenant):
        return nullcontext(connection.LocalConnection(Caller(self.api.tenants, DEFAULT_TENANT)))


@pytest.fixture
def cli(api, monkeypatch, user_home):
    """Set `cli.api` to go on with another store."""
    commands = Commands(api)
    monkeypatch.setattr(connection, "_open_store", commands.open_store)
    monkeypatch.chdir(user_home)
    return commands
