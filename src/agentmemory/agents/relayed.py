"""Does in the server what the full hook would have done with an event that the relay passed on.

Whenever the result could differ, it declines before anything is stored, and the full hook runs.
"""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from agentmemory.agents import delivery, questions
from agentmemory.agents.payloads import text_of
from agentmemory.agents.relay import SHARED_VARIABLES, view_of_files
from agentmemory.agents.spool import Spool
from agentmemory.agents.translation import HOSTS, Invocation, read_invocation, runs_git
from agentmemory.client.address import Reply, ServerAddress
from agentmemory.common.errors import UnavailableError
from agentmemory.common.home import environment
from agentmemory.common.project_identity import find_checkout

# Given the route, the headers and the body.
Post = Callable[[str, Mapping[str, str], dict[str, Any]], Reply]


class RelayedEvent(NamedTuple):
    agent: str
    millis: int
    # These three are of the relay's process.
    folder: str
    view_of_files: str
    variables: dict[str, str]
    payload: bytes

    @classmethod
    def read(cls, head: bytes, payload: bytes) -> Self:
        agent, millis, folder, view, *pairs = head.decode(errors="surrogatepass").split("\0")
        variables = dict(pair.split("=", 1) for pair in pairs)
        return cls(agent, int(millis), folder, view, variables, payload)


def answer(relayed: RelayedEvent, home: Path, own: ServerAddress, post: Post) -> bytes:
    """What the relay is to print. Any error means that the event is left to the full hook."""
    settings = environment(relayed.variables | {"AGENTMEMORY_HOME": str(home)})
    address = ServerAddress.from_environment(settings)
    _require(_is_the_same(address, own), "The hook's settings name another server.")
    _require(relayed.agent in HOSTS, "The agent is unknown.")
    invocation = read_invocation(relayed.agent, relayed.payload, relayed.millis)
    folder = invocation.named_folder(relayed.variables) or relayed.folder
    _require_same_files(relayed, invocation, folder)
    checkout = find_checkout(folder)
    is_open = checkout is None or _can_list(checkout.shared_folder)
    _require(is_open, "The server cannot open the repository.")
    spools = Spool.of(home, address), Spool.unaddressed(home, invocation.host.name)
    _require(not any(spool.last_added() for spool in spools), "Earlier events are waiting.")
    body = invocation.body(invocation.event(), folder, checkout, settings)
    # Git takes its settings, and which git it is, from the whole of the agent's environment.
    _require(not (body and runs_git(body)), "Git has to be asked.")
    missed = list(invocation.host.catch_up(invocation.name, invocation.payload))
    _require(not missed, "The transcript has earlier events.")
    only_asks = body is not None and body["hookType"] in questions.HOOK_TYPES
    if body is None or (only_asks and not body["contextLimit"]):
        return invocation.output("")
    body["data"] = delivery.shortened(body["data"])
    reply = post(questions.ROUTE if only_asks else delivery.ROUTE, address.headers, body)
    return invocation.output(delivery.context_of(reply))


def _is_the_same(address: ServerAddress, own: ServerAddress) -> bool:
    hosts = {each.host.replace("localhost", "127.0.0.1") for each in (address, own)}
    return address.is_local and len(hosts) == 1 and (address.port, address.prefix) == (own.port, "")


def _require_same_files(relayed: RelayedEvent, invocation: Invocation, folder: str) -> None:
    """A server may share the data folder and no other, or be kept out of some, as macOS keeps a
    login service out of Documents. The readers would take a file that they cannot open for none."""
    _require(
        relayed.view_of_files == view_of_files(relayed.folder),
        "The server and the agent see different files.",
    )
    for name in SHARED_VARIABLES:
        same = relayed.variables.get(name) == os.environ.get(name)
        _require(same, f"The server and the agent have a different {name}.")
    for key in ("transcript_path", "agent_transcript_path"):
        if transcript := text_of(invocation.payload, key):
            path = Path(transcript)
            # An agent may name its transcript before it writes it.
            is_open = _can_list(next(filter(os.path.lexists, path.parents), path))
            _require(path.is_absolute() and is_open, "The server cannot open the transcript.")
    _require(_can_list(folder), "The server cannot open the working folder.")


def _can_list(folder: str | Path) -> bool:
    try:
        os.scandir(folder).close()
    except (OSError, ValueError):
        return False
    return True


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise UnavailableError(otherwise)
