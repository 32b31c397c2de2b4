from datetime import timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner

from agentmemory.cli.commands import restore as restore_command
from agentmemory.cli.main import cli
from agentmemory.common.clock import system_clock
from agentmemory.common.errors import ConflictError, NotFoundError, StorageError
from agentmemory.transfer.backup.folder import FolderTarget
from agentmemory.transfer.backup.restore import restore
from agentmemory.transfer.backup.save import back_up
from tests.support.server import run_cli

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my backups #1"


@pytest.fixture
def target(folder):
    return FolderTarget(folder)


def contents(api, **fields):
    return sorted(memory["content"] for memory in api.get("/export", **fields)["memories"])


def test_the_commands_copy_a_store_to_another_machine(api, folder, tmp_path, make_api):
    api.remember("deploys need the VPN")

    assert "Backed up default" in run_cli("backup", folder).stdout
    assert "Restored default" in run_cli("restore", folder, AGENTMEMORY_HOME=tmp_path / "b").stdout

    assert contents(make_api(tmp_path / "b")) == ["deploys need the VPN"]
    assert api.get("/health")["backup"]["target"] == str(folder.resolve())


def test_other_local_data_is_replaced_only_by_force_and_is_kept(api, target, tmp_path, make_api):
    api.remember("backed up")
    back_up(api.home, target)
    other = make_api(tmp_path / "other")
    other.remember("only here")
    other.close()

    with pytest.raises(ConflictError, match="--force"):
        restore(other.home, target)
    (aside,) = restore(other.home, target, force=True).set_aside

    assert contents(make_api(other.home)) == ["backed up"]
    assert b"only here" in aside.read_bytes()


def test_local_data_that_is_ahead_of_the_backup_stays(api, target, make_api):
    api.remember("backed up")
    back_up(api.home, target)
    api.remember("newer")
    api.close()

    assert restore(api.home, target).up_to_date == ["default"]
    assert contents(make_api()) == ["backed up", "newer"]


def test_a_database_that_was_deleted_and_begun_again_is_a_stranger(api, target, make_api):
    api.remember("precious")
    back_up(api.home, target)
    api.close()
    (api.home / "agentmemory.db").unlink()
    fresh = make_api()
    fresh.remember("one")
    fresh.remember("two")

    with pytest.raises(ConflictError):
        back_up(api.home, target)
    assert list(back_up(api.home, target, force=True).sizes) == ["default"]


def test_backups_go_on_after_retention_has_emptied_the_audit_log(api, target):
    api.remember("old")
    back_up(api.home, target)
    assert api.workspace.store.audit.drop_before(api.now() + timedelta(days=1))
    api.remember("new")

    assert list(back_up(api.home, target).sizes) == ["default"]


def test_a_damaged_store_is_not_backed_up_and_force_recovers_it(api, target, folder, make_api):
    api.remember("backed up")
    back_up(api.home, target)
    api.remember("lost with the disk")
    api.close()
    good = (folder / "agentmemory.db").read_bytes()
    database = api.home / "agentmemory.db"
    database.write_bytes(database.read_bytes()[:20_000])

    with pytest.raises(StorageError):
        back_up(api.home, target)
    assert (folder / "agentmemory.db").read_bytes() == good
    with pytest.raises(StorageError, match="--force"):
        restore(api.home, target)
    restore(api.home, target, force=True)

    assert contents(make_api()) == ["backed up"]


@pytest.mark.parametrize("renames", [0, 1, 2])
def test_a_backup_that_stops_between_renames_leaves_the_old_one_or_the_new(
    api, target, folder, tmp_path, make_api, monkeypatch, renames
):
    def remember_in_both(content):
        api.remember(content)
        api.remember(content, tenant_id="acme")

    remember_in_both("first")
    back_up(api.home, target)
    remember_in_both("second")
    rename, allowed = Path.replace, iter(range(renames))

    def failing_rename(source, destination):
        if folder in destination.parents and next(allowed, None) is None:
            raise OSError("the disk went away")
        return rename(source, destination)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", failing_rename)
        with pytest.raises(StorageError, match="the disk went away"):
            back_up(api.home, target)

    restore(tmp_path / "b", target)
    restored = make_api(tmp_path / "b")
    expected = ["first", "second"] if renames else ["first"]
    assert contents(restored) == contents(restored, tenant_id="acme") == expected
    api.remember("third")
    back_up(api.home, target)
    assert not list(folder.rglob("*.new"))


def test_a_folder_that_is_not_there_is_not_an_empty_backup(data_home, target):
    with pytest.raises(NotFoundError):
        restore(data_home, target)


def test_a_running_server_blocks_a_restore(server, target, folder, monkeypatch):
    server.remember("live")
    back_up(server.home, target)
    monkeypatch.setattr(restore_command, "_LOCK_WAIT_SECONDS", 0)

    result = CliRunner().invoke(cli, ["restore", str(folder), "--force"])
    assert result.exit_code == 1
    assert "Stop it" in result.output


def test_health_notices_a_configured_backup_that_never_runs(make_api, folder):
    api = make_api(AGENTMEMORY_BACKUP_DIR=folder)
    api.time = system_clock() + timedelta(hours=2)
    api.remember("unprotected")

    (problem,) = [each for each in api.get("/health")["problems"] if each["section"] == "backup"]

    assert "is not running" in problem["message"]


def test_health_warns_a_space_that_has_no_backup(make_api):
    problems = make_api(SPACE_HOST="someone-memory.hf.space").get("/health")["problems"]

    assert any("loses its disk" in each["message"] for each in problems)
