"""Where Copilot CLI keeps its settings, and the hook file that setup gives it."""

import json
from collections.abc import Iterator
from pathlib import Path

from agentmemory.agents.hosts.copilot.hook import HOST
from agentmemory.agents.hosts.copilot.log import copilot_home
from agentmemory.agents.setup.agent import Agent, HookFile, Obstacle
from agentmemory.agents.setup.programs import Programs
from agentmemory.agents.setup.settings_file import SettingsFile

# A backstop only: the hook stops itself sooner.
_SECONDS = 15


def agent() -> Agent:
    folder = copilot_home()
    return Agent(
        "copilot",
        "Copilot CLI",
        folder,
        folder / "mcp-config.json",
        mcp_extras={"tools": ["*"]},
        hooks=HookFile(HOST, folder / "hooks" / "agentmemory.json", _hook_file),
        obstacles=_obstacles,
        next_step="Copilot CLI searches memory without asking, and asks before it saves.",
    )


def _hook_file(programs: Programs) -> str:
    shell = "powershell" if programs.windows else "bash"
    line = programs.hook_command(HOST.name, must_succeed=True)
    handler = {"type": "command", shell: line, "timeoutSec": _SECONDS}
    hooks = {event: [HOST.matcher_for(event) | handler] for event in HOST.readers}
    return json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n"


def _obstacles(project: Path) -> Iterator[Obstacle]:
    shared = project / ".github" / "copilot"
    files = (shared / "settings.local.json", shared / "settings.json")
    for path in (*files, copilot_home() / "settings.json"):
        disabled = SettingsFile(path).document.get("disableAllHooks")
        if disabled:
            yield Obstacle(f"{path} sets disableAllHooks.", "Remove that setting.")
        if disabled is not None:
            return
