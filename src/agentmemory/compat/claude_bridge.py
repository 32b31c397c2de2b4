"""The route that Node's hooks call when CLAUDE_MEMORY_BRIDGE is on."""

from agentmemory.core.inputs import Input
from agentmemory.core.operations import Body, operation
from agentmemory.core.workspace import Call


@operation("POST /claude-bridge/sync", effect="read")
def claude_bridge_sync(call: Call, request: Input) -> Body:
    """Always answers `skipped`: this server writes no agent's MEMORY.md on a request."""
    reason = "Run `agentmemory digest MEMORY.md` to keep a block of that file up to date."
    return {"success": False, "skipped": True, "reason": reason}
