"""Recognises one event seen twice: once by a hook, and once in the agent's transcript.

Prompts have no id that both sides know, and the Node hooks send none at all. So events are
matched by what they say, one to one: a command run three times stays three observations.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from agentmemory.capture.records import Observation
from agentmemory.capture.tool_calls import ToolKind
from agentmemory.core.workspace import Call
from agentmemory.store.query import ALL_STATES, Query

_NEARBY = timedelta(minutes=5)


@dataclass(frozen=True)
class _Candidate:
    id: str
    time: datetime
    ending: str


class Twins:
    """A session's observations from one side that no event from the other has matched yet."""

    def __init__(self, call: Call, session_id: str, *, imported: bool) -> None:
        self._call = call
        self._unmatched: dict[tuple[str, ...], list[_Candidate]] = defaultdict(list)
        query = Query(session_id=session_id, states=ALL_STATES, order="oldest")
        for stored in call.workspace.store.records.stream(Observation, query):
            from_import = stored.origin is not None and stored.origin.channel == "import"
            if from_import == imported and not stored.matched:
                gist, ending = _likeness(stored)
                self._unmatched[gist].append(_Candidate(stored.id, stored.timestamp, ending))

    def claim(self, observation: Observation, *, nearby_only: bool) -> bool:
        """Find the stored twin, and give it this event's key so that next time a look-up does."""
        gist, ending = _likeness(observation)
        alike = self._unmatched[gist]
        nearby = [each for each in alike if abs(each.time - observation.timestamp) <= _NEARBY]
        if nearby:
            twin = min(
                nearby, key=lambda c: (c.ending != ending, abs(c.time - observation.timestamp))
            )
        elif not nearby_only and (same := [each for each in alike if each.ending == ending]):
            twin = same[0]
        else:
            return False
        alike.remove(twin)
        stored = self._call.workspace.store.records.require(Observation, twin.id)
        keys = [*(stored.event_keys or ()), *(observation.event_keys or ())]
        with self._call.write(durable=False) as transaction:
            transaction.put(stored.changed(event_keys=keys or None, matched=True), minor=True)
        return True


def _likeness(observation: Observation) -> tuple[tuple[str, ...], str]:
    """What must be equal, and the end of a command's output, which tells its runs apart."""
    call = observation.call
    if call is None:
        words = observation.user_prompt or observation.assistant_response or observation.narrative
        return (observation.hook_type or "", _squeezed(words)[:200]), ""
    ending = _squeezed(call.output[-400:])[-40:] if call.kind is ToolKind.COMMAND else ""
    return (call.kind, _squeezed(call.subject)[:200] or call.name), ending


def _squeezed(text: str) -> str:
    return "".join(text[:1000].split())
