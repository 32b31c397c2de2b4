"""Keeps the contents of files such as `.env` out of memory.

The event stays, so the history still shows that the file was read or changed.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

from agentmemory.common.tool_calls.arguments import Arguments, first_text, read_arguments

WITHHELD = "[withheld: excluded path]"
DEFAULT_EXCLUDED_PATHS = (
    ".env",
    ".env.*",
    ".env[_-]*",
    "!.env.example",
    "!.env.sample",
    "!.env.template",
    "!.env[_-]example",
    "!.env[_-]sample",
    "?*.env",
    "!example.env",
    "!sample.env",
    ".dev.vars",
    ".envrc",
    ".netrc",
    "_netrc",
    ".my.cnf",
    ".vault-token",
    ".docker/config.json",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".git-credentials",
    ".aws/credentials",
    ".kube/config",
    ".ssh",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    "*.pem",
    "?*.key",
    "*.ppk",
    "*.p12",
    "*.pfx",
    "*.tfstate",
)

_OUTCOME_KEYS = ("tool_output", "tool_response", "error")
_WRITES = (
    r"(?i)(?<![\w.-])(?:tee|sed|perl|dotenv|set-content|add-content|out-file)\s"
    r"|(?<! 2)>(?!&| ?/dev/null)|\.write"
)
# `process.env` and `item.key` are code, so in a command these count only where a file is read.
_ALSO_CODE = ("?*.env", "?*.key")
_FILE_ARGUMENTS = (
    r"(?i)(?:(?:^|[\n;&|(\"'])\s?(?:sudo )?"
    r"(?:cat|bat|less|more|head|tail|nl|source|\.|tee|base64|get-content)(?= )| >|--env-file)"
    r"([^\n;&|]*+)"
)
_BACKUP_ENDING = (
    r"(?:[~#]|[._ -]\(?(?:bak|backup|old|orig|save|copy|sw[op]|tmp|prev|\d[\d_-]{0,20}+)\)?)"
)
_LONGEST_PATH = 1024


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
    folder = first_text(arguments.fields, ("workdir", "cwd", "dirpath"))
    glob = first_text(arguments.fields, ("glob", "include")).strip().strip("\"'")
    if (arguments.paths or glob) and (path := _first_excluded([*arguments.paths, glob], patterns)):
        call = {"file_path": path}
    elif path := _excluded_word(arguments, folder, patterns):
        call = {"command": _harmless_part(arguments.command, path)}
    else:
        return dict(data)
    outcome = {name: _withheld(data[name]) for name in _OUTCOME_KEYS if name in data}
    return {"tool_name": data.get("tool_name"), "tool_input": call, **outcome}


def _withheld(output: object) -> object:
    """Whether a command passed gives nothing away."""
    if isinstance(output, dict) and "output" in output:
        state = {key: output[key] for key in ("exit_code", "running") if key in output}
        if state and all(isinstance(value, int) for value in state.values()):
            return {"output": WITHHELD, **state}
    return WITHHELD


def _excluded_word(arguments: Arguments, folder: str, patterns: Sequence[str]) -> str | None:
    if not (words := list(arguments.words())):
        return None
    entered = [word for command, word in pairwise(words) if command == "cd"]
    # After `cd ~/.aws`, `credentials` is that file. Only a pattern with a folder needs this.
    places = {place for each in (folder, *entered) if (place := _folded(each).rstrip("/"))}
    for parent in _parents(tuple(patterns)) if places else ():
        if any(f"/{place}".endswith(f"/{parent}") for place in places):
            words += [f"{parent}/{word}" for word in words if "/" not in word]
    surely_paths = [pattern for pattern in patterns if pattern not in _ALSO_CODE]
    if path := _first_excluded(list(dict.fromkeys(words)), surely_paths):
        return path
    if not any(word.endswith((".env", ".key")) for word in words):
        return None
    read = " ".join(re.findall(_FILE_ARGUMENTS, arguments.command))
    return _first_excluded(re.findall(r"""[^\s"'=<>()]+""", read), patterns)


def _first_excluded(paths: Sequence[str], patterns: Sequence[str]) -> str | None:
    # This runs on every event. Few patterns, usually none, have their plain text in any path.
    expanding = filter(re.compile(r"[*?\[{]|/\.?/").search, paths)
    expanded = chain.from_iterable(_spellings(path, patterns) for path in expanding)
    text = _folded("\n".join(chain(paths, expanded)))
    likely = [pattern for pattern, plain in _plain_parts(tuple(patterns)) if plain in text]
    for path in filter(None, paths if likely else ()):
        if any(is_excluded(spelling, likely) for spelling in _spellings(path, likely)):
            return path
    return None


def _spellings(word: str, patterns: Sequence[str]) -> list[str]:
    """The files that a word may stand for, or be a copy of."""
    if len(word) > _LONGEST_PATH or not re.search(r"[^a-zA-Z/-]", word):
        return [word]
    found = [word]
    if braces := re.fullmatch(r"([^{]*+)\{([^{}]*+)\}(.*)", word):
        found += [braces[1] + each + braces[3] for each in braces[2].split(",")[:20]]
    # HEAD:.env, host:.env, .env:12, curl's @.env, and a list with commas.
    found += [
        part for each in found if re.search("[:,@]", each) for part in re.split("[:,@]", each)
    ]
    for each in found[:]:
        if "//" in each or "./" in each:
            found.append(posixpath.normpath(_folded(each)))
        if "*" in each or "?" in each or "[" in each:
            found += [each.replace("*", ""), *_named_by_glob(_folded(each), patterns)]
        elif copy := re.search(_BACKUP_ENDING + "{1,4}$", each[-80:].lower()):
            original = each[: -len(copy[0])]
            found.append(re.sub(r"(^|/)(?:#|\.(?=\.))", r"\1", original))
    return found


def _named_by_glob(glob: str, patterns: Sequence[str]) -> Iterator[str]:
    """The excluded names that a glob fits. One that starts with a wildcard fits too much to say."""
    parts = glob.split("/")
    for pattern in patterns:
        name = _glob(pattern)
        ending = "/".join(parts[-1 - name.count("/") :])
        if ending[:2] == name[:2] and "*" not in name and fnmatchcase(name, ending):
            yield name


def _folded(path: str) -> str:
    return path.replace("\\", "/").lower()


@lru_cache(maxsize=1024)
def _glob(pattern: str) -> str:
    return _folded(pattern.removeprefix("!")).strip("/")


@lru_cache(maxsize=64)
def _parents(patterns: tuple[str, ...]) -> set[str]:
    return {_glob(each).rpartition("/")[0] for each in patterns} - {""}


@lru_cache(maxsize=64)
def _plain_parts(patterns: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each pattern with its longest part that has no wildcard."""
    return [(each, max(re.split(r"[*?]|\[.*\]", _glob(each)), key=len)) for each in patterns]


def _harmless_part(command: str, path: str) -> str:
    """The first line only, since a here-document may follow, and none if it may write the file."""
    if not command or re.search(_WRITES, command):
        return f"{WITHHELD} {path}"
    return command.partition("\n")[0]
