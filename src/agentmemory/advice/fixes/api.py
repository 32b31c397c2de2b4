"""Listing and deleting known fixes."""

from typing import Literal

from pydantic import Field

from agentmemory.advice.fixes.records import Fix
from agentmemory.core.forgetting import erase
from agentmemory.core.inputs import Input, Name
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.paging import PageInput, page
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query


@operation("GET /fixes", effect="read")
def fix_list(call: Call, request: PageInput) -> Body:
    """List the cures learned from failures, the most trusted first."""
    listing = page(call, "fixes", Fix, request, Query(order="highest"))
    listing["fixes"] = [
        {**fix.to_json(), "confidence": fix.confidence, "offered": fix.offered}
        | ({"onlyFor": fix.only_for} if fix.only_for else {})
        for fix in listing["fixes"]
    ]
    return listing


class FixInput(Input):
    id: Name = Field(description="The fix's id.")


class MarkFixInput(FixInput):
    state: Literal["pinned", "struck", "unmarked"] = Field(
        description="A pinned fix is offered however it fares, and a struck one never."
    )


@operation("POST /fixes/mark", effect="write")
def fix_mark(call: Call, request: MarkFixInput) -> Body:
    """Pin or strike a fix, or undo that."""
    state = None if request.state == "unmarked" else request.state
    with call.write() as transaction:
        return ok(fix=transaction.put(call.records.require(Fix, request.id).changed(state=state)))


@operation("DELETE /fixes/<id>", effect="delete")
def fix_delete(call: Call, request: FixInput) -> Body:
    """Delete a fix. It is not offered, or learned, again."""
    erase(call, [call.records.require(Fix, request.id)])
    return ok(deleted=1)
