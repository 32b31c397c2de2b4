"""How often an agent searches again at once, which hints that the first answer was no use."""

import threading
from datetime import datetime, timedelta

from agentmemory.core.extension_points import before_operation
from agentmemory.core.inputs import Input
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call, Service, Workspace

_WINDOW = timedelta(seconds=30)


class _Searches(Service):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._lock = threading.Lock()
        self._latest: dict[str | None, datetime] = {}
        self.total = 0
        self.followups = 0

    def note(self, agent: str | None, now: datetime) -> None:
        with self._lock:
            self._latest = {who: at for who, at in self._latest.items() if now - at <= _WINDOW}
            self.total += 1
            self.followups += agent in self._latest
            self._latest[agent] = now


@before_operation
def _count_search(call: Call, request: Input) -> None:
    if call.operation == "smart_search" and getattr(request, "query", None):
        call.workspace.service(_Searches).note(call.agent_id, call.now)


@operation("GET /diagnostics/followup", effect="read")
def search_followups(call: Call, request: Input) -> Body:
    """Count the smart searches since start-up that came within 30 seconds of the one before."""
    searches = call.workspace.service(_Searches)
    return ok(
        windowSeconds=_WINDOW.seconds,
        agentInitiatedSearches=searches.total,
        followupWithinWindow=searches.followups,
        rate=searches.followups / max(searches.total, 1),
        caveat="A second search may also be about something else.",
    )
