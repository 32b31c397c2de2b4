"""Node's team feed: records that someone chose to show to every agent of the tenant."""

from collections import Counter
from typing import Literal

from pydantic import Field

from agentmemory.capture.records import Observation
from agentmemory.common.clock import to_iso
from agentmemory.common.errors import NotFoundError
from agentmemory.common.text import one_line
from agentmemory.compat.node.records import SharedItem
from agentmemory.core.inputs import Input, Limit, Name
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory
from agentmemory.store.query import Query, source_tag
from agentmemory.store.record import new_id

_TOP = 10


def _membership(call: Call) -> tuple[str, str]:
    """The team and the caller's name in it."""
    team, member = call.settings.team_id, call.author or call.settings.user_id
    if not (team and member):
        raise NotFoundError(
            "Team memory is not enabled. Set TEAM_ID and USER_ID, or give each person a token "
            "with `agentmemory token`: all who use one server share its memory without this."
        )
    return team, member


def _shown(item: SharedItem) -> Body:
    return {"project": "", **item.to_json(), "visibility": "shared"}


class ShareInput(Input):
    item_id: Name
    item_type: Literal["memory", "pattern", "observation"] = Field(
        description="`pattern` is a memory too."
    )


@operation(
    "POST /team/share", effect="write", status=201, tools=["memory_team_share"], tool_list="all"
)
def team_share(call: Call, request: ShareInput) -> Body:
    """Put a copy of a memory or observation in the team's feed, where even isolated agents can read
    it. Use it when the user asks to share one."""
    team, member = _membership(call)
    with call.write() as transaction:
        record: Memory | Observation
        if request.item_type == "observation":
            record = call.records.require(Observation, request.item_id)
            content = record.compressed_form()
        else:
            record = call.records.require(Memory, request.item_id)
            content = record.to_json()
        earlier = call.records.first(SharedItem, Query(types=[team], tags=[source_tag(record.id)]))
        item = SharedItem(
            id=earlier.id if earlier else new_id("ts", call.now),
            team_id=team,
            item_id=record.id,
            type=request.item_type,
            content=content,
            shared_by=member,
            shared_at=call.now,
            project=record.project,
        )
        return ok(sharedItem=_shown(transaction.put(item)))


class FeedInput(Input):
    limit: Limit = 20


@operation("GET /team/feed", effect="read", tools=["memory_team_feed"], tool_list="all")
def team_feed(call: Call, request: FeedInput) -> Body:
    """List what the team has shared, newest first. Use it to see what others wanted you to know."""
    query = Query(types=[_membership(call)[0]], limit=request.limit)
    items = call.records.find(SharedItem, query)
    return ok(items=list(map(_shown, items)), total=call.records.count(SharedItem, query))


@operation("GET /team/profile", effect="read")
def team_profile(call: Call, request: Input) -> Body:
    """Say who has shared, and which concepts and files come up most."""
    team, _ = _membership(call)
    items = call.records.find(SharedItem, Query(types=[team]))
    patterns = [str(item.content.get("content")) for item in items if item.type == "pattern"]
    return ok(
        teamId=team,
        members=sorted({item.shared_by for item in items}),
        topConcepts=_commonest(items, "concept"),
        topFiles=_commonest(items, "file"),
        sharedPatterns=[one_line(text, 100) for text in patterns[:_TOP]],
        totalSharedItems=len(items),
        updatedAt=to_iso(call.now),
    )


def _commonest(items: list[SharedItem], noun: str) -> list[Body]:
    lists = (item.content.get(f"{noun}s") for item in items)
    counts = Counter(str(name) for names in lists if isinstance(names, list) for name in names)
    return [{noun: name, "frequency": count} for name, count in counts.most_common(_TOP)]
