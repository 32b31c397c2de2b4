"""Each job runs on one server, and what is limited is limited for all of them together."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from agentmemory.capture.records import Observation, Session
from agentmemory.capture.summaries.reading import whole_findings
from agentmemory.core import jobs
from agentmemory.store.record import Model
from agentmemory.upkeep import recheck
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


def test_an_older_server_leaves_the_check_for_secrets_to_a_newer_one(add_api, monkeypatch):
    api = add_api()
    api.remember("stored before the upgrade")
    begun = recheck._Progress(until=1, version=recheck.RULES_VERSION + 1)
    api.workspace.store.set_meta(recheck._PROGRESS, begun.model_dump_json())
    with api.workspace.system_call("test").write() as transaction:
        transaction.enqueue("recheck_records")
    api.run_jobs()
    assert not api.get("/health")["redaction"]["checked"]
    monkeypatch.setattr(recheck, "RULES_VERSION", begun.version)
    api.advance(minutes=1)
    api.run_jobs()
    assert api.get("/health")["redaction"]["checked"]


def test_a_summary_drops_text_that_another_server_masked(add_api):
    one, other = add_api(), add_api()
    prompt = one.observe({"prompt": "Deploy with wombat9 today"}, "prompt_submit")["observationId"]
    call = one.workspace.system_call("test")
    session = call.records.get(Session, "s1")
    assert "wombat9" in str(whole_findings(call, session))
    stored = other.workspace.store.records.get(Observation, prompt)
    masked = Observation.model_validate_json(stored.model_dump_json().replace("wombat9", "X"))
    with other.workspace.system_call("test").write() as transaction:
        transaction.put(masked, minor=True)
    one.get("/sessions")
    assert "wombat9" not in str(whole_findings(call, session))
