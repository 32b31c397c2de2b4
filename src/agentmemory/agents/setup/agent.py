"""What setup must know of a coding agent: its settings files, and the form of their entries."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from agentmemory.agents.payloads import Host
from agentmemory.agents.setup.programs import Programs

SERVER_NAME = "agentmemory"


@dataclass(frozen=True)
class HookSettings:
    """Hooks that go into a JSON file which the user and other tools also write."""

    host: Host
    file: Path
    # In the agent's own unit. A backstop only: the hook stops itself sooner.
    timeout: int
    # Cursor lists handlers directly; the others group them under a matcher.
    flat: bool = False
    # For an agent that denies the user's action when a hook cannot start, as after an uninstall.
    must_succeed: bool = False
    # For a file that Cursor reads. It appends the event to the line as a here-document, which
    # reaches only the last command unless they are in braces. Codex may use fish, which has none.
    grouped: bool = False


@dataclass(frozen=True)
class HookFile:
    """Hooks in a file that is wholly ours, such as a plugin. Setup writes and deletes it."""

    host: Host
    file: Path
    # Must hold `Programs.hook_words` or `hook_command`, by which we know the file as ours.
    text: Callable[[Programs], str]


class Approvals(NamedTuple):
    """Where an agent lists the tools that it calls without asking."""

    file: Path
    keys: tuple[str, ...]
    # What the agent puts before the name of one of our tools.
    prefix: str = ""


class ApprovalFile(NamedTuple):
    """The same, in a file that is wholly ours and takes `#` comments."""

    file: Path
    # Given the names of the tools.
    text: Callable[[list[str]], str]


class Obstacle(NamedTuple):
    """Something in the agent's own settings that keeps it from running our hooks or server."""

    message: str
    remedy: str


def command_and_args(command: list[str], variables: dict[str, str]) -> dict[str, Any]:
    """The usual form of an MCP entry."""
    return {"command": command[0], "args": command[1:], **({"env": variables} if variables else {})}


@dataclass(frozen=True)
class Agent:
    name: str
    title: str
    folder: Path
    mcp_file: Path
    mcp_key: str = "mcpServers"
    mcp_extras: Mapping[str, object] = field(default_factory=dict)
    mcp_arguments: tuple[str, ...] = ()
    mcp_form: Callable[[list[str], dict[str, str]], dict[str, Any]] = command_and_args
    hooks: HookSettings | HookFile | None = None
    # An event that the hook answers with context, which is how doctor's probe comes back.
    probe_event: str = "UserPromptSubmit"
    approvals: Approvals | ApprovalFile | None = None
    # These two are given the folder that the agent would work in.
    obstacles: Callable[[Path], Iterable[Obstacle]] = lambda _folder: ()
    has_plugin: Callable[[Path], bool] = lambda _folder: False
    # The steps of trust that are left to the user.
    next_step: str | None = None

    @property
    def is_installed(self) -> bool:
        return self.folder.is_dir() or self.mcp_file.exists()


def folder_from(variable: str, default: Path) -> Path:
    """The path that an environment variable names, else the default."""
    return Path(os.environ.get(variable) or default).expanduser()


def config_folder() -> Path:
    return folder_from("XDG_CONFIG_HOME", Path.home() / ".config")


def applications_folder() -> Path:
    """Where desktop applications keep their settings on this system."""
    home = Path.home()
    return {
        "darwin": home / "Library" / "Application Support",
        "win32": folder_from("APPDATA", home / "AppData" / "Roaming"),
    }.get(sys.platform, config_folder())
