"""Names a session's files as every clone and worktree of the project knows them."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from agentmemory.capture.projects.names import find_project
from agentmemory.capture.records import Session
from agentmemory.common.paths import is_path, normalize_path, relative_path
from agentmemory.core.workspace import Call

# Where tools keep further checkouts inside the main one, such as `.worktrees/tax`.
_WORKTREES = re.compile(r"(?:^|/)\.(?:[^/]+/)?worktrees/")
_LONGEST_PATH = 200


@dataclass(frozen=True, slots=True)
class Checkout:
    # Where the session began. Its observations name files relative to this.
    folder: str
    # The top of the checkout that it worked in, then those of the project's other known ones.
    tops: Sequence[str]

    @property
    def top(self) -> str:
        return self.tops[0]

    def project_path(self, path: str) -> str | None:
        """The path from the project's top, or None for a file outside the project."""
        path = path.replace("\\", "/")
        if path.startswith(("~", "$")) or len(path) > _LONGEST_PATH or not path.isprintable():
            return None
        if not is_path(path) and self.folder:
            path = self.folder.replace("\\", "/").rstrip("/") + "/" + path
        path = posixpath.normpath(path)
        # A worktree may lie inside the main checkout, so the longest top is tried first.
        for top in sorted(filter(None, self.tops), key=len, reverse=True):
            if is_path(path):
                path = relative_path(path, top)
        outside = is_path(path) or path.partition("/")[0] in (".", "..", ".git")
        return None if outside or _WORKTREES.search(path) else path


def checkout_of(call: Call, session: Session) -> Checkout:
    """Git's word for the top is best, then a known clone that holds the folder, then the folder."""
    project = find_project(call, session.project) if session.project else None
    known = [*filter(None, [session.worktree]), *(project.roots if project else [])]
    folder = normalize_path(session.cwd)
    holding = (
        top
        for top in known
        if f"{folder}/".startswith(f"{top}/") and not _WORKTREES.search(folder[len(top) :])
    )
    home = max(holding, key=len, default=folder)
    return Checkout(session.cwd, list(dict.fromkeys([session.worktree or home, home, *known])))
