"""Setting a database up, and saying what is wrong with one that cannot be used."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from agentmemory.common.errors import AgentMemoryError
from agentmemory.store.tenants import open_tenant_stores
from tests.support.hook import closed_port
from tests.support.postgres import PASSWORD, execute
from tests.support.server import run_cli


def open_default(url):
    with closing(open_tenant_stores(None, url)) as stores, closing(stores.open("default")):
        return stores.names()


def refusal(url):
    with pytest.raises(AgentMemoryError) as caught:
        open_default(url)
    assert "Xq81" not in str(caught.value)
    assert caught.value.__cause__ is None
    return str(caught.value)


def test_many_that_start_together_set_it_up_once(database):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(open_default, [database] * 8)) == [["default"]] * 8


def test_a_wrong_password_stops_the_server_with_the_remedy(postgres_server):
    url = postgres_server.url(password="wrong-Xq81")
    result = run_cli("serve", "--port", 0, expect=1, AGENTMEMORY_DATABASE_URL=url)
    assert "Correct the user and password in AGENTMEMORY_DATABASE_URL" in result.stderr
    assert "Xq81" not in result.stderr + result.stdout


def test_each_fault_names_its_remedy(postgres_server, database):
    assert "Create it" in refusal(postgres_server.url("missing"))
    with closed_port() as address:
        url = address.replace("http://", f"postgresql://postgres:{PASSWORD}@")
        assert "Check that PostgreSQL runs" in refusal(url)
    latin = postgres_server.new_database("ENCODING 'LATIN1' TEMPLATE template0")
    assert "ENCODING 'UTF8'" in refusal(latin)
    open_default(database)
    execute(database, "INSERT INTO agentmemory_default.migrations VALUES ('9999_later')")
    assert "Upgrade agentmemory-python" in refusal(database)


def test_an_ordinary_owner_needs_only_pgvector_turned_on(postgres_server):
    execute(postgres_server.url(), f"CREATE USER team PASSWORD '{PASSWORD}'")
    as_superuser = postgres_server.new_database("OWNER team")
    as_owner = as_superuser.replace("//postgres:", "//team:")
    assert "As a superuser, run there: CREATE EXTENSION vector" in refusal(as_owner)
    execute(as_superuser, "CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions")
    assert open_default(as_owner) == ["default"]


def test_a_database_without_pgvector_says_where_to_get_it(postgres_server, database):
    if int(execute(database, "SHOW server_version_num")[0][0]) < 180_000:
        pytest.skip("Only PostgreSQL 18 can be told to look for extensions elsewhere")
    name = database.rpartition("/")[2]
    execute(database, f"ALTER DATABASE {name} SET extension_control_path = '/nowhere'")
    assert "lacks pgvector. Install it" in refusal(database)


@pytest.mark.parametrize("password", ["a@Xq81", "Xq81/a", "a/Xq81", "Xq81%zz"])
def test_a_password_that_needs_escaping_is_not_shown(postgres_server, password):
    assert "percent-encoded" in refusal(postgres_server.url(password=password))


@pytest.mark.parametrize("command", ["backup", "restore", "salvage"])
def test_commands_for_files_say_what_to_use_instead(command, postgres_server):
    result = run_cli(command, expect=1, AGENTMEMORY_DATABASE_URL=postgres_server.url())
    assert "PostgreSQL" in result.stderr
    assert "backup" in result.stderr


def test_a_refused_write_leaves_no_tenant_and_any_valid_name_works(add_api):
    api, long_names = add_api(), ["a-" * 31 + end for end in "xy"]
    api.post("/evolve", memoryId="mem_none", newContent="x", tenant_id="typo", expect=404)
    assert api.get("/tokens")["tenants"] == ["default"]
    for name in long_names:
        api.remember(name, tenant_id=name)
    for name in long_names:
        assert [m["content"] for m in api.get("/memories", tenant_id=name)["memories"]] == [name]
