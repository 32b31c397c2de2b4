"""How a command reaches the data: through the server if one runs, else by opening the store."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, cast

from agentmemory.cli.common import say
from agentmemory.client.address import ServerAddress, ServerDownError
from agentmemory.client.transport import Transport, is_loopback_url
from agentmemory.common.errors import AgentMemoryError, BusyError
from agentmemory.common.home import DEFAULT_TENANT, data_home, environment, running_server_url
from agentmemory.server.lock import data_lock

if TYPE_CHECKING:
    from agentmemory.core.workspace import Call
    from agentmemory.server.tenants import Caller

_LOCK_WAIT_SECONDS = 15


class LocalConnection:
    """Runs operations in this process. Offers the same `call` as `Transport`."""

    def __init__(self, caller: "Caller") -> None:
        self.caller = caller

    def call(self, route: str, fields: Mapping[str, object] | None = None) -> dict[str, Any]:
        from agentmemory.core.operations import OPERATIONS

        operation = next(each for each in OPERATIONS.values() if route in each.routes)
        given = {name: value for name, value in (fields or {}).items() if value is not None}
        reply = self.caller.run(operation, json.loads(json.dumps(given)))
        return cast(dict[str, Any], json.loads(reply.json()))


Connection = Transport | LocalConnection


@contextmanager
def connect(tenant: str | None = None) -> Iterator[Connection]:
    variables = environment() | ({"AGENTMEMORY_TENANT": tenant} if tenant else {})
    if named := variables.get("AGENTMEMORY_URL"):
        server = Transport(ServerAddress.from_environment(variables))
        # A server that is down elsewhere is an error: a local store would be a second memory.
        if not is_loopback_url(server.url) or _is_up(server):
            yield server
            return
    with ExitStack() as stack:
        url = _lock_or_find_server(stack)
        if named:
            # It may be a container or a tunnel, whose data is not this folder's.
            _warn_once(f"No server answers at {named}. Using {url or data_home()} instead.")
        if url:
            yield Transport(ServerAddress.from_environment(variables | {"AGENTMEMORY_URL": url}))
        else:
            yield stack.enter_context(_open_store(variables.get("AGENTMEMORY_TENANT")))


@contextmanager
def local_call(connection: Connection, operation: str) -> Iterator["Call | None"]:
    """A call into the store that this process has open, or None if a server has it."""
    if isinstance(connection, Transport):
        yield None
        return
    from agentmemory.core.operations import visible_records
    from agentmemory.core.workspace import Call

    with connection.caller.tenants.lend(connection.caller.tenant) as workspace:
        records = visible_records(workspace, None, narrow=False)
        yield Call(workspace, operation, workspace.settings.agent_id, records, workspace.clock())


def other_tenant(connection: Connection, tenant: str) -> Connection:
    """Another tenant of the same server or data folder, for as long as `connection` lasts."""
    variables = environment() | {"AGENTMEMORY_TENANT": tenant}
    if isinstance(connection, Transport):
        variables["AGENTMEMORY_URL"] = connection.url
        return Transport(ServerAddress.from_environment(variables))
    return LocalConnection(type(connection.caller)(connection.caller.tenants, tenant))


def health_of(connection: Connection) -> dict[str, Any]:
    try:
        return connection.call("GET /health")
    except AgentMemoryError as error:
        if "problems" not in error.details:
            raise
        return error.details  # Failing storage answers 503, with the findings.


@cache
def _warn_once(message: str) -> None:
    say(message, err=True)


def _is_up(server: Transport) -> bool:
    try:
        server.call("GET /livez")
    except ServerDownError:
        return False
    return True


def _lock_or_find_server(stack: ExitStack) -> str | None:
    """Take the data lock, or return the URL of the server that holds it."""
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        try:
            stack.enter_context(data_lock(data_home()))
        except BusyError:
            if url := running_server_url(data_home()):
                return url
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)
        else:
            return None


@contextmanager
def _open_store(tenant: str | None) -> Iterator[LocalConnection]:
    from agentmemory.core.jobs import Worker
    from agentmemory.server.tenants import Caller, Tenants
    from agentmemory.settings import load_settings

    with closing(Tenants(load_settings())) as tenants:
        yield LocalConnection(Caller(tenants, tenant or DEFAULT_TENANT))
        # No server is there to write the summaries that this command asked for.
        for workspace in tenants.open.values():
            workspace.service(Worker).run_due("main", scheduled=False)
