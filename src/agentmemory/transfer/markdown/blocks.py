"""Cutting Markdown, as people really type it, into headings, paragraphs, items, rows and code."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Literal

from agentmemory.transfer.markdown import qualifiers as words

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# What people type for a bullet and Markdown does not know, or knows only after a blank line.
_OTHER_BULLET = r"[•◦▪▫‣⁃●○■□・·∙]\s*|(?:[–—→➤]|\d{1,3}[.)])\s+|-(?=[^\W\d]\S*\s)"
_AS_BULLET = re.compile(rf"^(\s*)(?:{_OTHER_BULLET}|[-*+]\u00a0)")
_AS_HEADING = re.compile(r"^( {0,3}#{1,6}(?=\u00a0)| {0,3}#{2,6}(?=[^\W\d]))\u00a0?")
_BULLET = re.compile(rf"\s*(?:[-*+](?:\s+|$)|\d+[.)]\s+|{_OTHER_BULLET})")
_BOLD_LINE = re.compile(r"(\*\*|__)([^*_\n]{1,60}[^*_\n.!])\1:?")
_FENCE_OR_COMMENT = re.compile(r"^ *(`{3,}|~{3,}).*?^ *\1|^ *<!--.*?-->", re.DOTALL | re.MULTILINE)
# A lone tag, an include of another file, or what is left of a private span.
_NO_NOTE = re.compile(r"(?:\s*+(?:</?[\w-]++(?: [^<>]*+)?>|@[^\s@]+\.md|\[REDACTED\]))*+\s*")
_TAG = re.compile(r"\s*<(/?)([\w-]+)>\s*")
SENTENCE_END = tuple(".!?。！？")
_LONGEST_HEADING = 60
_LONGEST_PARAGRAPH_LINES = 20
# A line in bold counts as a heading, deeper than any real one.
BOLD = 7


@dataclass(frozen=True, slots=True)
class Block:
    # A `line` follows on from a paragraph in which each line is a note of its own.
    kind: Literal["heading", "paragraph", "line", "item", "row", "code", "rule"]
    text: str
    level: int = 0
    # The tags around it that change its meaning, such as <never>, in words.
    within: tuple[str, ...] = ()


def read_blocks(text: str) -> list[Block]:
    text = _FENCE_OR_COMMENT.sub(lambda found: found[0] if found[1] else "", text)
    closed = {_in_words(name) for name in re.findall(r"</([\w-]+)>", text)}
    blocks: list[Block] = []
    within: tuple[str, ...] = ()
    for block in _blocks(text):
        if (tag := _TAG.fullmatch(block.text)) and words.qualifies(name := _in_words(tag[2])):
            within = tuple(each for each in within if each != name)
            within += (name,) if name in closed and not tag[1] else ()
        elif not _NO_NOTE.fullmatch(block.text):
            blocks.append(replace(block, within=within))
    return blocks


def _in_words(tag_name: str) -> str:
    return re.sub(r"[_-]+", " ", tag_name)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # The last two would hide text: `[name]: words`, and a list right below a tag.
    return MarkdownIt("commonmark").enable("table").disable(["inline", "reference", "html_block"])


def _tokens(lines: list[str]) -> list["Token"]:
    meant = (_AS_HEADING.sub(r"\1 ", _AS_BULLET.sub(r"\1- ", line)) for line in lines)
    return _parser().parse("\n".join(meant))


def _with_blank_lines(lines: list[str]) -> list[str]:
    """Add those that people leave out. Markdown takes a "Never:" right below an item for the end
    of that item, and its list for more of the list above."""
    spaced = list(lines)
    for token in _tokens(lines):
        is_item = token.type == "list_item_open" and token.level == 1
        if token.map and (is_item or (token.type == "paragraph_open" and token.level == 0)):
            first, end = token.map
            for number, line in enumerate(lines[first:end], first):
                if is_item and (number == first or _indent(line) > _indent(lines[first])):
                    continue
                if (tag := _TAG.fullmatch(line)) and (
                    is_item or words.qualifies(_in_words(tag[2]))
                ):
                    spaced[number] = f"\n{line.strip()}\n"
                elif is_item and _starts_afresh(line.strip()):
                    spaced[number] = f"\n{line}"
    return "\n".join(spaced).split("\n")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _starts_afresh(line: str) -> bool:
    """Whether a line below an item introduces what follows, and is not the item's wrapped text."""
    if line.endswith(SENTENCE_END) and not words.points_ahead(line):
        return False
    if line[:1].islower():
        return words.only_commands(line) and words.ends_in_colon(line)
    is_label = words.ends_in_colon(line) or words.only_commands(line) or _BOLD_LINE.fullmatch(line)
    commands = words.is_negative(line) or words.is_positive(line)
    return bool(is_label) or (commands and words.points_ahead(line))


def _blocks(text: str) -> Iterator[Block]:
    lines = _with_blank_lines(text.split("\n"))
    tokens = _tokens(lines)
    for place, token in enumerate(tokens):
        is_item = token.type == "list_item_open" and token.level == 1
        if token.map and (token.level == 0 or is_item) and "list_open" not in token.type:
            source = "\n".join(lines[token.map[0] : token.map[1]]).rstrip()
            yield from _read(tokens, place, source)


def _read(tokens: list["Token"], place: int, source: str) -> Iterator[Block]:
    token = tokens[place]
    match token.type:
        case "heading_open":
            title = tokens[place + 1].content
            # `---` under a sentence is a rule between notes, though Markdown makes it a heading.
            is_prose = len(title) > _LONGEST_HEADING or title.endswith(SENTENCE_END)
            if token.markup == "-" and (is_prose or "\n" in title):
                yield from _paragraph(title)
            else:
                yield Block("heading", title, int(token.tag[1]))
        case "list_item_open":
            first, _, rest = source.partition("\n")
            first = _BULLET.sub("", first, count=1)
            yield Block("item", f"{first}\n{textwrap.dedent(rest)}".strip())
        case "paragraph_open":
            yield from _paragraph(source)
        case "code_block" if _BULLET.match(source):
            yield from _blocks("\n".join(line.lstrip() for line in source.split("\n")))
        case "fence" | "code_block":
            yield Block("code", source)
        case "blockquote_open":
            yield from _blocks(re.sub(r"(?m)^(?: *> ?)+", "", source))
        case "hr":
            yield Block("rule", source)
        case "table_open":
            yield from _rows(tokens, place)


def _paragraph(source: str) -> Iterator[Block]:
    lines = [line.strip() for line in source.split("\n")]
    if bold := _BOLD_LINE.fullmatch(source.strip()):
        yield Block("heading", bold[2], BOLD)
    elif _is_a_note_a_line(lines):
        yield Block("paragraph", lines[0])
        yield from (Block("line", line) for line in lines[1:])
    else:
        yield Block("paragraph", "\n".join(lines))


def _is_a_note_a_line(lines: list[str]) -> bool:
    """Wrapped prose breaks inside its sentences, and is never this long."""
    if len(lines) > _LONGEST_PARAGRAPH_LINES:
        return True
    whole_sentences = all(line.endswith(SENTENCE_END) for line in lines)
    return not any(line[:1].islower() for line in lines) and (whole_sentences or len(lines) >= 4)


def _rows(tokens: list["Token"], start: int) -> Iterator[Block]:
    rows: list[list[str]] = []
    while (token := tokens[start := start + 1]).type != "table_close":
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(token.content)
    for row in rows[1:]:
        cells = zip(rows[0], row, strict=True)
        yield Block(
            "row", "; ".join(f"{name}: {cell}".lstrip(": ") for name, cell in cells if cell)
        )
