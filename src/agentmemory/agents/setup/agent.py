"""Where each coding agent keeps its settings, and the form its entries take."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from agentmemory.agents.hosts.claude_code import hook as claude_code
from agentmemory.agents.hosts.codex import hook as codex
from agentmemory.agents.hosts.cursor import hook as cursor
from agentmemory.agents.hosts.gemini import hook as gemini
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
class Client:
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


def known_clients() -> dict[str, Client]:
    home = Path.home()
    config = _folder("XDG_CONFIG_HOME", home / ".config")
    applications = {
        "darwin": home / "Library" / "Application Support",
        "win32": _folder("APPDATA", home / "AppData" / "Roaming"),
    }.get(sys.platform, config)
    claude = _folder("CLAUDE_CONFIG_DIR", home / ".claude")
    codex_home = _folder("CODEX_HOME", home / ".codex")
    gemini_home = home / ".gemini"
    windsurf = config / "devin" if (config / "devin").is_dir() else home / ".codeium" / "windsurf"
    cline = home / ".cline"
    vs_code = applications / "Code" / "User"
    clients = (
        Client(
            "claude-code",
            "Claude Code",
            claude,
            _folder("CLAUDE_CONFIG_DIR", home) / ".claude.json",
            mcp_extras={"type": "stdio"},
            hooks=HookSettings(claude_code.HOST, claude / "settings.json", timeout=5),
        ),
        Client(
            "codex",
            "Codex",
            codex_home,
            codex_home / "config.toml",
            mcp_key="mcp_servers",
            hooks=HookSettings(codex.HOST, codex_home / "hooks.json", timeout=3),
            next_step="Codex runs only hooks that you trust: open /hooks there and approve ours.",
        ),
        Client(
            "gemini",
            "Gemini CLI",
            gemini_home,
            gemini_home / "settings.json",
            hooks=HookSettings(gemini.HOST, gemini_home / "settings.json", timeout=5000),
        ),
        Client(
            "cursor",
            "Cursor",
            home / ".cursor",
            home / ".cursor" / "mcp.json",
            hooks=HookSettings(cursor.HOST, home / ".cursor" / "hooks.json", timeout=5, flat=True),
        ),
        Client("windsurf", "Windsurf", windsurf, windsurf / "mcp_config.json"),
        Client(
            "cline",
            "Cline",
            cline,
            _folder("CLINE_MCP_SETTINGS_PATH", cline / "data/settings/cline_mcp_settings.json"),
        ),
        Client(
            "opencode", "OpenCode", config / "opencode", config / "opencode/opencode.json", "mcp"
        ),
        Client(
            "claude-desktop",
            "Claude Desktop",
            applications / "Claude",
            applications / "Claude" / "claude_desktop_config.json",
            # Its working folder is the application's, not a project's.
            mcp_arguments=("--all-projects",),
        ),
        Client("vscode", "VS Code", vs_code, vs_code / "mcp.json", "servers", {"type": "stdio"}),
        Client(
            "antigravity",
            "Antigravity CLI",
            gemini_home / "antigravity-cli",
            gemini_home / "config" / "mcp_config.json",
        ),
    )
    return {client.name: client for client in clients}


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()
