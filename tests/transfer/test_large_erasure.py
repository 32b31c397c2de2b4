"""Forgetting more than one request erases: it is hidden at once, and a job erases it in slices."""

import sqlite3
import threading
from contextlib import closing

import pytest

from agentmemory.core import forgetting, scrubbing
from agentmemory.core.jobs import Worker
from agentmemory.store.record import KINDS, short_hash
from agentmemory.store.sqlite import scrub
from agentmemory.store.store import Store
from agentmemory.transfer import erasure_scope
from agentmemory.transfer.backup.scratch import backup_lock
from tests.support.everything import files_holding, guesses_for, routes_showing, write_everywhere
from tests.support.needs import eventually
from tests.support.on_disk import is_postgres
from tests.support.server import run_cli


@pytest.fixture
def ids(api, monkeypatch):
    """Two projects, of which `a` counts as large."""
    monkeypatch.setattr(forgetting, "ERASED_IN_ONE_GO", 20)
    write_everywhere(api, "quokka7", "s-b", project="b")
    for number in range(60):
        api.run_command(f"make note wombat9 step{number}", session="s-a", project="a")
    return write_everywhere(api, "wombat9", "s-a", project="a")


def erasing(api):
    return api.get("/health")["forgetting"]["erasing"]


def test_a_large_project_vanishes_at_once_and_is_erased_after_a_restart(api, ids, make_api):
    assert api.search("note")
    reply = api.post("/forget", project="a")
    assert (reply["matched"]["observation"], reply["bytesCleared"]) == (63, False)
    assert erasing(api) > 20
    assert routes_showing(api, "wombat9", guesses_for(ids, "s-a")) == set()
    assert api.search("make note step7", limit=1)[0]["project"] == "b"
    tombstones = {each["id"] for each in api.get("/export")["tombstones"]}
    assert tombstones >= set(ids.values())

    api.close()
    api = make_api()
    assert api.search("wombat9") == []
    api.run_jobs()
    progress = api.get("/health")["forgetting"]
    assert (progress["erasing"], progress["bytesCleared"]) == (0, not is_postgres(api))
    assert files_holding(api.home, "wombat") == []
    assert api.search("quokka7")
    assert max(each["details"]["targets"] for each in api.get("/audit")["entries"]) < 63


def test_a_kill_right_after_hiding_loses_no_part_of_the_forget(api, ids, monkeypatch, make_api):
    with monkeypatch.context() as patch:
        patch.setattr(forgetting, "erase_hidden", lambda *_: 1 / 0)
        api.post("/forget", project="a", expect=500)
    api = make_api()
    assert routes_showing(api, "wombat9", guesses_for(ids, "s-a")) == set()
    api.post("/slot", label="notes", content="written since", project="a")
    assert api.get("/record", id=ids["slot"])["versions"] == []
    api.advance(seconds=10)
    api.run_jobs()
    assert files_holding(api.home, "wombat") == []
    assert api.get("/slot", label="notes", project="a")["slot"]["content"] == "written since"


def test_work_goes_on_in_a_project_that_is_being_erased_and_an_import_revives_nothing(api, ids):
    exported = api.get("/export")
    api.advance(minutes=1)
    api.post("/forget", project="a")
    assert not any(api.post("/import", exportData=exported)["imported"].values())
    api.advance(minutes=1)
    api.run_command("make numbat5", session="s-a", project="a")
    api.post("/reindex")
    assert (erasing(api) > 0, api.search("wombat9")) == (True, [])
    api.run_jobs()
    assert [each["observationCount"] for each in api.get("/sessions", project="a")["sessions"]] == [
        1
    ]
    assert api.search("numbat5")
    assert files_holding(api.home, "wombat") == []


def test_what_quotes_a_large_date_range_is_gone_before_the_reply(api, ids):
    api.advance(days=2)
    api.run_command("make later", session="s-a", project="a")
    api.post("/summarize", sessionId="s-a")
    api.post("/forget", project="a", before="2026-03-03")
    assert erasing(api) > 20
    assert routes_showing(api, "wombat9", guesses_for(ids, "s-a", project="a")) == set()
    assert api.get("/sessions", project="a")["sessions"][0]["observationCount"] == 1


def test_an_event_that_arrives_while_a_forget_is_worked_out_goes_too(api, monkeypatch):
    api.run_command("make")
    by_filters = erasure_scope.by_filters

    def with_a_late_event(call, query):
        scope = by_filters(call, query)
        late = threading.Thread(target=api.run_command, args=["make wombat9"])
        late.start()
        late.join()
        return scope

    monkeypatch.setattr(erasure_scope, "by_filters", with_a_late_event)
    assert api.post("/forget", project="shop")["matched"]["observation"] == 2
    assert files_holding(api.home, "wombat") == []


def test_a_derived_record_is_erased_beside_its_evidence(api, ids, monkeypatch):
    """Alone, a summary or a fix would count as unwanted, and never be made again."""
    alone = []

    def note(call, forgotten):
        gone = {record.id for record in forgotten}
        summaries = [record for record in forgotten if record.kind == "summary"]
        alone.extend(gone.isdisjoint(each.entry().sources) for each in summaries)

    monkeypatch.setattr(forgetting, "after_forget", [note])
    monkeypatch.setattr(forgetting, "slices", lambda seqs: ([seq] for seq in seqs))
    api.post("/forget", project="a")
    api.run_jobs()
    assert alone == [False]


