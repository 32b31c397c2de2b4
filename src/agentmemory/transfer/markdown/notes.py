"""Splitting a hand-written file, such as MEMORY.md or CLAUDE.md, into separate notes."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# What people type for a bullet and Markdown does not know, or knows only after a blank line.
_OTHER_BULLET = r"[•◦▪▫‣⁃●○■□・·∙]\s*|(?:[–—→➤]|\d{1,3}[.)])\s+|-(?=[^\W\d]\S*\s)"
_AS_BULLET = re.compile(rf"^(\s*)(?:{_OTHER_BULLET}|[-*+]\u00a0)")
_BULLET = re.compile(rf"\s*(?:[-*+](?:\s+|$)|\d+[.)]\s+|{_OTHER_BULLET})")
_BOLD_LINE = re.compile(r"(\*\*|__)([^*_\n]{1,60}[^*_\n.!])\1:?")
_FENCE_OR_COMMENT = re.compile(r"^ *(`{3,}|~{3,}).*?^ *\1|^ *<!--.*?-->", re.DOTALL | re.MULTILINE)
# A lone tag, an include of another file, or what is left of a private span.
_NO_NOTE = re.compile(r"(?:\s*+(?:</?[\w-]++(?: [^<>]*+)?>|@[^\s@]+\.md|\[REDACTED\]))*+\s*")
_QUALIFYING = re.compile(
    r"\b(?:no|not|never|don['’]?ts?|avoid|forbidden|banned|deprecated|obsolete|rejected|"
    r"anti-?patterns?|when|if|unless|before|after|only)\b|禁止|不要|避免|금지",
    re.IGNORECASE,
)
_SENTENCE_END = tuple(".!?。！？")
_LONGEST_HEADING = 60
_LONGEST_PARAGRAPH_LINES = 20
_LONGEST_LEAD_IN = 160
# A line in bold counts as a heading, deeper than any real one.
_BOLD = 7


@dataclass(frozen=True, slots=True)
class Note:
    text: str
    # Outermost first.
    headings: tuple[str, ...]
    # The line that introduces the note's list, such as "Never".
    lead_in: str | None = None

    def standing_alone(self) -> str:
        """The text with what it needs of its surroundings: "push to main" lacks its "Never"."""
        qualifiers = [each for each in self.headings[-2:] if _QUALIFYING.search(each)]
        return ": ".join(filter(None, [*qualifiers, self.lead_in, self.text]))


@dataclass(frozen=True, slots=True)
class _Block:
    kind: str
    text: str
    level: int = 0


def split_notes(text: str) -> list[Note]:
    """A note is a list item with its sub-items, a paragraph with its code, or a table row."""
    notes: list[Note] = []
    trail: dict[int, str] = {}
    blocks = list(_blocks(_FENCE_OR_COMMENT.sub(lambda found: found[0] if found[1] else "", text)))
    before = end = _Block("heading", "")
    lead_in = None
    for block, after in zip(blocks, [*blocks[1:], end], strict=False):
        if block.kind != "item":
            lead_in = None
        if block.kind == "heading":
            trail = {level: name for level, name in trail.items() if level < block.level}
            stands_alone = after.kind == "heading" and after.level <= block.level
            if stands_alone and len(block.text.split()) >= 3:
                notes.append(Note(block.text, tuple(trail.values())))
            trail[block.level] = block.text.rstrip(":")
        elif block.kind == "code" and before.kind in ("paragraph", "item", "code"):
            notes[-1] = replace(notes[-1], text=f"{notes[-1].text}\n\n{block.text}")
        elif block.kind == "paragraph" and after.kind == "item" and _is_lead_in(block.text):
            lead_in = block.text.rstrip(":")
        else:
            notes.append(Note(block.text, tuple(trail.values()), lead_in))
        before = block
    return notes


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # The last two would hide text: `[name]: words`, and a list right below a tag.
    return MarkdownIt("commonmark").enable("table").disable(["inline", "reference", "html_block"])


def _blocks(text: str) -> Iterator[_Block]:
    lines = text.split("\n")
    tokens = _parser().parse("\n".join(_AS_BULLET.sub(r"\1- ", line) for line in lines))
    for place, token in enumerate(tokens):
        is_item = token.type == "list_item_open" and token.level == 1
        if token.map and (token.level == 0 or is_item) and "list_open" not in token.type:
            source = "\n".join(lines[token.map[0] : token.map[1]]).rstrip()
            for block in _read(tokens, place, source):
                if not _NO_NOTE.fullmatch(block.text):
                    yield block


def _read(tokens: list["Token"], place: int, source: str) -> Iterator[_Block]:
    token = tokens[place]
    match token.type:
        case "heading_open":
            title = tokens[place + 1].content
            # `---` under a sentence is a rule between notes, though Markdown makes it a heading.
            is_prose = len(title) > _LONGEST_HEADING or title.endswith(_SENTENCE_END)
            if token.markup == "-" and (is_prose or "\n" in title):
                yield from _paragraph(title)
            else:
                yield _Block("heading", title, int(token.tag[1]))
        case "list_item_open":
            first, _, rest = source.partition("\n")
            first = _BULLET.sub("", first, count=1)
            yield _Block("item", f"{first}\n{textwrap.dedent(rest)}".strip())
        case "paragraph_open":
            yield from _paragraph(source)
        case "code_block" if _BULLET.match(source):
            yield from _blocks("\n".join(line.lstrip() for line in source.split("\n")))
        case "fence" | "code_block":
            yield _Block("code", source)
        case "blockquote_open":
            yield from _blocks(re.sub(r"(?m)^(?: *> ?)+", "", source))
        case "table_open":
            yield from _rows(tokens, place)


def _paragraph(source: str) -> Iterator[_Block]:
    lines = [line.strip() for line in source.split("\n")]
    if bold := _BOLD_LINE.fullmatch(source.strip()):
        yield _Block("heading", bold[2], _BOLD)
    elif _is_a_note_a_line(lines):
        yield from (_Block("paragraph", line) for line in lines)
    else:
        yield _Block("paragraph", "\n".join(lines))


def _is_a_note_a_line(lines: list[str]) -> bool:
    """Wrapped prose breaks inside its sentences, and is never this long."""
    if len(lines) > _LONGEST_PARAGRAPH_LINES:
        return True
    whole_sentences = all(line.endswith(_SENTENCE_END) for line in lines)
    return not any(line[:1].islower() for line in lines) and (whole_sentences or len(lines) >= 4)


def _is_lead_in(text: str) -> bool:
    return text.endswith(":") and len(text) <= _LONGEST_LEAD_IN and "\n" not in text


def _rows(tokens: list["Token"], start: int) -> Iterator[_Block]:
    rows: list[list[str]] = []
    while (token := tokens[start := start + 1]).type != "table_close":
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(token.content)
    for row in rows[1:]:
        cells = zip(rows[0], row, strict=True)
        yield _Block(
            "row", "; ".join(f"{name}: {cell}".lstrip(": ") for name, cell in cells if cell)
        )
