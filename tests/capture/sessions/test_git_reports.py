"""Which of git's facts a session is credited with, in real repositories."""

import json
import os

import pytest

from agentmemory.agents.spool import Spool
from agentmemory.common.clock import system_clock
from tests.support.git import SessionInCheckout, git, make_shop, shell
from tests.support.hook import bash_event, claude_event, closed_port, run_hook, user_environment

pytestmark = pytest.mark.skipif(os.name == "nt", reason="The scenarios are POSIX shell lines")

REWRITE = "perl -pi -e 's/#/# new/'"


@pytest.fixture
def shop(tmp_path):
    return make_shop(tmp_path / "shop")


def started(api, folder, session="s1"):
    agent = SessionInCheckout(api, folder, session)
    agent.start()
    return agent


def credited(api, session="s1"):
    """The subjects of its commits, and its files."""
    work = api.get("/record", id=f"git_{session}")["record"]
    commits = [commit["subject"] for commit in work["commits"] if not commit["gone"]]
    return commits, sorted(change["path"] for change in work["changes"])


def test_a_quiet_commit_and_a_shell_edit_are_seen_and_add_no_observation(api, shop):
    agent = started(api, shop)
    agent.turn("Round the tax", f"{REWRITE} tax.py", "git commit -qam 'Round it'", "rm README.md")
    assert credited(api) == (["Round it"], ["README.md", "tax.py"])
    [commit] = api.get("/commits")["commits"]
    assert commit["sha"] == git(shop, "rev-parse", "HEAD").strip()
    assert (commit["source"], commit["branch"], commit["files"]) == ("git", "main", ["tax.py"])
    assert api.get("/observations", sessionId="s1")["total"] == 5


def test_a_session_follows_its_branch_and_worktree_but_not_a_step_into_another_project(api, shop):
    def place():
        [session] = [s for s in api.get("/sessions")["sessions"] if s["id"] == "s1"]
        return session["branch"], session["worktree"]

    agent = SessionInCheckout(api, shop)
    agent.prompt("No start was sent")
    assert place() == ("main", str(shop.resolve()))
    agent.does("git checkout -qb tax")
    agent.does("git checkout -q --detach")
    agent.send(bash_event(make_shop(shop.parent / "elsewhere" / "blog"), "ls"))
    assert place() == ("tax", str(shop.resolve()))


def test_what_was_changed_before_it_began_is_not_its_own_even_if_it_commits_that(api, shop):
    shell(shop, "echo x >> cart.py; echo x >> README.md; echo x > notes.txt")
    agent = started(api, shop)
    touch_all = "git stash -u && git stash pop && touch cart.py"
    agent.turn("Go on", touch_all, f"{REWRITE} README.md", "git add . && git commit -qm All")
    assert credited(api) == (["All"], ["README.md"])


def test_the_users_work_between_turns_and_pulled_work_are_not_its_own(api, shop):
    agent = started(api, shop)
    agent.turn("Look around", "ls")
    shell(shop, "echo x >> cart.py; git commit -am 'By hand'; echo x > notes.txt; rm README.md")
    shell(shop.parent, "git clone origin.git other")
    shell(shop.parent / "other", "echo x > theirs.py; git add .; git commit -m Theirs; git push")
    agent.turn("Update", "mkdir build", "git pull -q --no-rebase --no-edit", "git checkout -qb b")
    assert credited(api) == ([], [])


def test_the_users_edit_while_it_only_reads_or_tests_is_not_its_own(api, shop):
    agent = started(api, shop)
    agent.prompt("Check it")
    shell(shop, "echo x >> cart.py")
    agent.run("pytest", "3 passed")
    shell(shop, "echo x >> tax.py")
    agent.does("cat tax.py")
    agent.does("mkdir build")
    agent.replies()
    assert credited(api) == ([], [])


def test_two_sessions_in_one_checkout_each_get_their_own_and_neither_a_doubtful_change(api, shop):
    first, second = started(api, shop), started(api, shop, "s2")
    first.prompt("Work on the cart")
    second.prompt("Work on the tax")
    second.writes("tax.py")
    first.does(f"{REWRITE} cart.py")
    second.does("git commit -qm Tax tax.py")
    first.does("git commit -qm Cart cart.py")
    shell(shop, "echo x > generated.py")
    for agent in (first, second):
        agent.run("./generate")
    for agent in (first, second):
        agent.replies()
    assert credited(api) == (["Cart"], ["cart.py"])
    assert credited(api, "s2") == (["Tax"], ["tax.py"])


