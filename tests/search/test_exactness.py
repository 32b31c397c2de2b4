"""What is written exactly comes first."""

import pytest

from agentmemory.search.text.analyzer import Analyzer
from agentmemory.search.text.passages import best_passage
from tests.support.search import found


@pytest.mark.parametrize(
    ("query", "exact", "alike"),
    [
        ("1.2.3", "we pinned the parser to v1.2.3 after the outage", "v3.2.1"),
        ("1.2.3", "we pinned the parser to 1.2.3 after the outage", "11.2.3 and 1.2.3.4"),
        ("10.0.0.1", "the gateway of the office answers at 10.0.0.1:8080", "1.0.0.10"),
        ("2023-10-16", "Stripe's API version is 2023-10-16 for now", "16 of 2023 took 10"),
        ("user_id", "the orders table has an index on user_id", "userId userId"),
        ("pool is closed", "it said: Pool is closed, and then quit for good", "closed pool"),
    ],
)
def test_the_exact_text_comes_first(api, query, exact, alike):
    api.remember(exact)
    api.remember(alike)
    first = api.post("/search", query=query, explain=True)["results"][0]
    assert first["observation"]["narrative"] == exact
    assert sum(first["explain"]["signals"].values()) == pytest.approx(1, abs=0.01)


def test_a_version_finds_its_releases_and_no_other_order_of_its_parts(api):
    api.remember("we run Python 3.11.7")
    api.remember("chapter 11.3")
    assert found(api, "3.11") == ["we run Python 3.11.7"]


def test_another_projects_words_do_not_hide_an_abbreviation(api):
    api.remember("authentication goes through the proxy", project="shop")
    api.remember("author authn authz authy", project="blog")
    assert found(api, "auth", project="shop") == ["authentication goes through the proxy"]


def test_a_passage_keeps_a_long_address_in_one_piece():
    address = "https://example.org/" + "/".join(f"folder{number}" for number in range(20))
    text = f"{address} is where the report lives. " + "More words follow here. " * 20
    assert address in best_passage(text, {"folder3": 1.0}, Analyzer())
