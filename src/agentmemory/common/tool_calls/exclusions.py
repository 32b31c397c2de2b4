"""Keeps the contents of files such as `.env` out of memory.

The event stays, so the history still shows that the file was read or changed.
"""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

from agentmemory.common.tool_calls.arguments import first_text, read_arguments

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

_OUTCOME_KEYS = ("tool_output", "tool_response", "error")
_WRITES = (
    r"(?i)(?<![\w.-])(?:tee|sed|perl|dotenv|set-content|add-content|out-file)\s"
    r"|(?<! 2)>(?!&| ?/dev/null)|\.write"
)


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
    arguments = read_arguments(data.get("tool_input"))
    glob = first_text(arguments.fields, ("glob",))
    if path := _first_excluded([*arguments.paths, glob], patterns):
        call = {"file_path": path}
    elif path := _first_excluded(list(dict.fromkeys(arguments.words())), patterns):
        call = {"command": _harmless_part(arguments.command, path)}
    else:
        return dict(data)
    outcome = {name: WITHHELD for name in _OUTCOME_KEYS if name in data}
    return {"tool_name": data.get("tool_name"), "tool_input": call, **outcome}


def _first_excluded(paths: Sequence[str], patterns: Sequence[str]) -> str | None:
    # This runs on every event. Few patterns, usually none, have their plain text in any path.
    text = _folded("\n".join(paths))
    likely = [pattern for pattern in patterns if _plain_part(pattern) in text]
    return next((path for path in paths if path and is_excluded(path, likely)), None)


def _folded(path: str) -> str:
    return path.replace("\\", "/").lower()


def _glob(pattern: str) -> str:
    return _folded(pattern.removeprefix("!")).strip("/")


@lru_cache(maxsize=1024)
def _plain_part(pattern: str) -> str:
    return max(re.split(r"[*?]|\[.*\]", _glob(pattern)), key=len)


def _harmless_part(command: str, path: str) -> str:
    """The first line only, since a here-document may follow, and none if it may write the file."""
    if not command or re.search(_WRITES, command):
        return f"{WITHHELD} {path}"
    return command.partition("\n")[0]
