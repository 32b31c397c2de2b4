"""MCP resources: small read-only views, addressed by URI."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

from pydantic import Field
from pydantic_core import to_json

from agentmemory.capture.projects.names import canonical_name
from agentmemory.capture.records import Session, Summary
from agentmemory.common.errors import NotFoundError
from agentmemory.core.budget import json_as_data
from agentmemory.core.inputs import Input, Name, ProjectInput
from agentmemory.core.operations import Body, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.entities.graph import graph_stats
from agentmemory.knowledge.lessons.records import Lesson
from agentmemory.knowledge.memories.records import Memory
from agentmemory.recall.profile import profile
from agentmemory.server.health import health
from agentmemory.store.query import EVERY_AGENT, Query
from agentmemory.store.record import Record

_JSON = "application/json"


@dataclass(frozen=True)
class Resource:
    uri: str
    name: str
    description: str
    # Given the call, then the value of the URI's variable, if it has one.
    read: Callable[..., object]

    def described(self) -> dict[str, str]:
        return {
            "uri": self.uri,
            "name": self.name,
            "description": self.description,
            "mimeType": _JSON,
        }


def _status(call: Call) -> Body:
    return {
        "sessionCount": call.records.count(Session),
        "memoryCount": call.records.count(Memory),
        "healthStatus": health(call, Input()).body["status"],
    }


def _profile(call: Call, name: str) -> Body:
    return profile(call, ProjectInput(project=canonical_name(call, name)))


def _recent_sessions(call: Call, name: str) -> list[Body]:
    query = Query(project=canonical_name(call, name), include_global=False, limit=5)
    return [summary.public(with_handover=False) for summary in call.records.find(Summary, query)]


def _latest_memories(call: Call) -> list[Body]:
    memories = call.records.find(Memory, Query(limit=10))
    return [memory.model_dump(include={"id", "title", "type", "strength"}) for memory in memories]


def _team_profile(call: Call, team: str) -> Body:
    if team != call.workspace.tenant:
        raise NotFoundError(f"A team is a tenant, and this one is {call.workspace.tenant!r}.")
    agents = (group.name for group in call.records.groups(Record, "agent"))
    return {
        "teamId": team,
        "members": [agent for agent in agents if agent and agent != EVERY_AGENT],
        "sharedItems": call.records.count(Memory) + call.records.count(Lesson),
    }


RESOURCES = (
    Resource("agentmemory://status", "status", "Session and memory counts, and health.", _status),
    Resource(
        "agentmemory://project/{name}/profile",
        "project-profile",
        "A project's busiest files, recurring errors and conventions.",
        _profile,
    ),
    Resource(
        "agentmemory://project/{name}/recent",
        "recent-sessions",
        "The summaries of a project's last five sessions.",
        _recent_sessions,
    ),
    Resource(
        "agentmemory://memories/latest",
        "latest-memories",
        "The ten newest memories.",
        _latest_memories,
    ),
    Resource(
        "agentmemory://graph/stats",
        "graph-stats",
        "How many entities and links the knowledge graph has.",
        lambda call: graph_stats(call, ProjectInput()),
    ),
    Resource(
        "agentmemory://team/{id}/profile",
        "team-profile",
        "The agents that write to a tenant, and how many memories and lessons they share.",
        _team_profile,
    ),
)


@operation("GET /mcp/resources", effect="read")
def list_resources(call: Call, request: Input) -> Body:
    """List the MCP resources."""
    return {"resources": [resource.described() for resource in RESOURCES]}


class ResourceInput(Input):
    uri: Name = Field(description="The resource, such as `agentmemory://status`.")


@operation("POST /mcp/resources/read", effect="read")
def read_resource(call: Call, request: ResourceInput) -> Body:
    """Read an MCP resource, as JSON text."""
    for resource in RESOURCES:
        if match := re.fullmatch(re.sub(r"\{\w+\}", "(.+)", resource.uri), request.uri):
            value = resource.read(call, *map(unquote, match.groups()))
            text = json_as_data(to_json(value, by_alias=True, exclude_none=True).decode())
            return {"contents": [{"uri": request.uri, "mimeType": _JSON, "text": text}]}
    raise NotFoundError(f"There is no resource {request.uri!r}. List the resources to see them.")