def test_a_memory_that_many_records_quote_is_taken_out_of_them_in_slices(api):
    memory = api.remember("wombat9", project="shop")
    place = {
        "project": "shop",
        "created_at": api.now(),
        "moment": "prompt",
        "reason": "",
        "tokens": 1,
    }
    with api.workspace.system_call("test").write() as transaction:
        for number in range(100):
            quote = {"id": f"i{number}", "text": "wombat9", "record_ids": [memory["id"]]}
            transaction.put(KINDS["injection"](**place, **quote, session_id="s1"))
    assert api.post("/forget", memoryId=memory["id"])["trimmed"] == {"injection": 100}
    assert files_holding(api.home, "wombat") == []
    forgets = api.get("/audit", operation="forget")["entries"]
    assert max(each["details"]["targets"] for each in forgets) < 100


@pytest.fixture
def large_file(api, monkeypatch):
    monkeypatch.setattr(scrubbing, "_UNNOTICED_BYTES", 0)
    monkeypatch.setattr(scrubbing, "_AT_ONCE_BYTES", 0)
    monkeypatch.setattr(Worker, "is_running", True)


def is_cleared(api):
    api.run_jobs()
    return api.get("/health")["forgetting"]["bytesCleared"]


@pytest.mark.parametrize("busy_for", [{"seconds": 30}, {"days": 1}])
@pytest.mark.sqlite_only
def test_a_large_file_is_rewritten_when_it_is_quiet_or_after_a_day(api, large_file, busy_for):
    assert not api.post("/forget", memoryId=api.remember("wombat9")["id"])["bytesCleared"]
    api.advance(**busy_for)
    api.remember("just now")
    assert is_cleared(api) == ("days" in busy_for)
    assert files_holding(api.home, "wombat") == []
    api.advance(seconds=30)
    assert is_cleared(api)


@pytest.mark.sqlite_only
def test_a_rewrite_gives_way_to_a_writer(api):
    with closing(sqlite3.connect(api.home / "agentmemory.db")) as connection, connection:
        rows = ((str(number),) for number in range(5000))
        connection.executemany("INSERT INTO tombstones VALUES ('memory', ?, 0)", rows)
    store: Store = api.workspace.store
    writer = threading.Thread(target=api.remember, args=["waiting"])
    with store._database.exclusive():
        writer.start()
        eventually(lambda: store._database.write_lock.is_wanted)
        assert not store.rewrite(give_way=True)
    writer.join()
    assert store.rewrite(give_way=True)
    assert api.search("waiting")


@pytest.mark.sqlite_only
def test_the_scratch_of_a_killed_backup_goes_and_that_of_a_running_one_is_waited_for(api):
    doomed = [api.remember(f"wombat9 {number}")["id"] for number in range(2)]
    copy = api.home / "backup-scratch" / "local" / "agentmemory.db"
    copy.parent.mkdir(parents=True)
    copy.write_text("wombat9")
    with backup_lock(api.home):
        assert not api.post("/forget", memoryId=doomed[0])["bytesCleared"]
        assert copy.exists()
    assert api.post("/forget", memoryId=doomed[1])["bytesCleared"]
    assert files_holding(api.home, "wombat") == []


@pytest.mark.sqlite_only
def test_a_forget_names_the_copies_that_it_cannot_reach(api):
    (api.home / "agentmemory.db.before-restore").touch()
    reply = api.post("/forget", memoryId=api.remember("x")["id"])
    assert reply["copies"] == ["agentmemory.db.before-restore"]


@pytest.mark.sqlite_only
def test_a_keyword_index_of_many_pages_is_cleared_in_steps_between_writes(api, monkeypatch):
    def note(number, stem):
        return " ".join(f"{stem}{short_hash(str(number), str(word))}" for word in range(60))

    for project, stem in (("a", "wombat"), ("b", "quokka")):
        pages = [{"content": note(number, stem)} for number in range(120)]
        api.post("/markdown/import", pages=pages, project=project)
    database, steps = api.workspace.store._database, []

    class Interrupted:
        @staticmethod
        def writing():
            steps.append(api.remember(f"meanwhile {len(steps)}"))
            return database.writing()

    merge = scrub.merge_keywords
    monkeypatch.setattr(scrub, "_MERGED_PAGES", 8)
    monkeypatch.setattr(scrub, "merge_keywords", lambda _: merge(Interrupted))
    assert api.post("/forget", project="a")["bytesCleared"]
    assert len(steps) > 3
    assert files_holding(api.home, "wombat") == []


@pytest.mark.sqlite_only
def test_importing_a_database_leaves_out_what_waits_to_be_erased(api, ids, make_api, tmp_path):
    api.post("/forget", project="a")
    assert erasing(api) > 20
    run_cli("import", api.home / "agentmemory.db", AGENTMEMORY_HOME=tmp_path / "other")
    assert files_holding(tmp_path / "other", "wombat") == []
    assert make_api(tmp_path / "other").search("quokka7")


def test_a_slot_edited_while_a_date_range_is_worked_out_keeps_that_edit(api, monkeypatch):
    api.post("/slot", label="notes", content="wombat9", project="a")
    api.advance(days=2)
    by_filters = erasure_scope.by_filters

    def with_a_late_edit(call, query):
        scope = by_filters(call, query)
        api.post("/slot/append", label="notes", text="written since", project="a")
        return scope

    monkeypatch.setattr(erasure_scope, "by_filters", with_a_late_edit)
    api.post("/forget", project="a", before="2026-03-03")
    assert api.get("/slot", label="notes", project="a")["slot"]["content"] == "written since"
    assert files_holding(api.home, "wombat") == []
