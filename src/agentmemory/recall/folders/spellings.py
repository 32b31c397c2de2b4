"""Capture names a file from its project's top. People and models also write `./a` or `/code/a`."""

from agentmemory.capture.projects.names import find_project
from agentmemory.capture.records import Session
from agentmemory.common.paths import is_path, relative_path
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query

_SESSIONS_READ = 50


class Spellings:
    def __init__(self, call: Call, project: str | None) -> None:
        known = find_project(call, project) if project else None
        sessions = call.records.find(Session, Query(project=project, limit=_SESSIONS_READ))
        tops = {*(known.roots if known else ()), *(each.worktree or each.cwd for each in sessions)}
        # Longest first: a worktree may lie inside the main checkout.
        self._tops = sorted(filter(None, tops), key=len, reverse=True)

    def usual(self, path: str) -> str:
        if not is_path(path):
            return path.removeprefix("./").removeprefix(".\\")
        return next(
            (inside for top in self._tops if (inside := relative_path(path, top)) != path), path
        )
