"""Long records are compressed in the file, and nothing but its size shows that."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from agentmemory.capture.records import Observation
from agentmemory.store.query import Query
from agentmemory.store.record import short_hash
from agentmemory.store.sqlite import older_rows, packing, scrub
from tests.support.on_disk import files_holding, frames_in
from tests.support.server import run_cli

pytestmark = pytest.mark.sqlite_only

FILLER = "".join(f"line {number} of the build: ok\n" for number in range(300))

# Dies at the sixth record, with its value changed and its old terms deleted.
KILLED_MIDWAY = """
import os, sys
from pathlib import Path
import agentmemory.capture.records
from agentmemory.store.sqlite import backend, older_rows
from agentmemory.store.sqlite.indexes import keywords

older_rows._STEP_CHARACTERS = 0
store, add, lives = backend.SqliteBackend(Path(sys.argv[1])), keywords.add, [1] * 5
with store.database.exclusive() as connection:
    connection.execute("PRAGMA cache_size = 1")
keywords.add = lambda *given: add(*given) if lives and lives.pop() else os._exit(9)
while store.pack_older_rows():
    pass
"""


def rows(home, sql):
    with closing(sqlite3.connect(home / "agentmemory.db")) as connection, connection:
        return connection.execute(sql).fetchall()


def capture(api, count, session="s1"):
    for number in range(count):
        api.run_command(f"make step{number}", f"{FILLER}{session}mark{number}x", session=session)


def stored(api):
    return api.get("/export")["observations"]


@pytest.fixture
def older_home(make_api, data_home, monkeypatch):
    """A data folder as it was before migration 0004, and its exported observations."""
    with monkeypatch.context() as patch:
        patch.setattr(packing, "_SHORTEST_VALUE", 10**9)
        patch.setattr(packing, "_SHORTEST_TERMS", 10**9)
        api = make_api()
        capture(api, 40)
        capture(api, 2, "s2")
        exported = stored(api)
        api.close()
    with closing(sqlite3.connect(data_home / "agentmemory.db")) as connection:
        connection.executescript(
            """INSERT INTO keywords (rowid, terms) SELECT seq, terms FROM terms;
            DROP TRIGGER value_delete; DROP TRIGGER value_update;
            DROP TABLE packed; DROP TABLE terms; DROP TABLE term_index;
            DELETE FROM migrations WHERE name = '0004_packing'; VACUUM"""
        )
    monkeypatch.setattr(older_rows, "_STEP_CHARACTERS", 0)  # One row each.
    return data_home, exported


def test_a_long_observation_reads_back_whole_and_kv_store_stays_json(api):
    output = 'a "quoted" ,"facts":[] \\ \0 部署 🙂\n' * 100
    api.run_command('echo ,"facts":', output)
    [observation] = api.get("/observations")["observations"]
    assert observation["toolOutput"] == output
    [(value,)] = rows(api.home, "SELECT value FROM kv_store WHERE scope = 'mem:obs:s1'")
    head = json.loads(value)
    assert head.pop("$rest") == 1
    assert {"id", "sessionId", "timestamp", "type", "title"} <= head.keys()
    assert head.items() <= observation.items()


def test_a_change_leaves_one_compressed_part_and_no_change_leaves_no_version(api):
    capture(api, 1)
    call = api.workspace.system_call("test")
    [record] = call.records.find(Observation)
    for each, versions, parts in (
        (record, 0, 1),
        (record.changed(importance=9), 1, 1),
        (record.changed(tool_output="", narrative="", facts=[]), 2, 0),
    ):
        with call.write() as transaction:
            transaction.put(each)
        assert len(call.records.versions(record)) == versions
        assert rows(api.home, "SELECT count(*) FROM packed") == [(parts,)]
    assert call.records.versions(record)[0].record == record


@pytest.mark.parametrize("hashes", [0, 900], ids=["one page", "several pages"])
def test_forgetting_takes_the_compressed_bytes_out_of_the_file(api, hashes):
    noise = " ".join(short_hash(str(number)) for number in range(hashes))
    # A read is indexed by its two ends only, so the word is nowhere uncompressed.
    text = f"{FILLER[:900]} w o m b a t, w o m b a t, w o m b a t {noise} {FILLER[:900]}"
    api.observe({"tool_name": "Read", "tool_input": {"file_path": "a.py"}, "tool_output": text})
    path, marker = api.home / "agentmemory.db", "w o m b a t, w o m b a t"
    assert api.workspace.store.clear_traces()
    assert marker.encode() not in path.read_bytes()
    assert files_holding(api.home, marker) == [path.name]
    frames = frames_in(path)
    pieces = {each[at : at + 24] for each in frames for at in range(10, len(each) - 24, 100)}
    assert sum(piece in path.read_bytes() for piece in pieces) > len(pieces) / 2
    assert api.post("/forget", sessionId="s1")["bytesCleared"]
    left = b"".join(each.read_bytes() for each in api.home.glob("*.db*"))
    assert [piece for piece in pieces if piece in left] == []
    assert files_holding(api.home, marker) == []


def test_the_search_for_text_sees_a_compressed_row_that_was_only_unlinked(api):
    api.run_command("make", f"{FILLER}w o m b a t, w o m b a t{FILLER[:3000]}")
    api.close()
    with closing(sqlite3.connect(api.home / "agentmemory.db")) as connection:
        connection.executescript(
            "PRAGMA secure_delete = OFF; DELETE FROM kv_store WHERE scope = 'mem:obs:s1'"
        )
    assert rows(api.home, "SELECT * FROM packed") == []
    assert files_holding(api.home, "w o m b a t, w o m b a t")


def test_an_older_file_halves_and_loses_nothing_across_restarts(older_home, make_api):
    home, exported = older_home
    size = (home / "agentmemory.db").stat().st_size
    for _ in range(2):
        api = make_api()
        for _ in range(10):
            assert api.workspace.store.pack_older_rows()
        assert stored(api) == exported
        api.close()
    api = make_api()
    api.advance(minutes=1)
    for _ in range(3):
        api.run_jobs()
        api.advance(seconds=30)
    assert rows(home, "SELECT * FROM jobs WHERE name = 'pack_older_records'") == []
    assert rows(home, "SELECT * FROM keywords") == []
    assert stored(api) == exported
    assert api.search("s1mark39x")[0]["title"].endswith("step39")
    assert (home / "agentmemory.db").stat().st_size < size / 2
    assert [path.name for path in home.glob("*.db.*")] == []


def test_half_way_both_halves_are_searched_and_forgotten(older_home, make_api):
    api = make_api()
    store = api.workspace.store
    for _ in range(20):
        store.pack_older_rows()
    ends = ["s1mark0x", "s1mark39x"]
    assert len(store.records.match(Observation, ends, Query(), 10)) == 2
    assert len(store.records.likely([Observation], ends, Query(), 10)) == 2
    assert all(api.search(word) for word in ends)
    assert api.post("/forget", sessionId="s1")["bytesCleared"]
    assert (files_holding(api.home, "s1mark"), len(api.search("s2mark1x"))) == ([], 1)


def test_a_kill_inside_a_step_loses_nothing(older_home, make_api):
    home, exported = older_home
    killed = subprocess.run([sys.executable, "-c", KILLED_MIDWAY, home / "agentmemory.db"])
    assert killed.returncode == 9
    assert rows(home, "SELECT count(*) FROM packed") == [(5,)]
    api = make_api()
    while api.workspace.store.pack_older_rows():
        pass
    assert stored(api) == exported
    assert rows(home, "SELECT count(*) FROM packed") == rows(home, "SELECT count(*) FROM terms")
    assert len(api.workspace.store.records.match(Observation, ["build"], Query(), 100)) == 42


def test_a_file_of_ours_imports_whole(api, make_api, tmp_path):
    capture(api, 2)
    exported = stored(api)
    api.close()
    run_cli("import", api.home / "agentmemory.db", AGENTMEMORY_HOME=tmp_path / "other")
    assert stored(make_api(tmp_path / "other")) == exported


def test_a_damaged_part_is_an_error_and_salvage_keeps_the_other_records(api, make_api):
    capture(api, 3)
    flipped = "CAST(substr({0}, 1, 30) || x'00ff00' || substr({0}, 34) AS BLOB)"
    rows(api.home, f"UPDATE packed SET rest = {flipped.format('rest')} WHERE number = 1")
    rows(api.home, "DELETE FROM kv_store WHERE value LIKE '%step1%'")
    rows(api.home, f"UPDATE terms SET terms = {flipped.format('terms')}")
    assert "agentmemory salvage" in api.get("/observations", expect=503)["error"]
    api.close()
    assert "Could not read: observation × 2." in run_cli("salvage").stdout
    assert [hit["title"] for hit in make_api().search("build")] == ["Ran make step2"]
    assert rows(api.home, "SELECT count(*) FROM packed") == [(1,)]


@pytest.mark.parametrize("moment", ["copying out", "copying back"])
def test_a_rewrite_gives_way_in_either_half(api, monkeypatch, moment):
    capture(api, 3)
    database = api.workspace.store._database
    before = stored(api)
    with monkeypatch.context() as patch:
        if moment == "copying out":
            closing_draft = scrub.closing

            def write_first(connection):
                api.remember("written meanwhile")
                return closing_draft(connection)

            patch.setattr(scrub, "closing", write_first)
        else:
            patch.setattr(scrub, "_COPIED_PAGES", 5)
            patch.setattr(type(database.write_lock), "is_wanted", True)
        assert not api.workspace.store.rewrite(give_way=True)
    assert api.workspace.store.rewrite(give_way=True)
    capture(api, 1, "s2")
    assert stored(api)["s1"] == before["s1"]
    assert api.get("/memories")["total"] == (moment == "copying out")
    assert rows(api.home, "PRAGMA integrity_check") == [("ok",)]
    assert rows(api.home, "PRAGMA journal_mode") == [("wal",)]
    assert list(api.home.glob("*.rewriting*")) == []


def test_the_draft_of_a_killed_rewrite_goes_at_the_next_start(make_api, data_home):
    make_api().close()
    (data_home / "agentmemory.db.rewriting").write_text("wombat")
    assert files_holding(make_api().home, "wombat") == []
