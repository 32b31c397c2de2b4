"""What may never be offered as a cure, however often it worked.

A command to run first must be of a kind listed here. A change to the agent's own command may be
anything but what skips a check, rewrites history, destroys work or gains privileges.
"""

import re
from collections.abc import Iterable

from agentmemory.common.paths import is_path, relative_path
from agentmemory.common.tool_calls.shell import Step

_UNSAFE_WORD = re.compile(
    r"(?i)sudo|doas|su|HUSKY=.*|LEFTHOOK=.*|.*hooksPath.*|.*(?:TLS|SSL)\w*(?:REJECT|VERIFY).*"
    r"|(?:--?|\w*_|)(?:[a-z-]*-)?(?:force|skip|ignore|exclude|deselect|hard|insecure|disable|allow"
    r"|bypass|unsafe|dangerous|admin|override|overwrite|delete|prune|amend|rebase|break|accept"
    r"|update|global|system|pass-?with)[\w-]*(?:=.*)?(?<![/.])"
    r"|--no-(?!pager|colou?r|cache|daemon|progress).*"
)
_UNSAFE_SHORT_FLAG = re.compile(r"-[a-zA-Z]?[fDnkgu][a-zA-Z]?")
_PREPARES = re.compile(
    r"(?:npm|pnpm|yarn|bun) (?:install|i|ci|add|rebuild)|yarn|(?:uv|pdm) (?:sync|add|lock|venv)"
    r"|(?:uv )?pip3? install|poetry (?:install|add|lock)|(?:bundle|composer) install|bundle"
    r"|go (?:get|mod (?:tidy|download|vendor))|cargo (?:fetch|add)|mix deps\.(?:get|compile)"
    r"|dotnet restore|git (?:submodule|fetch|lfs)|docker(?: compose|-compose)(?: up)?|venv"
    r"|(?!git |gh ).*\b(?:generate|codegen|gen|typegen)\b.*"
)
_MAKES_FILES = ("cp", "mkdir", "touch", "chmod", "ln")
# Folders that tools fill, and that nobody keeps work in.
_GENERATED = re.compile(
    r"(?:.*/)?(?:\.?te?mp|\.?[\w.-]*cache_*|node_modules|dist|build|_build|target|coverage"
    r"|\.next|\.turbo)(?:/[^*?]*)?"
)


def is_safe_change(words: Iterable[str], step: Step) -> bool:
    """Whether these words may be added to the step."""
    allowed = ("-u",) if step.action == "git push" else ()
    return not any(
        word not in allowed and (_is_unsafe(word) or _UNSAFE_SHORT_FLAG.fullmatch(word))
        for word in words
    )


def is_safe_to_repeat(step: Step) -> bool:
    """Whether a hint may spell the step out."""
    return not any(map(_is_unsafe, step.typed))


def is_safe_preparation(step: Step, top: str) -> bool:
    """Whether the step only formats, installs, generates or makes files inside the checkout."""
    if step.writes_a_file or not is_safe_to_repeat(step) or {"-g", "--user"} & step.flags:
        return False
    paths = [relative_path(target, top) for target in step.targets]
    if any(is_path(path) or path.startswith(("..", "~", "$")) for path in paths):
        return False
    if step.action == "rm":
        return bool(paths) and all(_GENERATED.fullmatch(p) and ".." not in p for p in paths)
    if step.action.startswith("docker"):
        return "up" in step.words and bool(_PREPARES.fullmatch(step.action))
    is_known = step.action in _MAKES_FILES or bool(_PREPARES.fullmatch(step.action))
    return is_known or step.purpose in ("fix", "build")


def _is_unsafe(word: str) -> bool:
    is_option = word.startswith("-") or "=" in word or word in ("sudo", "doas", "su")
    return is_option and bool(_UNSAFE_WORD.fullmatch(word))
