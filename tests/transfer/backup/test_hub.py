"""The real huggingface-hub client against a Hub on loopback."""

import threading

import pytest

from agentmemory.common.errors import (
    BusyError,
    ConflictError,
    ForbiddenError,
    NotFoundError,
    StorageError,
    UnavailableError,
)
from agentmemory.common.home import stored_tenants
from agentmemory.settings import load_settings
from agentmemory.transfer.backup import save
from agentmemory.transfer.backup.attempt import configured_target
from agentmemory.transfer.backup.restore import restore
from agentmemory.transfer.backup.save import back_up
from agentmemory.transfer.backup.sidecar import pause_after

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def target(hub):
    return configured_target(load_settings())


@pytest.fixture
def backed_up(hub, target, make_api):
    api = make_api()
    api.remember("deploys need the VPN")
    back_up(api.home, target)
    return api


def contents(api, **fields):
    return sorted(memory["content"] for memory in api.get("/export", **fields)["memories"])


def test_a_first_boot_finds_no_backup_and_uploads_nothing_until_there_is_data(
    hub, target, data_home, make_api
):
    assert "no backup yet" in str(restore(data_home, target))
    api = make_api()
    api.run_jobs()
    back_up(data_home, target)
    assert len(hub.commits) == 1

    api.remember("the first note")
    back_up(data_home, target)

    assert hub.files.keys() == {".gitattributes", "agentmemory.db", "backup.json"}


def test_a_missing_dataset_fails_a_restore_and_is_created_private_by_a_backup(
    hub, target, data_home, make_api
):
    hub.exists = hub.private = False
    with pytest.raises(NotFoundError, match="does not exist, or HF_TOKEN cannot see it"):
        restore(data_home, target)

    make_api().remember("the first note")
    back_up(data_home, target)

    assert hub.private
    assert hub.ever_held("the first note")


def test_a_commit_still_in_the_log_is_noticed_and_restored(backed_up, target, make_api, tmp_path):
    backed_up.remember("only in the log")
    assert b"only in the log" not in (backed_up.home / "agentmemory.db").read_bytes()

    assert list(back_up(backed_up.home, target).sizes) == ["default"]
    restore(tmp_path, target)

    elsewhere = make_api(tmp_path)
    assert contents(elsewhere) == ["deploys need the VPN", "only in the log"]
    assert [hit["narrative"] for hit in elsewhere.search("VPN")] == ["deploys need the VPN"]


def test_an_unchanged_store_is_not_uploaded_even_after_a_restore(
    backed_up, hub, target, make_api, tmp_path
):
    commits = len(hub.commits)
    back_up(backed_up.home, target)
    restore(tmp_path, target)
    make_api(tmp_path).get("/health")
    back_up(tmp_path, target)

    assert len(hub.commits) == commits


def test_every_tenant_is_covered_and_only_the_changed_one_is_uploaded(
    backed_up, target, make_api, tmp_path
):
    backed_up.remember("acme ships on Fridays", tenant_id="acme")

    assert list(back_up(backed_up.home, target).sizes) == ["acme"]
    restore(tmp_path, target)

    assert stored_tenants(tmp_path) == ["default", "acme"]
    assert contents(make_api(tmp_path), tenant_id="acme") == ["acme ships on Fridays"]


def test_backups_under_write_load_hold_every_write_acknowledged_before_them(
    backed_up, target, make_api, tmp_path
):
    acknowledged, done = [], threading.Event()

    def write():
        while not done.wait(0.002):
            acknowledged.append(backed_up.remember(f"note {len(acknowledged)}")["content"])

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for number in range(4):
            before = set(acknowledged)
            back_up(backed_up.home, target)
            restore(tmp_path / str(number), target)
            assert before <= set(contents(make_api(tmp_path / str(number))))
    finally:
        done.set()
        writer.join()
    assert before


@pytest.mark.parametrize("writes", [0, 1, 5])
def test_a_store_that_booted_empty_after_an_outage_never_overwrites_the_backup(
    backed_up, hub, target, make_api, tmp_path, writes
):
    hub.fail("info", 503)
    with pytest.raises(UnavailableError, match="503"):
        restore(tmp_path, target)
    hub.before.clear()
    rebooted, commits = make_api(tmp_path), list(hub.commits)
    for number in range(writes):
        rebooted.remember(f"new note {number}")

    with pytest.raises(ConflictError, match="was not overwritten"):
        back_up(tmp_path, target)

    assert hub.commits == commits
    health = rebooted.get("/health")
    assert health["status"] == "degraded"
    assert "was not overwritten" in health["backup"]["lastError"]


