"""A file with a damaged page: the error says so, and `agentmemory salvage` keeps the rest."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.server import run_cli

pytestmark = pytest.mark.sqlite_only

PAGE = 4096
NOTES = [f"mark{number:03}x " + "pad " * 150 for number in range(150)]


@pytest.fixture
def path(make_api, data_home):
    api = make_api()
    api.post("/markdown/import", pages=[{"content": note} for note in NOTES])
    api.post("/slot", label="notes", content="first")
    api.post("/slot", label="notes", content="second")
    api.post("/forget", memoryId=api.search("mark149x")[0]["id"])
    api.close()
    return data_home / "agentmemory.db"


def overwrite(path, start, data):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(data)


def place_of(path, number):
    return path.read_bytes().index(f'"content":"mark{number:03}x'.encode())


def wreck_page_of(path, number):
    overwrite(path, place_of(path, number) // PAGE * PAGE, b"\xff" * PAGE)


def wreck_root_of(path, name):
    with closing(sqlite3.connect(path)) as connection:
        sql = "SELECT rootpage FROM sqlite_master WHERE name = ?"
        (page,) = connection.execute(sql, [name]).fetchone()
    overwrite(path, (page - 1) * PAGE, b"\xff" * PAGE)


def marks(api):
    return {each["content"][:8] for each in api.get("/export")["memories"]}


@pytest.mark.parametrize("damage", ["page", b"\xff\xfe", b"\x00\x00"])
def test_an_export_says_what_is_wrong(path, make_api, damage):
    wreck_page_of(path, 1) if damage == "page" else overwrite(path, place_of(path, 1), damage)
    error = make_api().get("/export", expect=503)["error"]
    assert "damaged" in error
    assert "agentmemory salvage" in error
    assert "pad" not in error.replace(str(path), "")


def test_damage_met_late_in_an_export_is_named_and_the_rest_is_salvaged(
    path, start_server, make_api, tmp_path
):
    wreck_page_of(path, 120)
    overwrite(path, place_of(path, 140), b"\x00\x00")
    intact = {note[:8] for note in NOTES if f'"content":"{note[:8]}'.encode() in path.read_bytes()}
    server = start_server()
    assert "agentmemory salvage" in run_cli("export", tmp_path / "all.json", expect=1).stderr
    assert not (tmp_path / "all.json").exists()
    server.close()

    said = run_cli("salvage").stdout
    assert f"Could not read: memory × {149 - len(intact)}." in said
    api = make_api()
    assert marks(api) == intact
    assert 140 < len(intact) < 149
    assert api.search("mark148x")
    exported = api.get("/export")
    assert (len(exported["history"]), len(exported["tombstones"])) == (1, 1)
    assert [each["message"] for each in api.get("/health")["problems"]] == []
    assert len(list(path.parent.glob("*.before-salvage-*"))) == 1


@pytest.mark.parametrize("name", ["catalog", "catalog_by_time", "terms", "term_index_data", "meta"])
def test_damage_outside_the_records_loses_none(path, make_api, name):
    wreck_root_of(path, name)
    assert "No record is lost" in run_cli("salvage").stdout
    api = make_api()
    assert (len(marks(api)), len(api.search("mark007x"))) == (149, 1)


def test_a_sound_file_a_dry_run_and_a_hopeless_file_are_left_as_they_are(path):
    def unchanged(*arguments, **options):
        before = path.read_bytes()
        result = run_cli("salvage", *arguments, **options)
        assert (path.read_bytes(), list(path.parent.glob("*.before-*"))) == (before, [])
        return result.stdout + result.stderr

    assert "no damage" in unchanged()
    wreck_page_of(path, 5)
    assert "Would save" in unchanged("--dry-run")
    wreck_root_of(path, "kv_store")
    assert "No record in" in unchanged(expect=1)
    overwrite(path, 0, b"\xff" * 100)
    assert "restore --force" in unchanged(expect=1)


def test_a_forget_under_way_whose_catalog_is_lost_is_said_to_need_repeating(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("INSERT INTO erasures SELECT min(seq), 0 FROM catalog")
    wreck_root_of(path, "catalog")
    assert "A forget that was under way" in run_cli("salvage").stdout


def test_the_audit_log_of_a_file_from_before_it_had_authors_is_salvaged(path, make_api):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            "ALTER TABLE audit_log DROP COLUMN author;"
            " DELETE FROM migrations WHERE name = '0005_authors'"
        )
    wreck_page_of(path, 1)
    run_cli("salvage")
    assert make_api().get("/audit", operation="forget")["entries"]
