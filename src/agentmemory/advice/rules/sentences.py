"""Finds the sentences of a saved text that forbid something outright.

A wrong stop costs more than a missed one. So a sentence counts only if every word of its
prohibition is understood, and nothing around it narrows it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from agentmemory.advice.rules.bans import Ban, CommandBan
from agentmemory.advice.rules.phrases import CONDITION, HERE, PREPOSITION, Phrases

# Prohibitions further into a text than this are not looked for.
_READ = 20_000
_LONGEST_SENTENCE = 600

_FENCED = re.compile(r"(?s)```.*?(?:```|\Z)")
_BULLET = re.compile(r"\s*(?:(?:[-*+•>]|\d{1,3}[.)]|\[[ x]\])\s+)*")
_EMPHASIS = re.compile(r"(?<![\w/*])\*{1,2}(\w[^*\n]{0,200}?)(?<!/)\*{1,2}(?![\w/*])")
_SENTENCE_END = re.compile(r"(?<=[^\s.][.!?])\s+")
_GOES_ON = re.compile(rf"(?:{CONDITION}|{PREPOSITION}|or|and|but)\b")
_LABEL = (
    r"(?:(?:rules?|notes?|important|warning|caution|critical|remember|reminder|conventions?|policy"
    r"|preferences?|guidelines?|lessons?|gotchas?|feedback|tooling|package manager|git|project"
    rf"|repo|team|hard|user|our|always|{HERE})\b ?)+"
)
_NEVER = r"(?:never|do not|don'?t|(?:must|should)(?: not| never|n't))(?: ever|, ever,?)?"
_OPENER = re.compile(
    r"(?i)(?P<gap>^|[;:,(] ?|[—–] ?| --? | (?=(?:so|and) ))(?P<link>(?:so|and|also|please),? )*"
    r"(?:(?:the )?user (?:said|says|asked|wants)(?: us| that| to)?:? |remember(?: to| that)? )?"
    rf"(?:(?:you|we|agents?) )?{_NEVER}(?: to)? "
)
_PASSIVE = re.compile(
    r"(?i)(?P<thing>[^;,]+?) (?:(?:must|should)(?: not| never|n't) be (?P<done>\w+)"
    r"|is (?:forbidden|banned|not allowed))\b"
)
_VERB_OF = {"run": "run", "used": "use", "edited": "edit", "modified": "edit", "changed": "edit"}
_VERB_OF |= {"touched": "touch", "deleted": "delete", "removed": "delete"}
_CHOICE = re.compile(r"(?i)((?:always |only |we )?(?:use|run) [^;,]+), (?:not|never) (?!use |run )")
_NARROWS = re.compile(rf"(?i)\b(?:{CONDITION})\b|^(?!{HERE})(?:{PREPOSITION})\b|\bonly\W*$")
_EXCEPTION = re.compile(
    r"(?i)\b(?:unless|except|exception|until|but|however|no longer|outdated|obsolete|used to"
    rf"|for now|temporar\w+|today|(?:only|applies) (?:applies|{CONDITION}|{PREPOSITION})"
    rf"|(?:fine|ok|okay|allowed) (?:now|{CONDITION}|{PREPOSITION}))\b"
)
_SAYS_HERE = re.compile(rf"(?i)\b{HERE}\b")


@dataclass(frozen=True)
class Prohibition:
    ban: Ban
    sentence: str
    # It says "here" or "in this repository", which means nothing in a record with no project.
    is_local: bool


@lru_cache(maxsize=4096)
def prohibitions(text: str) -> tuple[Prohibition, ...]:
    phrases = Phrases()
    masked = phrases.masked(_FENCED.sub("\n", text[:_READ]).replace("’", "'"))
    sentences = list(_unconditional_sentences(_EMPHASIS.sub(r"\1", masked)))
    instead = tuple(c for each in sentences for c in phrases.recommended(_allowing_part(each)))
    found: dict[Ban, Prohibition] = {}
    for sentence, following in zip(sentences, [*sentences[1:], ""], strict=False):
        is_taken_back = _EXCEPTION.search(sentence) or _EXCEPTION.search(following[:40])
        if is_taken_back or sentence.endswith("?") or len(sentence) > _LONGEST_SENTENCE:
            continue
        for clause in _forbidding_clauses(re.sub(r"(?<=[^\s.])[.!]$", "", sentence)):
            for ban in phrases.bans(clause):
                whole = replace(ban, instead=instead) if isinstance(ban, CommandBan) else ban
                is_local = bool(_SAYS_HERE.search(sentence))
                found.setdefault(whole, Prohibition(whole, phrases.unmasked(sentence), is_local))
    return tuple(found.values())


def _unconditional_sentences(text: str) -> Iterator[str]:
    """Each sentence, unless it stands under a line such as "When releasing:"."""
    lead_in: str | None = ""
    for line in _lines(text):
        heading = line.strip("#: ")
        is_opening = _NARROWS.match(line) and not re.search(r"[.!,;]", line)
        if line.startswith("#") or line.endswith(":") or is_opening:
            if re.fullmatch(_NEVER, heading, re.IGNORECASE):
                lead_in = None if lead_in is None else f"{heading} "
            else:
                lead_in = "" if re.fullmatch(_LABEL, heading, re.IGNORECASE) else None
        elif lead_in is not None:
            yield from _SENTENCE_END.split(lead_in + line)
        if lead_in and not line:
            lead_in = ""


def _lines(text: str) -> list[str]:
    """Without bullets, and with a sentence that was wrapped on one line again."""
    lines: list[str] = []
    for raw in text.splitlines():
        line = " ".join(_BULLET.sub("", raw, count=1).split())
        before = lines[-1] if lines else ""
        if before and before[-1] not in ".!?:" and (before[-1] == "," or _GOES_ON.match(line)):
            lines[-1] += f" {line}"
        elif line or not before.endswith(":"):
            lines.append(line)
    return lines


def _forbidding_clauses(sentence: str) -> Iterator[str]:
    """What follows each "never" that is an order: a verb, its object, and the rest."""
    for opener in _OPENER.finditer(sentence):
        if _leaves_it_whole(sentence[: opener.start()], opener["gap"], opener["link"] or ""):
            yield sentence[opener.end() :]
    if passive := _PASSIVE.match(sentence):
        verb = _VERB_OF.get((passive["done"] or "used").lower())
        yield from [f"{verb} {passive['thing']}{sentence[passive.end() :]}"] if verb else []
    choice = _CHOICE.match(sentence)
    if choice and not re.search(rf"(?i)\b(?:{CONDITION}|{PREPOSITION})\b", choice[1]):
        yield f"use {sentence[choice.end() :]}"


def _leaves_it_whole(before: str, gap: str, link: str) -> bool:
    """Whether the words before a "never" neither narrow it nor make it a report."""
    before = re.sub(rf"(?i)^\W*(?:{_LABEL}(?:[:,] ?|$))?", "", before)
    if not before:
        return True
    if _NARROWS.search(before) or re.search(r"(?i)\b(?:said|says|was|were|wrote)\b|:", before):
        return False
    if link.lower().startswith("and"):
        return bool(re.match(rf"(?i)(?:always|use|run|we use|{_NEVER})\b", before))
    return not gap.startswith(":") or bool(re.search(r"(?i)\b(?:uses?|generated)\b", before))


def _allowing_part(sentence: str) -> str:
    return re.sub(rf"(?i)\b(?:{_NEVER}|not)(?: to)? \w+|\bor (?:use|run)\b", ";", sentence)