def test_a_commit_is_followed_through_an_amend_a_reset_and_a_later_push(api, shop):
    def pushed():
        commits = api.get("/record", id="git_s1")["record"]["commits"]
        return [commit["pushed"] for commit in commits if not commit["gone"]]

    agent = started(api, shop)
    agent.turn("Commit", "git commit -q --allow-empty -m Draft")
    agent.turn("Reword it", "git commit -q --allow-empty --amend -m Final")
    agent.turn("Try", "git commit -q --allow-empty -m Oops", "git reset -q HEAD~")
    assert (credited(api), pushed()) == ((["Final"], []), [False])
    agent.turn("Push", "git push -q")
    assert pushed() == [True]


def test_files_are_named_as_its_edits_are_from_a_subfolder_reached_by_a_link(api, shop, tmp_path):
    (shop / "web").mkdir()
    (tmp_path / "link").symlink_to(shop)
    agent = started(api, tmp_path / "link" / "web")
    agent.turn("Add a page", "echo x > page.html")
    assert credited(api) == ([], ["page.html"])


def test_a_projects_own_exclusions_and_its_capture_switch_hold(api, shop):
    agent = started(api, shop)
    api.post("/projects/configure", project="shop", excludedPaths=["private"])
    agent.turn("Make", "mkdir private; touch private/a b; git add .; git commit -qm Made")
    assert credited(api) == (["Made"], ["b"])
    assert api.get("/commits")["commits"][0]["files"] == ["b"]
    api.post("/projects/configure", project="shop", capture=False)
    agent.turn("More", "git checkout -qb wombat9; git commit -q --allow-empty -m wombat9")
    assert "wombat9" not in json.dumps(api.get("/export"))


def test_forgetting_a_command_takes_its_facts_for_good(api, shop):
    agent = started(api, shop)
    agent.turn("Go", "touch wombat9.py", "git commit -q --allow-empty -m wombat9", "touch kept.py")
    agent.end()
    found = api.get("/observations", sessionId="s1")["observations"]
    api.post("/forget", observationIds=[o["id"] for o in found if "wombat9" in o["title"]])
    agent.turn("Again", "./generate || true")
    agent.end()
    assert credited(api) == ([], ["kept.py"])
    assert "wombat9" not in json.dumps(api.get("/export"))
    started(api, shop, "s2").turn("Look", "mkdir build")
    api.post("/forget", sessionId="s1")
    assert "kept.py" not in json.dumps(api.get("/export"))


def test_the_facts_wait_in_the_spool_redacted(api, shop, user_home):
    token = "ghp_" + "a1B2" * 9
    with closed_port() as url:
        environment = user_environment(user_home, url)
        run_hook("claude-code", claude_event("SessionStart", shop), environment)
        command = f"{REWRITE} tax.py && git commit -qam 'Use {token}'"
        run_hook("claude-code", bash_event(shop, command, shell(shop, command)), environment)
        stop = claude_event("Stop", shop, last_assistant_message="Done.")
        run_hook("claude-code", stop, environment)
    assert token not in json.dumps([event for _, event in Spool(api.home).events()])
    shell(shop, "git checkout -b moved-on; echo x >> cart.py")
    api.time = system_clock()
    api.run_jobs()
    [subject], files = credited(api)
    assert (subject.startswith("Use "), files) == (True, ["tax.py"])
    assert api.get("/sessions")["sessions"][0]["branch"] == "main"


def test_a_summary_keeps_gits_facts_once_their_observations_have_expired(make_api, shop):
    api = make_api(AGENTMEMORY_OBSERVATION_RETENTION_DAYS=1)
    started(api, shop).turn("Add a file", "touch kept.py")
    api.advance(days=2)
    api.run_jobs()
    assert api.get("/observations", sessionId="s1")["total"] == 0
    api.run_command("make", cwd=str(shop))
    assert api.post("/summarize", sessionId="s1")["summary"]["filesModified"] == ["kept.py"]


def test_a_subagent_that_reads_an_excluded_file_does_not_move_its_session(api, shop):
    started(api, shop)
    git(shop, "worktree", "add", "-q", "../trial")
    SessionInCheckout(api, shop.parent / "trial").uses("Read", subagent="a1", file_path=".env")
    [session] = api.get("/sessions")["sessions"]
    assert (session["branch"], session["worktree"]) == ("main", str(shop.resolve()))
