"""Secrets that only the layout of JSON, YAML, XML or HCL gives away.

Tool output is cut, numbered and marked as a diff, so no parser would take it. These rules read
the neighbouring fields and the indentation instead.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agentmemory.common.redaction.masks import Span, compiled, line_before, line_end
from agentmemory.common.redaction.names import Name
from agentmemory.common.redaction.values import is_secret, is_stand_in

# The fields of a record that holds one setting: {"name": "DB_PASSWORD", "value": "..."}.
_OF = r"(?:parameter|option|variable|setting|env|output|header|key|string|default)?_?"
NAME_FIELD = rf"(?i:{_OF}(?:name|key)|variable|label)"
VALUE_FIELD = rf"(?i:{_OF}value|default)"
SECRET_DATA_FIELDS = ("data", "stringData")

_NAMED_BY = rf"""\b{NAME_FIELD}["']?[ \t]*[:=>][ \t]*["']?[\w/:.-]{{0,80}}$"""
_SCALAR = (
    r"""(?:"(?P<double>(?:\\.|[^"\\\n])*+)"|'(?P<single>[^'\n]*+)'"""
    r"""|(?P<bare>[^\s"'{\[|>][^\s,}<\\]*+))"""
)
_VALUE = rf"""(?<![\w/-]){VALUE_FIELD}(?:["']?[ \t]*+[:=][ \t]*+|>(?=\S)){_SCALAR}"""
# Where one record ends and the next starts.
_BOUNDARY = (
    r"(?<!\$)\{|\}|/>|\n[ \t]*+(?:- |\r?\n)|</?(?:property|entry|param|item|env)\b"
    r"|\bvalueFrom\b|\\n"
)
_NEIGHBOURHOOD = 400
# Records that say of themselves that their value is secret.
MARK_HINTS = ("sensitive", "masked", "secret", "securestring", "httponly")
MARK = (
    r"""(?:sensitive|masked|secret)["']?[ \t]*[:=][ \t]*true|securestring"""
    r"""|secret\b(?:(?<=type: secret)|(?<=type":"secret)|(?<=type": "secret))"""
    r"""|httponly["']?: ?(?:true|false)"""
)
MARKED = Name("password", ("sensitive",), shouted=False)

_ELEMENT_TEXT = (
    r"""(?:["']?(?: [^<>\n]{0,120})?(?<!/)>|</key>\s{0,80}+<(?:string|data)>)"""
    r"\s{0,80}+(?:<!\[CDATA\[)?(?P<text>[^<>\n]{1,4096}?)(?:\]\]>)?\s{0,80}+</"
)
_OPENS_RECORD = r"""["']?(?: ?[:=] ?| )\{(?=\s*+["']?\w+["']? *[:=])|:\s{1,80}+(?=value:)"""
_FORM_PART = r'"\r?\n[ ]?\r?\n[ ]?(\S{1,4096}+)'
_OPENS_BLOCK = r"""["']?[ \t]*+(?:[:=][ \t]*+(?P<mark>[|>][+-]?|[\[(\\])?)[ \t]*+\r?\n"""
_LINE = r"(?P<indent>[ \t]*+(?:- +)?)(?P<content>[^\r\n]*)"
_MEMBER = r"""["']?(?P<key>[\w./-]+)["']?[ \t]*:(?:[ \t]+|$)"""
_KIND_SECRET = r"""kind["']?: ?["']?Secret(?:List)?\b"""
_COMPACT_DATA = (
    r"""["'](?:data|stringData)["']: ?\{(?P<members>[^{}]*+)\}?"""
    r"""(?!, ?["']kind["']: ?["'](?!Secret))"""
)


class _Line(NamedTuple):
    start: int
    end: int
    indent: int
    # Whether a dash makes it the first line of a list's item.
    opens_item: bool
    content_start: int
    content: str


def spans_near(text: str, start: int, end: int, name: Name) -> Iterator[Span]:
    """The secrets that belong to the name from `start` to `end`, but do not follow it directly."""
    before, following = text[start - 1 : start], text[end : end + 1]
    if opener := compiled(_OPENS_RECORD).match(text, end):
        yield from _sibling_value(text, opener.end(), opener.end(), name)
        return
    if following not in (" ", ":", "=", ".", "(") and compiled(_NAMED_BY).search(
        line_before(text, start, 110)
    ):
        yield from _sibling_value(text, start, end, name)
        is_in_tag = "<" in line_before(text, start, 110)
    else:
        is_in_tag = before == "<" or (before == ":" and "<" in line_before(text, start, 12))
    if is_in_tag and (element := compiled(_ELEMENT_TEXT).match(text, end)):
        if is_secret(name, element["text"], "literal"):
            yield Span(*element.span("text"))
    elif part := compiled(_FORM_PART).match(text, end):
        if is_secret(name, part[1], "literal") and text.endswith('name="', 0, start):
            yield Span(*part.span(1))
    elif block := compiled(_OPENS_BLOCK).match(text, end):
        yield from _values_below(text, start, name, block)


def marked_values(text: str, lowered: str) -> Iterator[Span]:
    # Literal searches are far quicker than the pattern's own.
    starts = (each.start() for hint in MARK_HINTS for each in compiled(hint).finditer(lowered))
    for mark in filter(None, (compiled(MARK).match(lowered, start) for start in starts)):
        # `caseSensitive` says something else.
        if not compiled(r"(?:case|in)[_-]?$").search(
            lowered, max(0, mark.start() - 5), mark.start()
        ):
            yield from _sibling_value(text, *mark.span(), MARKED)


def kubernetes_data(text: str) -> Iterator[Span]:
    """Every value in a Secret's `data`, whatever its key."""
    done = 0
    for kind in compiled(_KIND_SECRET).finditer(text):
        if kind.start() < done:
            continue
        line = _line_at(text, text.rfind("\n", 0, kind.start()) + 1)
        if kind.start() - line.content_start > 1:
            done = line.end
            for data in compiled(_COMPACT_DATA).finditer(text, line.start, line.end):
                members = compiled(r""": ?["']((?:\\.|[^"'\\])++)""")
                yield from (Span(*each.span(1)) for each in members.finditer(text, *data.span(1)))
        else:
            lines = _object_around(text, line, done)
            done = lines[-1].end
            yield from _data_values(lines, line.indent)


def _sibling_value(text: str, start: int, end: int, name: Name) -> Iterator[Span]:
    low, high = max(0, start - _NEIGHBOURHOOD), end + _NEIGHBOURHOOD
    value = compiled(_VALUE).search(text, end, high)
    if value is None or compiled(_BOUNDARY).search(text, end, value.start()):
        value = next(reversed(list(compiled(_VALUE).finditer(text, low, start))), None)
        if value is None or compiled(_BOUNDARY).search(text, value.end(), start):
            return
        record = compiled(_BOUNDARY).split(text[low : value.start()])[-1]
        if name is not MARKED and compiled(rf"\b{NAME_FIELD}\W").search(record):
            return  # It is another name's value.
    # Read again, since a long value runs past the neighbourhood.
    whole = compiled(_VALUE).match(text, value.start()) or value
    group = whole.lastgroup or "bare"
    if is_secret(name, whole[group], "setting" if group == "bare" else "literal"):
        yield Span(*whole.span(group))


def _values_below(text: str, start: int, name: Name, block: re.Match[str]) -> Iterator[Span]:
    """A value on the next line, the lines of a block, or the items of a list."""
    own = compiled(_LINE).match(line_before(text, start))
    indent = len(own["indent"]) if own else 0
    for line in _lines_from(text, block.end()):
        value = compiled(r"""["']?([^\s"']+?)["']?,?""").fullmatch(line.content.rstrip())
        if value is None or value[1].endswith((":", "(", "{", "[", ";", ")")):
            return
        is_below = line.indent > indent or line.opens_item
        is_text = line.content[0] in "\"'" or (block["mark"] or "").startswith(("|", ">"))
        is_scalar = is_below and not (line.opens_item or block["mark"] or value[0].endswith(","))
        if not is_secret(
            name, value[1], "literal" if is_text else "setting" if is_scalar else "prose"
        ):
            return
        yield Span(line.content_start + value.start(1), line.content_start + value.end(1))
        if not is_below:
            return


def _line_at(text: str, start: int) -> _Line:
    end = line_end(text, start)
    parts = compiled(_LINE).match(text, start, end)
    assert parts  # Every part is optional.
    indent = parts["indent"]
    return _Line(start, end, len(indent), "-" in indent, parts.start("content"), parts["content"])


def _lines_from(text: str, start: int) -> Iterator[_Line]:
    while start < len(text):
        line = _line_at(text, start)
        yield line
        start = line.end + 1


def _object_around(text: str, member: _Line, earliest: int) -> list[_Line]:
    """The lines of the object that has this member."""

    def is_outside(line: _Line) -> bool:
        ends_document = line.content.rstrip() == "---"
        return ends_document or bool(line.content and line.indent < member.indent)

    def starts_object(line: _Line) -> bool:
        return line.opens_item and line.indent == member.indent

    lines = [member]
    while lines[-1].start > earliest + 1 and not starts_object(lines[-1]):
        line = _line_at(text, text.rfind("\n", 0, lines[-1].start - 1) + 1)
        if is_outside(line):
            break
        lines.append(line)
    lines.reverse()
    for line in _lines_from(text, member.end + 1):
        if is_outside(line) or starts_object(line):
            break
        lines.append(line)
    return lines


def _data_values(lines: list[_Line], indent: int) -> Iterator[Span]:
    in_data, key_indent = False, None
    for line in lines:
        member = compiled(_MEMBER).match(line.content)
        if line.content and line.indent <= indent:
            in_data, key_indent = bool(member and member["key"] in SECRET_DATA_FIELDS), None
        elif in_data and line.content and not line.content.startswith("#"):
            key_indent = key_indent or line.indent
            offset = member.end() if member and line.indent <= key_indent else 0
            rest = line.content[offset:].rstrip(", ")
            value = rest.strip("\"'")
            if not is_stand_in(value):
                start = line.content_start + offset + rest.index(value)
                yield Span(start, start + len(value))
