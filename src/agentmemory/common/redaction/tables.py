"""Secrets in a column whose heading is a telling name: in a printed table, CSV or an INSERT."""

import re
from collections.abc import Iterator

from agentmemory.common.redaction.masks import Span, compiled, line_end
from agentmemory.common.redaction.names import Name, read_name
from agentmemory.common.redaction.values import is_secret

# A cell's text is the first group. Ruled tables, tabs, aligned columns, then CSV.
_LAYOUTS = (
    ("|│┃", r"(?:^[ \t]*+[|│┃])?([^|│┃]*+)(?:[|│┃][ \t]*+$|[|│┃]|$)"),
    ("\t", r"([^\t]*+)(?:\t|$)"),
    (" ", r" *+((?:\S| (?! ))++)"),
    (",", r'("[^"]*+"|[^,]*+)(?:,|$)'),
    (";", r'("[^"]*+"|[^;]*+)(?:;|$)'),
)
_HEADING = r"""["`*]{0,2}(?:[A-Za-z_#][\w .-]{0,40})?["`*]{0,2}"""
_RULE = r"[\s|:+=─━│┃┼╇├┤┡┩╞╪╡═-]+"
_LONGEST_HEADER = 600
# What may follow a heading. Most names fail here, which spares reading their line.
_AFTER_HEADING = r"""["`*]{0,2}(?: ?[|│┃]|\t|  |[,;]\S|[ ]?\r?\n)"""
_INSERT = r"(?i)insert into [\w.\"`\[\]]{1,80} ?\(([^()]{1,1000})\)\s*+values\s*+"
_ROW = r"\s*+,?\s*+\(((?:'[^']*+'|\([^()]*+\)|[^()'])*+)\)"
_SQL_VALUE = r"(?:'[^']*+'|\([^()]*+\)|[^,'])++"


def column_spans(text: str, start: int, end: int) -> tuple[list[Span], int]:
    """If the name at `start` heads a column: the table's secrets. Also where reading stopped."""
    if not compiled(_AFTER_HEADING).match(text, end):
        return [], end
    header_start, header_end = text.rfind("\n", 0, start) + 1, line_end(text, end)
    if header_end - header_start <= _LONGEST_HEADER:
        header = text[header_start:header_end]
        for separators, layout in _LAYOUTS:
            if not any(each in header for each in separators):
                continue
            headings = [cell[1].strip() for cell in _cells(text, header_start, header_end, layout)]
            if _is_header(headings) and not (separators in ",;" and f"{separators} " in header):
                # "PASS" in a cell is a test's result.
                names = [None if each == "PASS" else read_name(each) for each in headings]
                return _rows(text, header_end, layout, names)
    return [], header_end


def inserted_values(text: str) -> Iterator[Span]:
    position = 0
    while insert := compiled(_INSERT).search(text, position):
        names, position = list(map(read_name, insert[1].split(","))), insert.end()
        while any(names) and (row := compiled(_ROW).match(text, position, position + 4096)):
            position = row.end()
            values = compiled(_SQL_VALUE).finditer(text, *row.span(1))
            for name, value in zip(names, values, strict=False):
                literal = compiled(r"'([^']+)'").search(text, *value.span())
                if name and literal and is_secret(name, literal[1], "literal"):
                    yield Span(*literal.span(1))


def _is_header(headings: list[str]) -> bool:
    return sum(map(bool, headings)) > 1 and all(map(compiled(_HEADING).fullmatch, headings))


def _cells(text: str, start: int, end: int, layout: str) -> list[re.Match[str]]:
    """The matches' positions count from the start of the line."""
    line = text[start:end].rstrip("\r")
    cells = list(compiled(layout).finditer(line))
    is_past_the_end = cells and cells[-1].start() == len(line) and line[-1:] not in "\t,;"
    return cells[:-1] if is_past_the_end else cells


def _rows(text: str, end: int, layout: str, names: list[Name | None]) -> tuple[list[Span], int]:
    spans = []
    is_ruled = False
    while any(names) and end < len(text):
        start, stop = end + 1, line_end(text, end + 1)
        if compiled(_RULE).fullmatch(text, start, stop):
            is_ruled = True
        elif len(cells := _cells(text, start, stop, layout)) != len(names):
            break
        else:
            for name, cell in zip(names, cells, strict=True):
                value = cell[1].strip(' "`')
                # Two lines of code can look like aligned columns, but have no rule between them.
                is_table = is_ruled or layout != _LAYOUTS[2][1]
                if name and is_secret(name, value, "setting" if is_table else "prose"):
                    offset = start + cell.start(1) + cell[1].index(value)
                    spans.append(Span(offset, offset + len(value)))
        end = stop
    return spans, end
