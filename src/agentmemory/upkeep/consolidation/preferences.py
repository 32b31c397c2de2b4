"""Preferences that the user has typed in three separate sessions."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from agentmemory.capture.records import Observation
from agentmemory.knowledge.derived import Semantic
from agentmemory.store.record import short_hash
from agentmemory.upkeep.consolidation.habits import certainty, citing

_LEAST_SESSIONS = 3
_MOST_CITED = 5
_MOST_STATEMENTS = 400
_ALIKE = 0.8

# Fenced, quoted, indented and tagged text is pasted from elsewhere, and may be a tool's output.
_PASTED = re.compile(r"(?ms)```.*?(?:```|\Z)|<([\w-]+)[^<>\n]*>.*?</\1>|^(?:>|    |\t)[^\n]*")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n")
_LEAD_IN = re.compile(
    r"(?i)(?:[-*\s]|(?:and|also|but|oh|ok|okay|again|please|remember(?: to)?|reminder|note"
    r"|as (?:i said|always|before)|from now on)\b[,:]?)*"
)
_STATES_A_PREFERENCE = re.compile(
    r"(?i)(?:(?:we|you|i)(?: should| must)? )?(?:always|never(?! mind)|prefer|avoid|only use)\b"
    r"|(?:we )?(?:don't|do not)(?! (?:know|worry|understand|think|see|stop|bother)\b)\b"
    r"|i(?:'d| would)? (?:prefer|rather|like|dislike|hate|don't (?:like|want))\b"
    r"|(?:we )?use\b.*\b(?:instead of|rather than|not|never)\b|we use\b"
)
_FORBIDS = re.compile(
    r"(?i)(?:(?:we|you|i)(?: should| must)? )?(?:never|avoid|don't|do not|dislike|hate)\b"
)
_MANNER = re.compile(
    r"(?i)\b(?:always|never|prefer|avoid|use|using|ever|instead|rather|please|like|want)\b"
)


@dataclass(frozen=True, slots=True)
class _Statement:
    text: str
    terms: list[str]
    forbids: bool
    prompt: Observation

    def same_subject(self, other: "_Statement") -> bool:
        # Order counts: "pnpm, not npm" has the words of "npm, not pnpm".
        if set(self.terms).isdisjoint(other.terms):
            return False
        return SequenceMatcher(None, self.terms, other.terms).ratio() >= _ALIKE


def stated_preferences(
    prompts: Iterable[Observation], analyze: Callable[[str], list[str]]
) -> Iterator[Semantic]:
    """Give it prompts oldest first. Saying the opposite starts the count again."""
    by_author: dict[str | None, list[Observation]] = defaultdict(list)
    for prompt in prompts:
        by_author[prompt.author].append(prompt)
    for author, own in by_author.items():
        yield from _stated_by(author, own, analyze)


def _stated_by(
    author: str | None, prompts: Iterable[Observation], analyze: Callable[[str], list[str]]
) -> Iterator[Semantic]:
    statements = [each for prompt in prompts for each in _statements(prompt, analyze)]
    groups: list[list[_Statement]] = []
    for statement in statements[-_MOST_STATEMENTS:]:
        group = next((each for each in groups if each[0].same_subject(statement)), None)
        if group is None:
            groups = [each for each in groups if not _reverses(statement, each[0])]
            groups.append([statement])
        elif group[0].forbids == statement.forbids:
            group.append(statement)
        else:
            group[:] = [statement]
    for group in groups:
        by_session = {each.prompt.session_id: each.prompt for each in group}
        if len(by_session) >= _LEAST_SESSIONS:
            yield Semantic(
                **citing([*list(by_session.values())[-_MOST_CITED:], group[-1].prompt]),
                author=author,
                topic=short_hash(f"preference{author or ''}", *group[0].terms),
                fact=f"{author or 'The user'} said in {len(by_session)} sessions: "
                f"“{group[-1].text}”",
                confidence=certainty(len(by_session)),
            )


def _reverses(new: _Statement, old: _Statement) -> bool:
    return sorted(new.terms) == sorted(old.terms)


def _statements(prompt: Observation, analyze: Callable[[str], list[str]]) -> Iterator[_Statement]:
    typed = _PASTED.sub("\n", (prompt.user_prompt or "")[:4000].replace("’", "'"))
    for sentence in _SENTENCE_END.split(typed):
        text = _LEAD_IN.sub("", sentence, count=1).strip()
        stated = len(text) <= 200 and not text.endswith("?") and _STATES_A_PREFERENCE.match(text)
        if stated and (terms := analyze(_MANNER.sub(" ", text))):
            yield _Statement(text, terms, bool(_FORBIDS.match(text)), prompt)
