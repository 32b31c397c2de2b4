"""Keeps the contents of files such as `.env` out of memory.

The event stays, so the history still shows that the file was read or changed.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

WITHHELD = "[withheld: excluded path]"
DEFAULT_EXCLUDED_PATHS = (
    ".env",
    ".env.*",
    "!.env.example",
    "!.env.sample",
    "!.env.template",
    ".envrc",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".git-credentials",
    ".aws/credentials",
    ".kube/config",
    ".ssh",
    "id_rsa",
    "id_ed25519",
    "*.pem",
    "*.p12",
    "*.pfx",
    "*.tfstate",
)

_PATH_KEYS = frozenset(
    {"filepath", "path", "paths", "file", "notebookpath", "absolutepath", "targetfile", "glob"}
)
_COMMAND_KEYS = frozenset({"command", "cmd", "commandline", "input", "patch"})
_OUTCOME_KEYS = ("tool_output", "tool_response", "error")
_JSON_FIELD = r'"(\w{1,40})":\s*"((?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*)'
_SHELL_WORD = r""""([^"\n]*)"|'([^'\n]*)'|([^\s;|&<>()="'`]+)"""
_WRITES = (
    r"(?i)(?<![\w.-])(?:tee|sed|perl|dotenv|set-content|add-content|out-file)\s"
    r"|(?<! 2)>(?!&| ?/dev/null)|\.write"
)
_PATCHED_FILE = r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)$"


def excluded_paths(setting: str) -> tuple[str, ...]:
    """The defaults, then the comma-separated patterns of AGENTMEMORY_EXCLUDE_PATHS."""
    return (*DEFAULT_EXCLUDED_PATHS, *filter(None, map(str.strip, setting.split(","))))


def is_excluded(path: str, patterns: Sequence[str]) -> bool:
    """A pattern matches a file or a folder at any depth. The last match wins; `!` allows."""
    for pattern in reversed(patterns):
        if fnmatchcase(f"/{_folded(path)}/", f"*/{_glob(pattern)}/*"):
            return not pattern.startswith("!")
    return False


def withhold_excluded(data: Mapping[str, Any], patterns: Sequence[str]) -> dict[str, Any]:
    """An event's data, without what a tool read from or wrote to an excluded path."""
    arguments = _arguments_of(data.get("tool_input"))
    named = list(_named_paths(arguments))
    # This runs on every event. Few patterns, usually none, have their plain text in any path.
    text = _folded("\n".join(path for _, path in named))
    likely = [pattern for pattern in patterns if _plain_part(pattern) in text]
    for key, path in named:
        if is_excluded(path, likely):
            call = {"file_path": path} if key is None else _command(arguments, key, path)
            outcome = {name: WITHHELD for name in _OUTCOME_KEYS if name in data}
            return {"tool_name": data.get("tool_name"), "tool_input": call, **outcome}
    return dict(data)


def _folded(path: str) -> str:
    return path.replace("\\", "/").lower()


def _glob(pattern: str) -> str:
    return _folded(pattern.removeprefix("!")).strip("/")


@lru_cache(maxsize=1024)
def _plain_part(pattern: str) -> str:
    return max(re.split(r"[*?]|\[.*\]", _glob(pattern)), key=len)


def _arguments_of(tool_input: object) -> Mapping[str, Any]:
    if isinstance(tool_input, dict):
        return tool_input
    if isinstance(tool_input, str) and tool_input.startswith("{"):
        # Some hooks send JSON as text, and may have cut it short.
        fields = re.findall(_JSON_FIELD, tool_input)
        return {key: json.loads(f'"{text}"', strict=False) for key, text in fields}
    return {"command": tool_input}


def _named_paths(arguments: Mapping[str, Any]) -> Iterator[tuple[str | None, str]]:
    """Each possible path, with the key of the command that named it, if one did."""
    for key, value in arguments.items():
        kind = key.replace("_", "").lower()
        texts = [v for v in (value if isinstance(value, list) else [value]) if isinstance(v, str)]
        for text in texts:
            if kind in _PATH_KEYS:
                yield None, text
            elif kind in _COMMAND_KEYS and "*** Begin Patch" in text:
                yield from ((None, path.strip()) for path in re.findall(_PATCHED_FILE, text))
            elif kind in _COMMAND_KEYS:
                words = {"".join(groups) for groups in re.findall(_SHELL_WORD, text)}
                yield from ((key, word) for word in words)


def _command(arguments: Mapping[str, Any], key: str, path: str) -> dict[str, str]:
    """The first line only, since a here-document may follow, and none if it may write the file."""
    command = arguments[key]
    text = " ".join(map(str, command)) if isinstance(command, list) else command
    line = text.strip().partition("\n")[0]
    return {key: f"{WITHHELD} {path}" if re.search(_WRITES, text) else line}
