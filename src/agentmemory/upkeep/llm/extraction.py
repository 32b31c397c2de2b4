"""GRAPH_EXTRACTION_ENABLED: a model finds people, services and relations in saved memories."""

from contextlib import suppress
from datetime import timedelta

from pydantic import Field

from agentmemory.common.text import shorten
from agentmemory.core.jobs import job
from agentmemory.core.workspace import Call
from agentmemory.knowledge.derived import Extraction
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.mentions import Entity, entity_key
from agentmemory.store.query import Query
from agentmemory.store.record import Model, short_hash
from agentmemory.upkeep.llm.gateway import ATTEMPTS, CapReachedError, Line, ask, is_on

_CURSOR = "extracted_until"
_MOST = 12
_TYPES = ("person", "service", "package", "file", "symbol")

_INSTRUCTIONS = """List the people, services, packages, files and symbols that this note names, \
spelled as it spells them, and how it relates them.
Reply as {"entities": [{"name": "...", "type": "person|service|package|file|symbol"}], \
"relations": [{"source": "...", "relation": "a verb, such as owns", "target": "..."}]}."""


class _Link(Model):
    source: Line
    relation: Line
    target: Line


class _Found(Model):
    entities: list[Entity]
    relations: list[_Link] = Field(default_factory=list)


@job(lane="llm", every=timedelta(hours=1), attempts=ATTEMPTS)
def extract_entities(call: Call, key: str) -> None:
    if not is_on(call, call.settings.graph_extraction_enabled):
        return
    store = call.workspace.store
    done = int(store.meta(_CURSOR) or 0)
    with suppress(CapReachedError):
        for seq in call.records.seqs(Memory, Query(order="stored")):
            if seq > done and (memory := call.records.first(Memory, Query(seqs=[seq]))):
                _extract(call, memory)
                store.set_meta(_CURSOR, str(seq))


def _extract(call: Call, memory: Memory) -> None:
    record_id = f"ext_{short_hash(memory.id)}"
    if call.records.get(Extraction, record_id):
        return  # It came with an import.
    reply = ask(call, "graph", _INSTRUCTIONS, {"note": shorten(memory.content, 4000)}, _Found)
    if reply is None:
        return

    def is_named(name: str) -> bool:
        """Keeps out what the model made up."""
        return bool(key := entity_key(name)) and key in entity_key(memory.content)

    found = Extraction(
        id=record_id,
        memory_id=memory.id,
        project=memory.project,
        agent_id=memory.agent_id,
        created_at=call.now,
        named=[
            Entity(name=each.name, type=each.type if each.type in _TYPES else "topic")
            for each in reply.entities[:_MOST]
            if is_named(each.name)
        ],
        relations=[
            (link.source, shorten(link.relation, 40), link.target)
            for link in reply.relations[:_MOST]
            if is_named(link.source) and is_named(link.target)
        ],
    )
    with call.write(durable=False) as transaction:
        if (found.named or found.relations) and call.records.get(Memory, memory.id):
            transaction.put(found)
