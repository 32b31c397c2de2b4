"""Recognises one event seen twice: once by a hook, and once in the agent's transcript.

Prompts have no id that both sides know, and the Node hooks send none at all. So events are
matched by what they say, one to one: a command run three times stays three observations.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from agentmemory.agents.hosts.claude_code import transcripts as claude_code
from agentmemory.capture.records import Observation, Session
from agentmemory.common import events
from agentmemory.common.prompts import compaction_text, typed_text
from agentmemory.common.tool_calls.call import ToolKind
from agentmemory.core.workspace import Call
from agentmemory.store.query import ALL_STATES, Query

_NEARBY = timedelta(minutes=5)

_Gist = tuple[str, str]


@dataclass(frozen=True)
class _Candidate:
    id: str
    time: datetime
    # The two ends of a command's output, or the start of an edit, which tell repeats apart.
    details: set[str]
    has_call_id: bool


class DuplicateFinder:
    """A session's observations from one side that no event from the other has matched yet."""

    def __init__(
        self,
        call: Call,
        sessions: Iterable[Session],
        *,
        imported: bool,
        known_keys: Collection[str] = (),
    ) -> None:
        """`known_keys` are those of events that were already found by their ids."""
        self._call = call
        self._waiting: dict[_Gist, list[_Candidate]] = defaultdict(list)
        # Whether all that the sessions hold came from our own imports.
        self.all_imported = True
        records = call.workspace.store.records
        queries = (
            Query(session_id=each.id, states=ALL_STATES, order="oldest") for each in sessions
        )
        for stored in (found for query in queries for found in records.stream(Observation, query)):
            # What another server imported has no keys, and is matched like a hook's event.
            ours = bool(stored.event_keys and stored.origin and stored.origin.channel == "import")
            self.all_imported &= ours
            taken = any(key in known_keys for key in stored.event_keys or ())
            if ours == imported and not taken and (not stored.matched or _has_markup(stored)):
                for gist, details in _likenesses(stored):
                    candidate = _Candidate(
                        stored.id, stored.timestamp, details, _has_call_id(stored)
                    )
                    self._waiting[gist].append(candidate)

    def unmatched(self, observations: list[Observation]) -> list[Observation]:
        """Those with no duplicate. The surest pairs are made first."""
        for within, exact in ((_NEARBY, True), (_NEARBY, False), (timedelta.max, True)):
            observations = [o for o in observations if not self._claim(o, within, exact=exact)]
        return observations

    def claim_nearby(self, observation: Observation) -> bool:
        return self._claim(observation, _NEARBY, exact=False)

    def _claim(self, observation: Observation, within: timedelta, *, exact: bool) -> bool:
        """Give the stored duplicate this event's key, so that next time a look-up finds it."""
        gist, details = _likenesses(observation)[0]
        possible = [
            each
            for each in self._waiting[gist]
            if abs(each.time - observation.timestamp) <= within
            and (each.details & details or not exact)
            and not (each.has_call_id and _has_call_id(observation))
        ]
        if not possible:
            return False
        duplicate = min(
            possible, key=lambda c: (-len(c.details & details), abs(c.time - observation.timestamp))
        )
        self._waiting[gist].remove(duplicate)
        stored = self._call.workspace.store.records.require(Observation, duplicate.id)
        keys = [*(stored.event_keys or ()), *(observation.event_keys or ())]
        with self._call.write(durable=False) as transaction:
            transaction.put(stored.changed(event_keys=keys or None, matched=True), minor=True)
        return True


def _has_markup(stored: Observation) -> bool:
    """The first release kept some. Such a prompt's key followed from its text, and so changed."""
    prompt = stored.user_prompt or ""
    return typed_text(prompt) != prompt


def _has_call_id(observation: Observation) -> bool:
    """Claude Code gives hooks and transcripts the same id for a call, so two ids are two calls."""
    known_to_share = observation.source == claude_code.NAME
    return known_to_share and bool(observation.tool_name and observation.event_keys)


def _likenesses(observation: Observation) -> list[tuple[_Gist, set[str]]]:
    call = observation.call
    if call is None:
        words = typed_text(observation.user_prompt or "") or observation.assistant_response
        words = compaction_text(words or observation.narrative)
        return [((observation.hook_type or "", _squeezed(words)), {""})]
    if call.kind is ToolKind.CHAT:  # Other servers keep a prompt and its reply as one call.
        halves = ((events.PROMPT, call.subject), (events.REPLY, call.output))
        return [((hook_type, _squeezed(words)), {""}) for hook_type, words in halves]
    details = {_squeezed("".join(call.added_lines[:5]))}
    if call.kind is ToolKind.COMMAND:
        # Either may differ: some hooks cut the end, and some transcripts add a header.
        details = {_squeezed(call.output), "".join(call.output[-400:].split())[-40:]}
    subject = ",".join(observation.files) if call.kind is not ToolKind.SEARCH else ""
    return [((call.kind, _squeezed(subject or call.subject) or call.name), details)]


def _squeezed(text: str) -> str:
    return "".join(text[:1000].split())[:200]
