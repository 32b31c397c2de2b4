from datetime import timedelta

import pytest

from agentmemory.core import jobs


@pytest.fixture
def declare(api, monkeypatch):
    def queue(handler, attempts=2):
        monkeypatch.setitem(jobs.JOBS, "example", jobs.Job(handler, "main", None, attempts))
        enqueue(api.workspace.system_call("test"))

    return queue


def enqueue(call):
    with call.write() as transaction:
        transaction.enqueue("example", "key")


def test_a_failing_job_backs_off_then_shows_as_failed_without_its_secret(api, declare):
    def fail(call, key):
        raise RuntimeError("refused token=fake0123456789abcdef")

    declare(fail)
    assert api.get("/health")["jobs"]["pending"] == 1
    api.run_jobs()
    assert api.get("/health")["jobs"]["retrying"] == 1
    api.advance(minutes=1)
    api.run_jobs()
    health = api.get("/health")
    assert (health["status"], health["jobs"]["failed"], health["jobs"]["pending"]) == (
        "degraded",
        1,
        0,
    )
    assert health["jobs"]["lastError"] == "example: RuntimeError: refused token=[REDACTED_SECRET]"
    assert api.tool("memory_diagnose")["summary"]["warn"] == 1


def test_a_job_asked_for_while_it_runs_runs_again(api, declare):
    runs = []

    def note(call, key):
        runs.append(key)
        if len(runs) == 1:
            enqueue(call)

    declare(note)
    enqueue(api.workspace.system_call("test"))
    api.run_jobs()
    assert runs == ["key", "key"]


@pytest.mark.sqlite_only
def test_a_job_held_by_a_dead_process_runs_after_a_restart(api, declare, make_api):
    runs = []
    declare(lambda call, key: runs.append(key))
    api.workspace.store.jobs.claim(["example"], api.now(), api.now() + timedelta(hours=1))
    api.run_jobs()
    assert runs == []
    make_api().run_jobs()
    assert runs == ["key"]
