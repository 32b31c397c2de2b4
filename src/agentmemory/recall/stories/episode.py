"""One request of a session, with all that followed until the next.

A session often holds several tasks, so its summary says little about one event in it. An episode
is read off the catalog when it is asked for: it is right for a session that still runs, and after
anything in it is forgotten. Its cost does not grow with the work that it spans.
"""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

from agentmemory.capture.git_work import GitWork, git_work_id
from agentmemory.capture.outcomes.outcome import outcome_of
from agentmemory.capture.records import Commit, Observation
from agentmemory.capture.summaries.outline import check_verdict, project_files, says_what_to_do
from agentmemory.common import events
from agentmemory.common.prompts import request_in
from agentmemory.common.text import one_line
from agentmemory.common.tool_calls import shell
from agentmemory.common.tool_calls.call import ToolKind
from agentmemory.knowledge.memories.staleness import EDITS
from agentmemory.search.text import english
from agentmemory.store.query import SEARCHABLE, Query, source_tag
from agentmemory.store.reader import Reader

INSTANT = timedelta(milliseconds=1)

# The importance that capture gives a prompt, a reply, and a command that does more than look.
_PROMPT_RANK, _REPLY_RANK, _COMMAND_RANK = 7, 6, 4
_PAGE, _MOST_TURNS, _LAST_COMMANDS = 4, 24, 8
_LONGEST_REQUEST = 160
_BARE_WORDS = 3
# It agrees, picks from a list, or ends by pointing at something.
_LEANS_BACK = re.compile(
    r"(?i)^(?:ok(?:ay)?|yes|yeah|yep|sure|go ahead|option|\d)\b|\b(?:this|that|it|these|them)\W*$"
)


@dataclass(frozen=True)
class Episode:
    records: Reader
    session_id: str
    # The request, then the prompts that only steered it, such as "yes" or "commit". May be empty.
    prompts: list[Observation]
    replies: list[Observation]
    start: datetime | None
    # Exclusive. None if nothing ended it.
    end: datetime | None

    @property
    def span(self) -> Query:
        return Query(
            session_id=self.session_id, states=SEARCHABLE, after=self.start, before=self.end
        )

    @cached_property
    def edits(self) -> dict[str, datetime]:
        """The project's files that it changed, the most edited first, each with its last time."""
        tagged = self.records.tag_counts(Observation, "file:", replace(self.span, types=EDITS))
        times = {group.name: group.latest for group in tagged}
        edits = {path: times[path] for path in project_files(times)}
        changes = (
            [each for each in self._git.changes if each.path not in edits] if self._git else []
        )
        if changes:
            # Git also sees what a command changed, as a formatter or `sed` does.
            causes = replace(self.span, ids=[each.observation_id for each in changes])
            ran = {each.id: each.timestamp for each in self.records.find(Observation, causes)}
            edits |= {c.path: ran[c.observation_id] for c in changes if c.observation_id in ran}
        return edits

    @cached_property
    def commits(self) -> list[Commit]:
        """Oldest first. Git may report a commit much later, so its command says when it was."""
        made = session_commits(self.records, self.session_id, self._git)
        commands = [commit.observation_id for commit in made if commit.observation_id]
        ran = self.records.keys(Observation, replace(self.span, ids=commands)) if commands else []
        within = {key.id for key in ran}
        return [
            commit
            for commit in made
            if (commit.observation_id in within if commit.observation_id else self._holds(commit))
        ]

    def reply_after(self, moment: datetime) -> list[Observation]:
        """The replies that can tell how the work at this moment turned out, oldest first."""
        return [reply for reply in self.replies if reply.timestamp >= moment]

    def request_before(self) -> str | None:
        """The session's previous request, if this one cannot be understood without it."""
        request = request_of(self.prompts[0]) if self.prompts else ""
        is_bare = len(set(request.lower().split()) - english.STOP_WORDS) <= _BARE_WORDS
        if not request or not (is_bare or _LEANS_BACK.search(request)):
            return None
        talk = Query(session_id=self.session_id, types=[ToolKind.CHAT.value], states=SEARCHABLE)
        earlier = replace(talk, before=self.start, min_rank=_PROMPT_RANK, limit=_PAGE)
        requests = map(request_of, self.records.find(Observation, earlier))
        return next(filter(says_what_to_do, requests), None)

    def last_check(self) -> str | None:
        """How the last test, lint or build went, if one is among its last commands and shows it."""
        kinds = [ToolKind.COMMAND.value, "error"]
        latest = replace(self.span, types=kinds, min_rank=_COMMAND_RANK, limit=_LAST_COMMANDS)
        for command in self.records.find(Observation, latest):
            call = command.call
            checks = [step for step in shell.steps(call.command) if step.is_check] if call else []
            if call and checks:
                outcome = outcome_of(call)
                verdicts = [check_verdict(step, outcome) for step in checks]
                verdict = next(filter(None, reversed(verdicts)), None)
                if verdict and any(time > command.timestamp for time in self.edits.values()):
                    return f"{verdict}, before the last edits"
                return verdict
        return None

    @cached_property
    def _git(self) -> GitWork | None:
        return self.records.get(GitWork, git_work_id(self.session_id))

    def _holds(self, commit: Commit) -> bool:
        started = self.start is None or self.start <= commit.linked_at
        return started and (self.end is None or commit.linked_at < self.end)


