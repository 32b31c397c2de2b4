import pytest

from agentmemory.common.clock import to_iso
from agentmemory.recall.agentic.parts import is_counting, parts_of
from agentmemory.recall.agentic.topic import topic_of
from agentmemory.search.text.analyzer import shared_analyzer
from tests.support.commands import cli  # noqa: F401

CHAIN = [
    "Invoices are written to [[Ledger]]",
    "[[Ledger]] lives in [[Vault]]",
    "[[Vault]] is run by [[Platform]]",
    "[[Platform]] sits in Oslo",
]


def ask(api, query, **fields):
    return api.get("/agentic-search", query=query, **fields)["results"]


def texts(api, query, **fields):
    return [hit["passage"] for hit in ask(api, query, **fields)]


def save_chain(api):
    return [api.remember(text, project="shop")["id"] for text in CHAIN]


@pytest.mark.parametrize(
    ("question", "parts"),
    [
        ("Which port is open and who signs builds?", ["Which port is open", "who signs builds"]),
        ("Which port is open? Who signs builds?", ["Which port is open", "Who signs builds"]),
        ("Which port is open, and who owns it?", ["Which port is open"]),
        ("Why did we drop redis, and when?", []),
        ("Compare redis with memcached", ["redis", "memcached"]),
        ("redis vs. memcached", ["redis", "memcached"]),
        ("How does search and replace work?", []),
        ("?; ?", []),
    ],
)
def test_a_question_is_split_where_a_new_one_begins(question, parts):
    assert parts_of(question, shared_analyzer("english")) == parts


def test_counting_questions_are_told_from_others():
    assert all(map(is_counting, ["How many queues?", "list the queues", "What are all queues"]))
    assert not any(map(is_counting, ["Why is the list empty?", "all tests fail", "row count bug"]))


def test_a_small_part_is_not_crowded_out_by_a_large_one(api):
    api.remember("The nightly billing export job retries twice")
    api.remember("Dana signs")
    question = "How often does the nightly billing export job retry, and who signs?"

    (hit,) = [each for each in ask(api, question, explain=True) if each["passage"] == "Dana signs"]

    assert hit["explain"]["part"] == "who signs"
    assert hit["score"] == pytest.approx(0.9)


def test_it_follows_links_for_the_number_of_hops_and_a_counting_question_for_one_more(api):
    ids = save_chain(api)

    for hops in range(4):
        assert texts(api, "invoices", maxHops=hops) == CHAIN[: hops + 1]
    assert texts(api, "how many invoices") == CHAIN
    last = api.tool("memory_agentic_search", query="invoices", explain=True)["results"][-1]
    assert last["reached"] == {"hop": 2, "via": "Vault", "from": ids[1]}
    assert last["explain"]["signals"] == {"link": 1}


def test_it_follows_the_facts_that_hold_now(api):
    api.post("/facts", subject="Billing", predicate="uses", object="Postgres")
    api.post("/facts", subject="Postgres", predicate="is run by", object="Ana")
    api.advance(days=1)
    api.post("/facts", subject="Postgres", predicate="is run by", object="Bo")

    assert texts(api, "billing") == ["Billing uses Postgres", "Postgres is run by Bo"]


def test_it_follows_a_relation_and_a_file(api):
    first = api.remember("Invoices go out at noon", files=["src/mail.py"])["id"]
    second = api.remember("The clock is in UTC")["id"]
    api.remember("Never reorder src/mail.py")
    api.post("/relations", sourceId=first, targetId=second, type="extends")

    assert [hit["reached"]["via"] for hit in ask(api, "noon")[1:]] == ["extends", "src/mail.py"]


def test_a_hop_stays_within_the_filters_and_the_time(api):
    api.remember(CHAIN[0], project="shop", type="bug", files=["a.py"])
    api.remember("[[Ledger]] holds the bank's keys", project="bank")
    api.advance(seconds=1)
    moment = to_iso(api.now())
    api.advance(days=1)
    api.remember(CHAIN[1], project="shop")

    assert texts(api, "invoices", project="shop") == CHAIN[:2]
    for only in ({"type": "bug"}, {"files": "a.py"}, {"before": moment}, {"asOf": moment}):
        assert texts(api, "invoices", project="shop", **only) == CHAIN[:1], only


def test_a_hop_reaches_no_other_agents_record(make_api):
    api = make_api(AGENTMEMORY_AGENT_SCOPE="isolated", AGENT_ID="ana")
    api.remember(CHAIN[0])
    api.remember(CHAIN[1], agentId="bo")

    assert texts(api, "invoices") == CHAIN[:1]


def test_the_goal_reorders_the_hits_and_adds_none(api):
    notes = ["The cache costs money each month", "The cache cuts latency by half"]
    for note in (*notes, "Latency is measured in Oslo"):
        api.remember(note)

    assert texts(api, "cache", context="saving money") == notes
    assert texts(api, "cache", context="latency work") == notes[::-1]
    assert texts(api, "walrus", context="latency work") == []


def test_a_memory_ranks_by_whether_it_applies(api):
    api.remember("Deploy with the fast script", when="on staging", whenNot="in production")
    api.remember("Deploy with the slow script", when="in production")

    def first(context):
        return texts(api, "deploy script", context=context)[0].split()[3]

    assert (first("production"), first("staging")) == ("slow", "fast")
    assert first("on staging, not production") == "fast"
    ruled_out = ask(api, "deploy script", context="production", explain=True)[1]
    assert ruled_out["explain"]["factors"] == {"ruled out": 0.4}


def test_only_a_name_that_many_hits_hold_is_left_out_of_the_topic():
    hits = ["Billing uses Kafka", "Billing is slow", "Billing moved", "A queue"]

    assert topic_of("Are Billing's queues on Kafka?", hits) == "Are queues on Kafka?"
    assert topic_of("What is in Billing.java?", hits) == "What is in Billing.java?"


def test_a_verified_memory_outranks_a_guess(api):
    api.remember("The leak is in the pool", confidence="verified")
    api.remember("The leak is in the cache", confidence="hypothesis")

    assert [hit["confidence"] for hit in ask(api, "leak")] == ["verified", "hypothesis"]


def test_a_filed_result_is_on_the_timeline_once_and_goes_with_what_it_found(api):
    ids = save_chain(api)
    fields = {"query": "Where is the ledger kept?", "project": "shop"}

    def timeline():
        return api.get("/brief", entity="Ledger", project="shop")["searches"]

    before = api.post("/agentic-search", **fields)["results"]
    assert timeline() == []
    filed = api.tool("memory_file_search", **fields)["filed"]
    assert api.post("/agentic-search", **fields, fileBack=True)["filed"] == filed

    assert filed["entities"] == ["Ledger"]
    assert [(each["query"], each["foundIds"]) for each in timeline()] == [
        (fields["query"], [hit["obsId"] for hit in before])
    ]
    assert texts(api, **fields) == [hit["passage"] for hit in before]
    api.post("/forget", ids=[ids[1]])
    assert timeline() == []


def test_the_command_says_how_a_hit_was_reached_and_what_was_filed(cli):  # noqa: F811
    save_chain(cli.api)

    assert "Reached through “Vault”, hop 2" in cli("agentic-search", "invoices")
    assert "nothing was filed" in cli("agentic-search", "invoices", "--file-back")
    assert "Filed under Vault." in cli("agentic-search", "who runs vault", "--file-back")
    assert "who runs vault" in cli("brief", "vault")
