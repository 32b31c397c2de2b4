"""Tells whether a record holds a query exactly as it was written."""

import re
from dataclasses import dataclass

from agentmemory.search.text.analyzer import QUESTION_MARK, Analyzer

_LONGEST = 300
_QUOTES = "\"'`“”‘’«»"
_JOINED = re.compile(r"[^\W\d_]\d|\d[^\W\d_]|\w[_./:@-]+\w|[a-z][A-Z]")


@dataclass(frozen=True, slots=True)
class Quotation:
    # In lower case, on one line.
    text: str
    # Its terms as the index has them, by which a record is likely to hold it.
    terms: str
    searched: list[str]

    def may_be_among(self, terms: str) -> bool:
        """Whether a record with these terms is worth reading for it."""
        return all(map(terms.__contains__, self.searched))

    def is_in(self, text: str) -> bool:
        """As whole words: "1.2.3" is in "v1.2.3", but not in "11.2.3" or "1.2.3.4"."""
        text = text.lower()
        if max(self.text.split(), key=len) not in text:
            return False
        before = r"(?<!\d)(?<!\d\.)" if self.text[0].isdigit() else _edge(self.text[0], "<")
        after = r"(?!\.?\d)" if self.text[-1].isdigit() else _edge(self.text[-1], "")
        return bool(re.search(before + re.escape(self.text) + after, " ".join(text.split())))


def read_quotation(query: str, analyzer: Analyzer) -> Quotation | None:
    """A name, a number, a message, or anything in quotes. A word or two only name a topic."""
    query = " ".join(query.split())
    text = query.rstrip("?.").strip(_QUOTES).strip()
    if len(text) > _LONGEST or not (searched := analyzer.query_terms(text)):
        return None
    terms = [term for term in analyzer.plain_terms(text) if term != QUESTION_MARK]
    is_message = len(terms) > 2 and len(searched) > 1
    if is_message or query[0] in _QUOTES or _JOINED.search(text):
        return Quotation(text.lower(), " ".join(terms), searched)
    return None


def _edge(character: str, direction: str) -> str:
    return rf"(?{direction}![^\W_])" if character.isascii() and character.isalpha() else ""
