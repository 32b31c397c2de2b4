"""AGENTMEMORY_AUTO_COMPRESS: a model describes tool calls, and says how a session ended."""

from contextlib import suppress

from pydantic import Field

from agentmemory.capture.records import Observation, Session, Summary, summary_id
from agentmemory.capture.summaries.wording import full_lines
from agentmemory.common.text import head_and_tail
from agentmemory.core.extension_points import after_summary
from agentmemory.core.jobs import job
from agentmemory.core.workspace import Call
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import Model, short_hash
from agentmemory.upkeep.llm.gateway import ATTEMPTS, CapReachedError, Line, ask, is_on
from agentmemory.upkeep.llm.session_notes import session_notes

_BATCH = 8
_EXCERPT = 1200
# Reads and searches say little that their title does not.
_LEAST_IMPORTANCE = 4
_MOST_LISTED = 6

_DESCRIBE = """Describe each of a coding agent's tool calls for someone searching them later.
Reply as {"calls": [{"number": 0, "narrative": "one or two sentences", "facts": ["..."], \
"concepts": ["search terms"]}]}. Keep names, paths and error texts exact."""
_SUM_UP = """Sum up this coding session for whoever continues it.
Reply as {"title": "at most ten words", "outcome": "two or three sentences"}."""


class _Described(Model):
    number: int
    narrative: Line
    facts: list[Line] = Field(default_factory=list)
    concepts: list[Line] = Field(default_factory=list)


class _Descriptions(Model):
    calls: list[_Described]


class _Account(Model):
    title: Line
    outcome: Line


@job(lane="llm", attempts=ATTEMPTS)
def compress_session(call: Call, session_id: str) -> None:
    if not is_on(call, call.settings.auto_compress):
        return
    store, cursor = call.workspace.store, f"compressed:{short_hash(session_id)}"
    done = int(store.meta(cursor) or 0)
    query = Query(
        session_id=session_id, states=SEARCHABLE, min_rank=_LEAST_IMPORTANCE, order="stored"
    )
    waiting = [seq for seq in call.records.seqs(Observation, query) if seq > done]
    with suppress(CapReachedError):
        for start in range(0, len(waiting), _BATCH):
            seqs = waiting[start : start + _BATCH]
            batch = Query(seqs=seqs, states=SEARCHABLE, order="stored")
            _describe(call, call.records.find(Observation, batch))
            store.set_meta(cursor, str(seqs[-1]))


def _describe(call: Call, observations: list[Observation]) -> None:
    material = [
        {
            "number": number,
            "tool": used.name,
            "input": head_and_tail("\n".join([used.subject, *used.added_lines]), _EXCERPT),
            "output": head_and_tail(used.output, _EXCERPT),
        }
        for number, observation in enumerate(observations)
        if (used := observation.call)
    ]
    if not material or not (reply := ask(call, "compression", _DESCRIBE, material, _Descriptions)):
        return
    sent = {number: each.id for number, each in enumerate(observations) if each.tool_name}
    with call.write(durable=False) as transaction:
        for new in reply.calls:
            if stored := call.records.get(Observation, sent.pop(new.number, "")):
                concepts = dict.fromkeys([*stored.concepts, *new.concepts[:_MOST_LISTED]])
                transaction.put(
                    stored.changed(
                        narrative=new.narrative,
                        facts=[*stored.facts, *new.facts[:_MOST_LISTED]],
                        concepts=list(concepts),
                    )
                )


@job(lane="llm", attempts=ATTEMPTS)
def sum_up_session(call: Call, session_id: str) -> None:
    summary = call.records.get(Summary, summary_id(session_id))
    if not (summary and summary.handover and is_on(call, call.settings.auto_compress)):
        return
    with suppress(CapReachedError):
        reply = ask(call, "compression", _SUM_UP, session_notes(summary), _Account)
        with call.write(durable=False) as transaction:
            # The session may have gone on, or lost an observation, while the model thought.
            if reply and call.records.get(Summary, summary.id) == summary:
                note = summary.handover.model_copy(update={"outcome": reply.outcome})
                better = summary.changed(title=reply.title, handover=note)
                narrative = "\n".join(full_lines(better, most=2 * _MOST_LISTED))
                transaction.put(better.changed(narrative=narrative), minor=True)


@after_summary
def _after_summary(call: Call, summary: Summary) -> None:
    if is_on(call, call.settings.auto_compress):
        session = call.workspace.store.records.get(Session, summary.session_id)
        # Only sessions that were captured live: an import of years of history must not spend.
        if session and session.status != "active" and session.live_until:
            with call.write() as transaction:
                transaction.enqueue(sum_up_session.__name__, session.id)
