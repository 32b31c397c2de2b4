"""Reads a prompt for what can be compared with past work: its words, names and files."""

import re
from dataclasses import dataclass
from functools import cache

from agentmemory.search.text.analyzer import Analyzer

_SEARCHED, _READ_FOR_WORDS, _READ_FOR_NAMES = 1000, 3000, 20_000
_NAME = re.compile(r"\w+")
_JOINT = re.compile(r"[a-z0-9][A-Z]|[A-Za-z0-9]_[A-Za-z]")
_PATH = re.compile(r"[\w./@+-]+")
# What people say to steer an agent, whatever the work is.
_STEERING = """
hi hello hey thanks thank ok okay yes yeah yep sure nope great good nice cool perfect fine right
go ahead continue proceed carry keep going try now next still anything something everything
let's lets want like need think know see sounds look take help make work thing one well maybe
"""
# Two requests to "fix the failing tests" are alike in words, and have no file in common.
_CHORES = """
fix failing failure error issue problem bug test lint build check review feedback comment change
update add remove run commit push pull merge rebase branch main master pr ci code file plan
implement following address local current latest investigate use new first
"""
_ADDRESS = re.compile(r"\bhttps?://\S+")


@dataclass(frozen=True, slots=True)
class Request:
    # Its opening, which is all that a search reads.
    text: str
    # Its distinct search terms, in order.
    terms: list[str]
    # Those that say what it is about, as "review" and "branch" do not.
    subject: frozenset[str]
    # Words that can only be names in code, such as `loadSettings`.
    names: frozenset[str]
    # Words that may be a file's name or path.
    paths: frozenset[str]

    @property
    def is_real(self) -> bool:
        """Whether it says what the work is, as "hello" and "yes, go ahead" do not."""
        return len(self.terms) > 1 or bool(self.names)


def read_request(prompt: str, analyzer: Analyzer) -> Request:
    text = _ADDRESS.sub(" ", prompt[:_READ_FOR_NAMES]).replace("\\", "/")
    # Alone, stop words would count as terms. Beside a word that is dropped next, they do not.
    words = analyzer.query_terms(f"{text[:_READ_FOR_WORDS]} hello")
    terms = [term for term in words if term not in _terms_of(_STEERING, analyzer)]
    paths = (word.lstrip("@").rstrip(".").removeprefix("./") for word in _PATH.findall(text))
    return Request(
        text=text[:_SEARCHED],
        terms=terms,
        subject=frozenset(terms) - _terms_of(_CHORES, analyzer),
        names=frozenset(filter(is_compound, _NAME.findall(text))),
        paths=frozenset(path for path in paths if "." in path or "/" in path),
    )


def is_compound(word: str) -> bool:
    return bool(_JOINT.search(word))


@cache
def _terms_of(words: str, analyzer: Analyzer) -> frozenset[str]:
    return frozenset(analyzer.query_terms(words))
