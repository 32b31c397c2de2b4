"""Runs the server at login, as a systemd user unit or a launchd agent."""

import os
import plistlib
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from agentmemory.agents.autostart import LOG_NAME
from agentmemory.agents.setup import made
from agentmemory.common.errors import UnavailableError

_UNIT = "agentmemory.service"
_LABEL = "dev.agentmemory.server"


@dataclass(frozen=True)
class LoginService:
    file: Path
    definition: bytes
    enable_commands: tuple[tuple[str, ...], ...]
    start_command: tuple[str, ...]
    stop_command: tuple[str, ...]

    def install(self, *, start_now: bool) -> None:
        if self.file.exists():
            self.remove()
        made.write_file(self.file, self.definition)
        for command in (*self.enable_commands, *([self.start_command] if start_now else [])):
            result = _run(command)
            if result.returncode:
                made.delete_file(self.file)
                raise UnavailableError(
                    f"`{' '.join(command)}` failed: {result.stderr.strip()} "
                    "Use `agentmemory setup --start on-demand` instead."
                )

    def remove(self) -> None:
        # Stopping fails when the service is not loaded, which is the state we want anyway.
        _run(self.stop_command)
        made.delete_file(self.file)


def login_service(
    command: list[str], home: Path, platform: str = sys.platform
) -> LoginService | None:
    """The service that would run `command`, or None where there is no manager for it."""
    if platform == "darwin" and shutil.which("launchctl"):
        return _launchd(command, home)
    if platform == "linux" and shutil.which("systemctl"):
        return _systemd(command, home)
    return None


def _systemd(command: list[str], home: Path) -> LoginService:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    unit = f"""\
[Unit]
Description=agentmemory server
StartLimitIntervalSec=300
StartLimitBurst=5

[Service]
ExecStart={" ".join(_quoted(word.replace("$", "$$")) for word in command)}
Environment={_quoted(f"AGENTMEMORY_HOME={home}")}
Restart=on-failure
RestartSec=10

[Install]
WantedBy=default.target
"""
    control = ("systemctl", "--user")
    return LoginService(
        file=config / "systemd" / "user" / _UNIT,
        definition=unit.encode(),
        enable_commands=((*control, "daemon-reload"), (*control, "enable", _UNIT)),
        start_command=(*control, "start", _UNIT),
        stop_command=(*control, "disable", "--now", _UNIT),
    )


def _launchd(command: list[str], home: Path) -> LoginService:
    file = Path.home() / "Library" / "LaunchAgents" / f"{_LABEL}.plist"
    definition = {
        "Label": _LABEL,
        "ProgramArguments": command,
        "EnvironmentVariables": {"AGENTMEMORY_HOME": str(home)},
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": 30,
        "StandardErrorPath": str(home / LOG_NAME),
    }
    return LoginService(
        file=file,
        definition=plistlib.dumps(definition),
        enable_commands=(),
        start_command=("launchctl", "load", "-w", str(file)),
        stop_command=("launchctl", "unload", str(file)),
    )


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _run(command: tuple[str, ...]) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    except subprocess.TimeoutExpired as error:
        raise UnavailableError(f"`{' '.join(command)}` did not finish.") from error
