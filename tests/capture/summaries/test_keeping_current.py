"""Summaries read only what is new, follow a change of rules, and respect what the user did."""

import json
import shutil

import pytest

from agentmemory.capture.records import Summary
from agentmemory.capture.summaries import api as summaries
from agentmemory.capture.summaries import reading
from agentmemory.capture.summaries.outline import Outline
from agentmemory.capture.summaries.remaking import SummaryUpgrade
from tests.promises.record import RELEASED
from tests.support.agent_work import Agent


@pytest.fixture
def read_ids(api, monkeypatch):
    """The observations that summaries read, none of which may be read under the write lock."""
    ids, add = [], Outline._add

    def noting(outline, observation):
        assert not api.workspace.store.in_transaction
        ids.append(observation.id)
        add(outline, observation)

    monkeypatch.setattr(Outline, "_add", noting)
    return ids


def stored(api, session="s1"):
    return api.workspace.store.records.get(Summary, f"sum_{session}")


def upgrade(api):
    api.workspace.service(SummaryUpgrade).start()
    api.run_jobs()


def test_each_observation_is_read_once_and_only_those_quoted_are_cited(api, read_ids):
    agent = Agent(api)
    for _ in range(3):
        for _ in range(10):
            agent.edits("a.py")
        agent.ends()
    assert len(read_ids) == len(set(read_ids)) == 30
    assert stored(api).source_ids == read_ids[:1]


def test_a_late_event_takes_its_place_and_a_forgotten_one_leaves(api):
    agent = Agent(api)
    early = api.now().isoformat()
    secret = agent.asked("Then look into wombat9 as well, please")
    agent.ends()
    api.observe({"prompt": "Start with the cart"}, "prompt_submit", timestamp=early)
    agent.ends()
    assert stored(api).title == "Start with the cart"
    api.post("/forget", observationIds=[secret])
    assert "wombat9" not in json.dumps(api.get("/export"))
    api.run_jobs()
    assert stored(api).narrative == "Start with the cart"


def test_every_text_in_a_summary_goes_at_once_with_the_observation_it_came_from(api):
    agent = Agent(api)
    todos = [{"content": "word6", "status": "pending"}]
    ids = [
        agent.asked("Fix issue 7, word0"),
        agent.runs("gh issue view 7", "title: word1"),
        agent.asked("And then see to word2 as well"),
        agent.edits("word3.py"),
        agent.runs("git commit -m x", "[main 4be19c2] word4"),
        agent.fails("pytest", "E   KeyError: word5"),
        agent.uses("TodoWrite", todos=todos),
        api.post("/agent/observe", sessionId="s1", type="decision", text="word7")["observationId"],
        agent.replies("It was word8.\nNext steps:\n- word8 again"),
    ]
    for number, observation_id in reversed(list(enumerate(ids))):
        agent.ends()
        assert f"word{number}" in stored(api).model_dump_json()
        api.post("/forget", observationIds=[observation_id])
        assert f"word{number}" not in json.dumps(api.get("/export"))


def test_a_request_reads_only_the_end_of_a_long_session_and_claims_no_state(api, monkeypatch):
    monkeypatch.setattr(reading, "QUICK", 2)
    agent = Agent(api)
    agent.fails("pytest", "E   KeyError: 'x'")
    agent.ends()
    for _ in range(3):
        agent.runs("pytest", "3 passed")
    api.advance(hours=1)
    assert "KeyError" not in api.post("/context", project="shop")["context"]


@pytest.mark.sqlite_only
def test_the_first_releases_summaries_are_made_again_and_its_users_words_stay(make_api, data_home):
    shutil.unpack_archive(RELEASED / "0.1.0" / "data-folder.zip", data_home)
    api = make_api()
    before = api.workspace.store.records.find(Summary)
    assert any(summary.written for summary in before)
    upgrade(api)
    for old in before:
        new = stored(api, old.session_id)
        assert (new.rules, new.written) == (summaries.RULES, old.written)
        assert "Fix:" not in new.narrative


def test_all_are_made_again_in_slices_except_another_servers(api):
    for number in range(25):
        agent = Agent(api, f"s{number}")
        agent.edits("a.py")
        agent.ends()
    with api.workspace.system_call("test").write() as transaction:
        for number in range(25):
            old = stored(api, f"s{number}").changed(rules=None, narrative="Fix: edited a.py")
            transaction.put(old if number else old.changed(handover=None))
    upgrade(api)
    narratives = [stored(api, f"s{number}").narrative for number in range(25)]
    assert narratives == ["Fix: edited a.py", *["Changed: a.py"] * 24]


@pytest.mark.parametrize("by_an_earlier_release", [False, True])
def test_a_summary_that_the_user_deleted_stays_deleted_until_they_ask(api, by_an_earlier_release):
    agent = Agent(api)
    agent.edits("a.py")
    agent.ends()
    if by_an_earlier_release:
        with api.workspace.system_call("forget").write() as transaction:
            transaction.delete(stored(api))
    else:
        api.post("/forget", ids=["sum_s1"])
    upgrade(api)
    agent.edits("b.py")
    agent.ends()
    assert stored(api) is None
    assert api.post("/context", project="shop")["context"] == ""
    assert api.post("/summarize", sessionId="s1")["summary"]["filesModified"] == ["a.py", "b.py"]
