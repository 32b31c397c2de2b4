"""Tells a memory's type from its wording, in English, Korean, Chinese and Japanese.

The type sets how fast a memory fades, so only plain cues count, and the rest are facts.
"""

import re

from agentmemory.knowledge.memories.records import MemoryType

_READ = 600
_FIRST_SENTENCE = re.compile(r"[\s>*#-]*(.*?)(?:[.!?]\s|[。！？\n]|$)")

# In order of precedence. These are sought in the first sentence, which says what a note is about.
_CUES: dict[MemoryType, re.Pattern[str]] = {
    "task": re.compile(
        r"(?i)^(?:(?:todo|to-do|to do|fixme|follow[- ]up|action item)\s*[:：]|(?-i:TODO|FIXME) "
        r"(?!comments?\b|lists?\b|items?\b|is\b|and\b)|\[ \] "
        r"|(?:할 ?일|待办|待辦|やること)\s*[:：])"
    ),
    "preference": re.compile(
        r"(?i)^(?:please )?(?:(?:always|never(?! mind)|prefer) (?!\w+(?<!e)ed\b|\w+(?<!s)s\b)"
        r"|preference\s*:|(?:i|we|(?:the )?(?:user|team)) (?:strongly |always |would )?"
        r"(?:prefers?|dislikes?|hates?|likes?|rather)\b)"
        r"|^(?-i:[A-Z][a-z]+(?: [A-Z][a-z]+)?) prefers\b"
        r"|선호(?:한다|합니다|함|해요)|(?:我|我们|用户|团队)更?(?:喜欢|偏好)|を好(?:む|み)|が好き"
    ),
    "bug": re.compile(
        r"(?i)^(?:bug|root cause|regression|workaround|known issue|gotcha)\s*:"
        r"|\b(?:the )?root cause (?:was|is|of)\b"
        r"|\b(?:crash(?:es|ed)|fail(?:s|ed)|hangs|hung|leak(?:s|ed)|deadlock(?:s|ed)|broke)\b"
        r".{0,80}\b(?:because|due to)\b"
        r"|\b(?:bug|crash|failure|leak|error|timeout|outage)s?\b.{0,60}\bcaused by\b"
        r"|(?:버그|오류|장애)의? 원인|(?:错误|故障|崩溃)的?(?:根本)?原因"
        r"|(?:バグ|不具合|障害|エラー)の原因"
    ),
    "workflow": re.compile(
        r"(?i)^(?:how to |(?:runbook|workflow|steps|procedure)\s*:|steps (?:to|for) "
        r"|to \w+[^,:]{0,60}[,:] (?:first|run|use|open|call|bump|tag)\b"
        r"|(?:before|after) \w+ing[^,]{0,60}, (?:first|run)\b)"
        r"|(?:절차|步骤|手順)\s*[:：]"
    ),
    "architecture": re.compile(
        r"(?i)^(?:architecture|design)\s*:"
        r"|\b(?:service|server|system|app|backend|frontend|module|layer|gateway|worker|pipeline)s?"
        r" (?:consists? of|(?:is|are) (?:split|divided) into|(?:is|are) built on|talks? to"
        r"|communicates? with|sits? (?:behind|between|in front of))\b"
        r"|아키텍처는|架构(?:是|分为|采用)|アーキテクチャは"
    ),
    "pattern": re.compile(
        r"(?i)^(?:pattern|convention)\s*:|\bby convention\b|\b(?:naming|our) convention is\b"
        r"|컨벤션은|命名(?:规范|约定)|命名規則"
    ),
}


def first_sentence(text: str) -> str:
    found = _FIRST_SENTENCE.match(text[:_READ].replace("’", "'"))
    return found[1].strip() if found else ""


def memory_type(text: str) -> MemoryType:
    opening = first_sentence(text)
    return next((name for name, cue in _CUES.items() if cue.search(opening)), "fact")
