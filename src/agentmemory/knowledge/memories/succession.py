"""What becomes of a chain of memories, each replacing the last, when part of it is forgotten."""

from collections.abc import Iterable, Mapping, Sequence

from agentmemory.core.extension_points import after_forget
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory, Relation
from agentmemory.knowledge.memories.relations import link
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record


def earlier_versions(call: Call, ids: Sequence[str]) -> list[str]:
    """The ids of the memories that these were saved in place of, however far back."""
    found = dict.fromkeys(ids)
    wave = _memories(call, ids)
    while wave:
        replaced = _memories(call, (old for each in wave for old in each.supersedes or ()))
        wave = [old for old in replaced if old.superseded_by in found and old.id not in found]
        found |= dict.fromkeys(old.id for old in wave)
    return list(found)[len(set(ids)) :]


def hand_over(call: Call, old: Memory, erased: Mapping[str, Memory]) -> None:
    """If what replaced `old` is forgotten, pass it to the next in line, or make it current."""
    store = call.workspace.store
    chain, heir = [old], None
    while (heir_id := chain[-1].superseded_by) and not (heir := store.records.get(Memory, heir_id)):
        forgotten = erased.get(heir_id) or store.hidden.get(Memory, heir_id)
        if forgotten is None or forgotten in chain:
            break
        chain.append(forgotten)
    if old.superseded_by in (None, heir and heir.id):
        return
    with call.write() as transaction:
        old = transaction.put(
            old.changed(
                superseded_by=heir.id if heir else None,
                is_latest=heir is None,
                evolved=True if heir and all(each.evolved for each in chain) else None,
                updated_at=call.now,
            )
        )
        if heir:
            link(call, "supersedes", heir, old)
            if old.id in (chain[1].supersedes or ()) and chain[-1].id in (heir.supersedes or ()):
                earlier = [old.id, *(heir.supersedes or ())]
                transaction.put(heir.changed(supersedes=earlier, parent_id=old.id), minor=True)


@after_forget
def _mend_links(call: Call, forgotten: Sequence[Record]) -> None:
    erased = {each.id: each for each in forgotten if isinstance(each, Memory)}
    replaced = [old for memory in erased.values() for old in memory.supersedes or ()]
    # Only a relation leads from the winner of a conflict to the loser.
    relations = (each for each in forgotten if isinstance(each, Relation))
    replaced += [each.target_id for each in relations if each.type == "supersedes"]
    for old in _memories(call, replaced):
        hand_over(call, old, erased)
    neighbours = (
        other
        for memory in erased.values()
        for other in (memory.superseded_by, *(memory.related_ids or ()))
        if other
    )
    with call.write() as transaction:
        for memory in _memories(call, neighbours):
            earlier = [each for each in memory.supersedes or () if each not in erased]
            related = [each for each in memory.related_ids or () if each not in erased]
            parent = next(iter(earlier), None) if memory.parent_id in erased else memory.parent_id
            links = {"supersedes": earlier or None, "related_ids": related or None}
            transaction.put(memory.changed(**links, parent_id=parent), minor=True)


def _memories(call: Call, ids: Iterable[str]) -> list[Memory]:
    wanted = list(ids)
    return call.records.find(Memory, Query(ids=wanted, states=ALL_STATES)) if wanted else []
