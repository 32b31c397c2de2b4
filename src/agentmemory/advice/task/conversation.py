"""Tells where a request stands in its session: the first, a new subject, or more of the same."""

from enum import Enum, auto

from agentmemory.advice.task.request import Request, read_request
from agentmemory.capture.records import Observation
from agentmemory.common.tool_calls.call import ToolKind
from agentmemory.core.workspace import Call
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.store.query import SEARCHABLE, Query

# Prompts and replies. A first request comes within so many, and a subject is held for so many.
_OPENING_TURNS, _REMEMBERED_TURNS = 6, 30
_LEAST_NEW_TERMS = 2
_WORK = (ToolKind.EDIT, ToolKind.WRITE, ToolKind.READ, ToolKind.SUBAGENT)


class Standing(Enum):
    FIRST = auto()
    NEW_SUBJECT = auto()
    FOLLOW_UP = auto()


def standing_of(call: Call, session_id: str, request: Request, own_id: str | None) -> Standing:
    """`own_id` is the observation that holds the request, if it was stored."""
    records, analyzer = call.records, shared_analyzer(call.settings.language)
    own = records.seqs(Observation, Query(ids=[own_id], states=SEARCHABLE)) if own_id else []
    turns = Query(
        session_id=session_id, types=[ToolKind.CHAT], states=SEARCHABLE, limit=_REMEMBERED_TURNS
    )
    earlier = [seq for seq in records.seqs(Observation, turns) if seq not in own]
    if len(earlier) <= _OPENING_TURNS:
        opening = records.find(Observation, Query(seqs=earlier, states=SEARCHABLE))
        prompts = [each.user_prompt for each in opening if each.user_prompt]
        has_asked = any(read_request(prompt, analyzer).is_real for prompt in prompts)
        if not prompts or not (has_asked or _has_worked(call, session_id)):
            return Standing.FIRST
    new = set(request.subject)
    for turn in records.keywords(earlier):
        new.difference_update(turn.terms.split())
    is_new = len(new) >= max(_LEAST_NEW_TERMS, len(request.subject) / 2)
    return Standing.NEW_SUBJECT if is_new else Standing.FOLLOW_UP


def _has_worked(call: Call, session_id: str) -> bool:
    """Whether the agent is at a task already, as it may be after a bare "continue"."""
    work = Query(session_id=session_id, types=_WORK, states=SEARCHABLE, limit=1)
    return bool(call.records.seqs(Observation, work))
