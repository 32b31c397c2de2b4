"""Decides whether a session made a change that git reported.

Git gives the time of each change, and the hook the time at which each tool call ended, both by
the developer's clock. So a change is the session's if one of its calls was running then, could
have made it, and no other session in the checkout has as good a claim.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from datetime import datetime
from enum import IntEnum
from itertools import takewhile

from agentmemory.capture.outcomes.commits import commits_made
from agentmemory.capture.records import Observation, Session
from agentmemory.common import events
from agentmemory.common.clock import to_millis
from agentmemory.common.paths import normalize_path
from agentmemory.common.tool_calls import shell
from agentmemory.common.tool_calls.call import ToolCall, ToolKind
from agentmemory.core.workspace import Call
from agentmemory.store.query import SEARCHABLE, Query

_MOST_CALLS = 500
_MOST_NEIGHBOURS = 8
# Calls that run side by side end in any order.
_SIDE_BY_SIDE = 5
# A call that ended later than this after a change was probably not running yet.
_LONGEST_CALL_MS = 120_000
# How much later than git's time a change may have been made. The reflog counts whole seconds.
_COMMIT_SLACK_MS = 1000
_FILE_SLACK_MS = 10
# Git's other commands move work around, whoever did it.
_GIT_EDITS = ("git mv", "git rm", "git apply")
_GIT_COMMITS = ("git commit", "git revert", "git cherry-pick", "git merge")
_FIXES = re.compile(r"fix|write|update|format|fmt|(?<!\S)-u\b")


class _Claim(IntEnum):
    NONE = 0
    POSSIBLE = 1
    NAMED = 2


_Evidence = Iterator[tuple[_Claim, Observation]]


class _Timeline:
    """One session's latest observations, oldest first."""

    def __init__(self, call: Call, session: Session, since: datetime) -> None:
        query = Query(session_id=session.id, states=SEARCHABLE, after=since, limit=_MOST_CALLS)
        found = call.workspace.store.records.find(Observation, query)
        self.observations = [each for each in reversed(found) if not each.bookkeeping]
        self._times = [to_millis(each.timestamp) for each in self.observations]
        cut_short = len(found) == _MOST_CALLS
        start = found[-1].timestamp if cut_short else max(since, session.started_at)
        self._known_from = to_millis(start)

    def around(self, moment: int, slack: int) -> Iterator[tuple[Observation, ToolCall, bool]]:
        """The calls that ended next, and for each whether it was the one under way."""
        if moment + slack < self._known_from:
            return
        first, last = bisect_left(self._times, moment), bisect_left(self._times, moment + slack)
        # Between a reply and the next prompt, it is the user who works.
        in_turn = list(takewhile(_is_in_turn, self.observations[last : last + _SIDE_BY_SIDE]))
        within_slack = self.observations[first:last]
        began_later = any(each.hook_type == events.PROMPT for each in within_slack)
        for place, observation in enumerate([*within_slack, *in_turn], start=first):
            if tool_call := observation.call:
                is_next = place <= last and self._times[place] - moment <= _LONGEST_CALL_MS
                yield observation, tool_call, is_next and not began_later


class Attribution:
    """Each method returns the session's observation that made the change, or None."""

    def __init__(self, call: Call, session: Session, since: datetime) -> None:
        self._own = _Timeline(call, session, since)
        active = Query(
            project=session.project, min_rank=to_millis(since), order="highest", limit=50
        )
        neighbours = [
            other
            for other in call.workspace.store.records.find(Session, active)
            if other.id != session.id and _shares_checkout(other, session)
        ]
        self._others = [_Timeline(call, other, since) for other in neighbours[:_MOST_NEIGHBOURS]]

    def of_commit(self, moment: int, sha: str, subject: str) -> Observation | None:
        def evidence(timeline: _Timeline) -> _Evidence:
            for observation, call, was_running in timeline.around(moment, _COMMIT_SLACK_MS):
                commits = any(step.action in _GIT_COMMITS for step in shell.steps(call.command))
                announced = any(sha.startswith(made.sha) for made in commits_made(call))
                if announced or (commits and _quotes(call.command, subject)):
                    yield _Claim.NAMED, observation
                elif was_running and (commits or _may_write(call.command)):
                    yield _Claim.POSSIBLE, observation

        return self._decide(evidence)

    def of_change(self, moment: int, path: str) -> Observation | None:
        """`path` is relative to the checkout."""

        def evidence(timeline: _Timeline) -> _Evidence:
            for observation, call, was_running in timeline.around(moment, _FILE_SLACK_MS):
                if _edits(observation, path):
                    yield _Claim.NAMED, observation
                elif was_running and _may_write(call.command):
                    named = path.rpartition("/")[2] in call.command
                    yield _Claim.NAMED if named else _Claim.POSSIBLE, observation

        return self._decide(evidence)

    def of_deletion(self, path: str) -> Observation | None:
        """A deleted file has no time, so a call must have named it or a folder that held it."""
        parts = path.split("/")
        names = {"/".join(parts[a:b]) for b in range(1, len(parts) + 1) for a in range(b)}

        def evidence(timeline: _Timeline) -> _Evidence:
            for observation in timeline.observations:
                call = observation.call if observation.type == ToolKind.COMMAND else None
                if _edits(observation, path) or (call and names & _removed_by(call.command)):
                    yield _Claim.NAMED, observation

        return self._decide(evidence)

    def _decide(self, evidence: Callable[[_Timeline], _Evidence]) -> Observation | None:
        claim, observation = max(
            evidence(self._own), key=lambda found: found[0], default=(_Claim.NONE, None)
        )
        rivals = (rival for other in self._others for rival, _ in evidence(other))
        return observation if claim and all(rival < claim for rival in rivals) else None


def _is_in_turn(observation: Observation) -> bool:
    return observation.hook_type not in (events.PROMPT, events.REPLY)


def _shares_checkout(other: Session, session: Session) -> bool:
    if other.author != session.author:
        return False
    if other.worktree:
        return other.worktree == session.worktree
    return f"{normalize_path(other.cwd)}/".startswith(f"{session.worktree}/")


def _edits(observation: Observation, path: str) -> bool:
    """Its files are relative to where its session began, which may be below the checkout's top."""
    return observation.type in (ToolKind.EDIT, ToolKind.WRITE) and any(
        f"/{path}".endswith(f"/{file}") or file.endswith(f"/{path}") for file in observation.files
    )


def _may_write(command: str) -> bool:
    return any(
        step.action in _GIT_EDITS
        if step.action.partition(" ")[0] in ("git", "gh", "glab")
        else not step.only_looks and (not step.is_check or _FIXES.search(" ".join(step.words)))
        for step in shell.steps(command)
    )


def _removed_by(command: str) -> set[str]:
    removers = ("rm", "mv", "git rm", "git mv", "unlink", "del", "Remove-Item", "Move-Item")
    return {
        word.strip("'\"").replace("\\", "/").removeprefix("./").rstrip("/")
        for step in shell.steps(command)
        if step.action in removers
        for word in step.words[1:]
    }


def _quotes(command: str, subject: str) -> bool:
    """Whether the command holds the subject, however the shell needed it escaped."""
    letters, given = (re.sub(r"\W", "", text) for text in (subject[:100], command[:20_000]))
    return bool(letters) and letters in given
