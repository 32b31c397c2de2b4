import pytest

from tests.support.api import bearer
from tests.support.everything import files_holding
from tests.support.on_disk import is_postgres
from tests.support.server import run_cli


def contents(api, **options):
    return [memory["content"] for memory in api.get("/memories", **options)["memories"]]


def test_a_header_a_field_or_an_argument_chooses_the_database(api):
    api.remember("default's")
    api.remember("by header", headers={"X-AgentMemory-Tenant": "acme"})
    api.remember("by field", tenant_id="acme")
    api.tool("memory_save", content="by argument", tenant_id="acme")
    assert contents(api) == ["default's"]
    assert contents(api, tenant_id="acme") == ["by argument", "by field", "by header"]
    places = files_holding(api.home, "by header")
    assert places
    assert is_postgres(api) or files_holding(api.home / "tenants" / "acme", "by header") == places
    assert not is_postgres(api) or all(each.startswith("agentmemory_acme.") for each in places)


def test_reading_or_a_refused_write_creates_no_tenant(api):
    assert contents(api, tenant_id="ghost") == api.search("x", tenant_id="ghost") == []
    api.post("/remember", tenant_id="ghost", expect=400)
    api.delete("/slot", label="persona", tenant_id="ghost", expect=404)
    api.post("/evolve", memoryId="mem_absent", newContent="x", tenant_id="ghost", expect=404)
    assert not (api.home / "tenants").exists()
    assert list(api.tenants.open) == ["default"]
    assert len(api.get("/slots", tenant_id="another")["slots"]) == 8


def test_a_refused_first_write_does_not_take_away_one_made_meanwhile(api):
    with api.tenants.lend("acme"):
        api.post("/evolve", memoryId="mem_absent", newContent="x", tenant_id="acme", expect=404)
        assert contents(api, tenant_id="acme") == []
        api.remember("kept", tenant_id="acme")
    assert contents(api, tenant_id="acme") == ["kept"]


def test_a_token_of_the_default_tenant_learns_nothing_of_other_tokens(make_api):
    api = make_api(AGENTMEMORY_SECRET="root-secret")
    own = bearer(api.post("/tokens", tenant="default")["token"])
    api.remember("note")
    api.post("/tokens/revoke", id=api.post("/tokens", tenant="acme")["id"])
    assert [each["operation"] for each in api.get("/audit", headers=own)["entries"]] == ["remember"]
    assert api.get("/audit", operation="token_create", headers=own)["entries"] == []
    assert "tok_" not in str(api.post("/mcp/call", name="memory_audit", headers=own))
    assert len(api.get("/audit")["entries"]) == 4


@pytest.mark.parametrize("name", ["../up", "a/b", "UPPER", ".", "nul", "x" * 65])
def test_a_tenant_name_cannot_be_a_path(api, name):
    assert "tenant" in api.post("/remember", content="x", tenant_id=name, expect=400)["error"]


def test_a_token_decides_its_tenant_and_its_rights(make_api):
    api = make_api(AGENTMEMORY_SECRET="root-secret")
    writer = api.post("/tokens", tenant="acme")
    as_writer = bearer(writer["token"])
    as_reader = bearer(api.post("/tokens", tenant="acme", readOnly=True)["token"])
    api.remember("default's")
    memory = api.remember("acme's", headers=as_writer)

    assert contents(api, headers=as_reader) == ["acme's"]
    api.get("/memories", headers=as_writer | {"X-AgentMemory-Tenant": "default"}, expect=403)
    api.post("/search", query="x", tenant_id="default", headers=as_writer, expect=403)
    api.post("/tokens", tenant="default", headers=as_writer, expect=403)
    assert api.http.get("/metrics", headers=as_writer).status_code == 403
    api.post("/forget", memoryId=memory["id"], headers=as_reader, expect=403)
    for name, arguments in (
        ("memory_save", {"content": "x"}),
        ("memory_recall", {"query": "x", "tenant_id": "default"}),
    ):
        assert api.post("/mcp/call", name=name, arguments=arguments, headers=as_reader)["isError"]
    call = {"name": "memory_recall", "arguments": {"query": "acme default"}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    native = api.http.post("/mcp", json=message, headers=as_reader).text
    assert "acme's" in native
    assert "default's" not in native

    assert files_holding(api.home, writer["token"]) == []
    assert "tok_" not in api.http.get("/agentmemory/export").text
    api.post("/tokens/revoke", id=writer["id"])
    api.get("/memories", headers=as_writer, expect=401)


def test_tokens_and_tenants_from_the_command_line(start_server):
    token = run_cli("token", "create", "--tenant", "acme").stdout.strip()
    run_cli("remember", "acme's note", "--tenant", "acme")
    server = start_server(AGENTMEMORY_SECRET="root-secret")
    assert "acme's note" in run_cli("search", "note", AGENTMEMORY_SECRET=token).stdout
    assert "acme" in run_cli("token", "list", AGENTMEMORY_SECRET="root-secret").stdout
    run_cli("token", "revoke", token, AGENTMEMORY_SECRET="root-secret")
    server.get("/memories", headers=bearer(token), expect=401)


@pytest.mark.sqlite_only
def test_one_damaged_tenant_does_not_stop_the_others(start_server, data_home):
    (data_home / "tenants" / "broken").mkdir(parents=True)
    (data_home / "tenants" / "broken" / "agentmemory.db").write_bytes(b"junk" * 1000)
    server = start_server()
    assert contents(server) == []
    assert "damaged" in server.get("/memories", tenant_id="broken", expect=503)["error"]


def test_a_first_write_of_nothing_but_tombstones_is_kept(api):
    api.post("/forget", memoryId=api.remember("wombat9")["id"])
    exported = api.get("/export")
    api.post("/import", exportData=exported, tenant_id="acme")
    assert api.get("/export", tenant_id="acme")["tombstones"] == exported["tombstones"] != []
