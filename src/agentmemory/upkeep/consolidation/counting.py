"""Consolidation with no model: reads a project's recent sessions and keeps what recurs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from agentmemory.advice.study import study_if_changed
from agentmemory.capture.records import Observation, Session, Summary
from agentmemory.core.extension_points import after_summary
from agentmemory.core.jobs import job
from agentmemory.core.workspace import Call
from agentmemory.knowledge.derived import COUNTED, Derived, Procedural, Semantic
from agentmemory.knowledge.memories.staleness import EDITS
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.store.query import SEARCHABLE, UNOWNED, Query
from agentmemory.store.record import short_hash
from agentmemory.upkeep.consolidation import habits
from agentmemory.upkeep.consolidation.distillation import distill_sessions
from agentmemory.upkeep.consolidation.preferences import stated_preferences
from agentmemory.upkeep.consolidation.saving import save_derived
from agentmemory.upkeep.llm.gateway import is_on
from agentmemory.upkeep.owners import by_owner

_SESSIONS = 20
_PER_SESSION = 400
_MESSAGES = 2000
_TELLING = ("command_run", "conversation", *EDITS)
# Sessions that end close together, or come in one import, are counted in one run.
_SETTLING = timedelta(minutes=5)


def count_project(call: Call, project: str) -> list[Derived]:
    """Bring a project's counted records up to date, and return those that now stand."""
    mark = _mark(call, project)
    drafts = list(_drafts(call, project))
    with call.write(durable=False) as transaction:
        standing = {kept.id: kept for draft in drafts if (kept := save_derived(call, draft))}
        counted = Query(project=project, include_global=False, types=[COUNTED])
        for kind in (Semantic, Procedural):
            for record in call.records.find(kind, counted):
                if record.id not in standing:
                    transaction.put(record.changed(lapsed=True, updated_at=call.now))
        call.workspace.store.set_meta(_cursor(call, project), mark)
    return list(standing.values())


def projects_with_news(call: Call) -> list[str]:
    """Those whose observations have changed since they were counted, the most recent first."""
    names = [group.name for group in call.records.groups(Session, "project") if group.name]
    meta = call.workspace.store.meta
    return [name for name in names if meta(_cursor(call, name)) != _mark(call, name)]


@job(every=timedelta(hours=6))
def consolidate_project(call: Call, project: str) -> None:
    for name in [project] if project else projects_with_news(call):
        count_project(call, name)


def _drafts(call: Call, project: str) -> Iterator[Derived]:
    scope = Query(project=project, include_global=False, states=SEARCHABLE)
    histories: dict[str | None, list[habits.History]] = defaultdict(list)
    latest = call.records.find(Session, replace(scope, order="highest", limit=_SESSIONS))
    for session in reversed(latest):
        study_if_changed(call, session)
        query = replace(scope, session_id=session.id, types=_TELLING, limit=_PER_SESSION)
        for owner, history in by_owner(call, call.records.find(Observation, query)[::-1]).items():
            histories[owner].append(history)
    for owner, sessions in histories.items():
        isolated = call.settings.agent_scope == "isolated"
        own = call.records.seen_by([owner or UNOWNED]) if isolated else call.records
        # The record is for everyone, so it takes nothing from the caller's own machine.
        yield from habits.working_commands(replace(call, records=own, author=None), project)
        yield from habits.coupled_files(sessions)
    said = call.records.stream(Observation, replace(scope, types=["conversation"], limit=_MESSAGES))
    analyze = shared_analyzer(call.settings.language).query_terms
    for prompts in by_owner(call, (each for each in said if each.user_prompt)).values():
        yield from stated_preferences(reversed(prompts), analyze)


def _cursor(call: Call, project: str) -> str:
    return f"counted:{short_hash(project, *(call.records.agent_ids or ()))}"


def _mark(call: Call, project: str) -> str:
    """Changes when observations are added or forgotten."""
    query = Query(project=project, include_global=False, states=SEARCHABLE)
    newest = call.records.seqs(Observation, replace(query, limit=1))
    return f"{call.records.count(Observation, query)} {newest}"


@after_summary
def _after_summary(call: Call, summary: Summary) -> None:
    with call.write() as transaction:
        if summary.project:
            name = consolidate_project.__name__
            transaction.enqueue(name, summary.project, run_at=call.now + _SETTLING)
        if is_on(call, call.settings.consolidation_enabled):
            transaction.enqueue(distill_sessions.__name__)
