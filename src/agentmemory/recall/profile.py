"""What a project's recent sessions were about, in a few lists."""

from collections import Counter
from dataclasses import replace

from agentmemory.capture.outcomes.outcome import outcome_of
from agentmemory.capture.records import Observation, Session
from agentmemory.capture.summaries.api import current_summary
from agentmemory.common.clock import to_iso
from agentmemory.common.text import one_line
from agentmemory.core.inputs import ProjectInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory
from agentmemory.store.query import SEARCHABLE, Query

_SESSIONS = 20
_TOP = 15
_OBSERVATIONS_READ = 500


@operation("GET /profile", effect="read", tools=["memory_profile"], filters_by_agent=True)
def profile(call: Call, request: ProjectInput) -> Body:
    """Get a project's profile: its busiest files, recurring errors, conventions and recent work.
    Use it to find your way in a project that is new to you. With no project, lists them."""
    if request.project is None:
        groups = call.records.groups(Session, "project")
        return ok(projects=sorted(group.name for group in groups if group.name))
    whole = Query(project=request.project, include_global=False, states=SEARCHABLE)
    sessions = call.records.find(Session, replace(whole, limit=_SESSIONS))
    if not sessions:
        return ok(profile=None, reason="no_sessions")
    recent = replace(whole, after=sessions[-1].started_at)
    files = call.records.tag_counts(Observation, "file:", replace(recent, limit=_TOP))
    steps = call.records.find(Observation, replace(recent, min_rank=4, limit=_OBSERVATIONS_READ))
    memories = call.records.find(Memory, Query(project=request.project, limit=100))
    concepts = Counter(concept for step in steps for concept in step.concepts)
    concepts.update(concept for memory in memories for concept in memory.concepts)
    summaries = filter(None, (current_summary(call, session) for session in sessions[:10]))
    described = {
        "project": request.project,
        "updatedAt": to_iso(call.now),
        "topConcepts": [
            {"concept": name, "frequency": n} for name, n in concepts.most_common(_TOP)
        ],
        "topFiles": [{"file": group.name, "frequency": group.count} for group in files],
        "conventions": [
            one_line(memory.content, 200)
            for memory in memories
            if memory.type in ("pattern", "preference", "workflow")
        ][:_TOP],
        "commonErrors": _common_errors(steps),
        "recentActivity": [f"{each.created_at:%Y-%m-%d}: {each.title}" for each in summaries],
        "sessionCount": call.records.count(Session, whole),
        "totalObservations": call.records.count(Observation, whole),
    }
    return ok(profile=described, cached=False)


def _common_errors(steps: list[Observation]) -> list[str]:
    """The latest wording of each error, the most frequent first."""
    counts: Counter[str] = Counter()
    wording: dict[str, str] = {}
    for step in steps:
        if step.type == "error" and step.importance >= 5:
            tool_call = step.call
            key = (tool_call and outcome_of(tool_call).cause.fingerprint) or step.title
            counts[key] += 1
            wording.setdefault(key, step.title)
    return [wording[key] for key, _ in counts.most_common(10)]
