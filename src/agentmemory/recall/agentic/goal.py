"""Weighs a memory by whether its conditions hold for what the caller is doing."""

import re

from agentmemory.knowledge.memories.records import Memory
from agentmemory.search.text.analyzer import Analyzer

_APPLIES, _MAY_NOT_APPLY, _RULED_OUT, _OF_THE_TYPE = 1.3, 0.85, 0.4, 1.15
# "On staging, not production" must not count as production.
_DENIED = re.compile(r"(?i)\b(?:not|no|non|never|without|outside|except)\b[^,.;:?!\n]*")


def fit(memory: Memory, query: str, context: str | None, analyzer: Analyzer) -> dict[str, float]:
    """Factors for its score, by their reasons."""
    situation = _claims(f"{query}\n{context or ''}", analyzer)
    when, when_not = _claims(memory.when or "", analyzer), _claims(memory.when_not or "", analyzer)
    factors = {}
    # What the two share, as "market" in "bull market" and "bear market", tells nothing.
    if _holds(when_not - when, situation):
        factors["ruled out"] = _RULED_OUT
    elif _holds(when - when_not, situation):
        factors["applies"] = _APPLIES
    elif when and context:
        factors["may not apply"] = _MAY_NOT_APPLY
    if context and (analyzer.stem(memory.type), True) in _claims(context, analyzer):
        factors["type"] = _OF_THE_TYPE
    return factors


def _claims(text: str, analyzer: Analyzer) -> set[tuple[str, bool]]:
    """Each term, with whether the text affirms or denies it."""
    affirmed, denied = _DENIED.sub(" ", text), " ".join(_DENIED.findall(text))
    return {
        *((term, True) for term in analyzer.query_terms(affirmed)),
        *((term, False) for term in analyzer.query_terms(denied)),
    }


def _holds(condition: set[tuple[str, bool]], situation: set[tuple[str, bool]]) -> bool:
    return 2 * len(condition & situation) > len(condition)
