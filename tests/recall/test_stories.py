import pytest

from agentmemory.common.clock import to_iso
from tests.support.agent_work import Agent
from tests.support.commands import cli  # noqa: F401

REQUEST = "Drop the price cache, since it serves old totals"
ACCOUNT = "Removed the cache, because prices change within a minute."
UNEDITED = "no edit captured"


def drop_the_cache(api):
    agent = Agent(api)
    agent.asked("Rename the basket module to cart")
    agent.edits("cart.py")
    agent.runs("git commit -am x", "[main 1111111] Rename the basket")
    agent.replies("The module has its new name.")
    agent.asked(REQUEST)
    agent.replies("Should the warm-up job go too?")
    agent.asked("yes")
    edit = agent.edits("prices.py", "def lookup_uncached(): pass")
    agent.runs("pytest", "4 passed in 0.1s")
    agent.runs("git commit -am x", "[main 2222222] Look prices up each time")
    agent.replies(f"{ACCOUNT} All tests pass.")
    agent.asked("Now write the release notes for this week")
    agent.edits("NEWS.md")
    agent.fails("pytest", "1 failed, 3 passed in 0.1s")
    agent.replies("The notes are written.")
    return edit


def story(api, query="lookup_uncached", **fields):
    return api.post("/search", query=query, stories=1, **fields)["results"][0].get("story")


def test_a_hit_tells_its_own_request_and_not_the_rest_of_the_session(api):
    edit = drop_the_cache(api)
    expected = {
        "asked": REQUEST,
        "then": ["yes"],
        "edited": ["prices.py"],
        "commits": ["2222222 Look prices up each time"],
        "check": "`pytest` passed (4 passed)",
        "agentSaid": ACCOUNT,
        "editedSince": UNEDITED,
    }

    assert story(api) == expected
    assert api.tool("memory_recall", query="lookup_uncached")["results"][0]["story"] == expected
    assert api.tool("memory_smart_search", expandIds=[edit])["results"][0]["story"] == expected


def test_it_names_the_files_edited_since_in_that_project_only(api):
    drop_the_cache(api)
    api.advance(days=1)
    before = to_iso(api.now())
    Agent(api, "s2", "other").edits("prices.py")
    Agent(api, "s3").uses("Read", file_path="/code/shop/prices.py")
    assert story(api)["editedSince"] == UNEDITED

    api.advance(days=1)
    Agent(api, "s4").edits("prices.py")

    assert story(api)["editedSince"] == {"files": ["prices.py"], "last": "2026-03-04"}
    assert story(api, asOf=before)["editedSince"] == UNEDITED


def test_as_of_a_moment_it_tells_nothing_that_came_later(api):
    agent = Agent(api)
    agent.asked(REQUEST)
    agent.edits("prices.py", "lookup_uncached")
    moment = to_iso(api.now())
    agent.runs("git commit -am x", "[main 2222222] Look prices up")
    agent.replies(ACCOUNT)

    told = story(api, asOf=moment)

    assert told == {"asked": REQUEST, "edited": ["prices.py"], "editedSince": UNEDITED}


def test_work_that_was_cut_short_has_no_ending_and_an_old_check_says_so(api):
    agent = Agent(api)
    agent.asked(REQUEST)
    agent.replies("I see two ways to do that.")
    agent.asked("the first")
    agent.runs("pytest", "4 passed in 0.1s")
    agent.edits("prices.py", "lookup_uncached")

    told = story(api)

    assert "agentSaid" not in told
    assert told["check"] == "`pytest` passed (4 passed), before the last edits"


def test_a_request_that_only_agrees_comes_with_the_one_before(api):
    agent = Agent(api)
    agent.asked(REQUEST)
    agent.replies("I would look each price up.")
    agent.asked("ok that sounds great, lets get going")
    agent.edits("prices.py", "lookup_uncached")

    assert story(api)["askedBefore"] == REQUEST


def test_a_proposal_does_not_pass_for_the_ending(api):
    agent = Agent(api)
    agent.asked("Can we clean up the walrus deployments?")
    agent.replies("We could delete them through the API.")
    agent.asked("yes")
    agent.runs("gh api -X DELETE deployments/1")
    agent.replies("Deleted the stale deployment.")

    assert story(api, "walrus")["agentSaid"] == "Deleted the stale deployment."


def test_the_agents_words_show_where_some_were_left_out(api):
    agent = Agent(api)
    agent.edits("prices.py", "lookup_uncached")
    reply = "**1. Removed** the cache. It was wrong.\n## Rejected\n- A shorter lifetime\n"
    agent.replies(reply + '\n::git-stage{cwd="/code/shop"}')

    assert story(api)["agentSaid"] == "1. Removed the cache. It was wrong. […] A shorter lifetime."


def test_a_compaction_is_not_told_as_the_work_beside_it(api):
    drop_the_cache(api)
    Agent(api).send("compact_summary", summary="Early on, the walrus was renamed.")

    assert story(api, "walrus") is None


def test_what_was_forgotten_is_not_told(api):
    drop_the_cache(api)
    (reply,) = [hit["id"] for hit in api.search("minute") if ACCOUNT in hit["narrative"]]
    api.post("/forget", ids=[reply])

    assert "agentSaid" not in story(api)


def test_each_piece_of_work_is_told_once_up_to_the_number_asked_for(api):
    for number in range(5):
        agent = Agent(api, f"s{number}")
        agent.asked(f"Make the walrus feeder number {number} work")
        agent.edits(f"feeder{number}.py", "walrus")

    def told(**fields):
        hits = api.post("/search", query="walrus", **{"format": "compact", **fields})["results"]
        return [hit["sessionId"] for hit in hits if "story" in hit]

    assert len(set(told())) == len(told()) == 3
    assert len(set(told(stories=9))) == len(told(stories=9)) == 5
    assert told(stories=0) == told(format="full") == []


def test_a_memory_or_a_lone_prompt_has_no_story(api):
    api.remember("The walrus is fed at noon")
    Agent(api).asked("When is the walrus fed each day?")

    hits = api.post("/search", query="walrus", stories=3)["results"]

    assert [hit.get("story") for hit in hits] == [None, None]


@pytest.mark.parametrize("budget", [120, 260, 420])
def test_a_story_never_costs_a_hit_its_place_in_the_budget(api, budget):
    drop_the_cache(api)
    fields = {"query": "prices cache", "format": "compact", "token_budget": budget}

    told, bare = api.post("/search", **fields), api.post("/search", **fields, stories=0)

    assert len(told["results"]) == len(bare["results"])
    assert told["tokens_used"] <= budget


def test_a_summary_tells_its_session(api):
    agent = Agent(api)
    agent.asked(REQUEST)
    agent.edits("prices.py")
    agent.replies(ACCOUNT)
    agent.ends()

    told = story(api, "cache", type="summary")

    assert (told["asked"], told["edited"], told["agentSaid"]) == (REQUEST, ["prices.py"], ACCOUNT)


def test_the_command_prints_it(cli):  # noqa: F811
    drop_the_cache(cli.api)

    printed = cli("search", "lookup_uncached")

    assert f"Asked: “{REQUEST}”\n  Then: “yes”\n  Edited: prices.py\n" in printed
    assert "Edited since: no edit captured" in printed
