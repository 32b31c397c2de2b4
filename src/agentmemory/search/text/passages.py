"""Picks the part of a long record that answers the query."""

import re
from collections.abc import Mapping
from itertools import pairwise

from rank_bm25 import BM25Plus

from agentmemory.search.text.analyzer import Analyzer
from agentmemory.search.text.languages import MARK, language_of

PASSAGE_LENGTH = 240
# Half a passage at most, ending with a line or sentence if it can, else with a word.
_HALF = PASSAGE_LENGTH // 2 - 1
_PIECE = re.compile(
    rf"\S.{{0,{_HALF - 1}}}\Z|\S.{{30,{_HALF - 1}}}(?:(?<=[.!?。])(?=\s)|(?=\n))"
    rf"|\S.{{30,{_HALF - 1}}}(?=\s)|\S.{{0,{_HALF - 1}}}",
    re.DOTALL,
)
_SEARCHED_CHARACTERS = 40_000
# Only passages that hold nearly as much of the query as any are worth scoring.
_CONTENDING = 0.9


def best_passage(text: str, terms: Mapping[str, float], analyzer: Analyzer) -> str:
    """Return a short run of the text on one line, with an ellipsis at each end that was cut."""
    if len(text) <= PASSAGE_LENGTH:
        return " ".join(text.split())
    pieces = list(_PIECE.finditer(text[:_SEARCHED_CHARACTERS].rstrip()))
    if not pieces:
        return ""
    # Only a stem of another language makes it worth telling this text's.
    language = language_of(text) if any(MARK in term for term in terms) else None
    matched = []
    for piece in pieces:
        held = analyzer.plain_terms(piece[0])
        if language:
            held += analyzer.stems_in(language, piece[0])
        matched.append(list(filter(terms.__contains__, held)))
    # A passage is two pieces, and starts at one that matches.
    pairs = enumerate(pairwise([*matched, []]))
    windows = {at: first + second for at, (first, second) in pairs if first}
    weights = {at: sum(map(terms.__getitem__, set(found))) for at, found in windows.items()}
    least = _CONTENDING * max(weights.values(), default=0)
    starts = [at for at, weight in weights.items() if weight >= least] or [0]
    start = starts[0]
    if len(starts) > 1:
        # A few passages say little about which words are rare, so the index supplies the IDF.
        scorer = BM25Plus([windows[at] for at in starts], b=0)
        scorer.idf = {term: terms[term] for term in scorer.idf}
        start = starts[int(scorer.get_scores(list(scorer.idf)).argmax())]
    start = max(min(start, len(pieces) - 2), 0)
    chosen = pieces[start : start + 2]
    passage = " ".join(text[chosen[0].start() : chosen[-1].end()].split())
    return ("…" if start else "") + passage + ("…" if start + 2 < len(pieces) else "")
