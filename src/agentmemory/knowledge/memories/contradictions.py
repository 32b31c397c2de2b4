"""Spots memories that probably contradict or repeat each other, by their wording alone.

Two sentences conflict when they are the same but for a value, a choice or a negation. Sentences
are filed under what remains without that part, so the work grows with the number of memories
and not with the number of pairs.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations

from agentmemory.knowledge.memories.records import Memory
from agentmemory.search.text.english import STOP_WORDS

_READ = 600
_LONGEST_SENTENCE = 30
# More statements of one form than this are a series, such as release notes, not a dispute.
_LARGEST_DISPUTE = 4
_ALIKE = 0.5

_SENTENCE_END = re.compile(r"[.!?;]\s+|\n")
_WORD = re.compile(r"[\w$/@](?:[\w./:@'+-]*[\w+])?|=")
_NEGATION = re.compile(r"no|not|never|cannot|avoid|\w+n't")
# What follows one of these words is a choice: "uses pnpm", "is enabled", "runs on Fly".
_BEFORE_A_CHOICE = re.compile(r"is|are|be|=|us(?:e|es|ing)|prefers?|on|in|to|at|with|via|from")
# What follows one of these words says which thing is meant, not what its value is.
_BEFORE_A_LABEL = re.compile(
    r"issue|ticket|bug|pr|step|task|note|item|memory|phase|case|number|fact|day|sprint|release"
)
_FILLER = frozenset({"now", "currently", "always", "longer", "still", "anymore"}) | STOP_WORDS
_REPORTS_AN_EVENT = re.compile(r"(?:fix|add|remov|updat|chang|renam|creat|implement|refactor)ed")


@dataclass(frozen=True, slots=True)
class Pair:
    older: Memory
    newer: Memory
    reason: str


def find_conflicts(memories: Iterable[Memory]) -> list[Pair]:
    """Likely contradictions among what one project is told, global memories too; newest first."""
    claims: dict[tuple[object, ...], dict[str, tuple[Memory, str]]] = defaultdict(dict)
    for memory in _oldest_first(memories):
        # Advice for different situations is meant to differ.
        place = (memory.when, memory.when_not)
        for form, value in _claims(memory.content):
            earlier = claims[place, form].get(memory.id)
            # A memory that says both is listing the cases.
            claims[place, form][memory.id] = (memory, value if earlier is None else "")
    pairs: dict[frozenset[str], Pair] = {}
    for stated in (told for each in claims.values() for told in _told_together(each.values())):
        if len(stated) > _LARGEST_DISPUTE:
            continue
        for (older, was), (newer, now) in combinations(stated, 2):
            differ = was and now and was != now
            if differ and _is_their_point(older, newer) and not are_compatible(older, newer):
                reason = f"One says {was}, the other {now}."
                if {was, now} == {"yes", "no"}:
                    reason = "One denies what the other says."
                pairs.setdefault(frozenset((older.id, newer.id)), Pair(older, newer, reason))
    return sorted(pairs.values(), key=lambda pair: pair.newer.created_at, reverse=True)


def _told_together(stated: Collection[tuple[Memory, str]]) -> Iterator[list[tuple[Memory, str]]]:
    for project in dict.fromkeys(memory.project for memory, _ in stated):
        yield [each for each in stated if each[0].project in (None, project)]


def find_duplicates(memories: Iterable[Memory]) -> list[Pair]:
    """Memories that one agent saved with the same words, filler and word endings aside."""
    newest: dict[tuple[object, ...], Memory] = {}
    pairs = []
    for memory in reversed(_oldest_first(memories)):
        words = _WORD.findall(memory.content.casefold())
        gist = tuple(_stem(word) for word in words if _NEGATION.fullmatch(word) or _counts(word))
        place = (memory.project, memory.agent_id, memory.when, memory.when_not)
        alike = newest.setdefault((place, gist or memory.content), memory)
        copy = newest.setdefault((place, wording(memory)), memory)
        newer = alike if copy is memory else copy
        if newer is not memory and not are_compatible(newer, memory):
            pairs.append(Pair(memory, newer, "They say the same."))
    return pairs


def wording(memory: Memory) -> str:
    """Equal for exact copies, a final stop and a single line's spacing aside."""
    text = memory.content.strip()
    # In code, indentation changes the meaning.
    return (text if "\n" in text else " ".join(text.split())).rstrip(".")


def _is_their_point(one: Memory, other: Memory) -> bool:
    """Two long notes on different things often share a stock sentence, such as "see ticket N"."""
    first, second = (
        {_stem(word) for word in _WORD.findall(each.content[:_READ].casefold()) if _counts(word)}
        for each in (one, other)
    )
    shared = len(first & second)
    # All but the disputed word of the shorter one, or most of both.
    return shared >= min(len(first), len(second)) - 1 or shared >= _ALIKE * len(first | second)


def are_compatible(one: Memory, other: Memory) -> bool:
    return one.id in (other.compatible_with or ()) or other.id in (one.compatible_with or ())


def _oldest_first(memories: Iterable[Memory]) -> list[Memory]:
    """The store lists the newest first, which settles the order within one millisecond."""
    return sorted(memories, key=lambda memory: memory.created_at, reverse=True)[::-1]


def _claims(text: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each way to read a sentence as a form with a gap, and what fills the gap."""
    for sentence in dict.fromkeys(_SENTENCE_END.split(text[:_READ].casefold().replace("’", "'"))):
        words = _WORD.findall(sentence)
        if not 2 <= len(words) <= _LONGEST_SENTENCE or _REPORTS_AN_EVENT.fullmatch(words[0]):
            continue
        denied = any(map(_NEGATION.fullmatch, words))
        kept = [n for n, word in enumerate(words) if _counts(word)]
        stems = [_stem(words[n]) for n in kept]
        if len(kept) < 2:
            continue
        yield tuple(stems), "no" if denied else "yes"
        if denied:
            continue  # "Never use A" and "never use B" can both hold.
        for gap, n in enumerate(kept):
            if gap and _is_value(words, n):
                yield (*stems[:gap], "", *stems[gap + 1 :]), words[n]


def _is_value(words: list[str], position: int) -> bool:
    before = [word for word in words[:position] if word not in ("the", "a", "an", "now")]
    if _BEFORE_A_LABEL.fullmatch(before[-1]):
        return False
    if words[position].lstrip("v$")[:1].isdigit():
        # In "worker 3 handles mail" the number names the subject.
        last = position == len(words) - 1
        return last or any(map(_BEFORE_A_CHOICE.fullmatch, before))
    return bool(_BEFORE_A_CHOICE.fullmatch(before[-1]))


def _counts(word: str) -> bool:
    opposites = ("before", "after", "off", "up", "down", "above", "below")
    return word in opposites or not (word in _FILLER or word == "=" or _NEGATION.fullmatch(word))


def _stem(word: str) -> str:
    """Enough for "needs" to meet "does not need"; a real stemmer would merge distinct values."""
    return word.removesuffix("s") if len(word) > 3 else word


def compatible(memory: Memory, other_id: str) -> Memory:
    others = dict.fromkeys([*(memory.compatible_with or []), other_id])
    return memory.changed(compatible_with=list(others))
