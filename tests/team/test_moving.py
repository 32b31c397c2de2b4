"""`agentmemory move` takes a data folder into PostgreSQL, and back."""

from contextlib import closing

import pytest

from agentmemory.common.errors import StorageError
from agentmemory.knowledge.memories.records import Memory
from agentmemory.search.embeddings import Embeddings
from agentmemory.store.copying import copy_tenant, is_empty
from agentmemory.store.postgres.writing import Writing
from agentmemory.store.record import Record
from agentmemory.store.tenants import open_tenant_stores
from tests.support.api import InProcessApi, bearer
from tests.support.embedding_server import FakeEmbeddings
from tests.support.every_kind import store_every_kind
from tests.support.everything import write_everywhere
from tests.support.server import run_cli


def state_of(api):
    """All that a user can read, of both tenants."""
    return [
        (
            {**api.get("/export", tenant_id=tenant), "exportedAt": None},
            [
                (e["operation"], e.get("author"))
                for e in api.get("/audit", tenant_id=tenant)["entries"]
            ],
            [hit["id"] for hit in api.search("wombat", tenant_id=tenant)],
        )
        for tenant in ("default", "acme")
    ]


def test_everything_arrives_and_comes_back(data_home, database, add_api):
    with closing(FakeEmbeddings()) as model:
        with closing(InProcessApi(data_home, model.as_openai)) as api:
            api.workspace.service(Embeddings)
            ids = write_everywhere(api, "wombat", "s1", project="shop")
            store_every_kind(api)
            api.remember("a wombat\0 of acme's ü", tenant_id="acme")
            token = api.post("/tokens", tenant="acme", holder="first")["token"]
            api.post("/lessons", content="signed", headers=bearer(token))
            gone = api.remember("forgotten")["id"]
            api.post("/forget", memoryId=gone)
            api.run_jobs()
            last_seq = api.workspace.store.records.last_seq()
            slot = api.post("/slot", label="notes", content="second draft", project="shop")["slot"]
            api.run_jobs()
            before = state_of(api)
        running = add_api()
        assert running.search("wombat") == []

        report = run_cli("move", "postgres", AGENTMEMORY_DATABASE_URL=database).stdout
        for part in ("tenant acme", "records", "earlier versions", "vectors", "tombstones"):
            assert part in report
        assert run_cli("move", "postgres", AGENTMEMORY_DATABASE_URL=database).stdout == report
        assert ids["memory"] in [hit["id"] for hit in running.search("wombat")]
        team, model.texts = add_api(**model.as_openai), []
        team.workspace.service(Embeddings)
        team.run_jobs()
        assert team.get("/health")["search"]["mode"] == "hybrid"
        assert not any("wombat" in text for text in model.texts)
        assert state_of(team) == before
        assert len(team.get("/memories", headers=bearer(token))["memories"]) == 1
        records = team.workspace.store.records
        assert records.forgotten_at(Memory, gone)
        assert records.versions(records.get(Record, slot["id"]))

        team.remember("a later wombat")
        assert records.last_seq() > last_seq + 1
        team.run_jobs()
        after = state_of(team)
        refused = run_cli("move", "sqlite", expect=1, AGENTMEMORY_DATABASE_URL=database)
        assert "--replace" in refused.stderr
        run_cli("move", "sqlite", "--replace", AGENTMEMORY_DATABASE_URL=database)
        assert len(list(data_home.glob("agentmemory.db.before-move-*"))) == 1
        with closing(InProcessApi(data_home, model.as_openai)) as api:
            api.workspace.service(Embeddings)
            api.run_jobs()
            assert state_of(api) == after


def test_a_database_in_use_is_not_overwritten(data_home, database, add_api):
    with closing(InProcessApi(data_home, {})) as api:
        api.remember("from the laptop")
    team = add_api()
    team.remember("the team's")
    result = run_cli("move", "postgres", expect=1, AGENTMEMORY_DATABASE_URL=database)
    assert "already holds other records" in result.stderr
    assert [each["content"] for each in team.get("/memories")["memories"]] == ["the team's"]


def test_a_forget_under_way_moves_along_and_a_faulty_copy_is_not_kept(
    data_home, database, add_api, monkeypatch
):
    with closing(InProcessApi(data_home, {})) as api:
        hidden, kept = api.remember("hidden"), api.remember("kept")
        with api.workspace.system_call("test").write() as transaction:
            transaction.hide(api.workspace.store.records.seqs(Memory)[1:])
    with (
        closing(open_tenant_stores(data_home, None).open("default")) as source,
        closing(open_tenant_stores(data_home, database)) as postgres,
    ):
        target = postgres.open("default")
        with monkeypatch.context() as patch:
            patch.setattr(Writing, "hide", lambda *_: None)
            with pytest.raises(StorageError, match="differed"):
                copy_tenant(source, target)
        assert is_empty(target)
        copy_tenant(source, target)
    team = add_api()
    assert [each["id"] for each in team.get("/memories")["memories"]] == [kept["id"]]
    assert team.workspace.store.hidden.get(Memory, hidden["id"])


def test_a_tenant_whose_audit_log_is_empty_is_there_after_the_move(data_home, database, add_api):
    with closing(InProcessApi(data_home, {})) as api:
        api.remember("dormant", tenant_id="acme")
        api.advance(days=2)
        api.tenants.workspace("acme").store.audit.drop_before(api.now())
    run_cli("move", "postgres", AGENTMEMORY_DATABASE_URL=database)
    assert add_api().get("/memories", tenant_id="acme")["total"] == 1
