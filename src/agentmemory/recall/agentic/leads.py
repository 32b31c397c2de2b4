"""One hop: from a record to the saved records that name what it names, or are related to it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agentmemory.capture.records import Observation
from agentmemory.knowledge.derived import Extraction
from agentmemory.knowledge.entities.records import EntityLink, StoredEntity
from agentmemory.knowledge.facts.records import Fact
from agentmemory.knowledge.memories.records import Memory, Relation
from agentmemory.knowledge.mentions import Entity, entity_key, entity_tag, mentioned, wiki_links
from agentmemory.store.query import Query, source_tag
from agentmemory.store.reader import Reader
from agentmemory.store.record import Record

# The share of a hit's score that passes along a link made on purpose, and along a shared name.
_ON_PURPOSE, _IN_PASSING = 0.7, 0.45
_MOST_NAMES, _PER_NAME = 6, 24
_LONGEST_NAME, _WORDS_READ = 3, 60
_WORD = re.compile(r"[\w@][\w./@+#-]*(?<![.-])")


@dataclass(frozen=True, slots=True)
class Lead:
    record: Record
    # The entity that both name, or the type of their relation.
    via: str
    strength: float


@dataclass(frozen=True)
class Leads:
    """Only what is in `scope` is reached, and so only that can be passed through."""

    records: Reader
    scope: Query

    def named_in(self, question: str) -> list[Entity]:
        """The known entities that a question names, however it writes them."""
        words = _WORD.findall(question)[:_WORDS_READ]
        runs = [
            " ".join(words[start : start + length])
            for length in range(_LONGEST_NAME, 0, -1)
            for start in range(len(words) - length + 1)
        ]
        keys = dict.fromkeys(map(entity_key, [*(e.name for e in mentioned(question)), *runs]))
        naming = self._anywhere(tags=[entity_tag(key) for key in keys], limit=4 * _PER_NAME)
        known: dict[str, Entity] = {}
        for kind in (Fact, Memory, StoredEntity):
            for record in self.records.find(kind, naming):
                assert isinstance(record, Fact | Memory | StoredEntity)
                for entity in record.entities():
                    known.setdefault(entity.key, entity)
                    if entity.type == "file":
                        known.setdefault(entity.key.rpartition("/")[2], entity)
                if isinstance(record, StoredEntity):
                    known |= dict.fromkeys(map(entity_key, record.aliases), record.entities()[0])
        return list({known[key].key: known[key] for key in keys if key in known}.values())

    def of(self, record: Record) -> Iterator[Lead]:
        for name, strength in list(self._names(record).items())[:_MOST_NAMES]:
            yield from self.naming(name, strength)
        if isinstance(record, Memory):
            for relation in self.records.find(Relation, Query(tags=[source_tag(record.id)])):
                ends = {relation.source_id, relation.target_id} - {record.id}
                for other in self._in_scope(Memory, Query(ids=list(ends))):
                    yield Lead(other, relation.type, _ON_PURPOSE)

    def naming(self, name: str, strength: float = _ON_PURPOSE) -> Iterator[Lead]:
        """The more records name something, the less it says about any one of them."""
        for each, via in ((name, name), *self._linked_names(name)):
            tagged = Query(tags=[entity_tag(each)])
            extracted = self.records.find(Extraction, self._anywhere(tagged.tags, _PER_NAME))
            found: list[Record] = [
                *self._in_scope(Fact, tagged),
                *self._in_scope(Memory, tagged),
                *self._in_scope(Memory, Query(ids=[one.memory_id for one in extracted])),
            ]
            share = strength * min(1, (3 / max(len(found), 1)) ** 0.5)
            yield from (Lead(record, via, share) for record in found)

    def _names(self, record: Record) -> dict[str, float]:
        if isinstance(record, Fact):
            return {entity.name: _ON_PURPOSE for entity in record.entities()}
        document = record.document()
        if document is None:
            return {}
        # What a tool printed names much, and means little by it.
        is_output = isinstance(record, Observation) and record.tool_name
        text = "" if is_output else document.text
        names = {entity.name: _IN_PASSING for entity in mentioned(text, document.files)}
        if isinstance(record, Memory):
            for found in self.records.find(Extraction, Query(tags=[source_tag(record.id)])):
                names |= {entity.name: _IN_PASSING for entity in found.named}
        return names | dict.fromkeys(wiki_links(text), _ON_PURPOSE)

    def _linked_names(self, name: str) -> list[tuple[str, str]]:
        """The entities at the other end of its stored links, each with the way there."""
        own = self.records.find(StoredEntity, self._anywhere([entity_tag(name)], _MOST_NAMES))
        ids = {entity.id for entity in own}
        links = self.records.find(EntityLink, self._anywhere([*map(source_tag, ids)], _MOST_NAMES))
        ends = {end for link in links for end in (link.source_node_id, link.target_node_id)} - ids
        others = self.records.find(StoredEntity, replace(self._anywhere(), ids=list(ends)))
        return [(other.name, f"{name} → {other.name}") for other in others]

    def _anywhere(self, tags: Sequence[str] | None = None, limit: int | None = None) -> Query:
        return Query(project=self.scope.project, states=self.scope.states, tags=tags, limit=limit)

    def _in_scope(self, kind: type[Record], wanted: Query) -> list[Record]:
        if not (wanted.ids or wanted.tags):
            return []
        query = replace(self.scope, ids=wanted.ids, tags=wanted.tags, limit=_PER_NAME)
        if self.scope.tags is not None:  # The caller's own filter must hold too.
            query = replace(self.scope, seqs=self.records.seqs(kind, query))
        return self.records.find(kind, query)
