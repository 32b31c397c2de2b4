"""A query, taken apart once for all the signals."""

import re
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import datetime

from agentmemory.search.embedder import Vectors
from agentmemory.search.rank.quotation import Quotation, read_quotation
from agentmemory.search.text import english, languages
from agentmemory.search.text.analyzer import Analyzer
from agentmemory.search.text.dates import Period, named_period

# A longer query is a pasted log or report, whose dates say nothing about when to look.
_LONGEST_DATED_QUERY = 300
# A longer query tells its own language.
_MOST_TERMS_IN_ANY_LANGUAGE = 16
_CAPITALIZED_WITHIN = re.compile(r"(?<=[\w,] )[A-Z][^\W_]+")
_ISO_DATE = re.compile(r"\d{4}-\d\d")
_ASKS_WHEN = re.compile(r"\s*(when|how long|(in )?(what|which) (year|month|week|day|date))\b", re.I)

# "How many", "which tests are", "what has": the answer is in several places.
_ASKS_FOR_LIST = re.compile(
    r"\s*(how (many|often)|list|(in )?(what|which|where|who)"
    r"( .*\b(has|have)| (\w+ ){0,2}\w\w+[^s]s (did|do|does|are|were)| are))\b",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    language: str | None
    analyzer: Analyzer
    # How often each term occurs, and a word it was stemmed from.
    terms: Counter[str]
    spellings: dict[str, str]
    period: Period | None
    # True for "what did we do yesterday?", which has no subject but its period.
    only_period: bool
    # The terms that only name the period. Few records from it will hold them.
    date_terms: frozenset[str]
    asks_when: bool
    asks_for_list: bool
    quotation: Quotation | None
    embedding: Future[Vectors | None] | None = None
    # The cosine that the model gives to texts with nothing in common.
    unrelated_cosine: float = 0
    # Whether the model's vectors say nothing about text in other languages.
    english_model: bool = False

    @property
    def vector(self) -> Vectors | None:
        """It may wait for the model, so whatever needs no vector is best done first."""
        return self.embedding.result() if self.embedding else None

    @property
    def is_english(self) -> bool:
        return self.language in (None, languages.ENGLISH)

    def names(self) -> set[str]:
        """The terms that are capitalized within a sentence, as "Redis" is.

        Capitals mark no name in a pasted log, a heading or German.
        """
        text = self.period.rest if self.period else self.text
        if len(text) > _LONGEST_DATED_QUERY or not self.is_english:
            return set()
        names = _CAPITALIZED_WITHIN.findall(text)
        if 2 * len(names) > len(text.split()):
            return set()
        return {self.analyzer.stem(name.lower()) for name in names}

    def stems(self, stored_languages: Iterable[str]) -> dict[str, list[str]]:
        """What each term would be in records of these languages."""
        is_short = len(self.terms) <= _MOST_TERMS_IN_ANY_LANGUAGE
        among = [each for each in stored_languages if is_short or each == self.language]
        return self.analyzer.query_stems(self.text, among)

    def stored_terms(self, most: int, stored_languages: Iterable[str]) -> list[str]:
        """The first terms, with their stems in these languages: what to ask the database for."""
        terms, stems = list(self.terms)[:most], self.stems(stored_languages)
        return [*terms, *dict.fromkeys(stem for term in terms for stem in stems.get(term, ()))]


def read_question(text: str, analyzer: Analyzer, now: datetime) -> Question:
    words = analyzer.query_words(text)
    period = named_period(text, now) if len(text) <= _LONGEST_DATED_QUERY else None
    # A record that says "fixed yesterday" was written on another day.
    is_relative = period is not None and not _ISO_DATE.search(text)
    terms = Counter(map(analyzer.stem, words))
    subject = analyzer.query_terms(period.rest) if period else list(terms)
    return Question(
        text,
        languages.language_of(text),
        analyzer,
        terms=terms,
        spellings={analyzer.stem(word): word for word in words},
        period=period,
        only_period=period is not None and english.ACTIVITY_WORDS.issuperset(subject),
        date_terms=frozenset(terms.keys() - subject if is_relative else ()),
        asks_when=bool(_ASKS_WHEN.match(text)),
        asks_for_list=bool(_ASKS_FOR_LIST.match(text[:_LONGEST_DATED_QUERY])),
        quotation=None if is_relative else read_quotation(text, analyzer),
    )
