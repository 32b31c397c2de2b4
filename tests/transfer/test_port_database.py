import json
import subprocess

import pytest

from agentmemory.common.errors import StorageError
from agentmemory.settings import load_settings
from agentmemory.store.snapshots import position_of, verify
from agentmemory.transfer.backup.attempt import configured_target
from agentmemory.transfer.backup.restore import restore
from agentmemory.transfer.backup.save import back_up
from tests.support.foreign import TIME, memory, observation, session, write_port_database
from tests.support.needs import eventually
from tests.support.on_disk import holds
from tests.support.server import AGENTMEMORY, run_cli

pytestmark = pytest.mark.sqlite_only

SECRET = "fake0123456789abcdef"
RAW = {"id": "obs_1", "timestamp": TIME, "hookType": "post_tool_use", "toolName": "Bash"}
ROWS = [
    ("mem:obs:s1", "obs_1:raw", {**RAW, "toolInput": {"command": "make"}, "toolOutput": "zebra42"}),
    ("mem:obs:s1", "obs_1", observation("obs_1", "first", subtitle=None)),
    ("mem:obs:s1", "obs_2", {"timestamp": "2025-11-03T10:00:01.123456+00:00", "narrative": "next"}),
    ("mem:obs:s1", "obs_3", {"narrative": f"export API_TOKEN={SECRET}", "files": None}),
    ("mem:sessions", "s1", session(observationCount=3, endedAt=None)),
    ("mem:summaries", "s1", {"sessionId": "s1", "createdAt": TIME, "narrative": "Did it."}),
    ("mem:memories", "mem_1", memory("mem_1", "we chose jose", project=None, forgetAfter=None)),
    ("mem:lessons", "lsn_1", {"content": "Pin versions", "createdAt": TIME}),
    ("mem:actions", "act_1", {"title": "Ship", "status": "completed", "createdAt": TIME}),
    ("mem:commits", "abc1234def", {"sha": "abc1234def", "linkedAt": TIME}),
    ("mem:slots:global", "persona", {"label": "persona", "content": "Terse", "createdAt": TIME}),
    ("mem:slots:shop", "guidance", {"content": "Run make", "createdAt": TIME}),
    ("mem:audit", "aud_1", {"timestamp": TIME, "operation": "evolve", "targetIds": ["mem_1"]}),
    ("mem:index:bm25", "data", {"terms": [SECRET]}),
    ("mem:image-refs", "/a.png", "2"),
    ("mem:memories", "mem_torn", '{"content": "half a ro'),
]


def assert_converted(api):
    exported = api.get("/export")
    observations = exported["observations"]["s1"]
    assert sorted(each["id"] for each in observations) == ["obs_1", "obs_2", "obs_3"]
    assert {each["project"] for each in observations} == {"shop"}
    assert [hit["narrative"] for hit in api.search("zebra42", project="shop")] == ["first"]
    assert [hit["id"] for hit in api.search("jose")] == ["mem_1"]
    assert exported["actions"][0]["status"] == "done"
    assert [len(exported[name]) for name in ("summaries", "lessons", "commits")] == [1, 1, 1]
    assert api.get("/slot", label="persona")["slot"]["content"] == "Terse"
    assert api.get("/slot", label="guidance", project="shop")["slot"]["content"] == "Run make"
    assert SECRET not in json.dumps(exported)


def test_found_in_place_it_is_upgraded_after_a_copy(data_home, make_api):
    path = write_port_database(data_home / "agentmemory.db", ROWS, [f"Saw API_TOKEN={SECRET}"])

    api = make_api()

    assert_converted(api)
    assert api.get("/audit", operation="evolve")["entries"][0]["targetIds"] == ["mem_1"]
    api.close()
    assert not holds(path, SECRET)
    assert b"half a ro" in path.read_bytes()
    (copy,) = data_home.glob("agentmemory.db.before-*")
    assert b"obs_1:raw" in copy.read_bytes()
    writes = position_of(path).writes
    assert_converted(make_api())
    assert position_of(path).writes == writes


def test_the_import_command_reads_it_and_leaves_it_unchanged(tmp_path, make_api):
    path = write_port_database(tmp_path / "old #1" / "agentmemory.db", ROWS)
    before = path.read_bytes()

    result = run_cli("import", path, expect=1)

    assert "mem:memories/mem_torn" in result.stderr
    assert "observations: 3" in result.stdout
    assert_converted(make_api())
    assert path.read_bytes() == before


def test_the_ports_dataset_is_restored_upgraded_and_backed_up_again(
    hub, data_home, tmp_path, make_api
):
    path = write_port_database(tmp_path / "port.db", ROWS, [f"Saw API_TOKEN={SECRET}"])
    hub.commit({"agentmemory.db": path.read_bytes()})
    target = configured_target(load_settings())

    restore(data_home, target)
    assert_converted(make_api())
    back_up(data_home, target)

    restore(tmp_path / "next", target)
    assert "backup.json" in hub.files
    assert_converted(make_api(tmp_path / "next"))


def test_a_damaged_file_with_no_checksum_is_not_restored(hub, data_home, tmp_path):
    content = write_port_database(tmp_path / "port.db", ROWS).read_bytes()
    hub.commit({"agentmemory.db": content[:8192] + bytes(len(content) - 8192)})

    with pytest.raises(StorageError, match="not usable"):
        restore(data_home, configured_target(load_settings()))
    assert not (data_home / "agentmemory.db").exists()


def test_a_server_killed_during_the_upgrade_finishes_it_next_time(data_home, make_api):
    rows = [("mem:memories", f"mem_{n}", memory(f"mem_{n}", f"note {n}")) for n in range(3000)]
    path = write_port_database(data_home / "agentmemory.db", rows, [])
    with subprocess.Popen([*AGENTMEMORY, "serve", "--port", "0"]) as process:
        try:
            eventually(lambda: any(data_home.glob("*.before-*")) and position_of(path).writes, 120)
        finally:
            process.kill()
    verify(path)
    writes_when_killed = position_of(path).writes

    exported = make_api().get("/export")

    assert position_of(path).writes > writes_when_killed
    assert sorted(each["id"] for each in exported["memories"]) == sorted(row[1] for row in rows)
