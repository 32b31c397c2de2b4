"""Says in a few words what a file is for, from its opening comment or the names that it defines."""

import re

from agentmemory.common.text import one_line

_LONGEST = 90
_LOOKED_AT = 12_000
_LINE_NUMBER = re.compile(r"(?m)^ *\d+(?:→|\t|: |\| )")
_COMMENT = re.compile(r"""\s*(?:/\*+|\*+|//[/!]?|\#+|--|\"{3}|'{3}|@moduledoc\s+"*)\s*(.*)""")
_PREAMBLE = re.compile(r"\s*(?:$|package |#!|['\"]use |<\?php|defmodule |namespace )")
_NO_PURPOSE = re.compile(
    r"(?i).*(?:copyright|licen[cs]e|spdx|eslint|@ts-|noqa|coding[:=]|go:build|do not edit)"
    r"|(?:include|define|pragma|if)\b|\W"
)
_DEFINITION = re.compile(
    r"(?m)^(?:export (?:default )?(?:async )?(?:function|class|const|interface|type|enum)"
    r"|(?:async )?def|class|func(?: \([^()]*\))?|type"
    r"|pub (?:async )?(?:fn|struct|enum|trait)|module"
    r"|public (?:\w+ )*?(?:class|interface|enum|record)) +([A-Za-z]\w+)"
)
_TYPE = re.compile(r"\b(?:interface|type|enum) ")


def purpose_of(path: str, text: str, *, is_whole: bool = True) -> str:
    """`text` is the file from its top, with or without line numbers. Empty if it does not say."""
    is_whole = is_whole and len(text) <= _LOOKED_AT
    text = _LINE_NUMBER.sub("", text[:_LOOKED_AT])
    if path.lower().endswith((".md", ".mdx", ".rst")):
        heading = re.search(r"(?m)^#{1,2} +(.+)", text[:1000])
        return one_line(heading[1], _LONGEST) if heading and " " in heading[1].strip() else ""
    if opening := _opening_comment(text):
        return one_line(re.split(r"(?<=[a-z)])\. ", opening)[0].rstrip("."), _LONGEST)
    # What a file does says more than the types that it needs for it.
    found = sorted(_DEFINITION.finditer(text), key=lambda each: bool(_TYPE.search(each[0])))
    names = list(dict.fromkeys(each[1] for each in found))
    more = ", …" if len(names) > 3 or not is_whole else ""
    return one_line(f"defines {', '.join(names[:3])}{more}", _LONGEST) if names else ""


def _opening_comment(text: str) -> str:
    """The first paragraph of a comment that comes before any code."""
    words: list[str] = []
    in_docstring = False
    for line in text.split("\n")[:30]:
        comment = _COMMENT.match(line) if not line.startswith("#!") else None
        said = (comment[1] if comment else line * in_docstring).strip(" \t*/\"'=-")
        in_docstring ^= line.count('"""') % 2 == 1
        if said and not _NO_PURPOSE.match(said):
            words.append(said)
        elif words or not (comment or in_docstring or _PREAMBLE.match(line)):
            break
    opening = " ".join(words)
    return opening if len(opening.split()) >= 3 else ""
