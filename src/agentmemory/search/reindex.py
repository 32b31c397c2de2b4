"""Rebuilding the indexes on request."""

from agentmemory.core.inputs import Input
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.sqlite.rebuild import rebuild_indexes


@operation("POST /reindex", effect="write")
def reindex(call: Call, request: Input) -> Body:
    """Rebuild the catalog and the keyword index from the stored records."""
    result = rebuild_indexes(call.workspace.store)
    return ok(
        indexed=result.indexed, skipped=len(result.unreadable), skippedKeys=result.unreadable[:20]
    )
