"""The nightly tidy-up of memories. Its changes need no judgement, and each can be undone."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Literal

from pydantic import Field

from agentmemory.common.errors import ConflictError, NotFoundError
from agentmemory.common.text import one_line
from agentmemory.core.inputs import Input, Name, ProjectInput
from agentmemory.core.jobs import job
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.paging import PageInput, page
from agentmemory.core.workspace import Call
from agentmemory.knowledge.facts.api import settle_all_facts
from agentmemory.knowledge.memories.contradictions import Pair, compatible, find_duplicates, wording
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.memories.staleness import stale_marks
from agentmemory.knowledge.memories.usage import advise_tier, revived
from agentmemory.store.query import Query
from agentmemory.store.record import Entry, Model, Record, Timestamp, new_id
from agentmemory.store.slices import slices
from agentmemory.upkeep.owners import by_owner
from agentmemory.upkeep.review import conflicts_among, retired
from agentmemory.work.open_loops import find_open_loops

_EXAMPLES = 10
_MOST_LOOPS = 200
_GRADES = ((90, "A"), (75, "B"), (60, "C"), (0, "D"))
# By check: how many memories' worth of harm each finding does, and what to do about it.
_CHECKS = {
    "conflicts": (2.0, "Settle each with `agentmemory review resolve`."),
    "stale": (1.0, "Confirm each with `agentmemory review set ID --confirm`, or evolve it."),
    "duplicates": (0.5, "Keep one with `agentmemory review resolve`. Exact copies are merged."),
    "faded": (0.25, "They move to the archival tier, where search still finds them."),
    "sourceless": (0.05, "Say where each came from: `agentmemory review set ID --source TEXT`."),
    "openLoops": (0.0, "Finish them, or close them."),
}


class Change(Model):
    action: Literal["merged", "archived"]
    id: str
    # The copy that stays.
    into: str | None = None


class Dream(Record):
    """What one run changed. It holds ids and no text, so forgetting need not reach it."""

    kind = "dream"
    namespace = "mem:dreams"

    project: str | None = None
    created_at: Timestamp
    changes: list[Change]
    undone_at: Timestamp | None = None

    def entry(self) -> Entry:
        status = "undone" if self.undone_at else "applied"
        return Entry(time=self.created_at, project=self.project, status=status)


class DreamInput(ProjectInput):
    dry_run: bool = Field(False, description="Report, and change nothing.")


@operation("POST /dream", effect="write", tools=["memory_dream"], tool_list="all")
def dream(call: Call, request: DreamInput) -> Body:
    """Check memory's health and grade it: duplicates, decay, conflicts, stale and sourceless
    memories, and open loops. Exact copies are merged and faded memories archived, reversibly.
    Use it when recall turns up junk."""
    memories = list(call.records.stream(Memory, Query(project=request.project)))
    duplicates = find_duplicates(memories)
    faded = [each for each in memories if _has_faded(call, each)]
    marks = stale_marks(call, memories)
    findings: dict[str, list[Body]] = {
        "conflicts": [_pair(pair) for pair in conflicts_among(call, memories, request.project)],
        "stale": [_example(memory) for memory in memories if memory.id in marks],
        "duplicates": [_pair(pair) for pair in duplicates],
        "faded": [_example(memory) for memory in faded],
        "sourceless": [_example(memory) for memory in memories if _is_sourceless(memory)],
        "openLoops": [
            {"ids": [loop.id], "text": loop.text}
            for loop in find_open_loops(call, request.project, _MOST_LOOPS)
        ],
    }
    harm = sum(_CHECKS[name][0] * len(found) for name, found in findings.items())
    score = round(100 * max(0, 1 - harm / max(len(memories), 10)))
    changes = _plan(duplicates, faded)
    run = None if request.dry_run else _apply(call, request.project, changes)
    return ok(
        dryRun=request.dry_run,
        memories=len(memories),
        score=score,
        grade=next(grade for least, grade in _GRADES if score >= least),
        checks=[
            {
                "name": name,
                "count": len(found),
                "remedy": _CHECKS[name][1],
                "examples": found[:_EXAMPLES],
            }
            for name, found in findings.items()
        ],
        changes=changes if request.dry_run else run.changes if run else [],
        **({"dreamId": run.id} if run else {}),
    )


@job(every=timedelta(days=1))
def nightly_dream(call: Call, key: str) -> None:
    settle_all_facts(call)
    if call.settings.nightly_dream:
        # A project at a time, to bound what is held in memory.
        for group in call.records.groups(Memory, "project"):
            query = Query(project=group.name, include_global=False)
            for owner, memories in by_owner(call, call.records.stream(Memory, query)).items():
                faded = [each for each in memories if _has_faded(call, each)]
                changes = _plan(find_duplicates(memories), faded)
                _apply(replace(call, agent_id=owner), group.name or None, changes)


@operation("GET /dreams", effect="read")
def dream_list(call: Call, request: PageInput) -> Body:
    """List the runs of upkeep that changed something, newest first."""
    return page(call, "dreams", Dream, request, Query())


class UndoInput(Input):
    id: Name | None = Field(None, description="The run. Default: the latest not yet undone.")


@operation("POST /dream/undo", effect="write")
def dream_undo(call: Call, request: UndoInput) -> Body:
    """Undo a run of upkeep. Later runs will not repeat what was undone."""
    latest = call.records.first(Dream, Query(statuses=["applied"]))
    run = call.records.require(Dream, request.id) if request.id else latest
    if run is None:
        raise NotFoundError("Upkeep has changed nothing that could be undone.")
    if run.undone_at:
        raise ConflictError(f"{run.id} was undone already.")
    undone = []
    for changes in slices(run.changes):
        with call.write(durable=False):
            undone += [change for change in changes if _undo(call, change)]
    # Last, so that an undo that stops halfway can be asked for again.
    with call.write() as transaction:
        transaction.put(call.records.require(Dream, run.id).changed(undone_at=call.now))
    return ok(dreamId=run.id, undone=undone, skipped=len(run.changes) - len(undone))


def _undo(call: Call, change: Change) -> bool:
    memory = call.records.get(Memory, change.id)
    if memory and change.into and memory.superseded_by == change.into:
        memory = compatible(memory, change.into).changed(
            is_latest=True, superseded_by=None, evolved=None
        )
    elif memory and not change.into and memory.faded_at:
        memory = revived(memory)
    else:
        return False  # Forgotten, or changed since by someone who knew better.
    with call.write() as transaction:
        transaction.put(memory.changed(updated_at=call.now, last_used_at=call.now))
    return True


def _plan(duplicates: Sequence[Pair], faded: Sequence[Memory]) -> list[Change]:
    merges = [
        Change(action="merged", id=pair.older.id, into=pair.newer.id)
        for pair in duplicates
        if _adds_nothing(pair.older, pair.newer)
    ]
    merged = {change.id for change in merges}
    return merges + [Change(action="archived", id=m.id) for m in faded if m.id not in merged]


def _apply(call: Call, project: str | None, changes: list[Change]) -> Dream | None:
    """The run is stored with each slice of its changes, so that whatever was done can be undone."""
    run = Dream(
        id=new_id("dream", call.now),
        agent_id=call.private_owner,
        project=project,
        created_at=call.now,
        changes=[],
    )
    for part in slices(changes):
        with call.write() as transaction:
            if made := [change for change in part if _make(call, change)]:
                grown = run.changed(changes=[*run.changes, *made])
                run = transaction.put(grown, minor=bool(run.changes), redacted=True)
    return run if run.changes else None


def _make(call: Call, change: Change) -> bool:
    """It is checked again, since the plan was made outside the transaction."""
    memory = call.records.get(Memory, change.id)
    kept = call.records.get(Memory, change.into) if change.into else None
    if memory is None or not memory.is_latest:
        return False
    if kept and kept.is_latest and _adds_nothing(memory, kept):
        # As an earlier wording, it is forgotten along with the copy that stays.
        memory = retired(call, memory, kept).changed(evolved=True)
    elif not change.into and _has_faded(call, memory):
        memory = memory.changed(tier="archival", faded_at=call.now)
    else:
        return False
    with call.write() as transaction:
        transaction.put(memory)
    return True


def _has_faded(call: Call, memory: Memory) -> bool:
    advice = advise_tier(memory, call.now)
    return advice is not None and advice.tier == "archival"


def _adds_nothing(copy: Memory, kept: Memory) -> bool:
    """The same text, and nothing else that `kept` lacks."""
    return (
        wording(copy) == wording(kept)
        and (copy.type, copy.tier) == (kept.type, kept.tier)
        and copy.confidence in (None, kept.confidence)
        and copy.source in (None, kept.source)
        and kept.forget_after is None
        and {*copy.files, *copy.concepts} <= {*kept.files, *kept.concepts}
    )


def _is_sourceless(memory: Memory) -> bool:
    traces = (memory.session_ids, memory.source_observation_ids, memory.source_ids)
    return not (memory.source or memory.agent_id or any(traces))


def _example(memory: Memory) -> Body:
    return {"ids": [memory.id], "text": one_line(memory.content, 120)}


def _pair(pair: Pair) -> Body:
    texts = (one_line(memory.content, 80) for memory in (pair.older, pair.newer))
    return {"ids": [pair.older.id, pair.newer.id], "text": " / ".join(texts)}
