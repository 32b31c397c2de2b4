"""Reads a session's observations, and gathers its requests, files, commits and failures."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from agentmemory.capture.git_work import GitWork
from agentmemory.capture.outcomes.outcome import Outcome, outcome_of
from agentmemory.capture.records import Evidence, Handover, Observation, Session
from agentmemory.capture.summaries import closing_message
from agentmemory.capture.summaries.commit_log import CommitLog, LoggedCommit
from agentmemory.capture.summaries.problems import Problems
from agentmemory.capture.summaries.todos import OpenItems, ticket_title
from agentmemory.common import events
from agentmemory.common.paths import is_scratch
from agentmemory.common.prompts import request_in
from agentmemory.common.text import one_line
from agentmemory.common.tool_calls import shell
from agentmemory.common.tool_calls.call import ToolCall, ToolKind
from agentmemory.common.tool_calls.step import Step
from agentmemory.core.budget import as_code

_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:[\\/]")
# Where agents keep their own plans and notes.
_HIDDEN_AT_HOME = re.compile(r"(?i)^(?:~|/root|(?:[a-z]:)?[\\/](?:users|home)[\\/][^\\/]+)[\\/]\.")
# "continue", "yes please" and "did you push?" steer a session but do not say what it is for.
_WORDS_IN_A_REQUEST = 5
_MOST_FILES = 100
_MOST_COMMITS = 100
# After these, an edit may be committed or undone with no line of output to say so.
_SETTLES_EDITS = ("git commit", "git stash", "git restore", "git checkout", "git reset")


@dataclass(frozen=True)
class Findings:
    handover: Handover
    files: list[str]
    decisions: list[str]
    concepts: list[str]
    # The observations whose text is in the above.
    source_ids: list[str]


@dataclass(frozen=True)
class _Check:
    observation_id: str
    text: str
    is_test: bool


@dataclass
class _Turn:
    # The latest that says what to do, which may be an earlier turn's.
    request: str | None = None
    reply: Observation | None = None
    used_tools: bool = False
    # It edited, or ran a command that does more than look.
    acted: bool = False
    # It did so with more than git, whose commits and pushes the note tells anyway.
    worked: bool = False
    edited: bool = False
    committed: bool = False
    planned: bool = False


class Outline:
    """Takes observations oldest first, in any number of goes."""

    def __init__(self) -> None:
        self.count = 0
        # The first observation that gave each request, path, note or concept.
        self._origins: dict[str, str] = {}
        self._asked: dict[str, None] = {}
        self._task: str | None = None
        self._files: Counter[str] = Counter()
        self._acted_at: datetime | None = None
        self._since_commit: dict[str, None] = {}
        self._concepts: Counter[str] = Counter()
        self._decisions: list[str] = []
        self._notable: list[str] = []
        self._routine: list[str] = []
        self._commits = CommitLog()
        self._problems = Problems()
        self._todos = OpenItems()
        self._check: _Check | None = None
        self._edited_since_check = False
        self._turn = _Turn()
        # The last turn that worked, or with none the last turn; and one on a later request.
        self._closing: _Turn | None = None
        self._later: _Turn | None = None
        self._next_steps: list[str] = []

    def read(self, observations: Iterable[Observation]) -> None:
        for observation in observations:
            if not observation.bookkeeping:
                self._add(observation)

    def findings(self, session: Session, work: GitWork | None) -> Findings:
        commits = self._commits.commits(work)[-_MOST_COMMITS:]
        by_git = {change.path: change.observation_id for change in work.changes} if work else {}
        edited = [path for path, _ in self._files.most_common()]
        files = sorted(dict.fromkeys([*edited, *by_git]), key=lambda f: bool(_ABSOLUTE.match(f)))
        note = self._handover(session, commits)
        # Git knows what is uncommitted only if it answered after the session last did anything.
        latest = work if work and (self._acted_at or work.reported_at) <= work.reported_at else None
        latest = latest if latest and (latest.all_dirty or latest.dirty) else None
        if latest:
            note.uncommitted = [path for path in files if latest.is_dirty(path)][:20]
        elif commits:  # With no commit in sight, the user may simply be committing by hand.
            note.uncommitted = list(self._since_commit)[:20]
        note.evidence = _evidence(session, note, commits, bool(files), by_git=bool(latest))
        files = files[:_MOST_FILES]
        decisions = self._decisions[-20:]
        concepts = [concept for concept, _ in self._concepts.most_common(12)]
        texts = [
            note.task,
            note.last_request,
            *note.asked,
            *note.notes,
            *note.todos,
            *note.uncommitted,
        ]
        sources = [
            *(
                self._origins.get(text) or by_git.get(text)
                for text in filter(None, [*texts, *files, *decisions, *concepts])
            ),
            *(each.observation_id for each in commits),
            *(each.observation_id for each in note.problems),
            *(turn.reply.id for turn in (self._closing, self._later) if turn and turn.reply),
            self._check.observation_id if self._check else None,
        ]
        return Findings(
            note, files, decisions, concepts, list(dict.fromkeys(filter(None, sources)))
        )

    def _handover(self, session: Session, commits: list[LoggedCommit]) -> Handover:
        asked = list(self._asked)
        # An account of earlier work does not tell how a session ended that went on changing things.
        outcome = "" if self._turn.edited else closing_message.gist(_words(self._closing), 500)
        next_steps = [] if self._turn.acted else self._next_steps
        latest = self._turn if self._turn.used_tools or not self._closing else self._closing
        if latest is not self._closing and latest.request != (self._closing or latest).request:
            outcome = ""  # It would read as the answer to the later request.
        last_commit = commits[-1].observation_id if commits else ""
        problems = [
            each
            for each in self._problems.told()
            if each.fixed or each.action != "git commit" or each.observation_id > last_commit
        ]
        eventful = self._notable or self._files or commits or outcome or problems
        check = self._check.text if self._check else ""
        if check and self._edited_since_check:
            check += ", before the last edits"
        return Handover(
            task=self._task,
            asked=asked if len(asked) <= 4 else [asked[0], *asked[-3:]],
            outcome=outcome or None,
            last_request=latest.request if asked[:1] != [latest.request] else None,
            last_reply=closing_message.gist(_words(self._later), 240) or None,
            # Only our own adapters are sure to send replies.
            cut_short=self._turn.used_tools and bool(asked and session.source),
            notes=self._notable[-5:] if eventful else list(dict.fromkeys(self._routine)),
            branch=session.worked_on or (commits[-1].branch if commits else None) or session.branch,
            commits=[f"{each.sha} {one_line(each.subject, 100)}" for each in commits],
            pushed=bool(commits and commits[-1].pushed),
            last_check=check or None,
            problems=problems,
            todos=list(dict.fromkeys([*self._todos.items(), *next_steps]))[:12],
        )

    def _add(self, observation: Observation) -> None:
        self.count += 1
        self._concepts.update(self._from(observation, each) for each in observation.concepts)
        call = observation.call
        if observation.type == "decision":
            decision = one_line(observation.narrative or observation.title, 200)
            self._decisions.append(self._from(observation, decision))
        elif observation.user_prompt:
            self._requested(observation, observation.user_prompt)
        elif observation.hook_type == events.REPLY:
            self._replied(observation)
        elif call is None:
            self._noted(observation)
        elif call.kind is ToolKind.CHAT:
            self._requested(observation, call.subject)
            self._replied(observation)
        elif (outcome := outcome_of(call)).finished:
            self._turn.used_tools = True
            self._used_tool(observation, call, outcome)

    def _from(self, observation: Observation, text: str) -> str:
        self._origins.setdefault(text, observation.id)
        return text

    def _requested(self, observation: Observation, prompt: str) -> None:
        request = one_line(request_in(prompt), 240)
        substantial = says_what_to_do(request)
        if request and request not in self._asked and (substantial or not self._asked):
            self._asked[self._from(observation, request)] = None
        if substantial:
            self._turn.request = self._from(observation, request)

    def _replied(self, reply: Observation) -> None:
        turn, closing = self._turn, self._closing
        turn.reply, self._turn = reply, _Turn(turn.request)
        says_more = turn.worked and bool(closing_message.gist(_words(turn), 100))
        if turn.edited or says_more or not (closing and closing.worked):
            self._closing, self._later = turn, None
        elif turn.request != (self._later or closing).request:
            self._later = turn
        # What an earlier turn left may have been done in this one.
        if turn.acted or self._closing is turn:
            steps = closing_message.left_to_do(_words(turn))
            self._next_steps = [self._from(reply, step) for step in steps]
        if (turn.edited or turn.committed) and not turn.planned:
            self._todos.drop_plan()

    def _noted(self, observation: Observation) -> None:
        """Notes that an agent logged itself, and records migrated without their tool call."""
        if observation.type in (ToolKind.EDIT, ToolKind.WRITE):
            self._files.update(self._from(observation, path) for path in observation.files)
        elif observation.importance >= 5 and observation.hook_type != events.COMPACTION:
            note = one_line(observation.narrative or observation.title, 160)
            self._notable.append(self._from(observation, note))

    def _used_tool(self, observation: Observation, call: ToolCall, outcome: Outcome) -> None:
        if steps := shell.working_steps(call.command):
            self._ran(observation, call, outcome, steps)
        if outcome.failed:
            return
        self._turn.planned |= call.kind is ToolKind.PLAN
        if self._todos.add(call):
            for item in self._todos.items():
                self._from(observation, item)
        if (
            self._asked
            and not self._task
            and (title := ticket_title(call, next(iter(self._asked))))
        ):
            self._task = self._from(observation, title)
        if call.kind in (ToolKind.EDIT, ToolKind.WRITE):
            self._edited(observation)
        elif not call.command or steps:
            self._routine = [*self._routine[-4:], self._from(observation, observation.title)]

    def _edited(self, observation: Observation) -> None:
        inside = [f for f in observation.files if not (observation.cwd and _ABSOLUTE.match(f))]
        paths = inside or project_files(observation.files)
        if paths:
            self._files.update(self._from(observation, path) for path in paths)
            self._since_commit.update(dict.fromkeys(inside))
            self._problems.edited()
            self._edited_since_check = True
            self._turn.edited = self._turn.worked = self._turn.acted = True
            self._acted_at = observation.timestamp

    def _ran(
        self, observation: Observation, call: ToolCall, outcome: Outcome, steps: list[Step]
    ) -> None:
        self._turn.acted, self._acted_at = True, observation.timestamp
        self._turn.worked |= any(step.words[0] not in ("git", "gh", "glab") for step in steps)
        self._problems.ran(observation, call, outcome)
        if self._commits.add(observation, call, outcome):
            self._turn.committed = True
            self._since_commit.clear()
        for step in steps:
            if step.is_check:
                self._checked(observation, step, outcome)
            elif outcome.failed and step not in outcome.passed:
                continue
            elif step.action in _SETTLES_EDITS:
                self._since_commit.clear()
            elif step.action in ("rm", "git rm"):
                self._removed(step.targets)
            elif step.action in ("mv", "git mv") and len(step.targets) == 2:
                self._moved(observation, *(word.strip("'\"") for word in step.words[-2:]))

    def _checked(self, observation: Observation, step: Step, outcome: Outcome) -> None:
        """Keep the last run of the tests, or with none, of any check."""
        is_test = step.purpose == "test"
        if self._check and self._check.is_test and not is_test:
            return
        text = check_verdict(step, outcome)
        self._check, self._edited_since_check = _Check(observation.id, text, is_test), False

    def _removed(self, targets: frozenset[str]) -> None:
        for path in [f for f in self._files if any(f"/{t}".endswith(f"/{f}") for t in targets)]:
            del self._files[path]
            self._since_commit.pop(path, None)

    def _moved(self, observation: Observation, old: str, new: str) -> None:
        """The command may spell a path from another folder, so only a new name is followed."""
        (folder, _, name), (new_folder, _, new_name) = old.rpartition("/"), new.rpartition("/")
        for path in [
            f for f in self._files if f"/{f}".endswith(f"/{old}") or old.endswith(f"/{f}")
        ]:
            edits = self._files.pop(path)
            self._since_commit.pop(path, None)
            if folder == new_folder and "." in new_name:
                self._files[self._from(observation, path.removesuffix(name) + new_name)] += edits


def says_what_to_do(request: str) -> bool:
    return len(request.split()) >= _WORDS_IN_A_REQUEST or len(request) > 40


def project_files(paths: Iterable[str]) -> list[str]:
    """Leave out scratch files, and an agent's own plans and notes."""
    return [path for path in paths if not (is_scratch(path) or _HIDDEN_AT_HOME.match(path))]


