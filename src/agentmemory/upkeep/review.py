"""Lists conflicts, stale memories and tier moves for someone to judge, and applies the verdict."""

from typing import Literal

from pydantic import AliasChoices, Field

from agentmemory.common.errors import ConflictError, InvalidInputError
from agentmemory.common.text import one_line
from agentmemory.core.editing import EditInput
from agentmemory.core.inputs import (
    MAX_NAME,
    Input,
    Limit,
    Name,
    OptionalText,
    ProjectInput,
    StringList,
)
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.deliberate import about_saved
from agentmemory.knowledge.derived import withdraw_insights
from agentmemory.knowledge.memories.api import TrustInput, current_memory, title_from
from agentmemory.knowledge.memories.contradictions import (
    Pair,
    are_compatible,
    compatible,
    find_conflicts,
)
from agentmemory.knowledge.memories.listing import shown
from agentmemory.knowledge.memories.records import Memory, MemoryType, Relation
from agentmemory.knowledge.memories.relations import link
from agentmemory.knowledge.memories.staleness import stale_marks
from agentmemory.knowledge.memories.usage import advise_tier, revived
from agentmemory.store.query import SEARCHABLE, Query, source_tag
from agentmemory.upkeep.owners import by_owner

_REVIEWED = 2000
# An unlabelled memory was stated as true, which is more than is claimed for a trial or a guess.
_TRUST = {"verified": 3, "None": 2, "experimental": 1, "hypothesis": 0}


class ReviewInput(ProjectInput):
    limit: Limit = 50


@operation("GET /review", effect="read", tools=["memory_review"], tool_list="all")
def review(call: Call, request: ReviewInput) -> Body:
    """List likely contradictions, memories whose files have changed, and recommended moves between
    tiers. Changes nothing. Use it to tidy a project's memory."""
    query = Query(project=request.project, limit=_REVIEWED)
    memories = call.records.find(Memory, query)
    conflicts = conflicts_among(call, memories, request.project)
    marks = stale_marks(call, memories)
    stale = [memory for memory in memories if memory.id in marks]
    moves = [(each, advice) for each in memories if (advice := advise_tier(each, call.now))]
    return ok(
        conflicts=[
            {"reason": pair.reason, "memories": shown(call, [pair.older, pair.newer])}
            for pair in conflicts[: request.limit]
        ],
        stale=shown(call, stale[: request.limit]),
        tiers=[
            {"memory": shown(call, [memory])[0], "tier": advice.tier, "reason": advice.reason}
            for memory, advice in moves[: request.limit]
        ],
        totals={"conflicts": len(conflicts), "stale": len(stale), "tiers": len(moves)},
        notReviewed=call.records.count(Memory, query) - len(memories),
    )


def conflicts_among(call: Call, memories: list[Memory], project: str | None) -> list[Pair]:
    """Those that the wording shows, after those that someone declared with a relation."""
    relations = call.records.find(Relation, Query(types=["contradicts"]))
    # What extraction keeps is archival, and its conflicts still need a verdict.
    extracted = [end for each in relations if each.reason for end in each.entry().sources]
    disputed = call.records.find(Memory, Query(project=project, ids=extracted, states=SEARCHABLE))
    by_id = {memory.id: memory for memory in (*memories, *disputed)}
    declared = []
    for relation in relations:
        ends = [by_id[each] for each in (relation.target_id, relation.source_id) if each in by_id]
        if len(ends) == 2 and not are_compatible(*ends):
            older, newer = sorted(ends, key=lambda memory: memory.created_at)
            reason = relation.reason or "They were marked as contradicting."
            declared.append(Pair(older, newer, reason))
    worded = (pair for own in by_owner(call, memories).values() for pair in find_conflicts(own))
    pairs: dict[frozenset[str], Pair] = {}
    for pair in (*declared, *worded):
        pairs.setdefault(frozenset((pair.older.id, pair.newer.id)), pair)
    return list(pairs.values())


class PairInput(Input):
    ids: StringList = Field(min_length=2, max_length=2, description="The two memories.")


class ResolveInput(PairInput):
    strategy: Literal["newest", "confidence", "keep-both"] | None = None
    keep: Name | None = Field(None, description="Instead of a strategy, the one that is right.")


