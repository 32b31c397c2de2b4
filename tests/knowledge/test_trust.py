import pytest

from agentmemory.common.clock import EPOCH
from agentmemory.knowledge.memories.contradictions import find_conflicts
from agentmemory.knowledge.memories.records import Memory


def conflicts(*saved):
    return find_conflicts(
        Memory(id=str(number), title="", created_at=EPOCH, updated_at=EPOCH, **fields)
        for number, fields in enumerate(saved)
    )


def edit(api, path, tool="Edit", project="shop"):
    api.advance(minutes=1)
    data = {"tool_name": tool, "tool_input": {"file_path": f"/code/{project}/{path}"}}
    reply = api.observe(data, project=project)
    api.advance(minutes=1)
    return reply["observationId"]


def told(api, **fields):
    return api.post("/context", project="shop", **fields)["context"]


def current(api):
    return sorted(each["content"] for each in api.get("/memories", latest=True)["memories"])


def test_source_confidence_and_conditions_are_kept_and_told(api):
    trust = {"source": "Mara", "confidence": "hypothesis", "when": "on CI", "whenNot": "on macOS"}
    memory = api.tool("memory_save", content="Retries hide it", project="shop", **trust)["memory"]
    assert trust.items() <= memory.items()
    assert "Applies when: on CI. Not when: on macOS. Unverified (hypothesis)." in told(api)
    updated = api.post("/memories/update", id=memory["id"], confidence="verified", whenNot="")
    assert "whenNot" not in updated["memory"]
    assert "Unverified" not in told(api)


def test_a_save_is_not_refused_over_an_invented_label(api):
    assert api.remember("Kept", confidence=0.9, tier="gold")["tier"] == "recall"


@pytest.mark.parametrize("path", ["src/auth.py", "./src/auth.py", "C:\\code\\shop\\src\\auth.py"])
def test_an_edit_marks_a_memory_wherever_it_is_shown_until_it_is_confirmed(api, path):
    edit(api, "src/auth.py")
    memory = api.remember("Tokens last an hour", files=[path], project="shop")
    edit(api, "src/auth.py", tool="Read")
    edit(api, "src/auth.py", project="other")
    assert api.get("/review")["stale"] == []

    edit(api, "src/auth.py")
    assert api.get("/memories")["memories"][0]["stale"]["files"] == [path]
    assert "stale" in api.get(f"/memories/{memory['id']}")["memory"]
    assert "Possibly stale" in told(api)
    assert "Possibly stale" in api.get("/brief", entity=path)["backlinks"][0]["text"]
    assert "stale" in api.tool("memory_recall", query="tokens hour")["results"][0]
    assert "stale" in api.tool("memory_smart_search", query="tokens hour")["results"][0]

    api.post("/memories/update", id=memory["id"], confirm=True)
    assert "Possibly stale" not in told(api)


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("port is 8080", "port is 9090"),
        ("The API listens on port 8080.", "The API now listens on port 9090. Ask Mara."),
        ("We use npm for installs", "We use pnpm for installs"),
        ("Deploys need the VPN", "Deploys don't need the VPN"),
        ("Always squash commits", "Never squash commits"),
        ("The cache is enabled in tests", "The cache is disabled in tests"),
    ],
)
def test_a_changed_value_or_a_denial_is_a_conflict(older, newer):
    assert len(conflicts({"content": older}, {"content": newer})) == 1


def test_a_conflict_is_listed_and_told_and_both_stay(api):
    ids = [api.remember(f"port is {port}", project="shop")["id"] for port in (8080, 9090)]
    (conflict,) = api.get("/review")["conflicts"]
    assert [each["id"] for each in conflict["memories"]] == ids
    assert f"May conflict with [{ids[0]}]" in told(api)
    api.post("/dream")
    assert len(current(api)) == 2


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"content": "The API port is 8080"}, {"content": "The admin port is 9090"}),
        ({"content": "Mara likes tabs"}, {"content": "Zed likes tabs"}),
        ({"content": "Never use eval"}, {"content": "Never use pickle"}),
        ({"content": "Fixed a crash in cart.py"}, {"content": "Fixed a crash in menu.py"}),
        (
            {"content": "Drop the old XML parser. Relates to SHOP-12"},
            {"content": "Cache thumbnails on disk. Relates to SHOP-31"},
        ),
        ({"content": "Worker 1 handles mail"}, {"content": "Worker 2 handles mail"}),
        ({"content": "port is 8080", "when": "local"}, {"content": "port is 9090", "when": "CI"}),
        ({"content": "port is 8080", "project": "a"}, {"content": "port is 9090", "project": "b"}),
    ],
)
def test_statements_that_can_both_hold_are_not_conflicts(one, other):
    assert conflicts(one, other) == []


@pytest.mark.parametrize(
    ("strategy", "left"),
    [("newest", ["9090"]), ("confidence", ["8080"]), ("keep-both", ["8080", "9090"])],
)
def test_a_conflict_is_resolved_by_strategy(api, strategy, left):
    ids = [
        api.remember("port is 8080", confidence="verified")["id"],
        api.remember("port is 9090")["id"],
    ]
    api.post("/conflicts/resolve", ids=ids, strategy=strategy)
    assert current(api) == [f"port is {port}" for port in left]
    assert api.get("/review")["conflicts"] == []


