import itertools
import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentmemory.common.clock import to_iso
from agentmemory.common.redaction import SECRET

_subjects = itertools.count()


def state(api, value, subject="staging", predicate="port", **fields):
    return api.post("/facts", subject=subject, predicate=predicate, object=value, **fields)


def values(api, **query):
    return [fact["object"] for fact in api.get("/facts", **query)["facts"]]


def test_a_new_value_closes_the_old_one_at_its_start(api):
    state(api, 8080, validFrom="2026-01-01", expect=201)
    reply = state(api, "9090", subject="Staging", validFrom="2026-02-01")
    assert [(f["object"], f["validTo"]) for f in reply["closed"]] == [
        ("8080", "2026-02-01T00:00:00.000Z")
    ]
    assert values(api, subject="staging") == ["9090"]
    assert values(api, asOf="2026-01-31T23:59:59.999Z") == ["8080"]
    assert values(api, asOf="2026-02-01") == ["9090"]
    assert values(api, asOf="2025-12-31") == []
    assert values(api, subject="staging", history=True) == ["8080", "9090"]


def test_a_back_filled_value_is_history_and_was_not_known_before(api):
    state(api, "9090", validFrom="2026-02-01")
    before = to_iso(api.now())
    api.advance(days=1)
    assert state(api, "7070", validFrom="2025-06-01")["fact"]["current"] is False
    assert values(api) == ["9090"]
    assert values(api, asOf="2025-07-01") == ["7070"]
    assert values(api, asOf="2025-07-01", knownAt=before) == []


def test_saying_it_again_adds_no_period_but_outlasts_a_later_back_fill(api):
    first = state(api, "9090", validFrom="2026-01-01")["fact"]
    assert state(api, "9090")["fact"]["id"] == first["id"]
    assert values(api, history=True) == ["9090"]
    state(api, "7070", validFrom="2026-02-01")
    assert values(api, history=True) == ["9090", "7070", "9090"]


def test_a_many_valued_predicate_stays_so_and_its_values_end_one_by_one(api):
    state(api, "redis", subject="api", predicate="depends on", many=True)
    for name in ("redis", "kafka"):
        state(api, name, subject="worker", predicate="depends_on")
    api.advance(hours=1)
    api.post("/facts/end", subject="worker", predicate="depends on", object="redis")
    assert values(api, subject="worker") == ["kafka"]


def test_the_tools_add_end_and_list(api):
    triple = {"subject": "billing", "predicate": "owner", "object": "Mara"}
    api.tool("memory_fact_add", **triple, validFrom="2026-01-01")
    api.tool("memory_fact_add", **triple, validTo="2026-02-01")
    assert api.tool("memory_facts", subject="billing")["facts"] == []
    (fact,) = api.tool("memory_facts", subject="billing", history=True)["facts"]
    assert fact["validTo"].startswith("2026-02-01")


def test_context_has_the_current_value_and_follows_the_clock(api):
    state(api, "8080", project="shop")
    state(api, "9090", project="shop", validFrom="2026-04-01")
    told = api.post("/context", project="shop")["context"]
    assert "staging port 8080 (since 2026-03-02)" in told
    assert "9090" not in told
    api.advance(days=40)
    told = api.post("/context", project="shop")["context"]
    assert ("9090" in told, "8080" in told) == (True, False)


def test_forgetting_a_value_reopens_the_one_it_closed(api):
    state(api, "8080", validFrom="2026-01-01")
    wrong = state(api, "9090", validFrom="2026-02-01")["fact"]
    state(api, "9090")
    api.post("/forget", memoryId=wrong["id"])
    assert values(api, history=True) == values(api) == ["8080"]


def test_projects_and_isolated_agents_keep_their_own_values(make_api):
    api = make_api(AGENTMEMORY_AGENT_SCOPE="isolated", AGENT_ID="x")
    for value, project, agent in (("1", "a", "x"), ("2", "b", "x"), ("3", "a", "y")):
        state(api, value, project=project, agentId=agent)
    assert values(api, project="a", agentId="x") == ["1"]
    assert values(api, project="a", agentId="y", knownAt=to_iso(api.now())) == ["3"]


@pytest.mark.parametrize(
    "fields",
    [{"validFrom": "2026-02-01", "validTo": "2026-02-01"}, {"validTo": "2020-01-01"}],
)
def test_a_period_must_end_after_it_starts(api, fields):
    assert "validTo" in state(api, "1", expect=400, **fields)["error"]
    assert values(api, history=True) == []


def day(number):
    return to_iso(datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=number))


def reference(statements, when, many):
    """Of the statements that have started, the latest decides: overall, or for each value."""
    deciding = {}
    for value, start, end in sorted(statements, key=lambda statement: statement[1]):
        if start <= when:
            deciding[value if many else None] = (value, end)
    return sorted(value for value, end in deciding.values() if end is None or when < end)


# A value, its start, and how long it lasts; or the end of whatever holds on a day.
writes = st.tuples(
    st.sampled_from(["a", "b", "c", "end"]), st.integers(0, 5), st.none() | st.integers(1, 3)
)


@settings(max_examples=40)
@given(writes=st.lists(writes, min_size=1, max_size=7), many=st.booleans())
def test_any_order_of_writes_agrees_with_the_reference_model(api, writes, many):
    about = {"subject": f"s{next(_subjects)}", "predicate": "many" if many else "one"}
    statements, beliefs = [], []
    for value, start, length in writes:
        api.advance(seconds=1)
        if value != "end":
            end = length and start + length
            state(api, value, **about, many=many, validFrom=day(start), validTo=end and day(end))
            statements = [*statements, (value, start, end)]
        else:
            for fact in api.get("/facts", **about, asOf=day(start))["facts"]:
                api.post("/facts/end", id=fact["id"], validTo=day(start))
                statements = ended(statements, fact["object"], start, many)
        beliefs.append((to_iso(api.now()), statements))
    known_at, believed = beliefs[len(beliefs) // 2]
    for when in range(9):
        assert sorted(values(api, **about, asOf=day(when))) == reference(statements, when, many)
        assert sorted(values(api, **about, asOf=day(when), knownAt=known_at)) == reference(
            believed, when, many
        )
    assert sorted(values(api, **about)) == reference(statements, 60, many)


def ended(statements, value, when, many):
    """The value stops on that day, and so do the statements that only kept it going."""
    last = when
    while last < 9 and value in reference(statements, last + 1, many):
        last += 1
    return [
        (v, start, max(start, when))
        if v == value and start <= last and (end is None or end > when)
        else (v, start, end)
        for v, start, end in statements
    ]


def test_a_value_is_masked_if_its_predicate_names_a_secret(api):
    api.post("/facts", subject="staging", predicate="password", object="Zq81xkPw9a")
    api.tool("kg_add", subject="staging", predicate="DB_PASSWORD", object="Zq81xkPw9a")
    api.post("/facts", subject="staging", predicate="api key", object="in Vault")
    stored = str(api.get("/export"))
    assert "Zq81xkPw9a" not in stored
    assert "in Vault" in stored


def test_an_imported_value_is_masked_by_its_predicate_too(api):
    api.post("/facts", subject="staging", predicate="password", object="in Vault")
    export = json.dumps(api.get("/export")).replace("in Vault", "Zq81xkPw9a")
    api.post("/import", exportData=json.loads(export), strategy="replace")
    stored = json.dumps(api.get("/export"))
    assert "Zq81xkPw9a" not in stored
    assert SECRET in stored
