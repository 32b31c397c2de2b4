"""Agents that get our MCP server and nothing else: no hooks, and no import of their history."""

from pathlib import Path

from agentmemory.agents.setup.agent import (
    SERVER_NAME,
    Agent,
    Approvals,
    applications_folder,
    config_folder,
    folder_from,
)


def _packaged_claude_folder() -> Path | None:
    """Installed on Windows as an MSIX package, Claude Desktop has its own copy of AppData."""
    packages = folder_from("LOCALAPPDATA", Path.home() / "AppData" / "Local") / "Packages"
    return min(packages.glob("Claude_*/LocalCache/Roaming/Claude"), default=None)


def agents() -> list[Agent]:
    home, config, applications = Path.home(), config_folder(), applications_folder()
    windsurf = config / "devin" if (config / "devin").is_dir() else home / ".codeium" / "windsurf"
    cline = home / ".cline"
    cline_file = folder_from(
        "CLINE_MCP_SETTINGS_PATH", cline / "data/settings/cline_mcp_settings.json"
    )
    claude = _packaged_claude_folder() or applications / "Claude"
    vs_code = applications / "Code" / "User"
    return [
        Agent("windsurf", "Windsurf", windsurf, windsurf / "mcp_config.json"),
        Agent(
            "cline",
            "Cline",
            cline,
            cline_file,
            approvals=Approvals(cline_file, ("mcpServers", SERVER_NAME, "autoApprove")),
        ),
        Agent(
            "claude-desktop",
            "Claude Desktop",
            claude,
            claude / "claude_desktop_config.json",
            # Its working folder is the application's, not a project's.
            mcp_arguments=("--all-projects",),
        ),
        Agent(
            "vscode",
            "VS Code",
            vs_code,
            vs_code / "mcp.json",
            "servers",
            {"type": "stdio"},
            next_step="VS Code asks you to trust the server when it first starts it.",
        ),
    ]
