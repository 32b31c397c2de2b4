"""The state of a checkout, as the hook sends it when a session starts and when a turn ends.

It says what changed and when, not who did it: the server works that out. A part that git could
not give in time is left out, and so stays unknown.
"""

import os
import stat
import time
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agentmemory.agents.git.commits import committed_paths, recent_commits
from agentmemory.agents.git.process import Git
from agentmemory.common.project_identity import Checkout
from agentmemory.common.tool_calls.exclusions import is_excluded

_MOST_FILES = 200
# Of a longer list of changes, the latest are sent.
_MOST_EXAMINED = 2000
_MOST_OF_A_COMMIT = 50
_MOST_BRANCHES = 100
_LARGEST_READ = 512 * 1024
_TRUNKS = ("main", "master", "trunk", "develop")
# Of the time, kept for looking at the files that git named.
_FILES_SHARE = 0.2


def git_report(checkout: Checkout, excluded: Sequence[str], seconds: float) -> dict[str, Any]:
    """Takes about `seconds` at most. Excluded paths are neither opened nor named."""
    deadline = time.monotonic() + seconds
    git = Git(checkout.root, deadline - seconds * _FILES_SHARE)
    branch = checkout.branch or _current_branch(git)
    commits = recent_commits(git, branch)
    committed = committed_paths(git, [c["sha"] for c in reversed(commits) if not c.get("gone")])
    unmerged = _unmerged_branches(git, checkout)
    dirty, complete = _dirty_paths(git)
    for commit in commits:
        names = map(_text, committed.get(commit["sha"], [])[:_MOST_OF_A_COMMIT])
        commit["files"] = [name for name in names if not is_excluded(name, excluded)]
    paths = dict.fromkeys(dirty, True)
    for path in (path for of_commit in committed.values() for path in of_commit):
        paths.setdefault(path, False)
    files = _latest_files(checkout.root, paths, excluded, deadline)
    listed = {file["path"] for file in files}
    return {
        "branch": branch,
        "commits": commits,
        "files": files,
        "allFiles": complete
        and all(name in listed or is_excluded(name, excluded) for name in map(_text, dirty)),
        "unmerged": unmerged,
    }


def _current_branch(git: Git) -> str | None:
    """For a repository that keeps its references in a table, not in files."""
    names = git.read("symbolic-ref", "-q", "HEAD", separator=b"\n", share=0.3).items
    return _text(names[0]).removeprefix("refs/heads/") if names else None


def _dirty_paths(git: Git) -> tuple[list[bytes], bool]:
    """The paths that differ from the last commit, and whether that is all of them."""
    options = git.without_filters()
    if options is None:
        return [], False
    details = ("--no-renames", "--ignore-submodules=all", "--untracked-files=all")
    output = git.read(*options, "status", "--porcelain", "-z", *details)
    # A folder is listed only when it is a repository of its own.
    return [item[3:] for item in output.items if not item.endswith(b"/")], output.complete


def _latest_files(
    root: Path, paths: dict[bytes, bool], excluded: Sequence[str], deadline: float
) -> list[dict[str, Any]]:
    """When each file last changed, and a mark that differs whenever its content does."""
    examined = []
    for path in list(paths)[:_MOST_EXAMINED]:
        if time.monotonic() > deadline:
            break
        examined.append((*_examine(root / os.fsdecode(path), root), path))
    examined.sort(key=lambda entry: -entry[0])
    files: list[dict[str, Any]] = []
    for at, status, path in examined:
        if len(files) == _MOST_FILES or time.monotonic() > deadline:
            break
        if not is_excluded(_text(path), excluded):
            mark = status and _mark(root / os.fsdecode(path), status)
            files.append({"path": _text(path), "at": at, "mark": mark, "dirty": paths[path]})
    return files


def _examine(file: Path, root: Path) -> tuple[int, os.stat_result | None]:
    """The time of the last change in milliseconds. A deleted file has only its folder's."""
    for place in (file, *file.parents[: len(file.parts) - len(root.parts)]):
        try:
            status = place.lstat()
        except OSError:
            continue
        # Moving a file keeps the time of its content.
        at = max(status.st_mtime_ns, status.st_ctime_ns) // 1_000_000
        return at, status if place is file else None
    return 0, None


def _mark(file: Path, status: os.stat_result) -> str:
    if stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_READ:
        try:
            return f"{status.st_size}-{zlib.crc32(file.read_bytes())}"
        except OSError:
            pass  # Its size and time will do.
    return f"{status.st_size}-{status.st_mtime_ns}"


def _unmerged_branches(git: Git, checkout: Checkout) -> list[str] | None:
    """The local branches whose work is not in this checkout. None if git could not say."""
    layout = "--format=%(refname)%00%(symref)%00%(upstream:track,nobracket)%00%(worktreepath)"
    listing = ("for-each-ref", "--sort=-committerdate", f"--count={_MOST_BRANCHES}")
    every = git.read(
        *listing, layout, "refs/heads", "refs/remotes/*/HEAD", separator=b"\n", share=0.25
    )
    ahead = git.read(
        *listing,
        "--format=%(refname)",
        "--no-merged=HEAD",
        "refs/heads",
        separator=b"\n",
        share=0.3,
    )
    if not (every.complete and ahead.complete):
        return None
    rows = [row for item in every.items if len(row := _text(item).split("\0")) == 4]
    trunks = {*_TRUNKS, *(target.split("/", 3)[-1] for _, target, _, _ in rows)}
    with_commits = set(map(_text, ahead.items))
    branches = []
    for reference, _, tracking, worktree in rows:
        name = reference.removeprefix("refs/heads/")
        # A branch that the remote has deleted was most likely merged there, by squashing.
        if name in (reference, checkout.branch) or name in trunks or tracking == "gone":
            continue
        if reference in with_commits or (worktree and _is_new(checkout, reference)):
            branches.append(name)
    return branches


def _is_new(checkout: Checkout, reference: str) -> bool:
    """Whether nothing was committed on a branch yet, so that all its work is in its worktree."""
    try:
        with (checkout.shared_folder / "logs" / reference).open("rb") as log:
            entries = log.read(2000).splitlines()
    except OSError:
        return False
    name = reference.removeprefix("refs/heads").encode()
    return len(entries) == 1 and b"Created from" in entries[0] and not entries[0].endswith(name)


def _text(data: bytes) -> str:
    return data.decode(errors="replace")
