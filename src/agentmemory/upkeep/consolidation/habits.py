"""What counting shows in a project's tool calls: its checks, and files that change together.

The text of these records comes from what the agent ran and edited, never from what a tool printed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from pathlib import PureWindowsPath
from typing import Any

from agentmemory.advice.playbook.lines import playbook_of
from agentmemory.capture.records import Observation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.derived import COUNTED, Procedural, Semantic
from agentmemory.knowledge.memories.staleness import EDITS
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import short_hash

# One session's observations, oldest first.
History = Sequence[Observation]
Edits = list[tuple[Observation, Observation]]

CHECKS_TOPIC = "commands"

_MOST_CITED = 5
_MOST_OF_A_SORT = 5
# Files in a sweeping change meet by chance.
_LARGEST_CHANGE = 8
_LEAST_CHANGES = 3
_LEAST_OVERLAP = 0.7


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


def working_commands(call: Call, project: str) -> Iterator[Procedural]:
    """The playbook's checks as a record, so that a search finds them too."""
    lines = [
        line
        for line in playbook_of(call, project)
        if line.part == "checks" and line.state != "struck" and line.sessions > 1
    ]
    runs = call.records.find(
        Observation, Query(ids=[i for line in lines for i in line.source_ids], states=SEARCHABLE)
    )
    if runs:
        frequency = max(line.sessions for line in lines)
        yield Procedural(
            **citing(runs),
            topic=CHECKS_TOPIC,
            name="Build and test commands that work here",
            trigger_condition="to check a change",
            steps=[line.text for line in lines],
            frequency=frequency,
            strength=certainty(frequency),
        )


def coupled_pairs(sessions: Sequence[History]) -> Iterator[tuple[tuple[str, str], Edits, int]]:
    """Pairs of files that were edited together in most of the changes that touched either, with
    those edits and the number of such changes."""
    touched: Counter[str] = Counter()
    together: dict[tuple[str, str], Edits] = defaultdict(list)
    for change in (each for history in sessions for each in _changes(history)):
        if len(change) <= _LARGEST_CHANGE:
            touched.update(change.keys())
            for one, other in combinations(sorted(change), 2):
                together[one, other].append((change[one], change[other]))
    for (one, other), edits in together.items():
        either = touched[one] + touched[other] - len(edits)
        in_sessions = len({edit.session_id for edit, _ in edits})
        if len(edits) >= max(_LEAST_CHANGES, _LEAST_OVERLAP * either) and in_sessions > 1:
            yield (one, other), edits, either


def coupled_files(sessions: Sequence[History]) -> Iterator[Semantic]:
    found = [
        Semantic(
            **citing(edit for pair in edits[-_MOST_CITED:] for edit in pair),
            topic=short_hash("together", one, other),
            fact=f"{one} and {other} change together: in {len(edits)} of the {either} "
            "changes to either.",
            confidence=round(len(edits) / (either + 1), 2),
        )
        for (one, other), edits, either in coupled_pairs(sessions)
    ]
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
