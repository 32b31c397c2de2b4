"""Takes the main sentences and the to-do list out of an agent's last message, which is Markdown."""

import re

from agentmemory.common.text import one_line

_FENCED = re.compile(r"(?ms)^ {0,8}```.*?(?:^ {0,8}```|\Z)")
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+(?:\[ \]\s*)?")
_MARKUP = re.compile(r"\*\*|^#+\s*|[✅❌⚠️✓🎉]\s*")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z`])")
_FILLER = re.compile(
    r"(?i)(?:all )?(?:done|set|perfect|great|excellent|summary|sure|ok(?:ay)?)\W*"
    r"|(?:here(?:'s| is| are)|let me know|would you like|want me to|shall i)\b.*"
)
_LEFT_TO_DO = re.compile(
    r"(?i)(?:\w+ )?(?:next steps?|remaining|to-?dos?|follow-?ups?|still (?:to do|open|needed)"
    r"|not (?:yet )?done|left to do|open items?|what's (?:left|next))\b[\w ]{0,20}(?::\s*(.*))?"
)


def first_sentence(text: str, limit: int) -> str:
    line = text.strip().partition("\n")[0][: limit * 4]
    return one_line(_SENTENCE_END.split(line)[0], limit).rstrip(".")


def gist(message: str, limit: int, *, with_lists: bool = True) -> str:
    """Whole sentences in order, without tables, code, greetings or the list of what is left."""
    kept: list[str] = []
    lines = [line for line, left in _lines(message) if not left]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        introduces = _BULLET.match(following) and not _BULLET.match(line)
        if not with_lists and (
            _BULLET.match(line) or (introduces and line.startswith(("#", "**")))
        ):
            continue
        for sentence in _SENTENCE_END.split(_plain(line)):
            if sentence and not _FILLER.fullmatch(sentence):
                kept.append(sentence if sentence[-1] in ".!?" else sentence.rstrip(":;,") + ".")
    while len(kept) > 1 and len(" ".join(kept)) > limit:
        kept.pop()
    return one_line(" ".join(kept), limit)


def left_to_do(message: str) -> list[str]:
    """The items under a heading such as "Next steps"."""
    items = []
    for line, left in _lines(message):
        heading = None if _BULLET.match(line) else _LEFT_TO_DO.fullmatch(_plain(line))
        if left and (item := heading[1] if heading else _plain(line)):
            items.append(one_line(item, 160))
    return [item for item in items if not re.match(r"(?i)(?:none|nothing)\b", item)]


def _lines(message: str) -> list[tuple[str, bool]]:
    """Each line of text, and whether it belongs to a list of what is left to do."""
    found, left = [], False
    for line in _FENCED.sub("", message[:20_000]).splitlines():
        if line.strip(" -=*_") and not line.lstrip().startswith("|"):
            if not _BULLET.match(line):
                left = bool(_LEFT_TO_DO.fullmatch(_plain(line)))
            found.append((line.strip(), left))
    return found


def _plain(line: str) -> str:
    bullet = _BULLET.match(line)
    return _MARKUP.sub("", line[bullet.end() :] if bullet else line).strip()
