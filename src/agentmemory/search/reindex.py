"""Rebuilding the indexes on request."""

from agentmemory.core.inputs import Input
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call


@operation("POST /reindex", effect="write")
def reindex(call: Call, request: Input) -> Body:
    """Rebuild the catalog and the keyword index from the stored records."""
    result = call.workspace.store.rebuild_indexes()
    return ok(
        indexed=result.indexed, skipped=len(result.unreadable), skippedKeys=result.unreadable[:20]
    )
