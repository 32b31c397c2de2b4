"""Both databases give the same answer to any query, after the same random writes."""

import random
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from agentmemory.capture.records import Observation
from agentmemory.knowledge.memories.records import Memory
from agentmemory.store.query import ALL_STATES, Query, State
from agentmemory.store.record import Record
from agentmemory.store.store import Store
from agentmemory.store.tenants import open_tenant_stores

START = datetime(2026, 3, 2, tzinfo=UTC)
WORDS = ["cache", "it's", "a\\b", "x:*", "очередь", "{a,b}", '"q"', "z" * 150, "NULL", "a|b&!c"]
FILES = ["a.py", "ü/{c},\\.py", "NULL", "d/" + random.Random(1).randbytes(3000).hex()]
PROJECTS = ["shop", "Blog", "é"]


@pytest.fixture
def stores(data_home, database):
    with closing(open_tenant_stores(data_home, database)) as postgres:
        backends = [open_tenant_stores(data_home, None).open("default"), postgres.open("default")]
        both = [Store(backend, str.split, lambda: START) for backend in backends]
        for store in both:
            churn(store)
        yield both
        for store in both:
            store.close()


def churn(store):
    chance = random.Random(7)
    for _ in range(40):
        with store.write("test", "test") as transaction:
            for record in (any_record(chance) for _ in range(10)):
                transaction.delete(record) if chance.random() < 0.15 else transaction.put(record)
            if chance.random() < 0.2:
                transaction.hide(chance.sample(store.records.seqs(Record), 2))


def any_time(chance):
    return START + timedelta(hours=chance.randrange(60))


def any_record(chance):
    text, time = " ".join(chance.sample(WORDS, 2)), any_time(chance)
    common = {"title": text, "agent_id": chance.choice([None, "ana"])}
    common["files"] = chance.sample(FILES, chance.randrange(3))
    if chance.random() < 0.3:
        return Memory(
            id=f"mem_{chance.randrange(40)}",
            content=text,
            project=chance.choice([None, *PROJECTS]),
            created_at=time,
            updated_at=time,
            forget_after=chance.choice([None, any_time(chance)]),
            **common,
        )
    return Observation(
        id=f"obs_{chance.randrange(120)}",
        session_id=chance.choice("abc"),
        project=chance.choice(PROJECTS),
        type=chance.choice(["error", "file_edit"]),
        archived=chance.random() < 0.3,
        importance=chance.randrange(1, 9),
        timestamp=time,
        **common,
    )


def any_query(chance):
    conditions = {
        "project": chance.choice([*PROJECTS, "", "none"]),
        "include_global": False,
        "session_id": chance.choice("abc"),
        "ids": [f"obs_{n}" for n in range(chance.choice([0, 1, 30, 120]))],
        "seqs": chance.sample(range(300), chance.choice([0, 1, 150])),
        "types": chance.sample(["error", "file_edit", "fact"], chance.randrange(3)),
        "tags": [f"file:{name}" for name in chance.sample(FILES, chance.randrange(3))],
        "states": chance.choice([ALL_STATES, [State.ARCHIVED]]),
        "after": any_time(chance),
        "before": any_time(chance),
        "min_rank": chance.randrange(9),
        "expired_by": any_time(chance),
        "offset": chance.randrange(4),
    }
    chosen = dict(chance.sample(list(conditions.items()), chance.randrange(4)))
    order = chance.choice(["newest", "oldest", "highest", "lowest", "stored"])
    return Query(**chosen, order=order, limit=chance.choice([None, 0, 1, 7]))


def answers(store, seed):
    chance = random.Random(seed)
    reader = chance.choice([store.records] * 3 + [store.records.seen_by(["ana"]), store.hidden])
    kind, query = chance.choice([Record, Observation, Memory]), any_query(chance)
    whole = replace(query, limit=None, offset=0)
    by = chance.choice(["kind", "project", "agent", "session", "type", "status", "day"])
    found = reader.numbered(kind, query)
    searcher = store.records if reader is store.hidden else reader
    return {
        "records": list(found.items()),
        "seqs": reader.seqs(kind, query),
        "count": reader.count(kind, query),
        "keys": sorted(reader.keys(kind, query)),
        "groups": reader.groups(kind, by, replace(query, offset=0)),
        "tags": reader.tag_counts(kind, "file:", replace(query, offset=0)),
        "files": reader.file_counts(kind, whole),
        "revised": reader.seqs_with_versions(kind, query),
        "keywords": reader.keywords(list(found)),
        "versions": [reader.versions(record) for record in list(found.values())[:2]],
        "matches": set(searcher.match(kind, chance.sample(WORDS, 2), query, 1000)),
    }


def test_any_query_has_one_answer(stores):
    sqlite, postgres = stores
    filled = 0
    for seed in range(250):
        expected = answers(sqlite, seed)
        assert answers(postgres, seed) == expected, seed
        filled += bool(expected["records"] and expected["matches"])
    assert filled > 60
    assert sorted(postgres.records.tombstones()) == sorted(sqlite.records.tombstones())
    ids = [f"obs_{number}" for number in range(120)]
    assert postgres.records.forgotten_among(ids) == sqlite.records.forgotten_among(ids) != set()
    asked = (Observation, ids, ["file:none", *(f"file:{name}" for name in FILES)])
    assert postgres.records.presence(*asked) == sqlite.records.presence(*asked)


def test_pgvector_finds_the_nearest_in_scope(stores):
    store, chance = stores[1], random.Random(3)
    vectors = {seq: chance.randbytes(64) for seq in store.records.seqs(Observation)}
    store.vectors.write("model", vectors)
    for scope in (Query(), Query(project="shop"), Query(session_id="a")):
        seqs = store.records.seqs(Observation, scope)
        nearest = store.records.nearest([Observation], "model", vectors[seqs[3]], scope, 5)
        assert (nearest[0], len(nearest)) == (seqs[3], 5)
        assert set(nearest) <= set(seqs)
        assert store.records.nearest([Observation], "other", vectors[seqs[3]], scope, 5) == []
