"""Undoes a habit of the Node server's hooks: as a Cursor session ends, they send its prompts again.

The copies look like new prompts, but for sharing one time and coming just before the end.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from agentmemory.capture.records import Observation, Session
from agentmemory.capture.sessions.lifecycle import save_session
from agentmemory.common import events
from agentmemory.core.extension_points import after_forget
from agentmemory.core.workspace import Call
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record, short_hash

# The hook waits 3 s at most for the copies, of which it sends 50 at most, cut to 8,000 characters.
_JUST_BEFORE = timedelta(seconds=5)
_MOST_COPIES = 50
_COMPARED = 7000


def repeats_forgotten_prompt(call: Call, observation: Observation) -> bool:
    """Whether this may be a copy of a prompt that was forgotten from its session."""
    return _may_be_copy(observation) and bool(
        call.workspace.store.records.forgotten_at(Observation, _fingerprint(observation))
    )


def drop_resent_prompts(call: Call, session_id: str) -> None:
    """Call it as a session ends. A copy of a prompt that no hook had sent before stays."""
    recent = Query(session_id=session_id, after=call.now - _JUST_BEFORE, limit=_MOST_COPIES)
    with call.write(durable=False) as transaction:
        latest = call.records.find(Observation, recent)
        last = [each for each in latest if each.timestamp == latest[0].timestamp]
        session = call.records.get(Session, session_id)
        if not (session and last and all(map(_may_be_copy, last))):
            return
        said = Query(session_id=session_id, types=["conversation"], states=ALL_STATES)
        earlier = Counter(
            _fingerprint(each)
            for each in call.records.stream(Observation, said)
            if each.user_prompt and each.timestamp < last[0].timestamp
        )
        lost_some = (session.captured_count or 0) > session.observation_count
        if len(last) == 1 and earlier.total() > 1 and not lost_some:
            return  # Copies come together, so this one was typed again.
        copies = [each for each in last if _fingerprint(each) in earlier]
        for copy in copies:
            transaction.delete(copy)
        counted = session.changed(
            observation_count=session.observation_count - len(copies),
            captured_count=(session.captured_count or session.observation_count) - len(copies),
        )
        save_session(call, counted, announce=False)


@after_forget
def _mark_forgotten_prompts(call: Call, forgotten: Sequence[Record]) -> None:
    """A copy gets another id, so a forgotten prompt also leaves a tombstone under a hash."""
    with call.write() as transaction:
        for record in forgotten:
            if isinstance(record, Observation) and record.user_prompt:
                transaction.mark_forgotten(Observation.kind, _fingerprint(record), call.now)


def _may_be_copy(observation: Observation) -> bool:
    """Our own hook and imports name their agent, and send nothing twice."""
    is_prompt = observation.hook_type == events.PROMPT and bool(observation.user_prompt)
    return is_prompt and not (observation.source or observation.event_keys)


def _fingerprint(prompt: Observation) -> str:
    words = " ".join((prompt.user_prompt or "")[:_COMPARED].split())
    return f"obs_said_{short_hash(prompt.session_id, words)}"
