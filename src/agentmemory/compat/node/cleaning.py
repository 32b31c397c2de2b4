"""Node's routes for clearing out. Here they remove only what the user said should go."""

from datetime import timedelta
from typing import Any

from pydantic import Field, model_validator

from agentmemory.common.errors import ConflictError, InvalidInputError
from agentmemory.core.forgetting import erase_hidden_together
from agentmemory.core.inputs import Input, Name, ProjectInput, StringList, spellings
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.scrubbing import scrub_if_quick
from agentmemory.core.workspace import Call
from agentmemory.knowledge.entities.records import EntityLink, StoredEntity
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.memories.succession import hand_over
from agentmemory.store.query import ALL_STATES, SEARCHABLE, Query, source_tag
from agentmemory.store.record import Timestamp
from agentmemory.store.slices import slices
from agentmemory.upkeep.retention import erase_expired
from agentmemory.upkeep.review import conflicts_among

_COMPARED = 1000


class DryRunInput(Input):
    dry_run: bool = Field(False, description="Report, and change nothing.")


def _forget_expired(call: Call, request: DryRunInput) -> list[str]:
    expired = Query(expired_by=call.now, states=ALL_STATES)
    ids = [key.id for key in call.records.keys(Memory, expired)]
    if not request.dry_run:
        erase_expired(call, Memory)
    return ids


@operation("POST /evict", effect="delete")
def evict(call: Call, request: DryRunInput) -> Body:
    """Forget the memories whose time to live is over. The other counts are always 0: nothing is
    evicted for being old, unimportant or replaced."""
    expired = _forget_expired(call, request)
    spared = ("staleSessions", "lowImportanceObs", "capEvictions", "nonLatestMemories")
    return ok(**dict.fromkeys(spared, 0), expiredMemories=len(expired), dryRun=request.dry_run)


@operation("POST /auto-forget", effect="delete")
def auto_forget(call: Call, request: DryRunInput) -> Body:
    """Forget the memories whose time to live is over, and list those that contradict each other.
    Both of a pair stay until someone resolves the conflict."""
    expired = _forget_expired(call, request)
    pairs = conflicts_among(call, call.records.find(Memory, Query(limit=_COMPARED)), None)
    return ok(
        ttlExpired=expired,
        contradictions=[
            {"memoryA": pair.older.id, "memoryB": pair.newer.id, "reason": pair.reason}
            for pair in pairs
        ],
        lowValueObs=[],
        dryRun=request.dry_run,
    )


class BulkDeleteInput(DryRunInput, ProjectInput):
    type: StringList = Field([], description="Only memories of these types.")
    date_from: Timestamp | None = Field(None, description="Only those saved at this time or later.")
    date_to: Timestamp | None = Field(None, description="Only those saved at this time or earlier.")
    quality_below: float | None = Field(None, description="Only those of a lower strength.")

    @model_validator(mode="before")
    @classmethod
    def _refuse_slips(cls, data: Any) -> Any:
        """A misspelt filter or `dryRun`, or a blank project, would erase too much."""
        for key, value in data.items() if isinstance(data, dict) else ():
            if key == "project" and isinstance(value, str) and not value.strip():
                raise ValueError("project is empty; fill it in or remove it")
            if key not in {"tenant_id", "reason", *spellings(cls)}:
                raise ValueError(f"{key}: bulk-delete has no such field; correct or remove it")
        return data


@operation("POST /governance/bulk-delete", effect="delete", filters_by_agent=True)
def bulk_delete(call: Call, request: BulkDeleteInput) -> Body:
    """Forget every memory that passes all the filters, for good."""
    weakest = request.quality_below
    filters = (request.type or None, request.date_from, request.date_to, weakest)
    if not request.dry_run and all(each is None for each in filters):
        raise InvalidInputError("Give a filter: type, dateFrom, dateTo or qualityBelow.")
    query = Query(
        project=request.project,
        include_global=not request.project,
        types=request.type or None,
        after=request.date_from,
        before=request.date_to and request.date_to + timedelta(milliseconds=1),
        states=ALL_STATES,
        # So that no version is made current again only to go in the next slice.
        order="oldest",
    )
    found = call.records.stream(Memory, query)
    matching = [each for each in found if weakest is None or each.strength < weakest]
    ids = [each.id for each in matching]
    if request.dry_run:
        return ok(dryRun=True, wouldDelete=len(ids), ids=ids)
    _forget_only(call, matching)
    return ok(deleted=len(ids), failed=0)


def _forget_only(call: Call, memories: list[Memory]) -> None:
    """Unlike a forget by id, this leaves the memories that they replaced, which no filter chose."""
    for part in slices(memories):
        with call.write() as transaction:
            ids = [each.id for each in part]
            seqs = call.records.seqs(Memory, Query(ids=ids, states=ALL_STATES))
            transaction.hide(seqs)
            replaced = [old for each in part for old in each.supersedes or ()]
            for old in call.records.find(Memory, Query(ids=replaced, states=ALL_STATES)):
                hand_over(call, old, {})
            erase_hidden_together(call, seqs)
    scrub_if_quick(call)


class CascadeInput(Input):
    superseded_memory_id: Name = Field(description="A memory that another has replaced.")


@operation("POST /cascade-update", effect="write")
def cascade_update(call: Call, request: CascadeInput) -> Body:
    """Mark as stale the stored nodes and links that rest only on a replaced memory's observations,
    and count the current memories that share two concepts with it."""
    with call.write() as transaction:
        memory = call.records.require(Memory, request.superseded_memory_id)
        if memory.is_latest:
            raise ConflictError(f"{memory.id} is still current. Evolve or replace it first.")
        sources = set(memory.source_observation_ids or ())
        citing = Query(tags=list(map(source_tag, sources)))
        flagged = {}
        kinds: dict[str, type[StoredEntity | EntityLink]] = {
            "nodes": StoredEntity,
            "edges": EntityLink,
        }
        for name, kind in kinds.items():
            parts = call.records.find(kind, citing)
            outdated = [each for each in parts if sources.issuperset(each.source_observation_ids)]
            for part in outdated:
                transaction.put(part.changed(stale=True, updated_at=call.now))
            flagged[name] = len(outdated)
    concepts = set(map(str.casefold, memory.concepts))
    others = Query(project=memory.project, states=SEARCHABLE, limit=_COMPARED)
    flagged["siblingMemories"] = sum(
        len(concepts.intersection(map(str.casefold, each.concepts))) > 1
        for each in call.records.stream(Memory, others)
        if each.id != memory.superseded_by
    )
    return ok(flagged=flagged, total=sum(flagged.values()))
