from contextlib import closing

import pytest

from tests.support.llm import TOKENS_PER_CALL, FakeLlm

NOTES = ["The deploy needs the VPN", "The deploy party is on Friday", "Ship only on weekdays"]


@pytest.fixture
def llm():
    with closing(FakeLlm()) as fake:
        yield fake


def with_notes(make_api, **settings):
    api = make_api(**settings)
    for note in NOTES:
        api.remember(note, project="shop")
    api.remember("The bank's vault code changed", project="bank")
    return api


def search(api, route="/search", **fields):
    reply = api.post(route, query="deploy VPN", project="shop", format="compact", **fields)
    return [hit["passage"] for hit in reply["results"]], reply.get("judge")


@pytest.mark.parametrize("route", ["/search", "/smart-search", "/agentic-search"])
def test_the_model_drops_a_hit_and_adds_a_record_that_search_missed(make_api, llm, route):
    api = with_notes(make_api, **llm.settings(), AGENTMEMORY_SEARCH_JUDGE=True)
    ranked, _ = search(api, judge=False)
    assert NOTES[2] not in ranked
    shown = [*ranked, *(note for note in reversed(NOTES) if note not in ranked)]
    llm.reply = {"relevant": [shown.index(NOTES[2]) + 1, 1]}

    found, report = search(api, route, explain=True)

    assert found == [NOTES[2], NOTES[0]]
    assert report == {"applied": True, "read": 3, "kept": 2}
    assert "vault" not in llm.sent
    assert api.get("/health")["llm"]["byFeature"] == {"search": TOKENS_PER_CALL}


def test_neither_a_key_nor_a_request_turns_it_on(make_api, llm):
    api = with_notes(make_api, **llm.settings())

    plain, no_report = search(api)
    asked, report = search(api, judge=True)

    assert (asked, no_report, llm.requests) == (plain, None, [])
    assert "AGENTMEMORY_SEARCH_JUDGE" in report["notice"]


@pytest.mark.parametrize(
    ("settings", "answer", "reason"),
    [
        ({}, {"status": 500}, "500"),
        ({}, {"reply": "I like them all."}, "did not answer"),
        ({}, {"reply": {"relevant": [1, 99]}}, "did not answer"),
        ({"AGENTMEMORY_LLM_DAILY_TOKENS": 10}, {}, "tokens are spent"),
        ({"AGENTMEMORY_LLM": "anthropic"}, {}, "No LLM judged"),
    ],
)
def test_without_a_verdict_the_hits_stand_and_the_reply_says_why(
    make_api, llm, settings, answer, reason
):
    api = with_notes(make_api, **llm.settings(), **settings, AGENTMEMORY_SEARCH_JUDGE=True)
    vars(llm).update(answer)

    found, report = search(api)

    assert found == search(api, judge=False)[0] != []
    assert not report["applied"]
    assert reason in report["notice"]