@operation("POST /conflicts/resolve", effect="write", tools=["memory_resolve"], tool_list="all")
def conflict_resolve(call: Call, request: ResolveInput) -> Body:
    """Settle a conflict between two memories. Use it once you know which is right, or that both
    are. The other leaves search and context, and can be restored."""
    if len(set(request.ids)) != 2:
        raise InvalidInputError("ids: name two different memories.")
    with call.write() as transaction:
        for memory_id in request.ids:
            current_memory(call, memory_id)
        newer, older = call.records.find(Memory, Query(ids=request.ids, states=SEARCHABLE))
        if request.strategy == "keep-both" and not request.keep:
            transaction.put(compatible(newer, older.id))
            return ok(kept=request.ids, retired=[])
        winner = _winner(request, older, newer)
        loser = older if winner is newer else newer
        if loser.tier == "core":
            winner = transaction.put(
                winner.changed(tier="core", faded_at=None, updated_at=call.now)
            )
        transaction.put(retired(call, loser, winner))
        link(call, "supersedes", winner, loser)
        withdraw_insights(call, loser.id)
    return ok(kept=[winner.id], retired=[loser.id])


@operation("POST /conflicts/reopen", effect="write")
def conflict_reopen(call: Call, request: PairInput) -> Body:
    """Undo the settling of a conflict: both memories are current again, and back in the review."""
    with call.write() as transaction:
        pair = [call.records.require(Memory, memory_id) for memory_id in request.ids]
        for memory, other in (pair, pair[::-1]):
            if memory.superseded_by == other.id and not memory.evolved:
                memory = memory.changed(is_latest=True, superseded_by=None)
            elif not memory.is_latest:
                raise ConflictError("One of the two was replaced since. Restore it by itself.")
            elif other.tier == "core" and memory.updated_at == other.updated_at:
                # It took over the pin of the one that it beat.
                before = call.records.versions(memory)[-1:]
                memory = memory.changed(tier=before[0].record.tier) if before else memory
            others = [each for each in memory.compatible_with or () if each != other.id]
            transaction.put(memory.changed(compatible_with=others or None, updated_at=call.now))
        links = Query(tags=[source_tag(pair[0].id)], types=["supersedes"])
        for relation in call.records.find(Relation, links):
            if {relation.source_id, relation.target_id} == set(request.ids):
                transaction.delete(relation, tombstone=False)
    return ok(reopened=request.ids)


def retired(call: Call, memory: Memory, kept: Memory) -> Memory:
    return memory.changed(is_latest=False, superseded_by=kept.id, updated_at=call.now)


def _winner(request: ResolveInput, older: Memory, newer: Memory) -> Memory:
    if request.keep:
        if request.keep not in request.ids:
            raise InvalidInputError("keep: must be one of ids.")
        return older if request.keep == older.id else newer
    if request.strategy == "newest":
        return older if older.known_true_at > newer.known_true_at else newer
    if request.strategy is None:
        raise InvalidInputError("strategy is required: newest, confidence or keep-both.")
    old_trust, new_trust = (_TRUST.get(str(each.confidence), 2) for each in (older, newer))
    if old_trust == new_trust:
        raise ConflictError(
            "Both have the same confidence, so neither was retired. Use newest or keep-both, "
            "or name the right one with keep."
        )
    return older if old_trust > new_trust else newer


class UpdateInput(TrustInput, EditInput):
    id: Name = Field(validation_alias=AliasChoices("id", "memoryId"))
    confirm: bool = Field(False, description="It is still true: clears the stale mark.")
    title: OptionalText | None = Field(None, description="Blank for the start of the content.")
    type: MemoryType | None = None
    concepts: StringList | None = Field(None, description="Replaces the old list.")
    files: StringList | None = Field(None, description="Replaces the old list.")
    unlabel: bool = Field(False, description="Take its confidence label off.")


@operation("POST /memories/update", effect="write", tools=["memory_update"], tool_list="all")
def memory_update(call: Call, request: UpdateInput) -> Body:
    """Pin a memory (tier core), move it between tiers, confirm that it still holds, or set its
    details. Use it when the text is right; otherwise use memory_evolve."""
    fields = request.trust_fields() | ({"confidence": None} if request.unlabel else {})
    fields |= request.model_dump(include={"title", "type", "concepts", "files"}, exclude_none=True)
    if not fields and not request.confirm:
        raise InvalidInputError(
            "Give at least one of tier, confidence, source, when, whenNot, confirm, title, type, "
            "concepts, files."
        )
    with call.write() as transaction:
        memory = current_memory(call, request.id)
        request.refuse_if_changed("The memory", memory.updated_at)
        if request.title is not None:
            fields["title"] = one_line(request.title, MAX_NAME) or title_from(memory.content)
        if request.confirm or request.confidence == "verified":
            memory = revived(memory).changed(confirmed_at=call.now)
        if request.tier == "recall":
            # Or the next upkeep would send it straight back.
            memory = memory.changed(last_used_at=call.now)
        memory = transaction.put(memory.changed(**fields, updated_at=call.now))
    return ok(memory=shown(call, [memory])[0], **about_saved(call, memory))
