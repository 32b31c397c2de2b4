"""Takes a question apart: its separate questions, and whether it asks for all of something."""

import re

from agentmemory.search.text.analyzer import Analyzer

_MOST_PARTS = 4
# A longer query is a pasted log or report, whose sentences are not questions.
_LONGEST_SPLIT = 600
_ASKS = r"(?:what|which|who|whom|whose|why|how|where|when|whether|did|does|do|is|are|was|were)"
_BETWEEN_QUESTIONS = re.compile(
    rf"(?i)[?;]\s+|[？；]|,?\s(?:and|but|also|plus)\s(?:also\s|then\s)?(?={_ASKS}\b)"
)
_COMPARED = (
    re.compile(r"(?i)\b(?:compare|between|both)\s(.+?)\s(?:and|with|to)\s(.+)"),
    re.compile(r"(?i)(.+?)\s(?:vs\.?|versus)\s(.+)"),
)
_LEANS_BACK = re.compile(r"(?i)\b(?:it|its|they|them|their|he|him|his|she|her|there)\b")
_COUNTS = re.compile(
    r"(?i)\bhow (?:many|often)\b|\b(?:number|count|list) of\b|^\W*(?:list|count|enumerate)\b"
    r"|\b(?:list|name|show|find|are|were) (?:me )?(?:all|every)\b"
)


def parts_of(question: str, analyzer: Analyzer) -> list[str]:
    """What is worth a search of its own, beside the whole. Empty for a question in one part."""
    if len(question) > _LONGEST_SPLIT:
        return []
    whole = " ".join(question.split())
    first, *later = _BETWEEN_QUESTIONS.split(whole)
    # "And who owns it?" would find every owner. A hop from the first answer finds the right one.
    parts = [first, *(part for part in later if not _LEANS_BACK.search(part))]
    for pattern in _COMPARED:
        if compared := pattern.search(first):
            parts += compared.groups()
    all_terms = analyzer.query_terms(whole)
    trimmed = dict.fromkeys(part.strip(" ,.?!") for part in parts)
    return [
        part
        for part in trimmed
        if (terms := analyzer.query_terms(part)) != all_terms
        # A part made only of stop words, as "and why?" is, has terms that the whole lacks.
        and set(terms) & set(all_terms)
    ][:_MOST_PARTS]


def is_counting(question: str) -> bool:
    return bool(_COUNTS.search(question[:_LONGEST_SPLIT]))
