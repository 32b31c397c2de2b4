"""The routes that record an event, or a note that an agent logs itself."""

from pydantic import AliasChoices, Field

from agentmemory.capture.ingest.append import (
    add_live,
    project_of_event,
    record_event,
    session_named,
    session_to_join,
)
from agentmemory.capture.ingest.prepare import ObserveInput
from agentmemory.capture.projects.names import capturable
from agentmemory.capture.records import Observation
from agentmemory.common import events
from agentmemory.common.text import one_line
from agentmemory.core.inputs import Name, ProjectInput, StringList, Text
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.record import new_id
from agentmemory.store.row import terms_of

# The type that an agent gives its own note: the observation's type, and its importance.
_NOTE_TYPES = {
    "thought": ("other", 5),
    "command": ("command_run", 5),
    "tool": ("other", 5),
    "error": ("error", 8),
    "result": ("discovery", 6),
    "discovery": ("discovery", 7),
    "decision": ("decision", 8),
    "conversation": ("conversation", 5),
}


@operation("POST /observe", effect="write", status=201)
def observe(call: Call, request: ObserveInput) -> Body:
    """Record one event from an agent's hook. It can be searched as soon as this returns."""
    recorded = record_event(call, request)
    if isinstance(recorded, str):
        return ok(**{recorded: True}, sessionId=request.session_id)
    return ok(observationId=recorded.id)


class NoteInput(ProjectInput):
    session_id: Name = Field(description="The session. An unknown one is created.")
    text: Text = Field(
        validation_alias=AliasChoices("text", "content"), description="What happened."
    )
    type: Name = Field("other", description=f"One of {', '.join(_NOTE_TYPES)} or other.")
    title: Name | None = Field(None, description="Defaults to the start of the text.")
    files: StringList = Field([], description="Paths it concerns.")
    cwd: str = Field("", max_length=4096, description="The working directory.")


@operation("POST /agent/observe", effect="write", status=201, tools=["agent_observe"])
def agent_observe(call: Call, request: NoteInput) -> Body:
    """Log a step of your work in the session's history: a result, an error or a thought. Use it
    when no hook records your work. For what should outlast the session, use memory_save."""
    kind, importance = _NOTE_TYPES.get(request.type.lower(), ("other", 5))
    with call.write():
        session = session_named(call, request.session_id, request.agent_id)
        project = project_of_event(call, request.project, session, request.cwd)
        if capturable(call, project, {}) is None:
            return ok(ignored=True, sessionId=request.session_id)
        observation = Observation(
            id=new_id("obs", call.now),
            session_id=request.session_id,
            project=project,
            timestamp=call.now,
            type=kind,
            title=one_line(request.title or request.text, 120),
            narrative=request.text,
            files=request.files,
            importance=importance,
            cwd=request.cwd or None,
            hook_type=events.TOOL_USE,
        )
        agent, terms = request.agent_id, terms_of(observation, call.workspace.store.analyze)
        session = session_to_join(call, session, request.session_id, project, call.now, agent)
        return ok(observationId=add_live(call, session, observation, terms, agent).id)
