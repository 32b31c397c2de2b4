"""What a release stored must open, whole, in every later one."""

import json
import shutil

import pytest

from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import KINDS
from tests.promises.record import RELEASED
from tests.support.api import bearer

pytestmark = pytest.mark.sqlite_only

ABOUT_THE_FILE = ("version", "formatVersion", "generator", "exportedAt")


@pytest.fixture(params=sorted(RELEASED.iterdir()), ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def contents(release):
    return json.loads((release / "contents.json").read_text())


@pytest.fixture
def upgraded(release, make_api, data_home):
    shutil.unpack_archive(release / "data-folder.zip", data_home)
    return make_api()


def holds(now, then):
    """A later release may add fields, and nothing else."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(any(holds(n, t) for n in now) for t in then)
    return now == then


def changed_collections(now, then):
    return [key for key in then if key not in ABOUT_THE_FILE and not holds(now[key], then[key])]


def test_a_released_data_folder_opens_whole(upgraded, contents):
    for tenant, then in contents["exports"].items():
        assert changed_collections(upgraded.get("/export", tenant_id=tenant), then) == []
    records, everything = upgraded.workspace.store.records, Query(states=ALL_STATES)
    assert [name for name in contents["kinds"] if not records.find(KINDS[name], everything)] == []
    assert upgraded.search("wombat9", project="shop", type="memory")


def test_its_token_settings_and_spool_still_work(upgraded, contents):
    seen = upgraded.get("/memories", headers=bearer(contents["token"]))["memories"]
    assert [memory["content"] for memory in seen] == ["kept by a second tenant"]
    assert upgraded.post("/context", project="shop")["budget"] == 1234
    upgraded.advance(minutes=2)
    upgraded.run_jobs()
    [waited] = upgraded.get("/observations", sessionId="s3")["observations"]
    assert waited["userPrompt"] == "waiting in the spool"


def test_a_released_export_imports_whole(api, contents):
    then = contents["exports"]["default"]
    api.post("/import", exportData=then)
    assert changed_collections(api.get("/export"), then) == []
    assert api.search("wombat9", project="shop", type="memory")
