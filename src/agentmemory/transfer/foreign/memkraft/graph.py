"""MemKraft's entities. One may have a page, a live note and a node in graph.db."""

import json
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from agentmemory.common.clock import system_clock
from agentmemory.knowledge.entities.records import EntityLink, StoredEntity
from agentmemory.knowledge.mentions import entity_key
from agentmemory.transfer.foreign.memkraft.document import when
from agentmemory.transfer.foreign.peer_store import Items, PeerStore, Row, changed_at


class Entities:
    def __init__(self, store: PeerStore) -> None:
        self._store = store
        self._by_name: dict[str, StoredEntity] = {}

    def add(
        self,
        name: str,
        kind: object,
        time: datetime,
        properties: dict[str, Any] | None = None,
        slug: str = "",
    ) -> StoredEntity:
        """The entity that has this name or slug, with whatever is new here."""
        keys = [entity_key(each) for each in (slug, name) if each]
        entity = next(filter(None, map(self._by_name.get, keys)), None) or StoredEntity(
            id=self._store.id("ent", keys[-1]), name=name, created_at=time
        )
        if kind and kind != "entity" and entity.type == "topic":
            entity.type = str(kind)
        given = {key: value for key, value in (properties or {}).items() if value is not None}
        entity.properties = given | entity.properties
        entity.created_at = min(entity.created_at, time)
        self._by_name |= dict.fromkeys(keys, entity)
        return entity

    def name_of(self, slug: str) -> str:
        known = self._by_name.get(entity_key(slug))
        return known.name if known else slug

    def all(self) -> list[StoredEntity]:
        return list({each.id: each for each in self._by_name.values()}.values())


def read_graph(store: PeerStore, entities: Entities, path: Path) -> None:
    failures = len(store.failures)
    for table, reader in (("nodes", _node), ("edges", _edge), ("aliases", _alias)):
        # Each table is made when it is first used.
        rows = store.table(path, table, optional=True)
        if len(store.failures) > failures:
            return
        store.each(rows, partial(reader, store, entities, changed_at(path)))
        failures = len(store.failures)


def _node(store: PeerStore, entities: Entities, fallback: datetime, row: Row) -> Items:
    metadata = json.loads(row.get("metadata") or "{}")
    entities.add(
        str(row.get("label") or row["id"]),
        row.get("node_type"),
        when(row.get("created_at")) or fallback,
        metadata if isinstance(metadata, dict) else {"metadata": metadata},
        slug=str(row["id"]),
    )
    return ()


def _edge(store: PeerStore, entities: Entities, fallback: datetime, row: Row) -> Items:
    time = when(row.get("created_at")) or fallback
    source, target = (entities.add(str(row[end]), None, time) for end in ("from_id", "to_id"))
    end = when(row.get("valid_until"))
    is_over = bool(row.get("valid_until")) and (end is None or end <= system_clock())
    yield EntityLink.model_validate(
        {
            "id": store.id("lnk", source.id, row["relation"], target.id, row.get("graph_type")),
            "type": row["relation"],
            "sourceNodeId": source.id,
            "targetNodeId": target.id,
            "weight": 1 if row.get("weight") is None else row["weight"],
            "createdAt": time,
            "stale": is_over or None,
            "validFrom": row.get("valid_from"),
            "validUntil": row.get("valid_until"),
        }
    )


def _alias(store: PeerStore, entities: Entities, fallback: datetime, row: Row) -> Items:
    entity = entities.add(str(row["canonical"]), None, when(row.get("created_at")) or fallback)
    entity.aliases.append(str(row["alias"]))
    return ()
