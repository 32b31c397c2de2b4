"""The command lines that agents use to start this installation's programs."""

import re
import shlex
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from agentmemory.common.home import data_home

# Our hook, from this or any earlier installation, and nothing else that mentions the name.
_OUR_HOOK = re.compile(
    r"""(?:agentmemory-hook(?:\.exe)?|agentmemory\.agents\.hook)['"]? \w""", re.I
)


@dataclass(frozen=True)
class Programs:
    """Paths are absolute: an agent started from the desktop does not have the shell's PATH."""

    cli: tuple[str, ...]
    hook: tuple[str, ...]
    # Set only when it is not the default, since agents do not pass the shell's variables on.
    home: Path | None = None
    windows: bool = False

    @classmethod
    def of_this_installation(cls) -> Self:
        return cls(
            cli=_program("agentmemory", "agentmemory"),
            hook=_program("agentmemory-hook", "agentmemory.agents.hook"),
            home=None if data_home() == data_home({}) else data_home(),
            windows=sys.platform == "win32",
        )

    @property
    def variables(self) -> dict[str, str]:
        return {"AGENTMEMORY_HOME": str(self.home)} if self.home else {}

    def hook_words(self, agent: str) -> list[str]:
        return [*self.hook, agent, *(["--home", str(self.home)] if self.home else [])]

    def hook_command(self, agent: str, *, must_succeed: bool = False) -> str:
        """`hook_words` as a line for the shell."""
        words = self.hook_words(agent)
        if not self.windows:
            return shlex.join(words) + (" || true" if must_succeed else "")
        # Forward slashes and double quotes mean the same to cmd, PowerShell and Git Bash.
        program, *arguments = (word.replace("\\", "/") for word in words)
        # To PowerShell a line that starts with a quote is text, so each folder is quoted alone.
        line = " ".join(["/".join(map(_quoted, program.split("/"))), *map(_quoted, arguments)])
        return f"& {line}; exit 0" if must_succeed else line


def is_our_hook(handler: object) -> bool:
    command = handler.get("command") if isinstance(handler, dict) else None
    return isinstance(command, str) and _OUR_HOOK.search(command) is not None


def names_our_hook(text: str) -> bool:
    return "agentmemory-hook" in text.lower() or "agentmemory.agents.hook" in text


def _quoted(word: str) -> str:
    return word if re.fullmatch(r"[\w./:-]*", word) else f'"{word}"'


def _program(script: str, module: str) -> tuple[str, ...]:
    if path := shutil.which(script, path=sysconfig.get_path("scripts")):
        return (path,)
    # -P keeps the user's working folder off the import path.
    return (sys.executable, "-P", "-m", module)
