"""Starts the local server when a client finds it down, if the user asked for that."""

import os
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agentmemory.client.address import ServerAddress
from agentmemory.common.home import data_home

VARIABLE = "AGENTMEMORY_AUTOSTART"
LOG_NAME = "server.log"
_CLAIM_NAME = "autostart.claim"
# A server that cannot start is tried again this seldom, not on every tool call.
_RETRY_SECONDS = 60
_AGENTS_OWN = ("AGENT_ID", "AGENTMEMORY_PROJECT_NAME", "HF_TOKEN")


def is_enabled(environment: Mapping[str, str]) -> bool:
    return environment.get(VARIABLE, "").strip().lower() in ("1", "true", "yes", "on", "y", "t")


def start_server(environment: Mapping[str, str], address: ServerAddress) -> bool:
    """Launch a detached server, unless one was just launched. True if one may be on its way."""
    if not (is_enabled(environment) and address.is_local):
        return False
    home = data_home(environment)
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    claim = home / _CLAIM_NAME
    try:
        if abs(time.time() - claim.stat().st_mtime) > _RETRY_SECONDS:
            claim.unlink()
    except FileNotFoundError:
        pass
    try:
        claim.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        return True

    import subprocess

    detached: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        detached = {"creationflags": flags}
    (home / LOG_NAME).touch(mode=0o600)
    with (home / LOG_NAME).open("wb") as log:
        subprocess.Popen(
            [sys.executable, "-P", "-m", "agentmemory", "serve", "--port", str(address.port)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=home,
            env=_server_environment() | {"AGENTMEMORY_HOME": str(home)},
            **detached,
        )
    return True


def note_started(home: Path) -> None:
    """A server that did start may be started again as soon as it is stopped."""
    (home / _CLAIM_NAME).unlink(missing_ok=True)


def _server_environment() -> dict[str, str]:
    """The server outlives the agent that started it, and serves every other agent too.

    So it must not take on that agent's identity or spend that agent's keys: those come from `.env`.
    """
    return {
        name: value
        for name, value in os.environ.items()
        if not name.endswith("_API_KEY") and name not in _AGENTS_OWN
    }
