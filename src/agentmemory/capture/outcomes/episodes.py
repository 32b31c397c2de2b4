"""Follows each failing command through a session: what was tried, and what made it pass."""

import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import groupby

from agentmemory.capture.outcomes.outcome import Outcome, Status, outcome_of
from agentmemory.capture.records import Observation
from agentmemory.common.text import listed, one_line
from agentmemory.common.tool_calls import shell
from agentmemory.common.tool_calls.call import ToolCall, ToolKind
from agentmemory.store.record import Model

# Issue trackers, staging and throwaway scripts happen between a failure and its fix by chance.
_INCIDENTAL = re.compile(r"bd\b.*|g(?:h|lab) .*|git add|python[\d.]*|node|(?:ba|z)?sh|curl")
_PLUMBING = re.compile(r"\s*2>&1|\s*\|\s*(?:tail|head|grep)\b[^|;&]*$")
_LINES_WORTH_QUOTING = 4
_MOST_OPEN = 20
_MOST_PHRASES = 5


class Remedy(Model):
    """One step on the way from a failure to success: a command run, or a file edited."""

    observation_id: str
    command: str | None = None
    file: str | None = None
    added: str | None = None

    @property
    def key(self) -> str:
        """Equal for the same step taken on another branch or with other arguments."""
        step = shell.main_step(self.command or "")
        return self.file or (" ".join([step.action, *sorted(step.flags)]) if step else "")


@dataclass
class FailureEpisode:
    """One error of one command, from its first appearance until the command passes."""

    observation: Observation
    call: ToolCall
    step: shell.Step
    outcome: Outcome
    attempts: int = 1
    remedies: list[Remedy] = field(default_factory=list)
    """What was done after the error last appeared, until it was gone."""
    failed_retries: list[tuple[Observation, list[Remedy]]] = field(default_factory=list)
    """Each time the same error came back, and the steps taken before."""
    displaced: bool = False
    """The command now fails with another error, so later steps are not about this one."""
    passed_in: Observation | None = None
    calls_since: int = 0


class FailureTracker:
    """Takes a session's observations in order, and collects its `episodes`."""

    def __init__(self) -> None:
        self.episodes: list[FailureEpisode] = []
        self._open: list[FailureEpisode] = []
        self._written: set[str] = set()

    def add(self, observation: Observation) -> None:
        call = observation.call
        if call is None or not (outcome := outcome_of(call)).finished:
            return
        for episode in self._open:
            episode.calls_since += 1
        step = outcome.step
        if step and not step.only_looks:
            if outcome.failed:
                self._failed(FailureEpisode(observation, call, step, outcome))
            elif outcome.status is Status.PASSED or not step.is_check:
                self._succeeded(observation, call, step)
        elif call.kind in (ToolKind.EDIT, ToolKind.WRITE) and not outcome.failed:
            if call.kind is ToolKind.WRITE:
                self._written.update(observation.files)
            for file in observation.files:
                self._note(Remedy(observation_id=observation.id, file=file, added=_added(call)))

    def _failed(self, new: FailureEpisode) -> None:
        repeated = False
        for old in self._open:
            if not _same_action(old, new.step, new.call):
                continue
            if old.outcome.cause.fingerprint == new.outcome.cause.fingerprint:
                tried = [*old.remedies, *_changes(old, new.observation, new.call)]
                old.failed_retries.append((new.observation, tried))
                old.remedies, old.displaced, old.calls_since = [], False, 0
                old.attempts += 1
                repeated = True
            elif not (old.step.is_check and old.step.targets and new.step.targets) or (
                old.step.targets & new.step.targets
            ):
                old.displaced = True
        if not repeated:
            self.episodes.append(new)
            self._open = [*self._open[-_MOST_OPEN:], new]

    def _succeeded(self, observation: Observation, call: ToolCall, main: shell.Step) -> None:
        for episode in self._open:
            if any(_settles(episode, step, call) for step in shell.steps(call.command)):
                if not episode.displaced:
                    episode.remedies += _changes(episode, observation, call)
                episode.passed_in = observation
        self._open = [episode for episode in self._open if episode.passed_in is None]
        tidies_up = main.action == "rm" and any(
            target.endswith(tuple(self._written)) for target in main.targets
        )
        if not (main.is_check or tidies_up or _INCIDENTAL.fullmatch(main.action)):
            self._note(Remedy(observation_id=observation.id, command=_quoted(call, observation)))

    def _note(self, remedy: Remedy) -> None:
        for episode in self._open:
            if not episode.displaced:
                episode.remedies.append(remedy)


