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
    r"""(?:agentmemory-hook(?:\.exe)?|agentmemory\.agents\.(?:hook|relay))['"]? \w""", re.I
)


@dataclass(frozen=True)
class Programs:
    """Paths are absolute: an agent started from the desktop does not have the shell's PATH."""

    cli: tuple[str, ...]
    hook: tuple[str, ...]
    # Set only when it is not the default, since agents do not pass the shell's variables on.
    home: Path | None = None
    windows: bool = False
    # The quick way to the server. Without it, entries start the full hook.
    relay: tuple[str, ...] = ()

    @classmethod
    def of_this_installation(cls) -> Self:
        return cls(
            cli=_program("agentmemory", "agentmemory"),
            hook=_program("agentmemory-hook", "agentmemory.agents.hook"),
            home=None if data_home() == data_home({}) else data_home(),
            windows=sys.platform == "win32",
            relay=_relay(),
        )

    @property
    def variables(self) -> dict[str, str]:
        return {"AGENTMEMORY_HOME": str(self.home)} if self.home else {}

    def hook_words(self, agent: str) -> list[str]:
        """Starts the full hook."""
        return [*self.hook, *self._arguments(agent)]

    def relay_words(self, agent: str) -> list[str]:
        return [*(self.relay or self.hook), *self._arguments(agent)]

    def hook_command(self, agent: str, *, must_succeed: bool = False, grouped: bool = False) -> str:
        """The line for the shell that an agent's settings hold."""
        words = self.relay_words(agent)
        if not self.windows:
            # The relay fails only if it cannot start, as when Python's next version has moved the
            # package. Python's status for a missing script is 2, which would block the agent.
            choices = [words, self.hook_words(agent)] if self.relay else [words]
            line = " || ".join(map(shlex.join, choices)) + (" || true" if must_succeed else "")
            return f"{{ {line}; }}" if grouped and self.relay else line
        # Forward slashes and double quotes mean the same to cmd, PowerShell and Git Bash.
        program, *arguments = (word.replace("\\", "/") for word in words)
        # To PowerShell a line that starts with a quote is text, so each folder is quoted alone.
        line = " ".join(["/".join(map(_quoted, program.split("/"))), *map(_quoted, arguments)])
        return f"& {line}; exit 0" if must_succeed else line

    def starts_our_relay(self, command: str) -> bool:
        return not self.relay or shlex.quote(self.relay[-1]) in command

    def _arguments(self, agent: str) -> list[str]:
        return [agent, *(["--home", str(self.home)] if self.home else [])]


def is_our_hook(handler: object) -> bool:
    command = handler.get("command") if isinstance(handler, dict) else None
    return isinstance(command, str) and _OUR_HOOK.search(command) is not None


def names_our_hook(text: str) -> bool:
    return re.search(r"agentmemory(?:-hook|\.agents\.(?:hook|relay))", text, re.I) is not None


def _quoted(word: str) -> str:
    return word if re.fullmatch(r"[\w./:-]*", word) else f'"{word}"'


def _relay() -> tuple[str, ...]:
    # An environment has several names for its interpreter, and entries must not change with them.
    plain = shutil.which("python", path=sysconfig.get_path("scripts"))
    python = plain if plain and Path(plain).samefile(sys.executable) else sys.executable
    if sys.platform == "win32":
        # Its shells share no `||`. A missing module gives status 1, which blocks nothing.
        return (python, "-P", "-m", "agentmemory.agents.relay")
    return (python, "-IS", str(Path(__file__).parents[1] / "run_relay.py"))


def _program(script: str, module: str) -> tuple[str, ...]:
    if path := shutil.which(script, path=sysconfig.get_path("scripts")):
        return (path,)
    # -P keeps the user's working folder off the import path.
    return (sys.executable, "-P", "-m", module)
