"""Asking git: what it reports, and what asking must never do."""

import json
import os
import subprocess
import sys

import pytest

from agentmemory.agents.git.report import git_report
from agentmemory.common.project_identity import find_checkout
from agentmemory.common.tool_calls.exclusions import excluded_paths
from tests.support.git import git, make_shop, shell

pytestmark = pytest.mark.skipif(os.name == "nt", reason="The scenarios are POSIX shell lines")


@pytest.fixture
def shop(tmp_path):
    return make_shop(tmp_path / "shop")


def report(folder, seconds=30):
    return git_report(find_checkout(str(folder)), excluded_paths(""), seconds)


def dirty(found):
    return sorted(file["path"] for file in found["files"] if file["dirty"])


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_it_names_changed_new_and_deleted_files_however_they_are_spelled(shop):
    shell(shop, "echo x >> cart.py; rm tax.py; mkdir 'new dir'; echo x > 'new dir/é \"q\".py'")
    shell(shop, "ln -s /nowhere link; git init -q vendored")
    found = report(shop)
    assert dirty(found) == ["cart.py", "link", 'new dir/é "q".py', "tax.py"]
    assert [file["path"] for file in found["files"] if not file["mark"]] == ["tax.py"]
    assert (found["branch"], found["allFiles"]) == ("main", True)


def test_excluded_paths_are_not_named(shop):
    shell(shop, "echo A=1 > .env; echo k > tls.pem; git add tls.pem; git commit -m Keys")
    found = report(shop)
    assert found["allFiles"]
    assert ".env" not in json.dumps(found)
    assert "tls.pem" not in json.dumps(found)


def test_only_commits_made_here_are_reported(shop):
    shell(shop.parent, "git clone origin.git other")
    shell(shop.parent / "other", "git commit --allow-empty -m Theirs; git push")
    shell(shop, "git checkout -b tax; echo x >> tax.py; git commit -am Ours")
    first = git(shop, "rev-parse", "HEAD").strip()
    shell(shop, "git pull --rebase origin main; git checkout main")
    start, ours = report(shop)["commits"]
    assert (start["subject"], start["pushed"]) == ("Start", True)
    assert (ours["subject"], ours["branch"], ours["files"]) == ("Ours", "tax", ["tax.py"])
    assert (ours["sha"], ours["earlier"]) == (git(shop, "rev-parse", "tax").strip(), [first])
    assert (ours["pushed"], ours["gone"]) == (False, False)


def test_a_repository_with_no_commit_still_gives_its_branch_and_files(tmp_path):
    shell(tmp_path, "git init -b first; echo x > a.py")
    found = report(tmp_path)
    assert (found["branch"], found["commits"], dirty(found)) == ("first", [], ["a.py"])


def test_unmerged_branches_leave_out_the_trunk_and_what_the_remote_deleted(shop):
    for name in ("open", "merged", "squashed"):
        shell(shop, f"git checkout -b {name} main; git commit --allow-empty -m {name}")
    shell(shop, "git push -u origin squashed; git push origin :squashed; git branch idle main")
    shell(shop, "git worktree add -b fresh ../fresh main")
    shell(shop, "git checkout main; git commit --allow-empty -m Later; git checkout -b here merged")
    assert sorted(report(shop)["unmerged"]) == ["fresh", "open"]


def test_no_program_that_the_repository_names_is_run_and_the_index_is_left_alone(shop, tmp_path):
    spy = script(tmp_path / "spy", f"echo ran >> {tmp_path}/ran; cat")
    shell(
        shop,
        "echo '*.py filter=a.b diff=x' > .gitattributes; echo '*.md filter=c' >> .gitattributes",
    )
    script(shop / ".git/hooks/post-index-change", f"echo ran >> {tmp_path}/ran")
    for key in ("core.fsmonitor", "core.pager", "filter.a.b.clean", "filter.c.process"):
        git(shop, "config", key, spy)
    for key in ("diff.x.textconv", "diff.external", "gpg.program"):
        git(shop, "config", key, spy)
    for key in ("filter.a.b.required", "log.showSignature"):
        git(shop, "config", key, "true")
    # Of the same size, so that only reading them shows whether they changed.
    shell(shop, "touch -t 203001010000 README.md cart.py; echo '# xat.py' > tax.py")
    index = (shop / ".git/index").read_bytes()

    assert dirty(report(shop)) == [".gitattributes", "tax.py"]
    assert not (tmp_path / "ran").exists()
    assert (shop / ".git/index").read_bytes() == index
    git(shop, "config", "--unset", "filter.c.process")
    shell(shop, "git status < /dev/null")
    assert (tmp_path / "ran").exists()


def test_the_callers_git_variables_and_a_git_in_the_checkout_are_ignored(shop, monkeypatch):
    script(shop / "git", "touch ran")
    monkeypatch.chdir(shop)
    monkeypatch.setenv("PATH", f".{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GIT_DIR", str(shop.parent / "origin.git"))
    assert dirty(report(shop)) == ["git"]


@pytest.mark.parametrize("body", [None, "exit 128", "exec /bin/sleep 600"])
def test_with_git_missing_failing_or_hung_the_branch_is_all_that_is_known(
    shop, tmp_path, monkeypatch, body
):
    if body:
        script(tmp_path / "git", body)
    monkeypatch.setenv("PATH", str(tmp_path))
    nothing = {"commits": [], "files": [], "allFiles": False, "unmerged": None}
    assert report(shop, seconds=0.3) == {"branch": "main", **nothing}


def test_a_flood_of_changes_gives_a_short_report_that_says_it_is_not_whole(shop):
    for number in range(1500):
        (shop / f"{number}{'x' * 200}").touch()
    found = report(shop)
    assert (len(found["files"]), found["allFiles"]) == (200, False)


def test_other_events_get_the_branch_without_loading_any_of_this(shop):
    code = (
        "import sys; from agentmemory.agents import hook; "
        "payload = {'cwd': sys.argv[1], 'tool_name': 'Read'}; "
        "given = hook.Invocation(hook.HOSTS['claude-code'], 'PostToolUse', payload, 0); "
        "event = hook.body_of(given, given.event(), {}); "
        "print(event['git']['branch'], 'agentmemory.agents.git' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, shop], text=True) == "main False\n"