def episode_of(records: Reader, event: Observation, until: datetime | None = None) -> Episode:
    """The episode that holds an event, as far as it had come before `until`."""
    talk = Query(session_id=event.session_id, types=[ToolKind.CHAT.value], states=SEARCHABLE)
    prompts = _prompts_up_to(records, event, talk)
    start = prompts[0].timestamp if prompts else None
    onward = replace(talk, after=start or event.timestamp, before=until, min_rank=_REPLY_RANK)
    replies: list[Observation] = []
    end, begun = until, not prompts
    known = {prompt.id for prompt in prompts}
    for offset in range(0, _MOST_TURNS, _PAGE):
        page = records.find(
            Observation, replace(onward, order="oldest", limit=_PAGE, offset=offset)
        )
        for turn in page:
            if turn.id in known:
                begun = True
            elif not begun:
                continue  # It shares the request's time, and came before it.
            elif turn.hook_type == events.REPLY:
                replies.append(turn)
            elif turn.user_prompt and (not prompts or says_what_to_do(request_of(turn))):
                end = turn.timestamp
                return Episode(records, event.session_id, prompts, replies, start, end)
            elif turn.user_prompt:
                prompts.append(turn)
        if len(page) < _PAGE:
            break
    else:
        end = max(page[-1].timestamp, event.timestamp) + INSTANT
    return Episode(records, event.session_id, prompts, replies, start, end)


def request_of(prompt: Observation) -> str:
    return one_line(request_in(prompt.user_prompt or ""), _LONGEST_REQUEST)


def session_commits(records: Reader, session_id: str, work: GitWork | None) -> list[Commit]:
    """Oldest first, less those that git shows were amended, rebased or undone."""
    linked = records.find(Commit, Query(tags=[source_tag(session_id)], order="oldest"))
    reported = work.commits if work else []
    replaced = [sha for each in reported for sha in each.earlier if sha != each.sha]
    replaced += [each.sha for each in reported if each.gone]
    return [each for each in linked if not any(sha.startswith(each.sha) for sha in replaced)]


def _prompts_up_to(records: Reader, event: Observation, talk: Query) -> list[Observation]:
    """From the last prompt that says what to do, or else the first within reach, oldest first."""
    if event.user_prompt and says_what_to_do(request_of(event)):
        return [event]
    earlier = replace(talk, before=event.timestamp + INSTANT, min_rank=_PROMPT_RANK, limit=_PAGE)
    (own,) = records.seqs(Observation, Query(ids=[event.id], states=SEARCHABLE)) or [0]
    prompts: list[Observation] = []
    for offset in range(0, _MOST_TURNS // 2, _PAGE):
        page = records.numbered(Observation, replace(earlier, offset=offset))
        for seq, prompt in page.items():
            if prompt.user_prompt and (prompt.timestamp, seq) <= (event.timestamp, own):
                prompts.insert(0, prompt)
                if says_what_to_do(request_of(prompt)):
                    return prompts
        if len(page) < _PAGE:
            break
    return prompts
