"""Stores one derived record for each topic, unless one of its sources is gone."""

from typing import TypeVar

from agentmemory.core.workspace import Call
from agentmemory.knowledge.derived import Derived
from agentmemory.store.query import ALL_STATES, SEARCHABLE, Query
from agentmemory.store.record import Record, new_id, short_hash

D = TypeVar("D", bound=Derived)

_PREFIXES = {"semantic": "sem", "procedural": "proc", "insight": "ins", "crystal": "crys"}


def known_like(call: Call, draft: D) -> D | None:
    """The stored record on the same topic, in the same project, that the same agents see."""
    query = Query(project=draft.project, tags=[f"topic:{draft.topic}"], states=ALL_STATES)
    shared = call.settings.agent_scope != "isolated"
    same = (
        each
        for each in call.workspace.store.records.find(type(draft), query)
        if each.project == draft.project and (shared or each.agent_id == draft.agent_id)
    )
    return next(same, None)


def save_derived(call: Call, draft: D) -> D | None:
    """Store a draft, whose id and dates are settled here. Return None if it is not to be kept."""
    records, kind = call.workspace.store.records, type(draft)
    with call.write(durable=False) as transaction:
        # One of them may have been forgotten or replaced while the draft was being made.
        sources = list(set(draft.source_ids))
        if records.count(Record, Query(ids=sources, states=SEARCHABLE)) < len(sources):
            return None
        if known := known_like(call, draft):
            dates = {"created_at": known.created_at, "updated_at": known.updated_at}
            draft = draft.changed(id=known.id, **dates)
            if draft.to_json() == known.to_json():
                return known
            # An earlier version would keep text from sources that are no longer cited, and
            # forgetting those would not find it.
            transaction.drop_versions(known)
            return transaction.put(draft.changed(updated_at=call.now), minor=True)
        record_id = (
            f"{_PREFIXES[kind.kind]}_{short_hash(draft.project, draft.agent_id, draft.topic)}"
        )
        # What was forgotten comes back only on new evidence.
        if (deleted := records.forgotten_at(kind, record_id)) and deleted >= draft.dated:
            return None
        if records.get(kind, record_id):  # It moved away with a renamed project.
            record_id = new_id(_PREFIXES[kind.kind], call.now)
        return transaction.put(draft.changed(id=record_id, updated_at=call.now))
