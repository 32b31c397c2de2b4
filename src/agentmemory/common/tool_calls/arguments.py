"""Reads the command and the paths out of a tool's input, however the agent spelled it.

Both the description of a call and the check for excluded paths use this, so they cannot disagree.
The hook imports it, so it imports little.
"""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from agentmemory.common.errors import InvalidInputError
from agentmemory.common.json_values import as_text, well_formed

_COMMAND_KEYS = ("command", "cmd", "commandline", "input")
_PATH_KEYS = ("filepath", "absolutepath", "targetfile", "notebookpath", "path", "file", "paths")
_SCRIPT_FLAGS = ("-c", "-lc", "-command")
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$"
_PATCH = r"(?s)\*\*\* Begin Patch.*?(?:\*\*\* End Patch|\Z)"
_STRING = r'"((?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*)"?'
_TEXT_FIELD = rf'"(\w{{1,40}})":\s*(\[(?:\s*{_STRING},?)+|{_STRING})'
_WORD_PART = r""""([^"\n]*+)"|'([^'\n]*+)'|([^\s;|&<>()="'`]++)"""
_SHELL_WORD = r"""(?:"[^"\n]*+"|'[^'\n]*+'|[^\s;|&<>()="'`]++)++"""
_TAKES_SCRIPT = r"(?i)-[a-z]{0,3}c|-e|--eval|-command|/c|eval"
# Quoted text that is plainly a command, as `ssh` and `watch` take one.
_IS_SCRIPT = r"(?:sudo )?(?:cat|cd|head|tail|less|grep|rg|sed|awk|nl|source|base64) |.*?\$\("
_DEEPEST_SCRIPT = 4


class Arguments(NamedTuple):
    # Keyed in lower case without underscores, so `file_path` and `filePath` are one key.
    fields: Mapping[str, Any]
    # The shell line, if the tool is one that runs it.
    command: str
    # The text of an edit that came as a patch.
    patch: str
    # The files that a field or the patch names.
    paths: tuple[str, ...]

    def words(self) -> Iterator[str]:
        """Each word of the command, since any may be a path. A patch's own lines are left out."""
        for key in filter(self.fields.__contains__, (*_COMMAND_KEYS, "patch")):
            for text in _strings(self.fields[key]):
                yield from _words(re.sub(_PATCH, "", text) if self.patch else text)


def read_arguments(tool_input: object) -> Arguments:
    given = tool_input
    if isinstance(given, str) and re.match(r'\s*\{\s*"', given):
        given = from_json_text(given)
    fields = plain_keys(given if isinstance(given, dict) else {"input": as_text(given)})
    text = as_text([fields[key] for key in ("input", "patch", "command") if key in fields])
    patched = re.findall(_PATCHED_FILE, text) if "*** " in text else []
    named = [path for key in _PATH_KEYS if key in fields for path in _strings(fields[key])]
    paths = dict.fromkeys([path.strip().strip("\"'") for path in patched + named])
    return Arguments(fields, _command(fields), text if patched else "", tuple(filter(None, paths)))


def from_json_text(text: str) -> object:
    """Parse a JSON object. Of one that a hook cut short, return the text fields that are there."""
    try:
        return well_formed(json.loads(text))
    except (ValueError, RecursionError, InvalidInputError):
        found: dict[str, object] = {}
        for key, value, *_ in re.findall(_TEXT_FIELD, text):
            parts = [json.loads(f'"{part}"', strict=False) for part in re.findall(_STRING, value)]
            found[key] = parts if value.startswith("[") else parts[0]
        return well_formed(found) or text


def plain_keys(given: Mapping[str, Any]) -> dict[str, Any]:
    return {key.replace("_", "").lower(): value for key, value in given.items()}


def first_text(fields: Mapping[str, Any], keys: tuple[str, ...]) -> str:
    for key in keys:
        if (value := fields.get(key)) and isinstance(value, str):
            return value
    return ""


def _command(fields: Mapping[str, Any]) -> str:
    argv = fields.get("command", fields.get("cmd"))
    if isinstance(argv, list):
        words = [str(word) for word in argv]
        through_shell = len(words) == 3 and words[1].lower() in _SCRIPT_FLAGS
        return words[2] if through_shell else shlex.join(words)
    return first_text(fields, _COMMAND_KEYS).strip()


def _strings(value: object) -> list[str]:
    return [each for each in (value if isinstance(value, list) else [value]) if type(each) is str]


def _words(text: str, depth: int = 0) -> Iterator[str]:
    """Quotes hold a word together, except around a script, as in `sh -c '...'`."""
    previous = ""
    for word in re.findall(_SHELL_WORD, text):
        if "'" not in word and '"' not in word:
            yield word
        else:
            parts = ["".join(groups) for groups in re.findall(_WORD_PART, word)]
            for part in parts:
                is_script = re.fullmatch(_TAKES_SCRIPT, previous) or re.match(_IS_SCRIPT, part)
                yield from (
                    _words(part, depth + 1) if is_script and depth < _DEEPEST_SCRIPT else [part]
                )
            if len(parts) > 1:
                yield "".join(parts)
        previous = word
