"""The index under its memory budget."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from string import ascii_lowercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentmemory.capture.records import Observation
from agentmemory.search import backlog
from agentmemory.search.index import budget, postings, shard
from agentmemory.search.index.postings import Postings
from agentmemory.search.index.search_index import SearchIndex
from agentmemory.search.live_index import LiveIndex
from agentmemory.store.query import Query
from agentmemory.store.results import Keywords
from agentmemory.store.sqlite.indexes import search_candidates
from tests.support.embedding_server import FakeEmbeddings

# Room for about a hundred of the records below.
TIGHT = {"AGENTMEMORY_INDEX_MB": "0.06"}


def word(number):
    return "".join(random.Random(number).choices(ascii_lowercase, k=12)) + "x"


def fill(workspace, count, project="shop", first=0, text="build log"):
    """Store records an hour apart, the first of them the oldest."""
    call = workspace.system_call("test")
    with call.write(durable=False) as transaction:
        for number in range(first, first + count):
            record = Observation(
                id=f"obs_{number}",
                session_id=f"{project}-{number // 20}",
                project=project,
                timestamp=call.now - timedelta(hours=2000 - number),
                title=f"{text} {word(number)}",
                narrative=f"{text} {word(number)}",
            )
            transaction.put(record)


def settled(api, workspace=None):
    live = (workspace or api.workspace).service(LiveIndex)
    live.tend()
    return live


def ids(api, query, project="shop", **fields):
    return [hit["id"] for hit in api.search(query, project=project, **fields)]


def held(live, project="shop"):
    with live.current(project) as part:
        return int(part.index["present"].sum())


@pytest.fixture
def crowded(make_api):
    api = make_api(**TIGHT)
    fill(api.workspace, 600)
    settled(api)
    return api


def test_what_does_not_fit_is_still_found(crowded):
    for number in (0, 17, 300, 599):
        assert ids(crowded, word(number)) == [f"obs_{number}"]
        assert ids(crowded, word(number), project=None) == [f"obs_{number}"]
    live = settled(crowded)
    assert 20 < held(live) < 300
    assert live.budget.used <= 60_000


def test_filters_and_dates_reach_what_does_not_fit(crowded, monkeypatch):
    monkeypatch.setattr(search_candidates, "_MOST_SCORED", 50)
    assert ids(crowded, f"build log {word(3)}")[0] == "obs_3"
    assert set(ids(crowded, "build", sessionId="shop-1")) == {f"obs_{n}" for n in range(20, 40)}
    moment = crowded.now() - timedelta(hours=2000 - 250)
    early = ids(crowded, "build log", before=moment.isoformat())
    assert len(early) == 20
    assert all(int(each[4:]) < 250 for each in early)
    that_day = ids(crowded, f"what did we do on {moment.date()}")
    assert len(that_day) == 20
    assert all(abs(int(each[4:]) - 250) < 40 for each in that_day)


def test_a_write_is_found_and_a_forgotten_record_is_not(crowded):
    assert ids(crowded, word(5)) == ["obs_5"]
    fill(crowded.workspace, 1, first=-50, text="otter")  # Older than all that is held.
    fresh = crowded.run_command("make walrus")["observationId"]
    assert ids(crowded, "otter") == ["obs_-50"]
    assert ids(crowded, "walrus") == [fresh]
    crowded.post("/forget", observationIds=["obs_5", "obs_599", fresh])
    assert ids(crowded, f"{word(5)} {word(599)} walrus") == []


def test_saved_records_stay_in_memory_when_captured_work_goes(make_api):
    api = make_api(**TIGHT)
    memory = api.remember("the kubernetes rollout is blocked", project="shop")
    api.advance(days=400)
    for first in range(0, 600, 50):
        fill(api.workspace, 50, first=first)
        assert ids(api, word(first)) == [f"obs_{first}"]
        assert settled(api).budget.used <= 60_000
    # Only the index corrects spelling.
    assert ids(api, "kuberntes") == [memory["id"]]


def test_projects_load_on_use_and_idle_ones_make_room(make_api):
    api = make_api(**TIGHT)
    fill(api.workspace, 400)
    fill(api.workspace, 400, project="blog", first=400)
    live = settled(api)
    assert live.counts() == (0, 0)
    alone = held(live)
    assert ids(api, word(400), project="blog") == ["obs_400"]
    assert ids(api, word(400)) == []
    shared = held(live)
    assert shared < 0.7 * alone
    for each in live.budget.holders:
        if each.project == "blog":
            each.used_at -= 2 * budget._IDLE_SECONDS
    live.tend()
    assert held(live) > 1.4 * shared
    assert live.budget.used <= 60_000


def test_tenants_share_one_budget(crowded):
    def loaded(workspace):
        # Once it is asked for, a team's project of this size loads in the background.
        settled(crowded, workspace).is_ready_for("shop")
        return settled(crowded, workspace)

    live = loaded(crowded.workspace)
    alone = held(live)
    other = crowded.tenants.workspace("other")
    fill(other, 600)
    theirs = loaded(other)
    assert 0 < held(theirs) < alone
    assert held(live) < alone
    assert live.budget is theirs.budget
    assert live.budget.used <= 60_000


def test_forgetting_frees_rows_words_and_names(api, monkeypatch):
    api.remember("we chose jose", project="blog")
    live = settled(api)
    small = live.budget.used
    fill(api.workspace, 500)
    assert settled(api).budget.used > 10 * small
    api.post("/forget", observationIds=["obs_7"])
    monkeypatch.setattr(shard, "_WASTE_SECONDS", 0)
    with settled(api).current() as whole:
        assert word(7) not in whole.index.lexicon.words()
        assert word(8) in whole.index.lexicon.words()
    for session in range(25):
        api.post("/forget", sessionId=f"shop-{session}")
    assert settled(api).budget.used < 1.1 * small
    assert len(api.search("jose")) == 1


def test_row_numbers_never_overflow(api, monkeypatch):
    with pytest.raises(OverflowError):
        Postings().add({1 << 24: ["word"]})
    monkeypatch.setattr(postings, "LAST_ROW", 100)
    for first in range(0, 300, 20):
        fill(api.workspace, 20, first=first)
        assert ids(api, word(first)) == [f"obs_{first}"]
    assert ids(api, word(0)) == ["obs_0"]


def test_old_records_are_embedded_and_ranked_by_meaning(make_api, monkeypatch):
    monkeypatch.setattr(backlog, "_MOST_LISTED", 30)
    with closing(FakeEmbeddings()) as provider:
        api = make_api(**provider.as_openai, **TIGHT)
        fill(api.workspace, 1, text="car repairs")
        fill(api.workspace, 149, first=1)
        api.get("/health")
        api.run_jobs()
        fill(api.workspace, 150, first=150)
        api.run_jobs()
        store = api.workspace.store
        seqs = store.records.seqs(Observation, Query())
        assert len(store.vectors.read(api.get("/health")["search"]["model"], seqs)) == 300
        assert len(provider.texts) < 320
        assert held(settled(api)) < 200
        assert ids(api, "automobile", sessionId="shop-0") == ["obs_0"]


def line(seq, terms):
    return Keywords(seq, "observation", "p", "", f"s{seq % 3}", "conversation", 0, seq, None, terms)


TERMS = ["aaa", "bbb", "ccc", "ddd"]
TEXT = st.lists(st.sampled_from(TERMS), min_size=1).map(" ".join)
STEP = st.tuples(
    st.sampled_from(["put", "remove", "guests"]), st.dictionaries(st.integers(1, 15), TEXT)
)


@given(st.lists(st.tuples(STEP, st.booleans())))
def test_compacting_and_guests_leave_the_same_records(steps):
    def contents():
        scope = index.select([], Query(), None)
        found = index.postings.lookup(TERMS, scope)
        return {(term, int(index["seq"][row])) for term in found for row in found[term][0]}

    def pairs(texts):
        return {(term, seq) for seq, text in texts.items() for term in text.split()}

    index, truth = SearchIndex(), {}
    for (action, batch), compact in steps:
        lines = [line(*each) for each in batch.items()]
        if action == "put":
            index.put(lines)
            truth |= batch
        elif action == "remove":
            index.remove(batch)
            truth = {seq: text for seq, text in truth.items() if seq not in batch}
        else:
            with index.with_guests(lines):
                assert contents() == pairs(batch | truth)
        if compact:
            index.compact()
            assert index.size == len(truth) + 1
            assert set(index.lexicon.words()) == {term for term, _ in pairs(truth)}
        assert contents() == pairs(truth)
        second = index.select([], Query(session_id="s2"), None)
        assert set(index["seq"][second]) == {seq for seq in truth if seq % 3 == 2}


def test_writers_find_their_own_records_while_the_index_is_squeezed(start_server):
    server = start_server(AGENTMEMORY_INDEX_MB="0.03")

    def work(writer):
        project = f"p{writer % 2}"
        for number in range(writer * 100, writer * 100 + 20):
            text = " ".join(word(number * 10 + step) for step in range(8))
            memory = server.remember(text, project=project)
            assert ids(server, word(number * 10), project) == [memory["id"]]
            if number % 5 == 0:
                server.post("/forget", memoryId=memory["id"])
                assert ids(server, word(number * 10), project) == []

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    health = server.get("/health")["search"]
    assert health["records"] < 64
    assert health["memoryMb"] <= health["budgetMb"] == 0.03
