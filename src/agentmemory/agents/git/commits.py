"""The commits that were made in one checkout lately.

They come from its reflog, which tells a commit made here from one that was pulled or checked out.
"""

import re
import time
from typing import Any

from agentmemory.agents.git.process import Git

_REFLOG_ENTRIES = 200
_MOST_COMMITS = 30
_MOST_WALKED = 2000
_OLDEST_SECONDS = 24 * 3600
_MADE = re.compile(r"commit\b|revert:|cherry-pick:")
_REPLAYED = re.compile(r"(?:rebase|pull)\b[^:]*\((?:pick|continue|edit|squash|fixup)\):")
_SWITCHED = re.compile(r"checkout: moving from (\S+) to ")
_DETACHED = re.compile(r"[0-9a-f]{40,}")


def recent_commits(git: Git, branch: str | None) -> list[dict[str, Any]]:
    """Oldest first. `earlier` has the hashes that a commit had before it was rebased; `gone` marks
    one that no branch holds any more, as after `--amend` or `reset`."""
    commits: list[dict[str, Any]] = []
    by_authorship: dict[tuple[str, str], dict[str, Any]] = {}
    for sha, at, action, authored, subject, on_branch in reversed(_reflog(git, branch)):
        if _MADE.match(action):
            commit = {"sha": sha, "at": at * 1000, "subject": subject, "branch": on_branch}
            commits.append(commit)
            by_authorship[authored, subject] = commit
        elif _REPLAYED.match(action) and (original := by_authorship.get((authored, subject))):
            original.update(earlier=[*original.get("earlier", ()), original["sha"]], sha=sha)
    commits = commits[-_MOST_COMMITS:]
    if commits:
        _add_whereabouts(git, commits)
    return commits


def committed_paths(git: Git, shas: list[str]) -> dict[str, list[bytes]]:
    """The paths that each commit changed. A merge has none."""
    paths: dict[str, list[bytes]] = {}
    if not shas:
        return paths
    options = ("--no-walk=unsorted", "--no-renames", "--no-ext-diff", "--no-textconv", "--root")
    output = git.read("log", "-z", "--name-only", "--format=/%H", *options, *shas, "--", share=0.5)
    current: list[bytes] = []
    for item in output.items:
        if item.startswith(b"/"):  # No path in a repository does.
            current = paths.setdefault(item[1:].decode(), [])
        else:
            current.append(item if current else item.removeprefix(b"\n"))
    return paths


def _reflog(git: Git, branch: str | None) -> list[tuple[str, int, str, str, str, str | None]]:
    """Newest first: the hash, the time, what was done, the author's time, subject and branch."""
    layout = "--format=%H%n%gd%n%gs%n%at%n%<(300,trunc)%s"
    options = ("--walk-reflogs", f"--max-count={_REFLOG_ENTRIES}", "--date=unix")
    entries = []
    for item in git.read("log", "-z", layout, *options, "HEAD", "--", share=0.5).items:
        sha, selector, action, authored, subject = item.decode(errors="replace").split("\n", 4)
        at = int(selector.rpartition("{")[2].rstrip("}"))
        if at < time.time() - _OLDEST_SECONDS:
            break
        entries.append((sha, at, action, authored, subject.rstrip(), branch))
        if switched := _SWITCHED.match(action):
            branch = None if _DETACHED.fullmatch(switched[1]) else switched[1]
    return entries


def _add_whereabouts(git: Git, commits: list[dict[str, Any]]) -> None:
    shas = [commit["sha"] for commit in commits]
    unpushed = _outside(git, shas, "--remotes")
    if unpushed is None:
        return
    gone = _outside(git, shas, "--remotes", "--branches", "HEAD") if unpushed else None
    for commit in commits:
        commit["pushed"] = commit["sha"] not in unpushed
        commit["gone"] = commit["sha"] in (gone or ())


def _outside(git: Git, shas: list[str], *holders: str) -> set[str] | None:
    """Those of the commits that none of the holders contains. None if git could not say."""
    arguments = ("rev-list", f"--max-count={_MOST_WALKED}", *shas, "--not", *holders, "--")
    output = git.read(*arguments, separator=b"\n", share=0.4)
    found = {item.decode() for item in output.items}.intersection(shas)
    is_whole = len(output.items) < _MOST_WALKED or found == set(shas)
    return found if output.complete and is_whole else None
