"""A query, taken apart once for all the signals."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from agentmemory.search.index.arrays import Scores
from agentmemory.search.text import english
from agentmemory.search.text.analyzer import Analyzer
from agentmemory.search.text.dates import Period, named_period

# A longer query is a pasted log or report, whose dates say nothing about when to look.
_LONGEST_DATED_QUERY = 300
_ASKS_WHEN = re.compile(r"\s*(when|how long|(in )?(what|which) (year|month|week|day|date))\b", re.I)


@dataclass(frozen=True, slots=True)
class Question:
    analyzer: Analyzer
    # How often each term occurs, and a word it was stemmed from.
    terms: Counter[str]
    spellings: dict[str, str]
    period: Period | None
    # True for "what did we do yesterday?", which has no subject but its period.
    only_period: bool
    asks_when: bool
    vector: Scores | None = None
    # The cosine that the model gives to texts with nothing in common.
    unrelated_cosine: float = 0


def read_question(text: str, analyzer: Analyzer, now: datetime) -> Question:
    words = analyzer.query_words(text)
    period = named_period(text, now) if len(text) <= _LONGEST_DATED_QUERY else None
    return Question(
        analyzer,
        terms=Counter(map(analyzer.stem, words)),
        spellings={analyzer.stem(word): word for word in words},
        period=period,
        only_period=period is not None
        and english.ACTIVITY_WORDS.issuperset(analyzer.query_terms(period.rest)),
        asks_when=bool(_ASKS_WHEN.match(text)),
    )
