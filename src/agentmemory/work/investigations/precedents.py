"""What earlier investigations already found out about a symptom or a hypothesis."""

from agentmemory.core.operations import Body
from agentmemory.core.workspace import Call
from agentmemory.search.service import find
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.store.query import Query
from agentmemory.work.investigations.records import Investigation

_MOST_RELATED = 5
_CANDIDATES = 30
_SIMILAR_SYMPTOM = 0.4
_SAME_HYPOTHESIS = 0.6


def related_investigations(call: Call, symptom: str, project: str | None) -> list[Investigation]:
    """Those that search is sure of, then those whose symptom shares much of its wording."""
    scope, kinds = Query(project=project), [Investigation]
    sure = find(call, symptom, scope, kinds=kinds, limit=_MOST_RELATED, strict=True)
    likely = find(call, symptom, scope, kinds=kinds, limit=_CANDIDATES, loose=True)
    sure_ids = {hit.record.id for hit in sure}
    return [
        hit.record
        for hit in likely
        if isinstance(hit.record, Investigation)
        and (
            hit.record.id in sure_ids
            or _overlap(call, symptom, hit.record.symptom) >= _SIMILAR_SYMPTOM
        )
    ][:_MOST_RELATED]


def as_precedent(investigation: Investigation) -> Body:
    shown = {"id", "symptom", "status", "project", "resolution", "memory_id", "updated_at"}
    causes = [each.text for each in investigation.having("confirmed")]
    return {
        **investigation.model_dump(mode="json", include=shown, exclude_none=True),
        **({"cause": "; ".join(causes)} if causes else {}),
        "ruledOut": [
            {"text": each.text, "reason": each.reason} for each in investigation.having("rejected")
        ],
    }


def earlier_rejections(call: Call, investigation: Investigation, hypothesis: str) -> list[Body]:
    """Where much the same hypothesis was rejected, here or for a similar symptom."""
    related = related_investigations(call, investigation.symptom, investigation.project)
    return rejections_among(call, [investigation, *related], hypothesis)


def rejections_among(call: Call, searched: list[Investigation], hypothesis: str) -> list[Body]:
    return [
        {"investigationId": earlier.id, "text": each.text, "reason": each.reason}
        for earlier in {each.id: each for each in searched}.values()
        for each in earlier.having("rejected")
        if _overlap(call, hypothesis, each.text) >= _SAME_HYPOTHESIS
    ]


def _overlap(call: Call, one: str, other: str) -> float:
    """The share of the shorter text's terms that both hold. One common word is a coincidence."""
    analyzer = shared_analyzer(call.settings.language)
    first, second = set(analyzer.query_terms(one)), set(analyzer.query_terms(other))
    shared, shorter = len(first & second), min(len(first), len(second))
    return shared / shorter if shared >= 2 or shared == shorter == 1 else 0
