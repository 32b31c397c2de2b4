"""Takes the main sentences and the to-do list out of an agent's last message, which is Markdown."""

import re
from collections.abc import Iterator

from agentmemory.common.text import one_line

_FENCED = re.compile(r"(?ms)^ {0,8}```.*?(?:^ {0,8}```|\Z)")
# Codex ends a reply with lines for its own app, such as `::git-push{branch="main"}`.
_DIRECTIVE = re.compile(r"(?m)^ {0,8}::[a-z][\w-]*\{.*")
_BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+(?:\[ \]\s*)?")
_HEADING = re.compile(r"#+ .*|\*\*[^*]*[^*.!]\*\*:?|.*[─━═]{4}.*")
_MARKUP = re.compile(r"\*\*|^#+\s*|[✅❌⚠️✓🎉]\s*")
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\([^()\s]{1,2000}\)")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!^\d\.)\s+(?=[A-Z`])")
_FILLER = re.compile(
    r"(?i)(?:all )?(?:done|set|fixed|perfect|great|excellent|sure|ok(?:ay)?)\W*"
    r"|everything looks \w+\W*"
    r"|(?:here(?:['’]s| is| are)|let me|would you like|want me to|shall i|i['’]ll)\b.*"
    r"|(?:\w+ )?summary\b.*:|(?:\w+ ){0,2}\w+:"
)
# How things stood for a moment. It is soon untrue, and the agent's word is no evidence of it.
_PASSING_STATE = re.compile(
    r"(?i)\b(?:tests?|specs?|suites?|lint\w*|\w*checks?|builds?|CI|hooks?|all|both|everything|tree"
    r"|branch|checkout|worktree|status)\W+(?:\w+\W+){0,3}?"
    r"(?:pass(?:es|ed|ing)?|green|clean(?:ly)?|succe(?:ed|ss)\w*)\b"
    r"|^\W*(?:commit(?:ted)?|(?:force-)?pushed|ready to)\b|nothing to commit"
    r"|\b(?:ahead of|behind|in sync with|up.to.date with) \W?(?:origin|main|master)"
    r"|\b(?:not (?:yet )?|un)(?:pushed|committed|staged)\b"
    r"|\b(?:is|are) (?:still |now |currently )?running\b"
    r"|\bno (?:outstanding|local|pending) "
)
# What introduces code or a table stands alone only if it says what was done.
_UNFINISHED = re.compile(r"(?i)^(?!\w+ed )|\b(?:as|to|with|from|into|by|this|these|following):$")
_LEFT_TO_DO = re.compile(
    r"(?i)(?:\w+ )?(?:next steps?|remaining|to-?dos?|follow-?ups?|still (?:to do|open|needed)"
    r"|not (?:yet )?done|left to do|open items?|what's (?:left|next))\b[\w ]{0,20}(?::\s*(.*))?"
)


def first_sentence(text: str, limit: int) -> str:
    line = text.strip().partition("\n")[0][: limit * 4]
    return one_line(_SENTENCE_END.split(line)[0], limit).rstrip(".")


def gist(message: str, limit: int, gap: str = " ") -> str:
    """Whole sentences in order, without headings, tables, code, greetings, claims of how things
    stood at that moment, or the list of what is left. `gap` stands where some were left out."""
    kept, joint = "", " "
    for sentence in _sentences(message):
        if sentence is None:
            joint = gap
            continue
        longer, joint = f"{kept}{joint}{sentence}" if kept else sentence, " "
        if len(longer) > limit:
            # A short opening, such as "Fixed the bug.", says too little alone.
            is_enough = len(kept) > limit // 3 and not kept.endswith(":")
            return kept if is_enough else one_line(longer, limit)
        kept = longer
    return kept.rstrip(":")


def left_to_do(message: str) -> list[str]:
    """The items under a heading such as "Next steps"."""
    items = []
    for line, left in _lines(message):
        heading = None if _BULLET.match(line) else _LEFT_TO_DO.fullmatch(_plain(line))
        if left and (item := heading[1] if heading else _plain(line)):
            items.append(one_line(item, 160))
    return [item for item in items if not re.match(r"(?i)(?:none|nothing)\b", item)]


def _sentences(message: str) -> Iterator[str | None]:
    """None stands for something left out."""
    lines = [line for line, left in _lines(message) if not left]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if _HEADING.fullmatch(line):
            yield None
            continue
        for sentence in _SENTENCE_END.split(_plain(line)[:2000]):
            if not sentence or _FILLER.fullmatch(sentence) or _PASSING_STATE.search(sentence):
                yield None
            elif not sentence.endswith(":"):
                yield sentence if sentence[-1] in ".!?…" else sentence.rstrip(";,") + "."
            elif _BULLET.match(following):
                yield sentence
            else:
                yield None if _UNFINISHED.search(sentence) else sentence.rstrip(":") + "."


def _lines(message: str) -> list[tuple[str, bool]]:
    """Each line of text, and whether it belongs to a list of what is left to do."""
    found, left = [], False
    for line in _DIRECTIVE.sub("", _FENCED.sub("---", message[:20_000])).splitlines():
        is_text = line.strip(" -=*_") and not line.lstrip().startswith("|")
        if is_text and not _BULLET.match(line):
            left = bool(_LEFT_TO_DO.fullmatch(_plain(line)))
        if line.strip():
            found.append((line.strip() if is_text else "", left))
    return found


def _plain(line: str) -> str:
    bullet = _BULLET.match(line)
    return _LINK.sub(r"\1", _MARKUP.sub("", line[bullet.end() :] if bullet else line)).strip()
