"""Finds the commands in the JavaScript through which Codex's models call tools. Nothing is run.

Only transcripts of older versions need this. Newer ones report each command by itself.
"""

import re
from typing import NamedTuple

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\.)*+`"""
# Strings and comments are matched so that a call which they merely quote is passed over.
_CALL = re.compile(rf"{_STRING}|//[^\n]*|\btools\s*[.\[]\s*(?P<tool>\w*)", re.DOTALL)
_FIELD = re.compile(
    rf"""\s*["']?(?P<name>\w+)["']?\s*:\s*"""
    rf"(?:(?P<literal>{_STRING}|\d+)\s*(?=[,}}])|(?:{_STRING}|\[[^\[\]]*\]|[^,{{}}])*+),?",
    re.DOTALL,
)
_OPENING = re.compile(r"\s*\(\s*\{")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


class ScriptCall(NamedTuple):
    tool: str
    # Only those that the script spells out. One that it computes is absent.
    arguments: dict[str, str]


def calls_in(script: str) -> list[ScriptCall]:
    calls = (found for found in _CALL.finditer(script) if found["tool"] is not None)
    return [ScriptCall(found["tool"], _arguments(script, found.end())) for found in calls]


def _arguments(script: str, position: int) -> dict[str, str]:
    arguments: dict[str, str] = {}
    found = _OPENING.match(script, position)
    while found and (found := _FIELD.match(script, found.end())):
        literal = found["literal"]
        if literal and not (literal[0] == "`" and "${" in literal):
            text = literal if literal.isdigit() else literal[1:-1]
            arguments[found["name"]] = _ESCAPE.sub(_unescaped, text)
    return arguments


def _unescaped(escape: re.Match[str]) -> str:
    number = escape[1] or escape[2]
    return chr(int(number, 16)) if number else _ESCAPED.get(escape[3], escape[3])
