"""The routes that give a session its context."""

from pydantic import Field

from agentmemory.capture.projects.names import project_for
from agentmemory.capture.sessions.lifecycle import project_of_session, start_session
from agentmemory.common.text import one_line
from agentmemory.core.context import HOOK_OUTPUT_LIMIT, assemble_context
from agentmemory.core.inputs import ContextInput, Name, OptionalText, ProjectInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.work.handoffs.delivery import OpeningInput, note_taken


class StartInput(ProjectInput):
    session_id: Name = Field(description="The client's own id for the session.")
    cwd: str = Field("", max_length=4096, description="The working directory.")
    title: OptionalText | None = Field(None, description="What the session is about.")
    source: Name | None = Field(None, description="The coding agent, such as `claude-code`.")
    model: Name | None = Field(None, description="The model that the agent runs.")


@operation("POST /session/start", effect="write")
def session_start(call: Call, request: StartInput) -> Body:
    """Start a session, and get the context for it. Repeating this resets nothing."""
    session = start_session(
        call,
        request.session_id,
        project_for(call, request.project, request.cwd),
        request.cwd,
        request.source,
        title=one_line(request.title or "", 200) or None,
        model=request.model,
    )
    wanted = OpeningInput(
        project=request.project or session.project,
        session_id=session.id,
        max_chars=HOOK_OUTPUT_LIMIT,
        source=session.source,
        is_new=not session.observation_count,
    )
    note = context(call, wanted)
    note_taken(call, wanted, [item["id"] for item in note["included"]])
    return ok(session=session.public(), context=note["context"])


@operation(
    "POST /context",
    effect="read",
    tools=["memory_context"],
    tool_list="core",
    filters_by_agent=True,
)
def context(call: Call, request: ContextInput) -> Body:
    """Get a handover note for a project: pinned notes, the last session, saved memories, lessons
    and open work. Use it when you start work and were given no such note."""
    request.project = request.project or project_of_session(call, request.session_id)
    return assemble_context(call, request)
