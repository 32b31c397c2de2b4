"""What counting shows in a project's tool calls: its checks, coupled files and repeated failures.

The text of these records comes from what the agent ran and edited, never from what a tool printed.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from pathlib import PureWindowsPath
from typing import Any

from agentmemory.advice.fixes.records import error_tag
from agentmemory.capture.outcomes.episodes import FailureEpisode, FailureTracker, distinct, in_words
from agentmemory.capture.outcomes.outcome import outcome_of
from agentmemory.capture.records import Observation
from agentmemory.common.text import one_line
from agentmemory.common.tool_calls import shell
from agentmemory.knowledge.derived import COUNTED, Procedural, Semantic
from agentmemory.knowledge.memories.staleness import EDITS
from agentmemory.store.record import short_hash

# One session's observations, oldest first.
History = Sequence[Observation]

_MOST_CITED = 5
_MOST_COMMANDS = 6
_MOST_OF_A_SORT = 5
_MOST_STEPS = 5
# Files in a sweeping change meet by chance.
_LARGEST_CHANGE = 8
_LEAST_CHANGES = 3
_LEAST_OVERLAP = 0.7

_SEPARATOR = re.compile(r"&&|\|\|?|[;\n]")
_REDIRECT = re.compile(r"\s*[\d&]?>>?\s*\S+")
# Tests go red all day long, and one assertion reads like another.
_ROUTINE = re.compile(r"(?i)assert|expect")


def citing(observations: Iterable[Observation]) -> dict[str, Any]:
    """The fields of a counted record that rests on these observations."""
    cited = sorted(observations, key=lambda each: each.timestamp)
    agents = {each.agent_id for each in cited}
    return {
        "id": "",
        "method": COUNTED,
        "project": cited[-1].project,
        "agent_id": agents.pop() if len(agents) == 1 else None,
        "created_at": cited[-1].timestamp,
        "last_seen_at": cited[-1].timestamp,
        "source_observation_ids": list(dict.fromkeys(each.id for each in cited)),
        "source_session_ids": list(dict.fromkeys(each.session_id for each in cited)),
    }


def certainty(sessions: int) -> float:
    return round(sessions / (sessions + 1), 2)


def working_commands(sessions: Sequence[History]) -> Iterator[Procedural]:
    """The usual form of each build, test or lint command that passed in two sessions."""
    passes: dict[str, dict[str, dict[str, Observation]]] = defaultdict(lambda: defaultdict(dict))
    narrowed: set[str] = set()
    for observation in (each for history in sessions for each in history):
        if observation.type == "command_run" and (call := observation.call):
            for step, typed in _checks(call.command) if outcome_of(call).finished else ():
                passes[step.action][typed][observation.session_id] = observation
                if step.targets:
                    narrowed.add(typed)
    usual = {}
    for forms in passes.values():
        # A run on some files is worth telling only if it is itself a habit.
        forms = {
            form: runs for form, runs in forms.items() if form not in narrowed or len(runs) > 1
        }
        if len(used_in := {session for runs in forms.values() for session in runs}) > 1:
            form = max(forms, key=lambda form: (len(forms[form]), form not in narrowed, -len(form)))
            usual[form] = (len(used_in), list(forms[form].values())[-2:])
    chosen = sorted(usual, key=lambda form: -usual[form][0])[:_MOST_COMMANDS]
    if chosen:
        frequency = usual[chosen[0]][0]
        yield Procedural(
            **citing(run for form in chosen for run in usual[form][1]),
            topic="commands",
            name="Build and test commands that work here",
            trigger_condition="to check a change",
            steps=[f"`{form}`" for form in chosen],
            frequency=frequency,
            strength=certainty(frequency),
        )


def _checks(command: str) -> Iterator[tuple[shell.Step, str]]:
    """Each check on a line as it must be typed: with its `uv run` or `cd web`, without plumbing."""
    if "<<" in command:
        return
    real, folder = {step.words for step in shell.steps(command)}, ""
    for part in _SEPARATOR.split(command[:1000]):
        typed = " ".join(_REDIRECT.sub("", part).split())
        if typed.startswith("cd "):
            folder = "" if PureWindowsPath(typed[3:].strip("'\"")).anchor else f"{typed} && "
        for step in shell.steps(typed):
            if step.is_check and step.words in real and len(typed) < 120:
                yield step, folder + typed


def coupled_files(sessions: Sequence[History], told: Sequence[Semantic]) -> Iterator[Semantic]:
    """Pairs that were edited together in most of the changes that touched either.

    Two files that recurring failures keep sending the agent to are left to those records.
    """
    cited = {each for record in told for each in record.source_observation_ids}
    cures = {
        path for history in sessions for each in history if each.id in cited for path in each.files
    }
    touched: Counter[str] = Counter()
    together: dict[tuple[str, str], list[tuple[Observation, Observation]]] = defaultdict(list)
    for change in (each for history in sessions for each in _changes(history)):
        if len(change) <= _LARGEST_CHANGE:
            touched.update(change.keys())
            for one, other in combinations(sorted(change), 2):
                together[one, other].append((change[one], change[other]))
    found = []
    for (one, other), edits in together.items():
        if {one, other} <= cures:
            continue
        either = touched[one] + touched[other] - len(edits)
        in_sessions = len({edit.session_id for edit, _ in edits})
        if len(edits) >= max(_LEAST_CHANGES, _LEAST_OVERLAP * either) and in_sessions > 1:
            found.append(
                Semantic(
                    **citing(edit for pair in edits[-_MOST_CITED:] for edit in pair),
                    topic=short_hash("together", one, other),
                    fact=f"{one} and {other} change together: in {len(edits)} of the {either} "
                    "changes to either.",
                    confidence=round(len(edits) / (either + 1), 2),
                )
            )
    yield from sorted(found, key=lambda record: -record.confidence)[:_MOST_OF_A_SORT]


def _changes(history: History) -> Iterator[dict[str, Observation]]:
    """The project's files that were edited between one prompt or commit and the next."""
    change: dict[str, Observation] = {}
    for observation in history:
        if observation.type in EDITS:
            inside = (path for path in observation.files if not PureWindowsPath(path).anchor)
            change |= dict.fromkeys(inside, observation)
        elif observation.user_prompt or observation.title.startswith("Committed "):
            yield change
            change = {}
    yield change


