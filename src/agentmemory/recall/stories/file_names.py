"""Finds the file that someone means among the names under which a project's records know it."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import unquote

from agentmemory.capture.projects.names import find_project
from agentmemory.capture.records import Session
from agentmemory.common.paths import folder_name, is_path, relative_path
from agentmemory.core.workspace import Call
from agentmemory.store.query import ALL_STATES, Query

# As editors, compilers, test runners and code hosts add them.
_POSITION = re.compile(r"(?::\d+(?:[:-]\d+)?:?|#L\d+(?:-L?\d+)?|\(\d+(?:,\d+)?\)|::[^/\\]+)$")
_HOME = re.compile(r"(?i)^(?:/root|(?:[a-z]:)?/(?:users|home)/[^/]+)(?=/)")
_LATEST_SESSIONS = 2000


def readings(typed: str) -> list[str]:
    """What a typed path may mean, the most literal first."""
    text = typed.strip().strip("\"'`")
    if text.lower().startswith("file://"):
        text = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(text[len("file://") :]))
    bare = _POSITION.sub("", text)
    # `@` marks a file in an agent's prompt, and `a/` or `b/` in a diff.
    forms = (text, bare, bare.removeprefix("@"), re.sub(r"^[ab]/", "", bare))
    return list(dict.fromkeys(_plain(form) for form in forms if form))


class FileNames:
    """One project's files by their path from the top of the repository.

    A record names a file from the folder in which its session began, or in full if it lies
    elsewhere. That folder may be another clone, or below the top.
    """

    def __init__(self, call: Call, project: str | None) -> None:
        self._project = project
        known = find_project(call, project) if project else None
        latest = Query(project=project, include_global=False, limit=_LATEST_SESSIONS)
        sessions = call.records.find(Session, latest) if project else []
        tops = [*(known.roots if known else ()), *(each.worktree or "" for each in sessions)]
        self._tops = sorted(map(_plain, set(filter(None, tops))), key=len, reverse=True)
        self._below = {each.id: self._subfolder(each.cwd) for each in sessions}
        starts = {_plain(each.cwd) for each in sessions if each.cwd and not self._below[each.id]}
        self._tops = sorted({*self._tops, *starts}, key=len, reverse=True)
        # For each path, the names that records use for it.
        self.names: dict[str, set[str]] = defaultdict(set)
        self._call = call

    def learn(self, names: Iterable[str]) -> None:
        """Take in names that are given from the top of the repository, or in full."""
        for name in names:
            self.names[self.path_of(name)].add(name)

    def learn_records(self, kinds: Iterable[type], scope: Query) -> None:
        reader = self._call.records
        below = [session for session, folder in self._below.items() if folder]
        for kind in kinds:
            counts = reader.file_counts(kind, scope)
            for session in below:
                its = Query(session_id=session, states=ALL_STATES)
                for group in reader.tag_counts(kind, "file:", its):
                    self.names[self.path_of(group.name, session)].add(group.name)
                    counts[group.name] = counts.get(group.name, 0) - group.count
            self.learn(name for name, count in counts.items() if count > 0)

    def path_of(self, name: str, session_id: str | None = None) -> str:
        path = _plain(name)
        if is_path(path):
            return self._from_top(path) or path
        return _plain(posixpath.join(self._below.get(session_id or "", ""), path))

    def matches(self, forms: Iterable[str]) -> list[str]:
        """The files or folders that the best of these readings fits."""
        paths = {part for path in self.names for part in _with_folders(path)}
        wanted = [(self._inside(form), is_path(form) or form[0] == "~") for form in forms]
        for fold in (str, str.casefold):
            for path, _ in wanted:
                if found := [each for each in paths if fold(each) == fold(path)]:
                    return sorted(found)
        for path, is_full in wanted:
            ending = f"/{path.casefold()}"
            if not is_full and (found := [p for p in paths if p.casefold().endswith(ending)]):
                return sorted([each for each in found if not is_path(each)] or found)
        return []

    def like(self, path: str) -> list[str]:
        """The files whose name holds this one's."""
        name = posixpath.basename(path).casefold()
        return [each for each in self.names if name and name in posixpath.basename(each).casefold()]

    def under(self, path: str) -> list[str]:
        """The file at this path, or the files in this folder."""
        return [each for each in self.names if each == path or each.startswith(f"{path}/")]

    def _inside(self, path: str) -> str:
        """A full path in an unknown clone is read from the folder that has the project's name."""
        if not (is_path(path) or path.startswith("~/")):
            return path
        if inside := self._from_top(path):
            return inside
        for name in dict.fromkeys([*map(folder_name, self._tops), self._project]):
            if name and f"/{name}/" in path and path not in self.names:
                return path.partition(f"/{name}/")[2]
        return path

    def _from_top(self, path: str) -> str | None:
        for top in self._tops:
            root = _HOME.sub("~", top) if path.startswith("~") else top
            if (inside := relative_path(path, root)) != path:
                return inside
        return None

    def _subfolder(self, cwd: str) -> str:
        """Linked worktrees are often kept in a hidden folder, and each is a top of its own."""
        inside = self._from_top(f"{_plain(cwd)}/") if cwd else None
        return "" if inside is None or inside.startswith(".") else inside.rstrip("/")


def _plain(path: str) -> str:
    return posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))


def _with_folders(path: str) -> list[str]:
    return [path, *(path[:at] for at, letter in enumerate(path) if letter == "/" and at)]
