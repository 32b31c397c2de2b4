"""Lets an LLM say which hits bear on a query. Whatever goes wrong, the search still answers."""

from collections.abc import Sequence
from dataclasses import replace

from agentmemory.common.errors import UnavailableError
from agentmemory.common.text import one_line
from agentmemory.core.operations import Body
from agentmemory.core.workspace import Call
from agentmemory.knowledge.facts.records import Fact
from agentmemory.knowledge.memories.records import Memory
from agentmemory.recall.search.added import added_hit
from agentmemory.search.service import Hit
from agentmemory.store.query import Query
from agentmemory.store.record import Model, Record
from agentmemory.upkeep.llm.gateway import CapReachedError, ask
from agentmemory.work.decisions.records import Decision

_SAVED_KINDS: tuple[type[Record], ...] = (Memory, Fact, Decision)
_MOST_HITS, _MOST_RECORDS = 30, 40
_EXCERPT, _LONGEST_QUERY = 400, 2000
# The score of a record that only the model found.
_UNRANKED = 0.01
_INSTRUCTIONS = (
    "Judge which of the numbered records help to answer the query. Leave out a record that only "
    'shares its words. Reply as {"relevant": [numbers]}, the most useful first, or with an empty '
    "list if none helps."
)


class _Verdict(Model):
    relevant: list[int]


def judged(
    call: Call, text: str, hits: list[Hit], scope: Query | None, kinds: Sequence[type[Record]]
) -> tuple[list[Hit], Body]:
    """The hits that the model keeps, in its order, and a report on what it did.

    With a scope, it also reads the latest saved records in it, which search may have missed.
    """
    if not call.settings.search_judge:
        return hits, _skipped("It is off. Set AGENTMEMORY_SEARCH_JUDGE=true on the server.")
    read, unread = hits[:_MOST_HITS], hits[_MOST_HITS:]
    shown = read + (_also_saved(call, hits, scope, kinds) if scope else [])
    shown = shown[:_MOST_RECORDS]
    if not shown:
        return hits, _skipped("There was nothing to judge.")
    records = [
        {"number": number, "title": hit.document.title, "text": _excerpt(hit)}
        for number, hit in enumerate(shown, 1)
    ]
    material = {"query": text[:_LONGEST_QUERY], "records": records}
    try:
        verdict = ask(call, "search", _INSTRUCTIONS, material, _Verdict)
    except (UnavailableError, CapReachedError) as error:
        return hits, _skipped(str(error))
    if verdict is None or not all(1 <= number <= len(shown) for number in verdict.relevant):
        return hits, _skipped("The model did not answer with numbers of the records.")
    kept = [shown[number - 1] for number in dict.fromkeys(verdict.relevant)]
    return kept + unread, {"applied": True, "read": len(shown), "kept": len(kept)}


def _also_saved(
    call: Call, hits: list[Hit], scope: Query, kinds: Sequence[type[Record]]
) -> list[Hit]:
    listed = {hit.record.id for hit in hits}
    latest = replace(scope, limit=_MOST_RECORDS)
    saved = [
        hit
        for kind in _SAVED_KINDS
        if not kinds or kind in kinds
        for record in call.records.find(kind, latest)
        if record.id not in listed and (hit := added_hit(call, record, "judge", _UNRANKED))
    ]
    return sorted(saved, key=lambda hit: -hit.line.time)


def _excerpt(hit: Hit) -> str:
    text = hit.document.text
    return one_line(text, _EXCERPT) if len(text) <= _EXCERPT else hit.passage()


def _skipped(reason: str) -> Body:
    return {"applied": False, "notice": f"No LLM judged these hits. {reason}"}
