import json

import pytest

from agentmemory.settings import load_settings
from agentmemory.transfer.backup.attempt import configured_target
from agentmemory.transfer.backup.restore import restore
from tests.support.foreign import TIME, write_files, write_port_database
from tests.support.server import run_cli

EARLIER = "2025-11-01T10:00:00.000Z"
PLACE = {"folderPath": "home/dev/shop", "agentId": "kiro"}
DETAILS = {**PLACE, "obsCount": 2, "lastUpdated": TIME}
LOG = [
    {"id": "fobs_1", **PLACE, "timestamp": EARLIER, "text": "Fixed the quokka"},
    {"id": "fobs_2", **PLACE, "timestamp": TIME, "text": "Added a test"},
]
ROWS = [
    *(("mem:folder:home/dev/shop:kiro", each["id"], each) for each in LOG),
    ("mem:obs_lookup", "fobs_1", PLACE),
    ("mem:foldermeta:home/dev/shop:kiro", "meta", {**DETAILS, "id": "meta"}),
    ("mem:folders", "home/dev/shop:kiro", DETAILS),
]
NOTES = {"second-brain/profile.md": "# Profile\n- Works in Berlin\n"}


def assert_log_came(api):
    [session] = api.get("/export")["sessions"]
    assert (session["project"], session["cwd"]) == ("shop", "/home/dev/shop")
    assert (session["startedAt"], session["observationCount"]) == (EARLIER, 2)
    assert [hit["id"] for hit in api.search("quokka", project="shop")] == ["fobs_1"]


def notes(api):
    return [each["content"] for each in api.get("/export")["memories"]]


@pytest.mark.parametrize("name", ["", "agentcache.db"])
def test_its_data_folder_comes_with_the_second_brain(api, cli, tmp_path, name):
    write_port_database(tmp_path / "agentcache.db", ROWS)
    write_files(tmp_path, NOTES)

    assert cli.json("import", tmp_path / name)["unsupported"] == {}

    assert_log_came(api)
    assert notes(api) == ["Works in Berlin"]


def test_an_unrelated_json_file_does_not_hide_a_folders_notes(api, cli, tmp_path):
    write_files(tmp_path, {"standalone.json": '{"port": 80}', "CLAUDE.md": "- Use pnpm"})

    cli("import", tmp_path)

    assert notes(api) == ["Use pnpm"]


def test_its_export_by_folders(api):
    folders = [{**PLACE, "meta": DETAILS, "observations": LOG}]

    api.post("/import", exportData={"version": "2.0", "folders": folders, "memories": []})

    assert_log_came(api)


@pytest.mark.sqlite_only
@pytest.mark.parametrize("in_place", [True, False])
def test_an_upgrade_takes_both_and_only_once(data_home, tmp_path, make_api, monkeypatch, in_place):
    folder = data_home if in_place else tmp_path
    write_port_database(folder / "agentmemory.db", ROWS)
    write_files(folder, NOTES)
    if not in_place:
        monkeypatch.setenv("AGENTMEMORY_BACKUP_DIR", str(folder))
        restore(data_home, configured_target(load_settings()))

    api = make_api()

    assert_log_came(api)
    assert notes(api) == ["Works in Berlin"]
    api.close()
    write_files(data_home, {"second-brain/later.md": "- Written afterwards"})
    assert "afterwards" not in json.dumps(notes(make_api()))


@pytest.mark.sqlite_only
def test_an_upgrade_ends_a_fact_that_a_later_one_replaced(data_home, make_api):
    def row(value, since):
        fact = {"subject": "shop", "predicate": "database", "object": value, "id": f"fact_{value}"}
        return "mem:facts", fact["id"], fact | {"validFrom": since, "recordedAt": since}

    write_port_database(data_home / "agentmemory.db", [row("MySQL", EARLIER), row("SQLite", TIME)])

    assert [each["object"] for each in make_api().get("/facts")["facts"]] == ["SQLite"]


@pytest.mark.sqlite_only
def test_the_second_brain_in_its_dataset_is_restored(hub, data_home, tmp_path, make_api):
    database = write_port_database(tmp_path / "port.db", ROWS).read_bytes()
    hub.commit({"agentmemory.db": database} | {name: text.encode() for name, text in NOTES.items()})

    restore(data_home, configured_target(load_settings()))

    assert notes(make_api()) == ["Works in Berlin"]


def test_a_server_that_relied_on_the_generated_secret_is_told_where_it_is(data_home):
    write_files(data_home, {".hmac": "made-up-secret\n"})

    result = run_cli("serve", "--host", "0.0.0.0", "--port", "0", expect=1)

    assert "It is in the file .hmac" in result.stderr
    assert "made-up-secret" not in result.stderr