def distinct(remedies: list[Remedy]) -> list[Remedy]:
    """Each file and command once. Lines are quoted only from a file that was edited once."""
    merged: dict[str | None, Remedy] = {}
    for remedy in remedies:
        name = remedy.file or remedy.command
        merged[name] = remedy.model_copy(update={"added": None}) if name in merged else remedy
    return list(merged.values())


def in_words(remedies: list[Remedy]) -> str:
    """Such as "edited mix.exs (added `…`), then ran `mix deps.get`"."""
    phrases = []
    for edits, run in groupby(remedies, key=lambda remedy: remedy.file is not None):
        steps = list(run)
        if not edits:
            phrases += [f"ran `{step.command}`" for step in steps]
        elif len(steps) == 1 and steps[0].added:
            phrases.append(f"edited {steps[0].file} (added `{steps[0].added}`)")
        else:
            phrases.append(f"edited {listed([step.file or '' for step in steps], 4)}")
    rest = len(phrases) - _MOST_PHRASES
    return ", then ".join(phrases[:_MOST_PHRASES]) + (f", and {rest} more steps" * (rest > 0))


def _same_action(episode: FailureEpisode, step: shell.Step, call: ToolCall) -> bool:
    if step.action != episode.step.action:
        return False
    if step.is_check or " " in step.action:
        return True
    # A bare program such as `curl` does many unrelated things.
    return SequenceMatcher(None, episode.call.command[:300], call.command[:300]).ratio() >= 0.6


def _settles(episode: FailureEpisode, step: shell.Step, call: ToolCall) -> bool:
    """Whether this successful step ends the episode. A run of other tests does not."""
    if not _same_action(episode, step, call):
        return False
    if not step.is_check or not step.targets:
        return True
    failed = episode.step.targets
    covered = bool(failed) and all(target.startswith(tuple(step.targets)) for target in failed)
    return covered or any(target in episode.call.output for target in step.targets)


def _changes(episode: FailureEpisode, observation: Observation, call: ToolCall) -> list[Remedy]:
    """The retry as a remedy, if it was run in another way than the failure. Else nothing."""
    known = {(old.action, flag) for old in shell.steps(episode.call.command) for flag in old.flags}
    reflagged = [
        " ".join(step.words)
        for step in shell.steps(call.command)
        if any((step.action, flag) not in known for flag in step.flags) and not step.only_looks
    ]
    if reflagged and not episode.step.is_check:
        return [Remedy(observation_id=observation.id, command=one_line(reflagged[0], 200))]
    if episode.remedies or _manner(call) == _manner(episode.call):
        return []
    return [Remedy(observation_id=observation.id, command=_quoted(call, observation))]


def _manner(call: ToolCall) -> list[str]:
    """How a command was run, leaving aside which tests it picked and how its output was cut."""
    picked = {name for step in shell.steps(call.command) if step.is_check for name in step.targets}
    return [word for word in _PLUMBING.sub("", call.command[:4000]).split() if word not in picked]


def _quoted(call: ToolCall, observation: Observation) -> str:
    command = _PLUMBING.sub("", call.command[:4000])
    if observation.cwd and len(observation.cwd) > 1:
        command = command.replace(f"{observation.cwd}/", "").replace(observation.cwd, ".")
    return one_line(command, 200)


def _added(call: ToolCall) -> str | None:
    lines = [line for line in call.added_lines if not line.startswith(("# ", "// "))]
    return one_line(" ".join(lines), 160) if 0 < len(lines) <= _LINES_WORTH_QUOTING else None
