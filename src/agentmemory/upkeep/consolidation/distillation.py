"""CONSOLIDATION_ENABLED: a model draws lasting facts and procedures from each finished session."""

from contextlib import suppress
from datetime import timedelta

from pydantic import Field

from agentmemory.capture.records import Session, Summary, summary_id
from agentmemory.core.jobs import job
from agentmemory.core.workspace import Call
from agentmemory.knowledge.derived import BY_MODEL, Derived, Procedural, Semantic
from agentmemory.store.query import Query
from agentmemory.store.record import Model, short_hash
from agentmemory.upkeep.consolidation.saving import save_derived
from agentmemory.upkeep.llm.gateway import ATTEMPTS, CapReachedError, Line, ask, is_on
from agentmemory.upkeep.llm.session_notes import session_notes

# Older sessions are left unread, so that turning the flag on does not spend on years of history.
_LATEST_SESSIONS = 20
_MOST = 5
_KNOWN_SHOWN = 30

_INSTRUCTIONS = f"""From this coding session, draw what will still be true and useful in a month: \
facts about the project, and procedures that worked. Leave out progress reports, guesses and what \
is already known. Few is better than many; none is fine; at most {_MOST} of each.
Reply as {{"facts": ["one sentence that stands alone"], \
"procedures": [{{"name": "...", "trigger": "when ...", "steps": ["..."]}}]}}."""


class _Procedure(Model):
    name: Line
    trigger: str = Field("", max_length=400)
    steps: list[Line] = Field(min_length=1, max_length=20)


class _Drawn(Model):
    facts: list[Line]
    procedures: list[_Procedure] = Field(default_factory=list)


@job(lane="llm", every=timedelta(hours=1), attempts=ATTEMPTS)
def distill_sessions(call: Call, project: str) -> None:
    """Asked for by project, it reads open sessions too. On schedule it waits for them to end."""
    if not is_on(call, call.settings.consolidation_enabled):
        return
    store = call.workspace.store
    query = Query(project=project or None, order="highest", limit=_LATEST_SESSIONS)
    with suppress(CapReachedError):
        for session in reversed(call.records.find(Session, query)):
            summary = call.records.get(Summary, summary_id(session.id))
            if summary is None or (session.status == "active" and not project):
                continue
            cursor = f"distilled:{short_hash(session.id)}"
            if summary.observation_count > int(store.meta(cursor) or -1):
                _distill(call, summary)
                store.set_meta(cursor, str(summary.observation_count))


def _distill(call: Call, summary: Summary) -> None:
    query = Query(project=summary.project or "", types=[BY_MODEL], limit=_KNOWN_SHOWN)
    known = [
        each.fact
        for each in call.records.find(Semantic, query)
        if each.agent_id == summary.agent_id
    ]
    material = {"session": session_notes(summary), "already known": known}
    reply = ask(call, "consolidation", _INSTRUCTIONS, material, _Drawn)
    if reply is None:
        return
    drawn: list[Derived] = [
        Semantic(id="", created_at=call.now, fact=fact, topic=short_hash(fact.casefold()))
        for fact in reply.facts[:_MOST]
    ]
    drawn += [
        Procedural(
            id="",
            created_at=call.now,
            name=each.name,
            steps=each.steps,
            trigger_condition=each.trigger,
            topic=short_hash(each.name.casefold()),
        )
        for each in reply.procedures[:_MOST]
    ]
    for record in drawn:
        cited = record.changed(
            method=BY_MODEL,
            project=summary.project,
            agent_id=summary.agent_id,
            source_session_ids=[summary.session_id],
            source_observation_ids=summary.source_ids or [],
            last_seen_at=summary.created_at,
        )
        save_derived(call, cited)
