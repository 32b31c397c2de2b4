"""Which files a tool call reads, changes or deletes, where its words leave no doubt."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from agentmemory.common.paths import is_path
from agentmemory.common.tool_calls import shell
from agentmemory.common.tool_calls.call import ToolCall, ToolKind
from agentmemory.common.tool_calls.step import Step

Access = Literal["read", "change", "delete"]

_SHOWS_A_FILE = re.compile(r"cat|bat|nl|head|tail|less|more|Get-Content")
_IN_PLACE = re.compile(r"-[Enprs]*i.*|--in-place.*")
_DELETED_BY_PATCH = re.compile(r"(?m)^\*\*\* Delete File: (.+?)\r?$")
_HOME = re.compile(r"(?i)(?:[a-z]:)?/(?:home|users)/[^/]+|/root\b")


class FileUse(NamedTuple):
    access: Access
    # From the top of the file system, with forward slashes.
    path: str


def files_used(call: ToolCall, cwd: str) -> list[FileUse]:
    """The files that a call made in `cwd` names. One behind a variable is left out."""
    if call.kind is ToolKind.COMMAND:
        named = [
            (access, word.strip("'\""), located(stage.folder or ".", cwd))
            for step in shell.steps(call.command)
            for stage in (step, *step.piped)
            for access, word in _operands(stage)
        ]
        paths = ((access, folder and located(word, folder)) for access, word, folder in named)
        return list(dict.fromkeys(FileUse(access, path) for access, path in paths if path))
    if call.kind not in (ToolKind.READ, ToolKind.EDIT, ToolKind.WRITE):
        return []
    usual: Access = "read" if call.kind is ToolKind.READ else "change"
    deleted = _DELETED_BY_PATCH.findall(call.patch)
    return [FileUse("delete" if p in deleted else usual, _joined(cwd, p)) for p in call.paths]


def located(word: str, folder: str) -> str | None:
    """The path that a shell in `folder` means by `word`, or None if only that shell knows."""
    if tilde := re.match(r"(?:~|\$HOME|\$\{HOME\})(?=/|$)", word):
        home = _HOME.match(folder.replace("\\", "/"))
        return _joined(home[0], "." + word[tilde.end() :]) if home else None
    return None if word in ("", "-") or re.search(r"[$`]", word) else _joined(folder, word)


def _joined(folder: str, path: str) -> str:
    whole = path if is_path(path) or not folder else f"{folder}/{path}"
    return posixpath.normpath(whole.replace("\\", "/"))


def _operands(step: Step) -> Iterator[tuple[Access, str]]:
    program, *arguments = step.words
    if step.action in ("git rm", "git mv") and "--cached" not in arguments:
        program, *arguments = arguments
    plain = [word for word in arguments if not word.startswith("-") and word.strip("'\"")]
    yield from (("change", path) for path in step.outputs)
    if program in ("sed", "perl"):
        scripts = max(sum(bool(re.fullmatch(r"-[a-z]*[ef]", word)) for word in arguments), 1)
        if any(map(_IN_PLACE.fullmatch, arguments)):
            yield from (("change", path) for path in plain[scripts:])
        elif program == "sed" and not step.writes_a_file:
            yield from (("read", path) for path in plain[scripts:])
    elif _SHOWS_A_FILE.fullmatch(program) and not step.writes_a_file:
        yield from (("read", path) for path in plain if not path.lstrip("+").isdigit())
    elif program == "tee":
        yield from (("change", path) for path in plain)
    elif program in ("rm", "rmdir", "unlink"):
        yield from (("delete", path) for path in plain)
    elif program in ("cp", "mv") and len(plain) > 1 and "-t" not in arguments:
        yield "change", plain[-1]
        yield from (("delete", path) for path in plain[:-1] if program == "mv")
