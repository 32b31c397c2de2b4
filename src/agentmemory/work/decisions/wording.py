"""Finds the sentences that report a decision, in English, Korean, Chinese and Japanese."""

import re
from typing import NamedTuple

_READ = 20_000
_LONGEST = 500
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_LABEL = re.compile(r"(?i)^(?:decision|decided|결정(?: ?사항)?|决定|決定(?:事項)?)\s*[:：]\s*")
_DECIDES = re.compile(
    r"(?i)\b(?:decided (?:to|on|that|against|not to)|agreed (?:to|on)|settled on|opted (?:for|to)"
    r"|(?:chose|picked) .{1,80} (?:over|instead of)|we (?:chose|went with)"
    r"|we(?:'re| are|'ll| will) go(?:ing)? with)\b"
    r"|기로 (?:했|하였|결정|합의|함)|(?:결정|채택|확정)(?:했|하였|함)"
    r"|(?:我们|团队|大家|最终|已经?|会议)(?:决定|決定|选定|商定)"
    r"|ことに(?:した|しました|決[めま])|[にを]決定し(?:た|ました)|に決め(?:た|ました)|を採用し(?:た|ました)"
)
_UNDECIDED = re.compile(
    r"(?i)[?？]$|\b(?:if|unless|whether|once|until|maybe|perhaps|nobody|no one|nothing)\b.*"
    r"\b(?:decided|agreed|settled|opted|chose|picked|went|go|going)\b"
    r"|(?:\bnot|n't|\bnever|\bto be)(?: yet| been| really| fully)* (?:decided|agreed|settled)\b"
    r"|아직|다면|尚未|还没|如果|是否|まだ|したら|かどうか"
)
_BECAUSE = re.compile(r"(?i),? because |[，,]\s*因为")


class Decided(NamedTuple):
    title: str
    reason: str | None


def decisions_in(text: str) -> list[Decided]:
    found = []
    for part in _SENTENCE_END.split(text[:_READ]):
        sentence = part.strip().lstrip("-*> ")
        plain = sentence.replace("’", "'")
        if len(sentence) > _LONGEST or _UNDECIDED.search(plain):
            continue
        if _LABEL.match(plain) or _DECIDES.search(plain):
            title, *reason = _BECAUSE.split(_LABEL.sub("", sentence).rstrip(".。"), maxsplit=1)
            if title.strip():
                found.append(Decided(title, "".join(reason).strip() or None))
    return found
