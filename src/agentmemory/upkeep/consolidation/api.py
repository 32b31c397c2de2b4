"""Running consolidation on request, listing what it made, and putting that in context."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from agentmemory.capture.records import Observation, Session
from agentmemory.capture.summaries.api import refresh_summary
from agentmemory.common.errors import InvalidInputError
from agentmemory.common.text import one_line
from agentmemory.core.budget import Item, Section, bullet
from agentmemory.core.extension_points import context_section
from agentmemory.core.inputs import ContextInput, Fraction, Name, ProjectInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.paging import PageInput, page
from agentmemory.core.workspace import Call
from agentmemory.knowledge.derived import (
    BY_MODEL,
    COUNTED,
    Crystal,
    Derived,
    Insight,
    Procedural,
    Semantic,
)
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.upkeep.consolidation.counting import (
    consolidate_project,
    count_project,
    projects_with_news,
)
from agentmemory.upkeep.consolidation.distillation import distill_sessions
from agentmemory.upkeep.consolidation.habits import CHECKS_TOPIC
from agentmemory.upkeep.consolidation.insights import InsightsInput, reflect
from agentmemory.upkeep.llm.gateway import is_on

_TIERS = ("all", "episodic", "semantic", "procedural", "reflect", "decay")
# Any more are left to a job, so that a client's timeout holds.
_PROJECTS_AT_ONCE = 5
_SESSIONS_AT_ONCE = 5


class ConsolidateInput(ProjectInput):
    tier: Name = Field("all", description="`episodic` only summarises the latest sessions.")
    min_observations: int = Field(0, ge=0, description="Do nothing if there are fewer.")


@operation("POST /consolidate", effect="write", tools=["memory_consolidate"])
def consolidate(call: Call, request: ConsolidateInput) -> Body:
    """Turn recent sessions into lasting records: working commands, recurring failures, files that
    change together and stated preferences. It also runs by itself; use it to see them now."""
    if request.tier not in _TIERS:
        raise InvalidInputError(f"tier: use one of {', '.join(_TIERS)}.")
    scope = Query(project=request.project, include_global=False, states=SEARCHABLE)
    total = call.records.count(Observation, scope)
    if total < request.min_observations:
        return ok(consolidated=0, reason="insufficient_observations", totalObservations=total)
    latest = call.records.find(Session, replace(scope, order="highest", limit=_SESSIONS_AT_ONCE))
    summaries = [summary for session in latest if (summary := refresh_summary(call, session))]
    projects = []
    if request.tier in ("all", "semantic", "procedural"):
        projects = [request.project] if request.project else projects_with_news(call)
    records = [each for name in projects[:_PROJECTS_AT_ONCE] for each in count_project(call, name)]
    by_model = is_on(call, call.settings.consolidation_enabled)
    with call.write() as transaction:
        for name in projects[_PROJECTS_AT_ONCE:]:
            transaction.enqueue(consolidate_project.__name__, name)
        for name in projects if by_model else ():
            transaction.enqueue(distill_sessions.__name__, name)
    return ok(
        consolidated=len(records),
        totalObservations=total,
        episodic={"summaries": len(summaries)},
        semantic={"facts": sum(isinstance(each, Semantic) for each in records)},
        procedural={"procedures": sum(isinstance(each, Procedural) for each in records)},
        records=[{"id": each.id, "project": each.project, "text": each.text} for each in records],
        llmQueued=by_model and bool(projects),
    )


@operation("POST /consolidate-pipeline", effect="write")
def consolidate_pipeline(call: Call, request: ConsolidateInput) -> Body:
    """Consolidate, and draw insights. Weights decay continuously, so that tier has no work."""
    body = consolidate(call, request)
    results = {name: body.get(name, {"skipped": True}) for name in ("semantic", "procedural")}
    results["decay"] = results["reflect"] = {"skipped": True}
    # Clients send "all" after every session, and with no model an insight only lists its sources.
    by_model = is_on(call, call.settings.consolidation_enabled)
    if request.tier == "reflect" or (request.tier == "all" and by_model):
        results["reflect"] = reflect(call, InsightsInput(project=request.project))
    return {**body, "results": results}


class InsightListInput(PageInput):
    min_confidence: Fraction = 0


@operation("GET /insights", effect="read", tools=["memory_insight_list"], tool_list="all")
def insight_list(call: Call, request: InsightListInput) -> Body:
    """List insights, most trusted first. Use it for an overview of what a project has taught."""
    query = Query(min_rank=request.min_confidence, order="highest")
    return page(call, "insights", Insight, request, query)


@operation("GET /semantic", effect="read")
def semantic_list(call: Call, request: PageInput) -> Body:
    """List the facts and patterns that consolidation found, newest first."""
    return page(call, "semantic", Semantic, request, Query(states=SEARCHABLE))


@operation("GET /procedural", effect="read")
def procedural_list(call: Call, request: PageInput) -> Body:
    """List the procedures that consolidation found, newest first."""
    return page(call, "procedural", Procedural, request, Query(states=SEARCHABLE))


@operation("GET /crystals", effect="read")
def crystal_list(call: Call, request: PageInput) -> Body:
    """List the crystals of finished actions, newest first."""
    return page(call, "crystals", Crystal, request, Query())


@context_section(order=42)
def _learned(call: Call, request: ContextInput) -> Section:
    return _section(call, request, "Seen in earlier sessions", (Procedural, Semantic), 4, 0.1)


@context_section(order=70)
def _crystals(call: Call, request: ContextInput) -> Section:
    return _section(call, request, "Insights and finished work", (Insight, Crystal), 3, 0.08)


def _section(
    call: Call,
    request: ContextInput,
    title: str,
    kinds: Sequence[type[Derived]],
    most: int,
    share: float,
) -> Section:
    query = Query(project=request.project, order="highest", limit=most)
    items = []
    for record in (each for kind in kinds for each in call.records.find(kind, query)):
        if record.topic == CHECKS_TOPIC and request.project:
            continue  # The playbook tells them.
        where = f"{record.project}, " if record.project and not request.project else ""
        how = "inferred by a model, " if record.method == BY_MODEL else ""
        note = f" ({how}{where}{record.dated:%Y-%m-%d}) [{record.id}]"
        # A counted insight only lists notes that have sections of their own.
        gist = (
            record.title
            if isinstance(record, Insight) and record.method == COUNTED
            else record.text
        )
        text, brief = (bullet(one_line(gist, size)) + note for size in (500, 160))
        items.append(Item(record.id, text, brief, gist=gist, topic=record.topic))
    more = sum(max(call.records.count(kind, query) - most, 0) for kind in kinds)
    return Section(title, items, share=share, more=more)
