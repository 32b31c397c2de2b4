"""A scratch store with a clock of its own, which hears events as the hook sends them."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from agentmemory.agents.translation import HOSTS
from agentmemory.capture.importing.local_history import send_locally
from agentmemory.capture.sessions.lifecycle import close_idle_sessions
from agentmemory.cli.replay.history import Event
from agentmemory.common import events
from agentmemory.common.clock import EPOCH
from agentmemory.common.errors import ConflictError, InvalidInputError
from agentmemory.common.home import DEFAULT_TENANT
from agentmemory.core.context import HOOK_OUTPUT_LIMIT
from agentmemory.core.jobs import Worker
from agentmemory.core.workspace import Call
from agentmemory.server.runtime import close_workspace, open_workspace
from agentmemory.settings import Settings

_BETWEEN_SWEEPS = timedelta(minutes=5)


class ScratchMemory:
    def __init__(self, folder: Path, users: Settings) -> None:
        # No key, model or backup target is carried over, so nothing can leave the machine.
        bare = Settings.model_validate(
            {"AGENTMEMORY_HOME": folder, "AGENTMEMORY_EMBEDDINGS": "off"}
        )
        kept = {name: getattr(users, name) for name in ("language", "token_budget")}
        self._now = self._swept_at = EPOCH
        self._workspace = open_workspace(
            DEFAULT_TENANT, folder / "replay.db", bare.model_copy(update=kept), lambda: self._now
        )
        self._started: set[tuple[str, str | None]] = set()
        self.refused = 0

    def close(self) -> None:
        close_workspace(self._workspace)

    def call(self) -> Call:
        return self._workspace.system_call("replay")

    def send(self, route: str, fields: Mapping[str, object]) -> Mapping[str, Any]:
        return send_locally(self.call(), route, fields)

    def play(self, moment: datetime, event: Event, *, is_last: bool) -> None:
        """Send the event, and around it those that a hook sees and a transcript does not hold."""
        self._now = moment
        if moment - self._swept_at >= _BETWEEN_SWEEPS:
            self._swept_at = moment
            close_idle_sessions(self.call(), "")
            self._run_jobs()
        if self._is_new(event, None):
            self._hook(event, hookType=events.SESSION_START, data={"source": "startup"})
        subagent = event["data"].get("agent_id")
        if isinstance(subagent, str) and self._is_new(event, subagent):
            starting = {"hookType": events.SUBAGENT_START, "data": {"agent_id": subagent}}
            self._hook(event, "POST /hook/ask", **starting)
        self._hook(event)
        if event["hookType"] == events.COMPACTION and not subagent:
            self._hook(event, hookType=events.SESSION_START, data={"source": "compact"})
        if is_last:
            self._hook(event, hookType=events.SESSION_END, data={})
        self._run_jobs()

    def _is_new(self, event: Event, subagent: str | None) -> bool:
        is_new = (event["sessionId"], subagent) not in self._started
        self._started.add((event["sessionId"], subagent))
        return is_new

    def _hook(self, event: Event, route: str = "POST /hook", **changes: object) -> None:
        host = HOSTS.get(event.get("source", ""))
        limit = max(host.context_limits.values()) if host else HOOK_OUTPUT_LIMIT
        try:
            self.send(route, event | changes | {"contextLimit": limit})
        except (InvalidInputError, ConflictError):
            self.refused += not changes

    def _run_jobs(self) -> None:
        self._workspace.service(Worker).run_due("main", scheduled=False)
