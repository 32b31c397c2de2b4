"""What one agent, or everyone in one channel, has in mind, as named values."""

import json
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from agentmemory.common.errors import InvalidInputError, TooLargeError
from agentmemory.core.editing import EditInput
from agentmemory.core.inputs import Name, ProjectInput, StringList, from_json_text
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.paging import PageInput, page
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query
from agentmemory.store.record import Entry, Model, Record, Timestamp, new_id

Scope = Literal["agent", "channel"]

_MOST_CHARACTERS = 20_000


class Taking(Model):
    """A session was given the handoff as it started."""

    session_id: str
    agent: str | None = None
    at: Timestamp


class WorkingMemory(Record):
    kind = "working_memory"
    namespace = "mem:working-memories"
    shared = True

    scope: Scope
    name: str
    project: str | None = None
    entries: dict[str, Any]
    created_at: Timestamp
    updated_at: Timestamp
    # The named agent's next session is to be given it.
    waiting: bool | None = None
    # The latest last.
    takings: list[Taking] | None = None

    def lines(self) -> dict[str, str]:
        """Each entry as an agent is told it, by name."""
        return {
            key: f"{key}: {each if isinstance(each, str) else json.dumps(each, ensure_ascii=False)}"
            for key, each in self.entries.items()
        }

    def entry(self) -> Entry:
        return Entry(
            time=self.updated_at,
            project=self.project,
            type=self.scope,
            status="waiting" if self.waiting else None,
            tags=[name_tag(self.scope, self.name)],
        )


def name_tag(scope: Scope, name: str) -> str:
    return f"{scope}:{name}"


class WhoseInput(ProjectInput):
    agent: Name | None = Field(None, description="The agent whose working memory is meant.")
    channel: Name | None = Field(
        None, description="A thread of work that agents share, such as a branch or a chat."
    )


def _from_json_text(value: object) -> object:
    """Models often send an object as JSON text."""
    return from_json_text(value) if isinstance(value, str) and value.startswith("{") else value


class SaveInput(WhoseInput, EditInput):
    entries: Annotated[dict[Name, Any], BeforeValidator(_from_json_text)] = Field(
        {}, description='Values to set, such as {"goal": "..."}. Others stay as they are.'
    )
    remove: StringList = Field([], description="Names of entries to take out.")
    waiting: bool | None = Field(
        None, description="Give it to the agent's next session. Default: yes, if entries are set."
    )

    @model_validator(mode="after")
    def _one_change_in_one_place(self) -> Self:
        if self.agent and self.channel:
            raise ValueError("Give agent or channel, not both")
        if self.waiting and self.channel:
            raise ValueError("waiting: only an agent has a next session, not a channel")
        if not (self.entries or self.remove or self.waiting is not None):
            raise ValueError('entries is required: give values such as {"goal": "..."}')
        return self


@operation("POST /working-memory", effect="write")
def working_memory_save(call: Call, request: SaveInput) -> Body:
    """Set or remove entries in an agent's working memory, or in a channel's context. With neither
    named, it is the calling agent's. A null value removes its entry. An agent's waits to be given
    to that agent's next session."""
    scope: Scope = "channel" if request.channel else "agent"
    name = request.channel or request.agent or call.agent_id
    if name is None:
        raise InvalidInputError("agent or channel is required: say whose working memory this is.")
    with call.write() as transaction:
        query = Query(project=request.project or "", include_global=False)
        # There are several after two projects were merged.
        existing = named_memories(call, scope, name, query)
        if existing:
            request.refuse_if_changed(name, max(each.updated_at for each in existing))
        entries = {key: value for each in existing for key, value in each.entries.items()}
        entries = {
            key: value
            for key, value in (entries | request.entries).items()
            if value is not None and key not in request.remove
        }
        if (size := len(json.dumps(entries, ensure_ascii=False))) > _MOST_CHARACTERS:
            raise TooLargeError(
                f"entries would hold {size} characters, and {_MOST_CHARACTERS} is the limit. "
                "Remove some, or save lasting facts as memories."
            )
        waiting = request.waiting
        if waiting is None:
            sets_one = any(value is not None for value in request.entries.values())
            waiting = sets_one or any(each.waiting for each in existing)
        for surplus in existing[1:]:
            transaction.delete(surplus)
        memory = WorkingMemory(
            id=existing[0].id if existing else new_id("wm", call.now),
            agent_id=call.private_owner,
            scope=scope,
            name=name,
            project=request.project,
            entries=entries,
            created_at=existing[0].created_at if existing else call.now,
            updated_at=call.now,
            waiting=True if waiting and entries and scope == "agent" else None,
            takings=existing[0].takings if existing else None,
        )
        return ok(workingMemory=transaction.put(memory))


class ListInput(WhoseInput, PageInput):
    waiting: bool = Field(False, description="Only handoffs that no session has taken yet.")


@operation("GET /working-memory", effect="read")
def working_memory_list(call: Call, request: ListInput) -> Body:
    """List agents' working memories and channels' contexts, last changed first."""
    names: dict[Scope, str | None] = {"agent": request.agent, "channel": request.channel}
    tags = [name_tag(scope, name) for scope, name in names.items() if name]
    query = Query(tags=tags or None, statuses=["waiting"] if request.waiting else None)
    return page(call, "workingMemories", WorkingMemory, request, query)


def named_memories(call: Call, scope: Scope, name: str, within: Query) -> list[WorkingMemory]:
    """Oldest first."""
    query = replace(within, tags=[name_tag(scope, name)], order="oldest")
    return call.records.find(WorkingMemory, query)
