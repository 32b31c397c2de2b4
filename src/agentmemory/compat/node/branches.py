"""What Node says of the checkout around a folder, for repositories that sessions have worked in."""

import os
import time

from pydantic import Field

from agentmemory.agents.git.process import Git
from agentmemory.capture.projects.names import resolve_project
from agentmemory.capture.records import Session
from agentmemory.common.errors import UnavailableError
from agentmemory.common.project_identity import Checkout, identify_project
from agentmemory.compat.node.places import require_checkout
from agentmemory.core.inputs import Input, Limit, Name
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query

_GIT_SECONDS = 10


class FolderInput(Input):
    cwd: Name = Field(description="A folder in a project's checkout.")


@operation("GET /branch/detect", effect="read", admin=True)
def branch_detect(call: Call, request: FolderInput) -> Body:
    """Name the branch, worktree and main repository of a folder."""
    checkout = require_checkout(call, "cwd", request.cwd)
    return ok(
        isWorktree=checkout.is_linked,
        branch=checkout.branch,
        topLevel=str(checkout.root),
        mainRepoRoot=_main_root(checkout),
        gitDir=_ask_git(checkout, "rev-parse", "--absolute-git-dir")[0],
        commonDir=str(checkout.shared_folder),
    )


@operation("GET /branch/worktrees", effect="read", admin=True)
def branch_worktrees(call: Call, request: FolderInput) -> Body:
    """List the worktrees of a folder's repository."""
    checkout = require_checkout(call, "cwd", request.cwd)
    worktrees: list[Body] = []
    for line in _ask_git(checkout, "worktree", "list", "--porcelain"):
        label, _, value = line.partition(" ")
        if label == "worktree":
            worktrees.append({"path": value, "head": "", "branch": "", "bare": False})
        elif label in ("HEAD", "branch"):
            worktrees[-1][label.lower()] = value.removeprefix("refs/heads/")
        elif label == "bare":
            worktrees[-1]["bare"] = True
    return ok(worktrees=worktrees)


class SessionsInput(FolderInput):
    limit: Limit = 500


@operation("GET /branch/sessions", effect="read", admin=True, filters_by_agent=True)
def branch_sessions(call: Call, request: SessionsInput) -> Body:
    """List the sessions of a folder's project, from all its worktrees, newest first."""
    checkout = require_checkout(call, "cwd", request.cwd)
    identity = identify_project(str(checkout.root), checkout=checkout)
    project = resolve_project(call, identity, register=False)
    query = Query(project=project, include_global=False, limit=request.limit)
    return ok(
        sessions=[session.public() for session in call.records.find(Session, query)],
        projectRoot=_main_root(checkout),
        branch=checkout.branch,
        isWorktree=checkout.is_linked,
    )


def _main_root(checkout: Checkout) -> str | None:
    return identify_project(str(checkout.root), checkout=checkout).root


def _ask_git(checkout: Checkout, *arguments: str) -> list[str]:
    output = Git(checkout.root, time.monotonic() + _GIT_SECONDS).read(*arguments, separator=b"\n")
    if not output.complete:
        raise UnavailableError(f"git gave no answer in {checkout.root}. Check that it runs there.")
    return [os.fsdecode(line) for line in output.items]
