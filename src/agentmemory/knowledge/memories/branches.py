"""The branch that a memory was saved on, and whether that branch has been merged since."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta

from agentmemory.capture.git_work import GitWork, git_work_id
from agentmemory.capture.records import Observation, Session, author_tag
from agentmemory.capture.sessions.parts import is_open_to
from agentmemory.common import events
from agentmemory.common.clock import to_millis
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory
from agentmemory.store.query import Query
from agentmemory.store.record import Record

_AT_WORK_WITHIN = timedelta(minutes=10)
_MOST_SESSIONS = 10


def branch_at_work(call: Call, project: str | None, session_id: str | None) -> str | None:
    """The branch of a save that names none: its session's, else the one on which all the caller's
    agents that are in mid-turn there work. None if that is in doubt."""
    if project is None:
        return None
    if session_id and (session := call.records.get(Session, session_id)):
        return session.branch if session.project == project else None
    lately = to_millis(call.now - _AT_WORK_WITHIN)
    active = Query(project=project, statuses=["active"], min_rank=lately, limit=_MOST_SESSIONS)
    if call.author:
        active = replace(active, tags=[author_tag(call.author)])
    own = (each for each in call.records.find(Session, active) if each.author == call.author)
    branches = {each.branch for each in own if _is_in_turn(call, each)}
    return branches.pop() if len(branches) == 1 else None


def saved_on_unmerged(
    call: Call, records: Iterable[Record], session_id: str | None = None
) -> dict[str, str]:
    """The branch by id, for memories saved on one that the session's checkout has not merged.
    With no session, it is judged from the latest checkout that is on another branch."""
    verdicts: dict[tuple[str, str], bool] = {}
    marks = {}
    for record in records:
        if isinstance(record, Memory) and record.branch and record.project:
            key = record.project, record.branch
            if key not in verdicts:
                verdicts[key] = _is_unmerged(call, *key, session_id)
            if verdicts[key]:
                marks[record.id] = record.branch
    return marks


def _is_unmerged(call: Call, project: str, branch: str, session_id: str | None) -> bool:
    own = call.records.get(GitWork, git_work_id(session_id)) if session_id else None
    if own and own.project == project:
        return branch in own.unmerged
    for work in call.records.find(GitWork, Query(project=project, limit=_MOST_SESSIONS)):
        session = call.records.get(Session, work.session_id)
        if session and session.branch != branch and is_open_to(call, session):
            return branch in work.unmerged
    return False


def _is_in_turn(call: Call, session: Session) -> bool:
    latest = call.records.first(Observation, Query(session_id=session.id))
    return latest is not None and latest.hook_type != events.REPLY