def test_equal_confidence_retires_neither_and_a_declared_conflict_is_listed(api):
    ids = [api.remember(text)["id"] for text in ("Ship on Fridays", "Weekends stay quiet")]
    api.post("/relations", sourceId=ids[0], targetId=ids[1], type="contradicts")
    api.post("/conflicts/resolve", ids=ids, strategy="confidence", expect=409)
    assert api.get("/review")["totals"]["conflicts"] == 1


def test_core_is_in_context_whatever_comes_later_and_archival_only_in_search(api):
    api.remember("Never touch the ledger", tier="core", project="shop")
    api.remember("The old quokka importer", tier="archival", project="shop")
    for number in range(45):
        api.remember(f"Note {number} " + "on something else " * 9, project="shop")
    assert "Never touch the ledger" in told(api, budget=120)
    assert "quokka" not in told(api, budget=50_000)
    assert api.search("quokka")


def test_weight_follows_age_type_and_use_and_affects_rank(api):
    task = api.remember("Use the blue theme", type="task", project="a")
    preference = api.remember("Use the blue theme", type="preference", project="b")
    weights = lambda: {m["id"]: m["weight"] for m in api.get("/memories")["memories"]}  # noqa: E731
    assert set(weights().values()) == {1}
    api.advance(days=60)
    assert weights()[task["id"]] < 0.8 < 0.98 < weights()[preference["id"]]
    assert [(m["memory"]["id"], m["tier"]) for m in api.get("/review")["tiers"]] == [
        (task["id"], "archival")
    ]
    assert [hit["id"] for hit in api.search("blue theme")] == [preference["id"], task["id"]]
    assert set(weights().values()) == {1}


def test_a_memory_in_steady_use_is_recommended_for_core_and_not_moved(api):
    api.remember("Deploys need the VPN")
    for _ in range(8):
        api.advance(days=1)
        api.search("VPN"), api.search("VPN")
    (move,) = api.get("/review")["tiers"]
    assert (move["tier"], move["memory"]["tier"], move["memory"]["uses"]) == ("core", "recall", 8)


def test_dream_reports_and_its_changes_can_be_undone_for_good(api):
    api.remember("Halfway through the cart rewrite", type="task")
    api.advance(days=90)
    for text in ("Deploys need the VPN", "Deploys need the VPN.", "deploys need a VPN"):
        api.remember(text, source="Mara")
    api.remember("Tabs in Makefiles"), api.remember("Tabs in Makefiles.")
    api.remember("port is 8080. TODO: check"), api.remember("port is 9090")
    before = current(api)

    report = api.post("/dream", dryRun=True)
    counts = {check["name"]: check["count"] for check in report["checks"]}
    assert counts == {
        "conflicts": 1,
        "stale": 0,
        "duplicates": 3,
        "faded": 1,
        "sourceless": 5,
        "openLoops": 2,
    }
    assert (report["grade"], current(api)) == ("C", before)

    assert api.post("/dream")["changes"] == report["changes"]
    assert set(before) - set(current(api)) == {
        "Halfway through the cart rewrite",
        "Tabs in Makefiles",
        "Deploys need the VPN",
    }
    assert len(api.post("/dream/undo")["undone"]) == 3
    assert current(api) == before
    assert api.post("/dream")["changes"] == []


@pytest.mark.parametrize(("setting", "tier"), [("true", "archival"), ("false", "recall")])
def test_dream_runs_nightly_and_a_use_brings_a_memory_back(make_api, setting, tier):
    api = make_api(AGENTMEMORY_DREAM=setting)
    api.remember("Halfway through the quokka rewrite", type="task")
    api.remember("Pinned state", type="task", tier="core")
    api.advance(days=90)
    api.run_jobs()
    assert [each["tier"] for each in api.get("/memories")["memories"]] == ["core", tier]
    api.search("quokka")
    assert len(current(api)) == 2


def test_isolated_agents_have_no_conflicts_with_each_other_and_undo_only_their_own(make_api):
    api = make_api(AGENTMEMORY_AGENT_SCOPE="isolated", AGENT_ID="x")
    for agent, port in (("x", 8080), ("y", 9090)):
        api.remember(f"port is {port}", type="task", agentId=agent)
    assert api.get("/review", agentId="*")["conflicts"] == []
    api.advance(days=90)
    api.run_jobs()
    assert api.get("/dreams")["total"] == 1
    api.post("/dream/undo")
    assert [each["tier"] for each in api.get("/memories", agentId="*")["memories"]] == [
        "archival",
        "recall",
    ]


def test_dream_keeps_code_that_differs_in_indentation(api):
    api.remember("if late:\n    warn()\n    stop()")
    api.remember("if late:\n    warn()\nstop()")
    assert api.post("/dream")["changes"] == []


def test_what_supersedes_a_pinned_memory_is_pinned_unless_it_names_a_tier(api):
    pinned = api.remember("Deploy on Mondays", tier="core")
    later = api.remember("Deploy on Tuesdays", supersedes=[pinned["id"]])
    assert later["tier"] == "core"
    assert api.remember("Any day", supersedes=[later["id"]], tier="recall")["tier"] == "recall"
