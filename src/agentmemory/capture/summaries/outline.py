"""Reads a session's observations, and gathers its requests, files, commits and failures."""

import re
from collections import Counter
from collections.abc import Iterable

from agentmemory.capture.outcomes.commits import commits_made
from agentmemory.capture.outcomes.episodes import FailureEpisode, FailureTracker, distinct, in_words
from agentmemory.capture.outcomes.outcome import Status, outcome_of
from agentmemory.capture.records import Handover, Observation, Problem
from agentmemory.capture.summaries import closing_message
from agentmemory.capture.summaries.todos import OpenItems, ticket_title
from agentmemory.common import events
from agentmemory.common.text import one_line
from agentmemory.common.tool_calls import shell
from agentmemory.common.tool_calls.call import ToolCall, ToolKind

_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:[\\/]")
_SLIP = re.compile(r"(?i)assert|undefined|SyntaxError|NameError|expected|^\S+:\d+: ")
# "continue", "yes please" and "did you push?" steer a session but do not say what it is for.
_WORDS_IN_A_REQUEST = 5
_MOST_PROBLEMS = 8


class Outline:
    def __init__(self, observations: Iterable[Observation]) -> None:
        self.count = 0
        self.source_ids: list[str] = []
        self.files: Counter[str] = Counter()
        self.concepts: Counter[str] = Counter()
        self.decisions: list[str] = []
        self.tracker = FailureTracker()
        self._note = Handover()
        self._todos = OpenItems()
        self._notable: list[str] = []
        self._routine: list[str] = []
        self._uncommitted: dict[str, None] = {}
        self._closing_message = ""
        self._worked_this_turn = False
        self._latest_request = ""
        for observation in observations:
            self._add(observation)

    def handover(self) -> Handover:
        note = self._note
        asked = note.asked if len(note.asked) <= 4 else [note.asked[0], *note.asked[-3:]]
        outcome = closing_message.gist(self._closing_message, 500, with_lists=not note.commits)
        problems = _problems(self.tracker.episodes)
        eventful = self._notable or self.files or note.commits or outcome or problems
        return note.model_copy(
            update={
                "asked": asked,
                "outcome": outcome or None,
                "notes": self._notable[-5:] if eventful else list(dict.fromkeys(self._routine)),
                "problems": problems,
                "todos": [*self._todos.items(), *closing_message.left_to_do(self._closing_message)][
                    :12
                ],
                # With no commit in sight, the user may simply be committing by hand.
                "uncommitted": list(self._uncommitted)[:20] if note.commits else [],
            }
        )

    def _add(self, observation: Observation) -> None:
        if observation.bookkeeping:
            return
        self.count += 1
        self.source_ids.append(observation.id)
        self.concepts.update(observation.concepts)
        self.tracker.add(observation)
        call = observation.call
        if observation.type == "decision":
            self.decisions.append(one_line(observation.narrative or observation.title, 200))
        elif observation.user_prompt:
            self._asked(observation.user_prompt)
        elif observation.hook_type == events.REPLY:
            self._replied(observation.assistant_response or "")
        elif call is None:
            self._noted(observation)
        elif call.kind is ToolKind.CHAT:
            self._asked(call.subject)
            self._replied(call.output)
        elif outcome_of(call).finished:
            self._used_tool(observation, call)

    def _asked(self, prompt: str) -> None:
        request = one_line(prompt, 240)
        substantial = len(request.split()) >= _WORDS_IN_A_REQUEST or len(request) > 40
        if request and request not in self._note.asked and (substantial or not self._note.asked):
            self._note.asked.append(request)
            self._latest_request = request

    def _replied(self, message: str) -> None:
        """Keep as the closing message the reply of the last turn that changed something."""
        if self._worked_this_turn or not self.files:
            self._closing_message, self._note.last_reply = message, None
        elif self._latest_request:
            self._note.last_reply = closing_message.gist(message, 240) or None
        self._worked_this_turn, self._latest_request = False, ""

    def _noted(self, observation: Observation) -> None:
        """Notes that an agent logged itself, and records migrated without their tool call."""
        if observation.type in (ToolKind.EDIT, ToolKind.WRITE):
            self.files.update(observation.files)
        elif observation.importance >= 5 and observation.hook_type != events.COMPACTION:
            self._notable.append(one_line(observation.narrative or observation.title, 160))

    def _used_tool(self, observation: Observation, call: ToolCall) -> None:
        note, failed = self._note, observation.type == "error"
        outcome = outcome_of(call)
        step = outcome.step
        if step and step.is_check and outcome.status is not Status.UNKNOWN:
            counted = f" ({outcome.tally})" if outcome.tally else ""
            note.last_check = f"`{step.action}` {outcome.status}{counted}"
        for commit in commits_made(call):
            note.commits.append(f"{commit.sha} {one_line(commit.subject, 100)}")
            note.branch, note.pushed, self._worked_this_turn = commit.branch, False, True
            self._uncommitted.clear()
        if failed:
            return
        self._todos.add(call)
        if any(each.action == "git push" for each in shell.steps(call.command)):
            note.pushed = True
        if note.asked and not note.task:
            note.task = ticket_title(call, note.asked[0])
        if call.kind in (ToolKind.EDIT, ToolKind.WRITE):
            inside = [f for f in observation.files if not (observation.cwd and _ABSOLUTE.match(f))]
            self.files.update(inside or _outside_but_real(observation.files))
            self._uncommitted.update(dict.fromkeys(inside))
            self._worked_this_turn = True
        elif step and step.action in ("rm", "git rm"):
            for path in [f for f in self.files if any(t.endswith(f) for t in step.targets)]:
                del self.files[path]
        else:
            self._routine = [*self._routine[-4:], observation.title]


def _outside_but_real(paths: list[str]) -> list[str]:
    """The paths, less the agent's own plans and scratch files."""
    return [
        path for path in paths if not re.search(r"[\\/](?:\.claude|\.gemini)[\\/]|^/tmp/", path)
    ]


def _problems(episodes: list[FailureEpisode]) -> list[Problem]:
    """What is still broken, then what took the most effort or would trip the next person."""
    telling = [episode for episode in episodes if _worth_telling(episode)]
    telling.sort(key=lambda s: (s.passed_in is not None, _is_slip(s), -s.attempts))
    return [_problem(episode) for episode in telling[:_MOST_PROBLEMS]]


def _problem(episode: FailureEpisode) -> Problem:
    fixed = episode.passed_in is not None
    return Problem(
        observation_id=episode.observation.id,
        action=episode.step.action,
        error=one_line(episode.outcome.cause.text or episode.outcome.tally, 160),
        fingerprint=episode.outcome.cause.fingerprint,
        attempts=episode.attempts,
        fixed=fixed,
        routine=_is_slip(episode),
        fix=in_words(distinct(episode.remedies)) or None if fixed else None,
    )


def _worth_telling(episode: FailureEpisode) -> bool:
    if episode.passed_in:
        return True
    # A one-off command that was given up long ago is not an open problem.
    matters = episode.step.is_check or " " in episode.step.action or episode.calls_since < 10
    return matters and not episode.displaced


def _is_slip(episode: FailureEpisode) -> bool:
    """Whether a check failed only because the code was still being written."""
    if not episode.step.is_check or episode.attempts > 2:
        return False
    touched = [remedy.file for remedy in episode.remedies]
    only_tests = all(file and file in episode.step.targets for file in touched)
    return (
        only_tests
        or not episode.outcome.cause.text
        or bool(_SLIP.search(episode.outcome.cause.text))
    )
