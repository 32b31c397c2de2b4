"""Finds the names in a sentence, in whichever languages it mixes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from agentmemory.knowledge.extraction.names.base import Found
from agentmemory.knowledge.extraction.names.chinese import chinese_names
from agentmemory.knowledge.extraction.names.english import english_names
from agentmemory.knowledge.extraction.names.japanese import japanese_names
from agentmemory.knowledge.extraction.names.korean import korean_names
from agentmemory.knowledge.mentions import Entity

_HANGUL, _KANA, _HAN = re.compile("[가-힣]"), re.compile("[ぁ-ヺ]"), re.compile("[一-鿿]")
# Code, addresses, paths, identifiers and calls.
_NOT_PROSE = re.compile(
    r"`[^`\n]{0,500}`|(?<![\w./\\@:-])(?:[\w.-]{0,80}(?:[_/\\@=]|::|://)[!-~]{0,300}"
    r"|\w{2,80}\.[A-Za-z_]\w[\w.]{0,200}|\w{1,80}\((?![A-Z][A-Z]|\d\d[),]))",
    re.ASCII,
)
_SHORTEST_KNOWN = 3
_MOST_ALIKE = 100
# What makes a known name a part of a longer one, in the scripts that show where a word ends.
_JOINED_BEFORE = re.compile("[A-Za-z0-9가-힣ァ-ー-]")
_JOINED_AFTER = re.compile("[A-Za-z0-9ァ-ー-]| [A-Z][a-z]")


def without_code(text: str) -> str:
    """The text at the same length, with code blanked out and plain apostrophes."""
    return _NOT_PROSE.sub(lambda code: "\0" * len(code[0]), text.replace("’", "'"))


class KnownNames:
    """Names that were found before, and need no evidence now."""

    def __init__(self, entities: Iterable[Entity] = ()) -> None:
        # By first characters, so that the work does not grow with the number of names.
        self._by_start: dict[str, dict[str, str]] = defaultdict(dict)
        for each in entities:
            if len(each.name) >= _SHORTEST_KNOWN:
                self._by_start[each.name[:_SHORTEST_KNOWN]][each.name] = each.type

    def within(self, text: str) -> Iterator[Found]:
        for start in range(len(text)):
            types = self._by_start.get(text[start : start + _SHORTEST_KNOWN])
            if not types or (start and _JOINED_BEFORE.match(text, start - 1)):
                continue
            for name in sorted(types, key=len, reverse=True)[:_MOST_ALIKE]:
                end = start + len(name)
                if text.startswith(name, start) and not _JOINED_AFTER.match(text, end):
                    yield Found(start, end, types[name])


def find_names(sentence: str, known: KnownNames | None = None) -> list[Found]:
    """In the order of the text. Of two that overlap, the one from the earlier rule stays."""
    text = without_code(sentence)
    candidates: list[Found] = []
    if _HANGUL.search(text):
        candidates += korean_names(text)
    if _KANA.search(text):
        candidates += japanese_names(text)
    elif _HAN.search(text):
        candidates += chinese_names(text)
    candidates += english_names(text)
    candidates += known.within(text) if known else ()
    taken: set[int] = set()
    names = []
    for found in candidates:
        if taken.isdisjoint(span := range(found.start, found.end)):
            taken.update(span)
            names.append(found)
    return sorted(found for found in names if found.type)
