"""The server's side of `agentmemory-hook`: one request records an event and gets its answer."""

from contextlib import suppress

from pydantic import Field

from agentmemory.advice.rules.bans import Place
from agentmemory.capture.ingest.append import record_event
from agentmemory.capture.ingest.prepare import ObserveInput
from agentmemory.capture.projects.names import found_at, project_for, resolve_project
from agentmemory.capture.records import Observation, Session
from agentmemory.capture.sessions.git_reports import GitReport, take_git_report
from agentmemory.capture.sessions.lifecycle import end_session, plausible, start_session
from agentmemory.common import events
from agentmemory.common.events import SESSION_END, SESSION_START
from agentmemory.common.json_values import as_text
from agentmemory.common.paths import normalize_path
from agentmemory.common.project_identity import ProjectIdentity
from agentmemory.common.prompts import typed_text
from agentmemory.core.inputs import Name
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.recall.hook.briefing import Briefing


class HookInput(ObserveInput):
    project_root: Name | None = Field(
        None, description="The main checkout's path. With it, `project` is the folder's name."
    )
    project_remote: Name | None = Field(None, description="The URL of the project's git remote.")
    context_limit: int = Field(
        0, ge=0, description="How many characters the agent accepts in reply to this event."
    )
    git: GitReport | None = Field(None, description="What git says of the working folder.")
    probe: bool = Field(False, description="Record the event, undo that, and answer with its id.")


class _UndoProbeError(Exception):
    pass


@operation("POST /hook", effect="write")
def hook(call: Call, request: HookInput) -> Body:
    """Record an event as `/observe` does, or a `session_start` or `session_end`, and get in
    `context` what the agent should be told now. It is usually empty."""
    if request.probe:
        return ok(context=_probe(call, request))
    request.project = project = project_of(call, request)
    return ok(context=_handle(call, request, briefing_for(call, request, project)), project=project)


def briefing_for(call: Call, event: HookInput, project: str) -> Briefing:
    if event.git:
        place = Place(
            event.cwd, (event.git.root, event.project_root or event.git.root), event.git.branch
        )
    else:
        # Outside git the hook gives the working folder as the root, wherever the shell has gone.
        root = event.project_root
        place = Place(event.cwd, (root,) if root and root != event.cwd else ())
    subagent = as_text(event.data.get("agent_id"))[:200] or None
    return Briefing(
        call, event.session_id, project, event.source, event.context_limit, place, subagent
    )


def _handle(call: Call, event: HookInput, briefing: Briefing) -> str:
    if event.hook_type == SESSION_START:
        start_session(
            call, event.session_id, briefing.project, event.cwd, event.source, event.timestamp
        )
        _take_git(call, event, briefing.project)
        return briefing.on_start(after_compaction=event.data.get("source") in ("compact", "clear"))
    if event.hook_type == SESSION_END:
        end_session(call, event.session_id, event.timestamp)
        return ""
    recorded = record_event(call, event)
    _take_git(call, event, briefing.project)
    observation = recorded if isinstance(recorded, Observation) else None
    if event.hook_type == events.PROMPT and recorded != "deduplicated":
        prompt = typed_text(as_text(event.data.get("prompt")))
        return briefing.on_prompt(prompt, observation.id if observation else None)
    return briefing.on_tool_call(observation) if observation else ""


def _take_git(call: Call, event: HookInput, project: str) -> None:
    # A subagent may have a worktree of its own.
    if event.git and not event.data.get("agent_id"):
        at = plausible(call, event.timestamp or call.now)
        take_git_report(call, event.session_id, project, event.cwd, at, event.git)


def project_of(call: Call, event: HookInput, *, register: bool = True) -> str:
    if not (event.project and event.project_root):
        return project_for(call, event.project, event.cwd)
    if not event.project_remote and not found_at(call, normalize_path(event.project_root)):
        # Outside git nothing marks a project's top, so it is where the session began.
        session = call.records.get(Session, event.session_id)
        top = normalize_path(session.cwd) + "/" if session and session.cwd else None
        if session and session.project and top and normalize_path(event.cwd).startswith(top):
            return session.project
    identity = ProjectIdentity(event.project, event.project_root, event.project_remote)
    return resolve_project(call, identity, register=register)


def _probe(call: Call, event: HookInput) -> str:
    event.project = f"probe-{event.session_id}"
    with suppress(_UndoProbeError), call.write(durable=False):
        recorded = record_event(call, event)
        stored = isinstance(recorded, Observation) and call.records.get(Observation, recorded.id)
        raise _UndoProbeError
    return event.session_id if stored else ""
