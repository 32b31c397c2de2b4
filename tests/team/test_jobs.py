"""Each job runs on one server, and what is limited is limited for all of them together."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from agentmemory.core import jobs
from agentmemory.store.record import Model
from agentmemory.upkeep.llm import gateway
from tests.support.llm import FakeLlm
from tests.support.needs import eventually


@pytest.fixture
def llm():
    with closing(FakeLlm()) as fake:
        yield fake


def test_servers_that_race_for_jobs_run_each_once(add_api, monkeypatch):
    servers, runs = [add_api() for _ in range(3)], []
    example = jobs.Job(lambda call, key: runs.append(key), "main", None, 1)
    monkeypatch.setitem(jobs.JOBS, "example", example)
    with servers[0].workspace.system_call("test").write() as transaction:
        for number in range(60):
            transaction.enqueue("example", str(number))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda server: server.run_jobs(), servers))
    assert sorted(runs, key=int) == [str(number) for number in range(60)]


def test_a_dead_servers_job_is_taken_over(add_server, llm):
    settings, release = {**llm.settings(), "GRAPH_EXTRACTION_ENABLED": "true"}, threading.Event()

    def asked():
        return sum("Mara" in str(request.body) for request in llm.requests)

    llm.before_reply = lambda: asked() and release.wait(120)
    doomed = add_server(**settings)
    doomed.remember("Mara owns billing")
    eventually(asked)
    heir = add_server(**settings)
    assert heir.get("/health")["jobs"]["pending"] >= 1
    assert asked() == 1
    doomed.kill()
    release.set()
    heir.wait_for_jobs()
    assert asked() == 2


def test_calls_under_way_on_two_servers_cannot_pass_the_cap_together(add_api, llm):
    one, other = (add_api(**llm.settings(), AGENTMEMORY_LLM_DAILY_TOKENS=700) for _ in range(2))
    release = threading.Event()
    llm.before_reply = lambda: release.wait(60)

    def ask(server):
        return gateway.ask(server.workspace.system_call("test"), "test", "Reply.", "text", Model)

    with ThreadPoolExecutor() as pool:
        first = pool.submit(ask, one)
        eventually(lambda: llm.requests)
        try:
            with pytest.raises(gateway.CapReachedError):
                pool.submit(ask, other).result(30)
        finally:
            release.set()
        first.result()
    assert (len(llm.requests), other.get("/health")["llm"]["tokens"]) == (1, 500)
