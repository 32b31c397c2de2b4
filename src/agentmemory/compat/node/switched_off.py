"""Mesh sync and image search, which answer 503, as Node's do when they are switched off."""

from collections.abc import Sequence

from agentmemory.common.errors import UnavailableError
from agentmemory.core.inputs import Input
from agentmemory.core.operations import Body, operation
from agentmemory.core.workspace import Call

_NO_MESH = (
    "Mesh sync is switched off in this server, which contacts no peer. To share memory between "
    "machines, point them all at one server with AGENTMEMORY_URL: see docs/teams.md."
)
_NO_VISION = (
    "Image embeddings are disabled in this server, which stores no images. Search for the words "
    "around an image with memory_recall."
)
_MESH_ROUTES = ("GET /mesh/peers", "POST /mesh/peers", "GET /mesh/export", "POST /mesh/receive")
SWITCHED_OFF: set[str] = set()


def _refuse(name: str, routes: Sequence[str], tool: str, reason: str) -> None:
    def handler(call: Call, request: Input) -> Body:
        raise UnavailableError(reason)

    handler.__name__, handler.__doc__ = name, f"Always fails, so do not use it. {reason}"
    operation(*routes, effect="read", tools=[tool], tool_list="all")(handler)
    SWITCHED_OFF.add(name)


_refuse("mesh", ("POST /mesh/sync", *_MESH_ROUTES), "memory_mesh_sync", _NO_MESH)
_refuse("vision", ("POST /vision-search", "POST /vision-embed"), "memory_vision_search", _NO_VISION)
