from tests.support.agent_work import Agent

SHA = "4be19c2" + "0a" * 16 + "f"


def session(api, session_id="s1"):
    return next(each for each in api.get("/sessions")["sessions"] if each["id"] == session_id)


def test_start_and_end_repeat_freely_and_work_reopens(api):
    started = api.post("/session/start", sessionId="s1", project="shop", cwd="/x", title=None)
    assert (started["session"]["status"], started["context"]) == ("active", "")
    agent = Agent(api)
    agent.asked("Fix the login")
    agent.ends()
    agent.ends()
    assert session(api)["status"] == "completed"
    agent.edits("auth.py")
    assert session(api)["status"] == "active"
    assert "endedAt" not in session(api)
    again = api.post("/session/start", sessionId="s1", project="other", title="New")["session"]
    assert (again["observationCount"], again["project"]) == (2, "shop")
    assert (again["startedAt"], again["firstPrompt"]) == (
        started["session"]["startedAt"],
        "Fix the login",
    )


def test_ending_an_unknown_session_leaves_no_stub(api):
    assert api.post("/session/end", sessionId="never")["success"]
    assert api.get("/sessions")["sessions"] == []


def test_an_idle_session_closes_itself_and_feeds_the_next_context(api):
    idle = Agent(api)
    idle.asked("Move the cart to Redis")
    idle.edits("cart.py")
    api.advance(days=1)
    Agent(api, "busy", "blog").asked("Still here")
    api.run_jobs()
    closed = session(api)
    assert (closed["status"], closed["endedAt"]) == ("completed", closed["updatedAt"])
    assert closed["summary"]["filesModified"] == ["cart.py"]
    assert session(api, "busy")["status"] == "active"
    told = api.post("/session/start", sessionId="s2", project="shop")["context"]
    assert "Move the cart to Redis" in told
    assert "Still here" not in told


def test_a_clock_years_ahead_does_not_keep_a_session_open(api):
    api.run_command("make", timestamp="2099-01-01T00:00:00Z")
    api.advance(days=1)
    api.run_jobs()
    assert session(api)["status"] == "completed"


def test_sessions_page_and_filter(api):
    for number in range(5):
        Agent(api, f"s{number}", "shop" if number else "blog").asked("Hello")
    listed = api.get("/sessions", project="shop", limit=2, offset=1)
    assert ([each["id"] for each in listed["sessions"]], listed["total"]) == (["s3", "s2"], 4)
    assert api.tool("memory_sessions_list")["total"] == api.get("/replay/sessions")["total"] == 5


def test_a_commit_seen_in_output_merges_with_the_git_hooks_account(api):
    Agent(api).runs("git commit -m x", "[main 4be19c2] Round totals\n 1 file changed")
    linked = api.post("/session/commit", sessionId="s1", sha=SHA, author="dev", files=["a.py"])
    assert (
        linked["commit"].items()
        >= {
            "sha": SHA,
            "shortSha": "4be19c2",
            "branch": "main",
            "message": "Round totals",
            "author": "dev",
            "sessionIds": ["s1"],
        }.items()
    )
    assert session(api)["commitShas"] == [SHA]
    assert [each["sha"] for each in api.tool("memory_commits", branch="main")["commits"]] == [SHA]
    assert api.get("/commits", branch="other")["commits"] == []
    for spelling in (SHA, "4BE19C2"):
        assert api.tool("memory_commit_lookup", sha=spelling)["sessions"][0]["id"] == "s1"
    api.get("/session/by-commit", sha="4be19c2ff", expect=404)


def test_a_written_summary_leads_and_outlives_later_work(api):
    agent = Agent(api)
    agent.asked("Speed up the search page")
    api.post("/session/commit", sessionId="s1", summary="The index on orders was missing.")
    agent.edits("db/schema.sql")
    agent.ends()
    narrative = session(api)["summary"]["narrative"]
    assert narrative == "The index on orders was missing.\nChanged: db/schema.sql"
    assert "index on orders" in api.post("/context", project="shop")["context"]


def test_a_commit_request_must_say_something(api):
    assert "sha" in api.post("/session/commit", sessionId="s1", expect=400)["error"]
    assert "sessionId" in api.post("/session/commit", summary="Done", expect=400)["error"]
    api.post("/summarize", sessionId="s1", expect=404)
    api.post("/session/start", sessionId="s1")
    assert "no observations" in api.post("/summarize", sessionId="s1", expect=400)["error"]


def test_a_forgotten_observation_leaves_everything_made_from_it(api):
    agent = Agent(api)
    secrets = [agent.asked("Deploy to wombat9"), agent.fails("make deploy", "Error: wombat9 down")]
    agent.runs("npm ci")
    agent.runs("make deploy")
    secrets.append(agent.runs("git commit -m x", "[main 4be19c2] Name wombat9"))
    agent.ends()
    assert api.get("/fixes")["total"] == 1
    api.post("/forget", sessionId="s1", observationIds=secrets)
    for _ in ("at once", "after the summary is made again"):
        replies = [
            api.get("/export"),
            api.get("/replay/load", sessionId="s1"),
            api.get("/profile", project="shop"),
            api.post("/timeline", sessionId="s1"),
            api.post("/context", project="shop"),
        ]
        assert "wombat9" not in str(replies)
        api.run_jobs()
    assert session(api)["observationCount"] == session(api)["summary"]["observationCount"] == 2
