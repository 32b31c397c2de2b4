"""The page as the server sends it, and the reads made for it. No browser is needed."""

import re

import pytest

from agentmemory.server.web.viewer_page import SOURCES


@pytest.mark.parametrize("path", ["/viewer", "/agentmemory/viewer"])
def test_the_page_is_public_self_contained_and_holds_no_secret(make_api, path):
    api = make_api(AGENTMEMORY_SECRET="made-up-secret-4711")
    response = api.http.get(path, headers={"Authorization": ""})

    assert response.status_code == 200
    assert "made-up-secret-4711" not in response.text
    assert not re.search(r"<script[^>]+src=|rel=\"stylesheet\"|@import|url\(", response.text)
    policy = response.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert policy.endswith("frame-ancestors 'none'")


def test_only_a_space_may_be_framed(make_api):
    policy = make_api(SPACE_HOST="me-memory.hf.space").http.get("/viewer").headers
    assert policy["Content-Security-Policy"].endswith("frame-ancestors https://huggingface.co")


def test_the_root_leads_to_the_viewer_and_keeps_the_query(api):
    assert api.http.get("/").headers["Location"] == "viewer"
    assert api.http.get("/?tenant_id=a").headers["Location"] == "viewer?tenant_id=a"


def test_every_import_names_something_that_is_exported():
    """Joined into one page, a wrong name would be undefined, where a browser would refuse it."""
    imports = [
        (file, name, (file.parent / path).read_text(encoding="utf-8"))
        for file in SOURCES.rglob("*.js")
        for names, path in re.findall(
            r'import \{([^}]*)\} from "(.+?)"', file.read_text(encoding="utf-8")
        )
        for name in re.findall(r"\w+", names)
    ]
    assert imports
    for file, name, source in imports:
        assert re.search(rf"^export (async )?\w+ {name}\b", source, re.M), f"{file.name}: {name}"


def test_the_overview_counts_days_in_the_readers_zone(api):
    api.run_command("make", source="codex", timestamp="2026-03-01T23:30:00Z")
    failure = {"tool_name": "Bash", "tool_input": {"command": "make"}, "error": "Exit code 2"}
    api.observe(failure, hook="post_tool_failure", session="s2")
    api.run_command("ls", project="blog", session="s3", source="gemini")

    in_utc = api.get("/overview", project="shop")
    assert in_utc["counts"]["observation"] == 2
    assert [agent["source"] for agent in in_utc["agents"]] == ["", "codex"]
    assert in_utc["agents"][1]["lastCaptureAt"].startswith("2026-03-01T23:30")
    assert in_utc["activity"][-2:] == [
        {"day": "2026-03-01", "observations": 1, "errors": 0},
        {"day": "2026-03-02", "observations": 1, "errors": 1},
    ]
    assert api.get("/overview", project="shop", utcOffset=60)["activity"][-1]["observations"] == 2

    api.advance(days=90)
    assert api.get("/overview")["activity"][-1]["day"] == "2026-03-02"


def test_folders_join_by_path_and_by_shared_concepts(api):
    files = ["src/main/cart/cart.py", "tests/test_cart.py", "docs\\pay.md", "/etc/hosts", "a.txt"]
    for file in files:
        api.remember(f"About {file}", files=[file], project="shop")
    api.remember("Elsewhere", files=["posts/one.md"], project="blog")

    top = api.get("/folders", project="shop")
    assert {node["path"] for node in top["nodes"]} == {"", "src/main/cart", "tests", "docs", "/etc"}
    assert top["links"] == [{"source": "src/main/cart", "target": "tests", "concepts": ["cart"]}]
    assert top["contents"][-1] == {"path": "a.txt", "mentions": 1, "isFolder": False}

    inside = api.get("/folders", project="shop", path="src/main/cart")
    assert inside["trail"] == ["", "src/main/cart"]
    assert [node["path"] for node in inside["elsewhere"]] == ["tests"]
    [record] = api.get("/folders/records", project="shop", file="docs\\pay.md")["records"]
    assert record["title"] == "About docs\\pay.md"
    api.get("/folders", project="shop", path="posts", expect=404)


def test_a_step_is_found_by_id_or_by_position(api):
    api.run_command("make", "ok", timestamp="2026-03-02T08:00:00Z")
    failed = api.run_command(
        "make test", "Exit code 2\nError: no", timestamp="2026-03-02T08:01:00Z"
    )

    step = api.get("/replay/step", id=failed["observationId"])
    assert (step["position"], step["total"], step["errorPositions"]) == (1, 2, [1])
    assert step["call"]["exitCode"] == 2
    assert api.get("/replay/step", sessionId="s1")["call"]["command"] == "make"
    assert api.get("/replay/step", sessionId="s1", position=99)["position"] == 1
    assert "sessionId" in api.get("/replay/step", expect=400)["error"]


def test_a_file_has_its_records_however_they_spell_it_and_names_their_session(api):
    api.observe({"prompt": "Round the total"}, hook="prompt_submit")
    api.observe({"tool_name": "Edit", "tool_input": {"file_path": "/code/shop/src/cart.py"}})
    for file in ("./src/cart.py", "/code/shop/src/cart.py", "/elsewhere/src/cart.py"):
        api.remember(f"About {file}", files=[file], project="shop")

    [file] = api.get("/folders", project="shop", path="src")["contents"]
    records = api.get("/folders/records", project="shop", file=file["path"])["records"]
    assert file["mentions"] == len(records) == 3
    assert {each.get("sessionTitle") for each in records} == {"Round the total", None}
