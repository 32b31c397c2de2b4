"""Which records a request to forget means. It reads their seqs, and few of the records."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from agentmemory.capture.records import Observation, Session, Summary
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.memories.succession import earlier_versions
from agentmemory.knowledge.slots.periods import outside_period
from agentmemory.knowledge.slots.records import Slot
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record


@dataclass(slots=True)
class Scope:
    # What matches, before the adjustments below. New records are checked against these too.
    queries: list[Query]
    seqs: set[int] = field(default_factory=set)
    not_found: list[str] = field(default_factory=list)
    # How many of `seqs` are earlier versions of a memory that was named.
    earlier: int = 0
    # Ids of memories from before a date range that were replaced inside it. They stay.
    outliving: list[str] = field(default_factory=list)
    # Ids of slots that lose only the edits made inside a date range.
    edited_slots: list[str] = field(default_factory=list)
    # Ids of sessions that have observations outside a date range too.
    surviving: list[str] = field(default_factory=list)


def by_ids(call: Call, query: Query, session_id: str | None) -> Scope:
    """The records that `query.ids` names, within that session if one is given."""
    scope, found = Scope([]), set()
    places = (None, session_id)
    for key in call.records.keys(Record, query):
        if session_id:
            record = call.records.first(Record, Query(seqs=[key.seq], states=ALL_STATES))
            if record is None or record.entry().session_id not in places:
                continue
        found.add(key.id)
        scope.seqs.add(key.seq)
        if key.kind == Session.kind:
            whole = (key.id, *_part_ids(call, key.id))
            scope.queries += [Query(session_id=each, states=ALL_STATES) for each in whole]
    earlier = Query(ids=earlier_versions(call, list(found)), states=ALL_STATES)
    scope.seqs.update(seqs := call.records.seqs(Memory, earlier))
    scope.earlier = len(seqs)
    for whole_session in scope.queries:
        scope.seqs.update(call.records.seqs(Record, whole_session))
    missing = [each for each in query.ids or () if each not in found]
    others = call.records.keys(Record, Query(ids=missing, states=ALL_STATES))
    within_sessions = {key.id for key in others if key.seq in scope.seqs}
    scope.not_found = [each for each in missing if each not in within_sessions]
    return scope


def by_filters(call: Call, query: Query) -> Scope:
    parts = _part_ids(call, query.session_id) if query.session_id else []
    queries = [query, *(replace(query, session_id=part) for part in parts)]
    scope = Scope(queries, {seq for each in queries for seq in call.records.seqs(Record, each)})
    if query.after or query.before:
        for each in queries:
            _spare_surviving_sessions(call, each, scope)
        _go_by_edits_for_slots(call, query, scope)
    if query.after:
        replaced = [
            old for memory in call.records.stream(Memory, query) for old in memory.supersedes or ()
        ]
        keys = call.records.keys(Memory, Query(ids=replaced, states=ALL_STATES))
        scope.outliving = [key.id for key in keys if key.seq not in scope.seqs]
    return scope


def catch_up(call: Call, scope: Scope, new_seqs: Sequence[int]) -> list[int]:
    """Allow for what was written since the scope was worked out. Return the new records that it
    takes."""
    dated = [query for query in scope.queries if query.after or query.before]
    for query in dated:
        slots = call.records.seqs(Slot, replace(query, after=None, before=None))
        doomed = [seq for seq in slots if seq in scope.seqs]
        _go_by_edits_for_slots(call, replace(query, seqs=doomed), scope)
    if not new_seqs:
        return []
    late = [
        seq
        for query in scope.queries
        for seq in call.records.seqs(Record, replace(query, seqs=new_seqs))
    ]
    scope.seqs.update(late)
    staying = Query(seqs=[seq for seq in new_seqs if seq not in scope.seqs], states=ALL_STATES)
    if dated:
        resumed = [group.name for group in call.records.groups(Observation, "session", staying)]
        scope.seqs -= set(call.records.seqs(Session, Query(ids=resumed, states=ALL_STATES)))
    return late


def of_continuing_sessions(call: Call, scope: Scope) -> list[int]:
    """The summary and one observation of each session that stays or may go on.

    Erased together, they have the session counted and summarised again. A summary erased by
    itself would pass for one that the user does not want back.
    """
    active = call.records.keys(Session, Query(statuses=["active"]))
    seqs = []
    for session_id in {*scope.surviving, *(key.id for key in active if key.seq in scope.seqs)}:
        own = Query(session_id=session_id, states=ALL_STATES)
        for kind in (Summary, Observation):
            seqs += [seq for seq in call.records.seqs(kind, own) if seq in scope.seqs][:1]
    return seqs


def _part_ids(call: Call, session_id: str) -> list[str]:
    """The sessions that hold what was sent under this id for other projects."""
    session = call.records.get(Session, session_id)
    return (session.part_ids or []) if session else []


def _spare_surviving_sessions(call: Call, query: Query, scope: Scope) -> None:
    going = {each.name: each.count for each in call.records.groups(Observation, "session", query)}
    begun = {key.id: key.seq for key in call.records.keys(Session, query)}
    for session_id in going.keys() | begun.keys():
        everything = Query(session_id=session_id, states=ALL_STATES)
        if call.records.count(Observation, everything) > going.get(session_id, 0):
            scope.surviving.append(session_id)
            if session_id in begun:
                scope.seqs.discard(begun[session_id])


def _go_by_edits_for_slots(call: Call, query: Query, scope: Scope) -> None:
    for seq, slot in call.records.numbered(Slot, replace(query, after=None, before=None)).items():
        forms = outside_period(call, slot, query.after, query.before)
        if forms == []:
            scope.seqs.add(seq)
        else:
            scope.seqs.discard(seq)
            scope.edited_slots += [slot.id] if forms else []
