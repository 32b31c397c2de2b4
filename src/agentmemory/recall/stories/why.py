"""Why a file is the way it is: the sessions, requests, commits and decisions behind it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from pydantic import AliasChoices, Field

from agentmemory.capture.git_work import GitWork, git_work_id
from agentmemory.capture.records import Commit, Observation
from agentmemory.common.clock import to_iso
from agentmemory.common.text import one_line
from agentmemory.common.tool_calls import shell
from agentmemory.core.inputs import Name, ProjectInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.memories.staleness import EDITS, caveats, stale_marks
from agentmemory.knowledge.mentions import entity_tag, mentioned
from agentmemory.recall.stories.episode import Episode, episode_of, session_commits
from agentmemory.recall.stories.file_names import FileNames, readings
from agentmemory.recall.stories.story import commit_line, ending, what_was_asked
from agentmemory.search.service import find
from agentmemory.store.query import ALL_STATES, SEARCHABLE, Query
from agentmemory.work.decisions.records import Decision

_MOST_SAVED, _MOST_CANDIDATES, _MOST_FILES = 8, 20, 900
# Commits and git's reports have no index by file, so the latest are read.
_LATEST_FROM_GIT = 2000
_ALL_TRACKED = re.compile(r"--all|-[a-z]*a[a-z]*")


class WhyInput(ProjectInput):
    path: Name = Field(
        validation_alias=AliasChoices("path", "file"),
        description="A file or folder: in full, from the project's root, or just its name.",
    )
    limit: int = Field(8, ge=1, le=100, description="The most requests and commits to list.")


@operation("GET /why", effect="read", tools=["memory_why"], tool_list="all", filters_by_agent=True)
def why(call: Call, request: WhyInput) -> Body:
    """Learn why a file is the way it is: the requests that changed it, how each ended, their
    commits, and the decisions and memories about it. Use it before changing code that looks odd."""
    forms = readings(request.path) or [request.path]
    projects = [request.project] if request.project else _projects(call)
    names = {project: _names_in(call, project) for project in projects}
    files = [
        _File(call, project, known, path)
        for project, known in names.items()
        for path in known.matches(forms)
    ]
    if len(files) > 1 and not request.project:
        # A global record's file shows in every project.
        files = [file for file in files if file.is_the_projects()] or files[-1:]
    if len(files) == 1:
        return ok(**files[0].account(request.limit))
    if not files:
        # A decision or a memory may name it in its text alone.
        unseen = _File(call, request.project, FileNames(call, request.project), forms[-1])
        alike = dict.fromkeys(path for known in names.values() for path in known.like(forms[-1]))
        return ok(**unseen.account(request.limit), similarPaths=list(alike)[:_MOST_CANDIDATES])
    candidates = [{"path": file.path, "project": file.project} for file in files]
    return ok(
        path=request.path,
        notice=f"{len(files)} files fit. Ask again with one of the candidates.",
        candidates=candidates[:_MOST_CANDIDATES],
    )


def _projects(call: Call) -> list[str | None]:
    kinds = (Observation, Commit, Memory, Decision)
    groups = (call.records.groups(kind, "project", Query(states=ALL_STATES)) for kind in kinds)
    return [*dict.fromkeys(each.name for found in groups for each in found if each.name)] or [None]


def _names_in(call: Call, project: str | None) -> FileNames:
    known = FileNames(call, project)
    known.learn_records((Observation, Memory, Decision), Query(project=project, states=ALL_STATES))
    latest = Query(project=project, limit=_LATEST_FROM_GIT)
    known.learn(path for each in call.records.stream(Commit, latest) for path in each.files or ())
    for work in call.records.stream(GitWork, latest):
        known.learn(known.path_of(change.path, work.session_id) for change in work.changes)
    return known


@dataclass(frozen=True)
class _File:
    """A file, or a folder of them."""

    call: Call
    project: str | None
    known: FileNames
    path: str

    def account(self, limit: int) -> Body:
        by_git = self._changes_by_git()
        sessions = self._sessions(by_git)
        changes = self._changes(sessions, by_git, limit)
        told = {line for change in changes for line in change.get("commits", ())}
        latest = Query(project=self.project, limit=_LATEST_FROM_GIT)
        others = [
            commit
            for commit in self.call.records.stream(Commit, latest)
            if self._is_in(commit) and commit_line(commit) not in told
        ]
        decisions, memories = self._saved()
        is_unknown = not (changes or others or decisions or memories)
        nothing = f"No captured session changed {self.path}, and nothing saved names it."
        return {
            **({"notice": nothing} if is_unknown else {}),
            "path": self.path,
            "project": self.project,
            "sessions": len(sessions),
            "changes": changes,
            "otherCommits": [commit_line(commit) for commit in others[:limit]],
            "decisions": decisions,
            "memories": memories,
        }

    def is_the_projects(self) -> bool:
        own = replace(self._tagged(), include_global=False, states=ALL_STATES, limit=1)
        kinds = (Observation, Memory, Decision)
        shared = replace(own, include_global=True)
        reader = self.call.records
        return any(reader.seqs(kind, own) for kind in kinds) or not any(
            reader.seqs(kind, shared) for kind in kinds
        )

    def _tagged(self) -> Query:
        paths = self.known.under(self.path)[:_MOST_FILES]
        tags = [f"file:{name}" for path in paths for name in self.known.names[path]]
        return Query(project=self.project, tags=tags or [f"file:{self.path}"], states=SEARCHABLE)

    def _edits_in(self, session_id: str) -> Query:
        """The same name may mean another file in a session that began in another folder."""
        names = [tag.removeprefix("file:") for tag in self._tagged().tags or ()]
        tags = [f"file:{name}" for name in names if self._is(name, session_id)]
        return replace(self._tagged(), tags=tags, types=EDITS, session_id=session_id)

    def _is(self, name: str, session_id: str | None = None) -> bool:
        return f"{self.known.path_of(name, session_id)}/".startswith(f"{self.path}/")

    def _is_in(self, commit: Commit) -> bool:
        return any(map(self._is, commit.files or ()))

    def _changes_by_git(self) -> list[Observation]:
        """The commands and edits to which git's reports credit a change of it."""
        reports = Query(project=self.project, limit=_LATEST_FROM_GIT)
        ids = [
            change.observation_id
            for work in self.call.records.stream(GitWork, reports)
            for change in work.changes
            if self._is(change.path, work.session_id)
        ]
        return self.call.records.find(Observation, Query(ids=ids, states=SEARCHABLE))

    def _sessions(self, by_git: Sequence[Observation]) -> list[str]:
        """Those that changed it, the latest first."""
        edits = replace(self._tagged(), types=EDITS)
        last = {
            group.name: group.latest
            for group in self.call.records.groups(Observation, "session", edits)
            if self.call.records.seqs(Observation, replace(self._edits_in(group.name), limit=1))
        }
        for event in by_git:
            last[event.session_id] = max(
                event.timestamp, last.get(event.session_id, event.timestamp)
            )
        return sorted(last, key=last.__getitem__, reverse=True)

    def _changes(self, sessions: list[str], by_git: list[Observation], limit: int) -> list[Body]:
        """The latest requests that changed it, and then the first, which often tells most."""
        found = [each for session in sessions[:limit] for each in self._work_in(session, by_git)]
        found.sort(key=lambda each: each[1].timestamp, reverse=True)
        if len(found) > limit > 1 or len(sessions) > limit > 1:
            *_, first = self._work_in(sessions[-1], by_git)
            found = [each for each in found if each[1].id != first[1].id][: limit - 1]
            found.append(first)
        return [self._change(*each) for each in found[:limit]]

    def _work_in(
        self, session_id: str, by_git: Sequence[Observation]
    ) -> Iterator[tuple[Episode, Observation]]:
        """Each episode of a session that changed it, with its last such event, the latest first."""
        edits, before = self._edits_in(session_id), None
        while True:
            events = [
                each
                for each in by_git
                if each.session_id == session_id and (before is None or each.timestamp < before)
            ]
            events += self.call.records.find(Observation, replace(edits, before=before, limit=1))
            if not events:
                return
            last = max(events, key=lambda event: event.timestamp)
            episode = episode_of(self.call.records, last)
            yield episode, last
            if (before := episode.start) is None:
                return

    def _change(self, episode: Episode, last: Observation) -> Body:
        asked, then = what_was_asked(episode)
        fields = {
            "timestamp": to_iso(last.timestamp),
            "sessionId": episode.session_id,
            "obsId": last.id,
            "author": last.author,
            "askedBefore": episode.request_before(),
            "asked": asked,
            "then": then,
            "agentSaid": ending(episode, last.timestamp),
            **self._commits_after(episode, last),
        }
        return {name: value for name, value in fields.items() if value}

    def _commits_after(self, episode: Episode, last: Observation) -> Body:
        """`commits` are known to hold it. `nextCommit` only came next, with its files unknown."""
        reader, session_id = self.call.records, episode.session_id
        during = {commit.id for commit in episode.commits}
        first = reader.first(
            Observation, replace(self._edits_in(session_id), after=episode.start, order="oldest")
        )
        since = min(last.timestamp, (first or last).timestamp)
        work = reader.get(GitWork, git_work_id(session_id))
        held: list[str] = []
        for commit in session_commits(reader, session_id, work):
            command = reader.get(Observation, commit.observation_id or "")
            made_at = command.timestamp if command else commit.linked_at
            if made_at < (since if commit.id in during else last.timestamp):
                continue
            holds = self._is_in(commit) if commit.files else self._is_staged_by(command)
            if holds:
                held.append(commit_line(commit))
            if made_at >= last.timestamp and holds is not False:
                return {"commits": held, "nextCommit": None if holds else commit_line(commit)}
        return {"commits": held}

    def _is_staged_by(self, command: Observation | None) -> bool | None:
        """Whether the line that made a commit staged it. None if the line does not show."""
        if command is None or (call := command.call) is None:
            return None
        steps = shell.steps(call.command)
        adds = [step for step in steps if step.action == "git add"]
        targets = [target for step in adds for target in step.targets]
        paths = [self.known.path_of(target, command.session_id) for target in targets]
        if any(self._is(path) or self.path.startswith(f"{path}/") for path in paths):
            return True
        # A path may be a pattern, or be given from a folder that the shell had moved to.
        is_open = any(
            set("*?${") & set(path) or path in (".", "..") or f"/{path}/" in f"/{self.path}/"
            for path in paths
        )
        flags = [word for step in steps if step.action == "git commit" for word in step.words]
        takes_all = any(map(_ALL_TRACKED.fullmatch, flags))
        is_listed = adds and all(step.targets for step in adds)
        return False if is_listed and not (is_open or takes_all) else None

    def _saved(self) -> tuple[list[Body], list[Body]]:
        reader, name = self.call.records, self.path.rpartition("/")[2]
        tagged = replace(self._tagged(), limit=_MOST_SAVED)
        decisions = reader.find(Decision, replace(tagged, states=ALL_STATES))
        memories = reader.find(Memory, tagged)
        naming = replace(tagged, tags=[entity_tag(name)], limit=4 * _MOST_SAVED)
        memories += [each for each in reader.find(Memory, naming) if self._is_named(each.content)]
        anywhere = replace(tagged, tags=None, limit=None)
        for hit in find(self.call, name, anywhere, kinds=[Decision], loose=True):
            if isinstance(hit.record, Decision) and self._is_named(hit.document.text):
                decisions.append(hit.record)
        memories = list({each.id: each for each in memories}.values())[:_MOST_SAVED]
        decisions = list({each.id: each for each in decisions}.values())[:_MOST_SAVED]
        marks = stale_marks(self.call, memories)
        return [
            _saved_item(each.id, each.created_at, " ".join([f"{each.title}.", *each.reasons()]))
            | ({"supersededBy": each.superseded_by} if each.superseded_by else {})
            for each in decisions
        ], [
            _saved_item(m.id, m.created_at, m.content, caveats(m, marks.get(m.id)))
            for m in memories
        ]

    def _is_named(self, text: str) -> bool:
        """A bare name counts only if no other file has it."""
        files = [entity.name for entity in mentioned(text) if entity.type == "file"]
        return any(
            self._is(name) or self.known.matches(readings(name)) == [self.path] for name in files
        )


def _saved_item(record_id: str, created_at: datetime, text: str, caveat: str = "") -> Body:
    return {"id": record_id, "timestamp": to_iso(created_at), "text": one_line(text, 400) + caveat}