def test_a_hub_that_does_not_answer_is_not_an_empty_one(backed_up, hub, target, tmp_path):
    hub.close()

    with pytest.raises(UnavailableError):
        restore(tmp_path, target)


def test_a_refused_download_is_not_a_missing_backup(backed_up, hub, target, tmp_path):
    hub.fail("download", 403)

    with pytest.raises(ForbiddenError, match="HF_TOKEN"):
        restore(tmp_path, target)
    assert stored_tenants(tmp_path) == []


def test_a_read_only_token_is_reported_until_a_backup_works_again(backed_up, hub, target):
    good = backed_up.get("/health")["backup"]
    assert (good["configured"], good["pendingWrites"]) == (True, 0)
    backed_up.remember("waiting")
    hub.read_only = True

    with pytest.raises(ForbiddenError, match="403"):
        back_up(backed_up.home, target)

    failing = backed_up.get("/health")["backup"]
    assert (failing["lastBackupAt"], failing["pendingWrites"]) == (good["lastBackupAt"], 1)
    assert "403" in failing["lastError"]
    hub.read_only = False
    back_up(backed_up.home, target)
    assert "lastError" not in backed_up.get("/health")["backup"]


def test_a_damaged_download_replaces_nothing_even_by_force(backed_up, hub, target, make_api):
    backed_up.remember("newer than the backup")
    backed_up.close()
    hub.mangle_download = lambda name, content: content.replace(b"need the VPN", b"need the VPM")

    with pytest.raises(StorageError, match="checksum"):
        restore(backed_up.home, target, force=True)

    assert contents(make_api()) == ["deploys need the VPN", "newer than the backup"]


def test_nothing_goes_to_a_public_dataset(hub, target, make_api):
    hub.private = False
    api = make_api()
    api.remember("private thoughts")

    with pytest.raises(ForbiddenError, match="is public"):
        back_up(api.home, target, force=True)

    assert hub.requests == ["info"]


def test_the_second_of_two_writers_is_refused(backed_up, hub, target, make_api, tmp_path):
    restore(tmp_path, target)
    second = make_api(tmp_path)
    backed_up.remember("from the first")
    second.remember("from the second")
    back_up(backed_up.home, target)

    with pytest.raises(ConflictError, match="another server"):
        back_up(second.home, target)

    assert hub.ever_held("from the first")
    assert not hub.ever_held("from the second")


def test_a_writer_that_slips_in_during_the_upload_wins(backed_up, hub, target):
    backed_up.remember("too late")
    hub.before["upload"] = lambda: hub.commit({"README.md": b"someone else"})

    with pytest.raises(ConflictError, match="Another writer"):
        back_up(backed_up.home, target)
    assert not hub.ever_held("too late")


def test_a_commit_whose_reply_was_lost_is_not_taken_for_another_writer(backed_up, hub, target):
    backed_up.remember("arrived")
    hub.before["accept_commit"] = lambda: (hub.accept_commit(), 504)
    with pytest.raises(UnavailableError):
        back_up(backed_up.home, target)
    hub.before.clear()
    backed_up.remember("later")

    back_up(backed_up.home, target)

    assert hub.ever_held("later")


def test_a_rate_limit_lengthens_the_pause(backed_up, hub, target):
    hub.fail("info", 429, **{"Retry-After": "900"})
    with pytest.raises(BusyError) as refusal:
        back_up(backed_up.home, target)

    pauses = [pause_after(refusal.value, failures, 300) for failures in (1, 2, 3, 4, 5000)]

    assert pauses == [900, 1200, 2400, 3600, 3600]
    assert pause_after(UnavailableError("down"), 4, 300) == 300


def test_history_is_bounded(backed_up, hub, target, monkeypatch):
    monkeypatch.setattr(save, "MAX_VERSIONS", 3)
    lengths = []
    for number in range(7):
        backed_up.remember(f"note {number}")
        back_up(backed_up.home, target)
        lengths.append(len(hub.commits))

    assert lengths == [3, 1, 2, 3, 1, 2, 3]


def test_forgotten_text_leaves_the_history_even_if_the_first_squash_fails(
    backed_up, hub, target, tmp_path
):
    memory = backed_up.remember("the door code is wombat9")
    back_up(backed_up.home, target)
    backed_up.post("/forget", memoryId=memory["id"])
    hub.fail("squash", 500)
    with pytest.raises(UnavailableError):
        back_up(backed_up.home, target)
    assert hub.ever_held("wombat9")
    hub.before.clear()

    restore(tmp_path, target)  # As after a restart that wiped the disk.
    back_up(tmp_path, target)
    back_up(tmp_path, target)

    assert not hub.ever_held("wombat9")
    assert hub.ever_held("deploys need the VPN")
    assert hub.requests.count("squash") == 2
