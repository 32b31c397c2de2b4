import pytest

from agentmemory.capture.summaries import closing_message
from tests.support.agent_work import Agent

CLOSING = """Perfect! Here's a summary:

**Refunds** now go through the `ledger`.

| File | Change |
|---|---|
| a | b |

## Next steps
- Email the customer
- [ ] Cover partial refunds

Let me know if you want more."""


@pytest.fixture
def agent(api):
    return Agent(api)


def narrative(api):
    return api.post("/summarize", sessionId="s1")["summary"]["narrative"]


def test_a_summary_says_what_a_successor_needs(api, agent):
    agent.asked("Work on issue 41. Keep the old API.")
    agent.runs("gh issue view 41", "title:\tRefunds skip the ledger\nstate:\tOPEN")
    agent.uses("Read", file_path="/code/shop/README.md")
    agent.uses("Write", file_path="/home/dev/.claude/plans/plan.md", content="Plan")
    agent.edits("src/refunds.py")
    agent.fails("git commit -m x", "Exit code 1\nerror: files are not formatted")
    agent.runs("ruff format")
    agent.runs("git commit -m x", "[refunds 4be19c2] Book refunds in the ledger")
    todos = [{"content": "Book", "status": "completed"}, {"content": "Docs", "status": "pending"}]
    agent.uses("TodoWrite", todos=todos)
    agent.edits("tests/test_refunds.py")
    agent.fails("pytest", "E   KeyError: 'currency'\n1 failed, 9 passed in 1s")
    agent.replies(CLOSING)
    agent.asked("thanks")
    agent.replies("You are welcome.")
    summary = api.post("/summarize", sessionId="s1")["summary"]
    assert summary["title"] == "#41: Refunds skip the ledger"
    assert summary["narrative"].splitlines() == [
        "Asked: “Work on issue 41. Keep the old API.”",
        "How it ended: “Refunds now go through the 'ledger'.”",
        "State: 1 commit, no push seen; the last `pytest` failed (1 failed, 9 passed).",
        "Still open:",
        "- the last `pytest` failed with “KeyError: 'currency'”",
        "- noted to do “Docs”",
        "- “Email the customer”",
        "- “Cover partial refunds”",
        "- edited after the last commit: tests/test_refunds.py",
        "Commits: 4be19c2 “Book refunds in the ledger”",
        "Changed: src/refunds.py, tests/test_refunds.py",
    ]


@pytest.mark.parametrize(
    ("passing", "still_open"),
    [
        ("pytest tests/test_b.py", True),
        ("ruff check", True),
        ("pytest tests/test_a.py -x", False),
        ("pytest tests", False),
        ("cd . && python -m pytest -q", False),
    ],
)
def test_only_a_run_that_covers_the_failure_settles_it(api, agent, passing, still_open):
    agent.fails("pytest tests/test_a.py", "E   KeyError: 'x'")
    agent.runs(passing, "3 passed")
    assert ("Still open" in narrative(api)) is still_open


def test_tasks_and_tickets_stay_open_until_they_are_closed(api, agent):
    agent.uses("TaskCreate", "Task #1 created", subject="Write the parser")
    agent.uses("TaskCreate", "Task #2 created", subject="Write the docs")
    agent.uses("TaskUpdate", taskId="1", status="completed")
    agent.uses("update_plan", plan=[{"step": "Release", "status": "in_progress"}])
    for number in (7, 8):
        agent.runs(f'gh issue create --title "Bug {number}"', f"https://x.example/issues/{number}")
    agent.runs("gh issue close 7")
    handover = api.post("/summarize", sessionId="s1")["summary"]["handover"]
    assert handover["todos"] == ["Release", "Write the docs", "filed issue 8, “Bug 8”"]


@pytest.mark.parametrize(
    ("options", "output", "title"),
    [
        ("--json additions,title", '{"additions": 85, "title": "Refunds"}', "#41: Refunds"),
        ("--json additions,title", '{"additions": 85, "ti', "Review 41"),
        ("--json body", '{"body": "Text"}', "Review 41"),
        ("--comments", "author:\tdev", "Review 41"),
        ("| tail -1", "View this on the web", "Review 41"),
    ],
)
def test_only_a_tickets_own_title_names_the_session(api, agent, options, output, title):
    agent.asked("Review 41")
    agent.runs(f"gh pr view 41 {options}", output)
    assert api.post("/summarize", sessionId="s1")["summary"]["title"] == title


def test_the_gist_keeps_whole_sentences():
    message = "Done. The cache is gone. It saved nothing.\n```\ncode\n```\n- One\n- Two"
    assert closing_message.gist(message, 100) == "The cache is gone. It saved nothing. One. Two."
    assert closing_message.gist(message, 30) == "The cache is gone."


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("All 12 tests pass. Added a cache. The branch is clean.", "Added a cache."),
        ("Committed as `4be19c2`. Lint is clean. It is 2 ahead of origin.", ""),
        (
            "Two tests still fail. It passes the id on.",
            "Two tests still fail. It passes the id on.",
        ),
        ("Added four new cases:\n| a |\n\nRenamed it to:\n| b |", "Added four new cases."),
        ("## Summary\n**Changes made:**\n- Split [a.py](/x/a.py)", "Split a.py."),
        (
            "It prints:\n```\nok\n```\nThe job now runs when:\n- idle",
            "The job now runs when: idle.",
        ),
    ],
)
def test_the_gist_leaves_out_passing_state_and_headings(message, kept):
    assert closing_message.gist(message, 200) == kept