def recurring_failures(sessions: Sequence[History]) -> Iterator[Semantic]:
    """Errors that one command gave in several sessions, with what last made it pass."""
    repeats: dict[tuple[str, str], dict[str, FailureEpisode]] = defaultdict(dict)
    for history in sessions:
        tracker = FailureTracker()
        for observation in history:
            tracker.add(observation)
        for episode in tracker.episodes:
            if episode.outcome.cause.fingerprint and not _ROUTINE.search(
                episode.outcome.cause.text
            ):
                error = (episode.step.action, episode.outcome.cause.fingerprint)
                repeats[error][episode.observation.session_id] = episode
    found = (_failure(list(episodes.values())) for episodes in repeats.values())
    yield from sorted(filter(None, found), key=lambda record: -record.confidence)[:_MOST_OF_A_SORT]


def _failure(episodes: list[FailureEpisode]) -> Semantic | None:
    cured = [s for s in episodes if s.passed_in and 0 < len(distinct(s.remedies)) <= _MOST_STEPS]
    # With no remedy to offer, it takes more to be worth a line.
    if len(episodes) < (2 if cured else 3):
        return None
    latest = (cured or episodes)[-1]
    fields = citing([latest.observation, *(each.observation for each in episodes[-_MOST_CITED:])])
    fact = f"`{latest.step.action}` failed with the same error in {len(episodes)} sessions."
    if cured:
        remedies = distinct(latest.remedies)
        fact += f" It passed after the agent {in_words(remedies)}."
        fields["source_observation_ids"] += [remedy.observation_id for remedy in remedies]
    return Semantic(
        **fields,
        topic=error_tag(latest.step.action, latest.outcome.cause.fingerprint),
        fact=one_line(fact, 500),
        evidence=latest.outcome.cause.text,
        confidence=certainty(len(episodes)),
    )
