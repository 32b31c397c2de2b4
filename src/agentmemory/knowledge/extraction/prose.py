"""Cuts prose into passages that can stand alone, and reads each."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from agentmemory.knowledge.entities.records import Claim, Figure
from agentmemory.knowledge.extraction.claims import claims_in
from agentmemory.knowledge.extraction.figures import figures_in
from agentmemory.knowledge.extraction.names.base import PERSON
from agentmemory.knowledge.extraction.names.finding import KnownNames, find_names, without_code
from agentmemory.knowledge.mentions import Entity

# No sentence is this long, so it is data of some kind.
_LONGEST_SENTENCE = 2000
_FENCED = re.compile(r"(?ms)^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)")
_BULLET = re.compile(r"^(?:[-*+>•]|#{1,6}|\d{1,3}[.)])\s+")
_SENTENCE_END = re.compile(r"[.!?][\"”)]?\s+(?![a-z])|[。！？][”」]?")
_ABBREVIATION = re.compile(r"\b(?:[A-Z]|Mrs?|Ms|Dr|Prof|St|Sen|Gov|Rep|Gen|vs|e\.g|i\.e)\.\s+$")
_LEANS_ON_THE_LAST = re.compile(
    r"(?:He|She|It|They|His|Her|Its|Their|This|That|But|However|The (?:company|firm))\b"
    r"|그(?:는|녀|의|들|러나)|하지만|[他她它]|该公司|但|彼|同社|しかし"
)
_FULL_WIDTH = {code: code - 0xFEE0 for code in (*range(0xFF10, 0xFF1A), 0xFF0E)}


@dataclass(slots=True)
class Passage:
    text: str
    named: list[Entity]
    claims: list[Claim]
    figures: list[Figure]

    @property
    def says_something(self) -> bool:
        """A bare name or figure, such as a heading or a table's cell, does not."""
        rest = self.text
        parts = [*(each.name for each in self.named), *(each.text for each in self.figures)]
        for part in parts:
            rest = rest.replace(part, "")
        return bool(parts) and sum(map(str.isalpha, rest)) > 1


def read_passages(text: str, known: Iterable[Entity] = ()) -> list[Passage]:
    """A passage is a sentence, with those after it that lean on it, as "She left" does."""
    paragraphs = [list(_sentences(each)) for each in _paragraphs(text)]
    # A name that one sentence bears out is known in the others.
    found = [
        Entity(name=sentence[name.start : name.end], type=name.type)
        for sentences in paragraphs
        for sentence in sentences
        if len(sentence) <= _LONGEST_SENTENCE
        for name in find_names(sentence)
    ]
    names = KnownNames([*(each for each in known if each.name in text), *found])
    in_full = _full_names({each.name for each in found if each.type == PERSON})
    passages: list[Passage] = []
    for sentences in paragraphs:
        for number, sentence in enumerate(sentences):
            passage = _read(sentence, names, in_full)
            leans = number and _LEANS_ON_THE_LAST.match(sentence)
            if leans and len(passages[-1].text) < _LONGEST_SENTENCE:
                space = "" if passages[-1].text.endswith(("。", "！", "？")) else " "
                passage = joined([passages.pop(), passage], space)
            passages.append(passage)
    return passages


def joined(passages: list[Passage], space: str = " ") -> Passage:
    claims = (claim for passage in passages for claim in passage.claims)
    return Passage(
        space.join(passage.text for passage in passages),
        distinct(entity for passage in passages for entity in passage.named),
        list({claim.statement: claim for claim in claims}.values()),
        [figure for passage in passages for figure in passage.figures],
    )


def distinct(entities: Iterable[Entity]) -> list[Entity]:
    return list({entity.key: entity for entity in entities}.values())


def _read(sentence: str, known: KnownNames, in_full: dict[str, str]) -> Passage:
    if len(sentence) > _LONGEST_SENTENCE:
        return Passage(sentence, [], [], [])
    names = find_names(sentence, known)
    spelled = [(sentence[each.start : each.end], each.type) for each in names]
    named = [
        Entity(name=in_full.get(name, name) if kind == PERSON else name, type=kind)
        for name, kind in spelled
    ]
    figures = figures_in(without_code(sentence).translate(_FULL_WIDTH))
    return Passage(sentence, distinct(named), claims_in(sentence, names), figures)


def _full_names(people: set[str]) -> dict[str, str]:
    """A lone surname or given name stands for the one person of the text who has it."""
    bearers = defaultdict(list)
    for name in people:
        for part in name.split() if " " in name else ():
            bearers[part].append(name)
    return {part: names[0] for part, names in bearers.items() if len(names) == 1}


def _paragraphs(text: str) -> Iterator[str]:
    """Lines that were wrapped are joined. Any other line is a paragraph of its own."""
    text = unicodedata.normalize("NFC", text).replace("\ufeff", "")
    lines: list[str] = []
    for raw in _FENCED.sub("", "\n".join(text.splitlines())).splitlines():
        line = " ".join(raw.split())
        is_full = bool(lines) and len(lines[-1]) >= 60 and lines[-1][-1] not in ".!?:。！？|"
        continues = line and not _BULLET.match(line) and (is_full or line[0].islower())
        if lines and not continues:
            yield " ".join(lines)
            lines = []
        if line:
            lines.append(_BULLET.sub("", line))
    if lines:
        yield " ".join(lines)


def _sentences(paragraph: str) -> Iterator[str]:
    start = 0
    for end in _SENTENCE_END.finditer(paragraph):
        if not _ABBREVIATION.search(paragraph, max(end.start() - 6, 0), end.end()):
            yield paragraph[start : end.end()].strip()
            start = end.end()
    if rest := paragraph[start:].strip():
        yield rest
