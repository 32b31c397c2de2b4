"""Keeps a session to one project, when its id is sent under several.

Some clients use one id for everything, and an agent may move on to another repository. The work in
each further project is a session of its own, a part, so that no summary tells of both.
So is the work of each further person who sends that id.
"""

from datetime import datetime

from agentmemory.capture.records import Session
from agentmemory.capture.sessions.lifecycle import new_session, save_session
from agentmemory.core.workspace import Call
from agentmemory.store.record import short_hash


def with_parts(call: Call, session: Session) -> list[Session]:
    # Whoever has the session has its parts: an event that names no agent cannot see either.
    records = call.workspace.store.records
    parts = (records.get(Session, part_id) for part_id in session.part_ids or ())
    return [session, *filter(None, parts)]


def is_open_to(call: Call, session: Session) -> bool:
    return call.author is None or session.author in (None, call.author)


def own_parts(call: Call, session: Session) -> list[Session]:
    return [part for part in with_parts(call, session) if is_open_to(call, part)]


def part_for(
    call: Call, session: Session, project: str, at: datetime, owner: str | None
) -> Session:
    """The session itself or its part in this project. A new part is for the caller to save."""
    for known in own_parts(call, session):
        if known.project in (None, project):
            return known
    # The count keeps the id free when an earlier part has moved to another project.
    earlier = session.part_ids or []
    part_id = f"{session.id}.{short_hash(project, str(len(earlier)))[:6]}"
    save_session(call, session.changed(part_ids=[*earlier, part_id]), announce=False)
    return new_session(call, part_id, project, at).changed(source=session.source, agent_id=owner)
