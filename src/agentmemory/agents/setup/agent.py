"""What setup must know of a coding agent: its settings files, and the form of their entries."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from agentmemory.agents.payloads import Host


@dataclass(frozen=True)
class HookSettings:
    host: Host
    file: Path
    # In the agent's own unit. A backstop only: the hook stops itself sooner.
    timeout: int
    # Cursor lists handlers directly; the others group them under a matcher.
    flat: bool = False


@dataclass(frozen=True)
class Agent:
    name: str
    title: str
    folder: Path
    mcp_file: Path
    mcp_key: str = "mcpServers"
    mcp_extras: Mapping[str, str] = field(default_factory=dict)
    mcp_arguments: tuple[str, ...] = ()
    hooks: HookSettings | None = None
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