def handover(api):
    return api.post("/summarize", sessionId="s1")["summary"]["handover"]


def test_a_commit_is_never_also_still_failing(api, agent):
    agent.fails("git commit -m x", "error: files are not formatted")
    agent.runs("git commit -m x 2>&1 | tail -3; git status", "[main 4be19c2] Round it")
    assert "Still open" not in narrative(api)
    agent.fails("git commit -m y && git push", "[main 5cf20d3] Tax\nfatal: no remote")
    assert "`git commit` failed" not in narrative(api).partition("Failed, then passed")[0]


@pytest.mark.parametrize(
    ("output", "is_open"),
    [
        ("On branch main\nnothing to commit, working tree clean", False),
        ('On branch main\nno changes added to commit (use "git add")', True),
    ],
)
def test_a_commit_with_nothing_to_do_leaves_nothing_open(api, agent, output, is_open):
    agent.fails("git commit -m x", "error: files are not formatted")
    agent.fails("git commit -m x", output)
    assert ("Still open" in narrative(api)) == is_open


def test_an_unknown_outcome_is_neither_passed_nor_still_failing(api, agent):
    agent.runs("pytest", "9 passed in 1s")
    agent.fails("pytest", "E   KeyError: 'x'\n1 failed in 1s")
    agent.runs("pytest 2>&1 | head -1", "collecting ...")
    agent.runs("git commit -m x", "[main 4be19c2] Round it")
    agent.runs("git push > /dev/null 2>&1; true")
    assert narrative(api) == "State: 1 commit, no push seen.\nCommits: 4be19c2 “Round it”"


def test_a_check_says_when_edits_followed_it_and_no_edit_is_called_a_fix(api, agent):
    for _ in range(3):
        agent.fails("pytest", "E   KeyError: 'x'")
        agent.edits("a.py")
    assert "“KeyError: 'x'”, before more edits" in narrative(api)
    agent.runs("pytest", "9 passed in 1s")
    agent.edits("b.py")
    assert narrative(api).splitlines() == [
        "State: the last `pytest` passed (9 passed), before the last edits.",
        "Changed: a.py, b.py",
        "Failed, then passed: `pytest` failed 3 times with “KeyError: 'x'”",
    ]


@pytest.mark.parametrize(
    ("failed", "then"),
    [("go test ./cart", "make test"), ("ruff check", "ruff format"), ("git push", "git pull")],
)
def test_a_failure_that_may_have_been_mended_is_not_called_open(api, agent, failed, then):
    agent.fails(failed, "error: no")
    assert "Still open" in narrative(api)
    agent.runs(then)
    assert "Still open" not in narrative(api)


def test_what_a_later_turn_may_have_done_is_no_longer_to_do(api, agent):
    agent.uses("TodoWrite", todos=[{"content": "Docs", "status": "pending"}])
    agent.edits("a.py")
    agent.replies(CLOSING)
    assert len(handover(api)["todos"]) == 3
    agent.asked("Do the rest of it, please")
    agent.edits("b.py")
    assert "outcome" not in handover(api)
    agent.replies("Wrote the rest.")
    assert handover(api)["todos"] == []


def test_the_account_is_of_the_last_work_and_not_of_a_later_commit(api, agent):
    agent.edits("a.py")
    agent.replies("The migration is under way.")
    agent.runs("./migrate.sh")
    agent.replies("The migration moved 40 rows.")
    agent.runs("git commit -m x", "[main 4be19c2] Migrate")
    agent.replies("It is in 4be19c2.")
    assert handover(api)["outcome"] == "The migration moved 40 rows."


def test_amended_and_throwaway_commits_and_other_branches_pushes_do_not_count(api, agent):
    agent.runs("git commit -m x", "[tax 1111111] Draft")
    agent.runs("git commit --amend -m y", "[tax 2222222] Final")
    agent.runs("cd /tmp/trial && git commit -m z", "[main 3333333] Trial")
    agent.runs("./test-commit-hook.sh", "[main (root-commit) 4444444] Fixture")
    agent.runs("git push origin main", "   aaaaaaa..bbbbbbb  main -> main")
    agent.runs("git push origin tax-2 syntax", "   aaaaaaa..ccccccc  tax-2 -> tax-2")
    note = handover(api)
    assert (note["commits"], note["branch"], note["pushed"]) == (["2222222 Final"], "tax", False)
    assert note["evidence"] == {"branch": "output", "commits": "output"}
    assert len(api.get("/commits")["commits"]) == 2
    agent.runs("git push -u origin tax")
    assert handover(api)["pushed"]


def test_changed_files_follow_a_rename_and_a_removal(api, agent):
    for name in ("src/old.py", "scratch.py", "my_scratch.py"):
        agent.edits(name)
    agent.runs("git mv src/old.py src/new.py && rm my_scratch.py")
    assert narrative(api).endswith("Changed: scratch.py, src/new.py")


def test_one_session_id_used_in_two_projects_does_not_mix_them(api):
    Agent(api).asked("Work on the alpha note please")
    Agent(api, project="blog").asked("Work on the beta note please")
    assert "beta" not in narrative(api) + api.post("/context", project="shop")["context"]


def test_context_as_of_a_past_moment_leaves_out_later_work(api, agent):
    agent.edits("before.py")
    moment = api.now().isoformat()
    agent.edits("after.py")
    agent.ends()
    told = api.post("/context", project="shop", asOf=moment)["context"]
    assert "before.py" in told
    assert "after.py" not in told
