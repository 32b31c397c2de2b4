"""What the readers of all languages share: a found name, word lists and rules."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

PERSON, ORGANIZATION, PLACE = NAME_TYPES = ("person", "organization", "place")


class Found(NamedTuple):
    start: int
    end: int
    type: str


# A type, and a pattern whose first group is the name.
Rule = tuple[str, re.Pattern[str]]


@cache
def word_lists(language: str) -> dict[str, frozenset[str]]:
    """The lists in `words/LANGUAGE.txt`. `[name]` starts one, and `_` stands for a space."""
    text = (files(__package__) / "words" / f"{language}.txt").read_text(encoding="utf-8")
    parts = re.split(r"(?m)^\[(.+)\]$", re.sub(r"(?m)^#.*", "", text))
    return {
        name: frozenset(word.replace("_", " ") for word in words.split())
        for name, words in zip(parts[1::2], parts[2::2], strict=True)
    }


def any_of(words: Iterable[str]) -> str:
    """A pattern for one of these, the longest first."""
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=lambda word: (-len(word), word))))})"


def any_character(words: Iterable[str]) -> str:
    return f"[{''.join(sorted(words))}]"


def compiled(*rules: tuple[str, str]) -> list[Rule]:
    return [(kind, re.compile(pattern)) for kind, pattern in rules]


def by_rules(rules: list[Rule], text: str) -> Iterator[Found]:
    for kind, pattern in rules:
        for match in pattern.finditer(text):
            yield Found(*match.span(1), kind)
