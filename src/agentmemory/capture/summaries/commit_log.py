"""The commits of a session: as its commands announced them, and as git reported them."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from agentmemory.capture.git_work import GitWork
from agentmemory.capture.outcomes.commits import MadeCommit, commits_made
from agentmemory.capture.outcomes.outcome import Outcome
from agentmemory.capture.records import SHORT_SHA, Evidence, Observation
from agentmemory.common.paths import is_path, is_scratch, relative_path
from agentmemory.common.tool_calls import shell
from agentmemory.common.tool_calls.call import ToolCall
from agentmemory.common.tool_calls.step import Step

_NOT_A_PUSH = frozenset({"--dry-run", "-n", "--delete", "-d", "--tags"})
_UPDATED_BRANCH = re.compile(r"(?m)^ *(?:[+ ] *\w+\.{2,3}\w+|\* \[new branch\]) +\S+ -> ")


@dataclass(frozen=True)
class LoggedCommit:
    observation_id: str
    sha: str
    subject: str
    branch: str | None
    source: Evidence
    # None if nothing shows either way.
    pushed: bool | None = None


class CommitLog:
    """Give it every command that finished, in order."""

    def __init__(self) -> None:
        self._announced: list[LoggedCommit] = []
        self._last_push_at: datetime | None = None

    def add(self, observation: Observation, call: ToolCall, outcome: Outcome) -> bool:
        """Return whether the command announced a commit."""
        steps = shell.steps(call.command)
        made = project_commits(call, observation.cwd or "")
        if made and any(step.action == "git commit" and "--amend" in step.flags for step in steps):
            self._announced = self._announced[:-1]
        for each in made:
            if all(known.sha != each.sha for known in self._announced):
                branch = each.branch or None
                commit = LoggedCommit(observation.id, each.sha, each.subject, branch, "output")
                self._announced.append(commit)
        for step in steps:
            if step.action == "git push" and not step.flags & _NOT_A_PUSH:
                self._last_push_at = observation.timestamp
                if step in outcome.passed or _UPDATED_BRANCH.search(call.output):
                    self._announced = [_after_push(each, step, call) for each in self._announced]
        return bool(made)

    def commits(self, work: GitWork | None) -> list[LoggedCommit]:
        """Oldest first. Git's word wins; it cannot know what came after it was asked."""
        reported = work.commits if work else []
        pushed_since = work and self._last_push_at and self._last_push_at > work.reported_at
        commits = [
            LoggedCommit(
                each.observation_id,
                each.sha[:SHORT_SHA],
                each.subject,
                each.branch,
                "git",
                (each.pushed or None) if pushed_since else each.pushed,
            )
            for each in reported
            if not each.gone
        ]
        commits += [c for c in self._announced if not any(r.has_sha(c.sha) for r in reported)]
        # An observation's id begins with its time.
        return sorted(commits, key=lambda commit: commit.observation_id.rpartition("_")[0])


def project_commits(call: ToolCall, cwd: str) -> list[MadeCommit]:
    """The commits that a command announced, less those in a throwaway repository, as a test script
    makes. A commit has an empty branch if it was on none, or made outside `cwd`."""
    steps = shell.steps(call.command)
    committing = next((step for step in steps if step.action == "git commit"), None)
    if committing is None or any(step.action == "git init" and step.folder for step in steps):
        return []
    words, given = committing.words, call.arguments.get("workdir")
    folder = words[2].strip("'\"") if words[1] == "-C" else committing.folder or str(given or "")
    outside = is_path(folder) and relative_path(f"{folder}/", cwd) == f"{folder}/"
    if outside and is_scratch(folder):
        return []
    return [
        replace(made, branch="") if outside or made.branch == "detached HEAD" else made
        for made in commits_made(call)
    ]


def _after_push(commit: LoggedCommit, push: Step, call: ToolCall) -> LoggedCommit:
    """A push carries only the branch that it names, where it names one."""
    said = f"{' '.join(push.words)}\n{call.output}"
    names_one = len(push.targets - {"HEAD"}) > 1 or " -> " in call.output
    named = {word.removeprefix("refs/heads/") for word in re.split(r"[\s:+'\"]+", said)}
    is_carried = not names_one or not commit.branch or commit.branch in named
    return replace(commit, pushed=True) if is_carried else commit