def check_verdict(step: Step, outcome: Outcome) -> str:
    """Such as "`pytest` passed (3 passed)". Empty if the outcome does not show how it went."""
    blamed = outcome.failed and outcome.step_is_certain and outcome.step == step
    verdict = "failed" if blamed else "passed" if step in outcome.passed else None
    tally = f" ({outcome.tally})" if outcome.tally and outcome.step == step else ""
    return f"{as_code(' '.join(step.words), 70)} {verdict}{tally}" if verdict else ""


def _words(turn: _Turn | None) -> str:
    reply = turn.reply if turn else None
    if reply is None:
        return ""
    return reply.assistant_response or (call.output if (call := reply.call) else "")


def _evidence(
    session: Session, note: Handover, commits: list[LoggedCommit], has_files: bool, *, by_git: bool
) -> dict[str, Evidence]:
    """The source of each fact that the note has. Of a list, the weakest of its entries'."""
    of_files: Evidence = "git" if by_git else "output"
    of_commits: Evidence = "git" if all(each.source == "git" for each in commits) else "output"
    of_branch: Evidence = "git" if session.worktree else "transcript"
    if commits and commits[-1].branch and not session.worked_on:
        of_branch = commits[-1].source
    last = commits[-1] if commits else None
    facts: list[tuple[str, object, Evidence]] = [
        ("branch", note.branch, of_branch),
        ("commits", commits, of_commits),
        ("pushed", last and last.pushed is not None, last.source if last else "output"),
        ("files", has_files, of_files),
        ("uncommitted", note.uncommitted, of_files),
    ]
    return {name: source for name, is_known, source in facts if is_known}
