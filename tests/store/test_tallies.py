"""Counts from the tallies are those that the catalog itself gives."""

import random
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import product

import pytest

from agentmemory.capture.records import Observation
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record
from agentmemory.store.sqlite.tally_schema import TALLIES

pytestmark = pytest.mark.sqlite_only

# Times on both sides of 1970, where rounding towards zero would go wrong.
START = datetime(1969, 12, 31, 12, tzinfo=UTC)


def churn(store, steps=300):
    """Create, rewrite and delete records at random."""
    chance = random.Random(5)
    with store.write("test", "test", durable=False) as transaction:
        for _ in range(steps):
            record = Observation(
                id=f"obs_{chance.randrange(80)}",
                session_id="s",
                project=chance.choice(["shop", "blog"]),
                agent_id=chance.choice([None, "ana"]),
                type=chance.choice(["error", "file_edit"]),
                archived=chance.random() < 0.3,
                timestamp=START + timedelta(minutes=chance.randrange(24 * 60)),
                files=chance.sample(["a.py", "src/b.py", "ü/c.py"], chance.randrange(3)),
                title="a step",
            )
            transaction.delete(record) if chance.random() < 0.2 else transaction.put(record)


def assert_counts_agree(store):
    readers = [store.records, store.records.seen_by(["ana"])]
    for reader, project, states in product(readers, [None, "shop"], [ALL_STATES, [0]]):
        scope = Query(project=project, states=states)
        named = {each.name: each.count for each in reader.tag_counts(Record, "file:", scope)}
        assert named
        assert reader.file_counts(Record, scope) == named
        # The tallies cannot tell a rank, so the second comes from the catalog.
        walked = reader.groups(Record, "project", replace(scope, min_rank=0))
        assert set(reader.groups(Record, "project", scope)) == set(walked) != set()
        hours = [START + timedelta(hours=each) for each in (1.3, 1.4, 9, 12, 20.5)]
        for types, after, before in product([None, ["error"]], [None, *hours], [None, *hours]):
            query = replace(scope, types=types, after=after, before=before)
            assert reader.count(Observation, query) == len(reader.seqs(Observation, query))


def test_counts_follow_every_kind_of_change(api):
    store = api.workspace.store
    churn(store)
    assert_counts_agree(store)
    with store.write("test", "test") as transaction:
        transaction.hide(store.records.seqs(Observation)[::3])
    assert_counts_agree(store)


def test_the_migration_counts_what_is_there_and_leaves_no_copy(make_api, data_home):
    api = make_api()
    churn(api.workspace.store)
    api.close()
    with closing(sqlite3.connect(data_home / "agentmemory.db")) as database, database:
        triggers = database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        for (name,) in triggers.fetchall():
            database.execute(f"DROP TRIGGER {name}")
        for tally in TALLIES:
            database.execute(f"DROP TABLE {tally.table}")
        database.execute("DELETE FROM migrations WHERE name = '0003_tallies'")
    assert_counts_agree(make_api().workspace.store)
    assert list(data_home.glob("*.before-*")) == []


@pytest.mark.parametrize(
    "fault", ["DELETE FROM {}", "UPDATE {} SET number = 99, project = 'x'||project"]
)
def test_reindex_corrects_them(api, fault):
    churn(api.workspace.store)
    with api.workspace.store._database.writing() as connection:
        for tally in TALLIES:
            connection.execute(fault.format(tally.table))
    assert api.get("/overview", project="shop")["counts"]["observation"] == 0
    api.post("/reindex")
    assert_counts_agree(api.workspace.store)


def test_a_forgotten_name_leaves_them(api):
    api.remember("rounds twice", project="shop", files=["merger-plan.md"])
    memory = api.get("/memories")["memories"][0]
    api.post("/forget", memoryId=memory["id"])
    rows = api.workspace.store._database.rows
    assert rows("SELECT * FROM file_tallies") == []
    assert rows("SELECT * FROM tallies WHERE kind = 'memory'") == []
