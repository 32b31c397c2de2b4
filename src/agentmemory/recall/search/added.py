"""Hits that something other than the query's words and meaning brought in."""

from agentmemory.core.workspace import Call
from agentmemory.search.service import Hit
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.store.record import Record
from agentmemory.store.results import keywords_of


def added_hit(call: Call, record: Record, signal: str, share: float) -> Hit | None:
    """None for a record that search must not show, such as one that has expired."""
    document, expires_at = record.document(), record.entry().expires_at
    if document is None or (expires_at and expires_at <= call.now):
        return None
    weight = record.weight(call.now)
    return Hit(
        record=record,
        document=document,
        line=keywords_of(record),
        score=share * weight,
        signals={signal: share},
        weight=weight,
        repeats=0,
        terms={},
        analyzer=shared_analyzer(call.settings.language),
        similarity=None,
    )
