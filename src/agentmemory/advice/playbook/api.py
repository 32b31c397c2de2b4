"""Showing the playbook, marking its lines, and putting it in context."""

from typing import Literal

from pydantic import Field

from agentmemory.advice.playbook.lines import playbook_of
from agentmemory.advice.playbook.records import Line, Mark, Part
from agentmemory.common.errors import NotFoundError
from agentmemory.core.budget import Item, Section
from agentmemory.core.extension_points import context_section
from agentmemory.core.inputs import ContextInput, Input, Name
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query
from agentmemory.store.record import short_hash

TITLE = "How work is done here"
_LEAD_INS: dict[Part, str] = {
    "checks": "Checks in use: ",
    "corrections": "",
    "requests": "The user often follows up with ",
    "files": "Often read: ",
}


class PlaybookInput(Input):
    project: Name = Field(description="The project's name.")


@operation("GET /playbook", effect="read", tools=["memory_playbook"], tool_list="all")
def playbook(call: Call, request: PlaybookInput) -> Body:
    """Get how work is done in a project: its checks, its commonest corrections, what the user keeps
    asking for, and the files that sessions keep reading. Use it if you were not told at the start.
    """
    return ok(lines=playbook_of(call, request.project))


class MarkInput(PlaybookInput):
    id: Name = Field(description="The line's id.")
    state: Literal["pinned", "struck", "unmarked"] = Field(
        description="A pinned line never fades, and a struck one is never told."
    )


@operation("POST /playbook/mark", effect="write")
def playbook_mark(call: Call, request: MarkInput) -> Body:
    """Pin or strike a line of the playbook, or undo that."""
    line = next(
        (each for each in playbook_of(call, request.project) if each.id == request.id), None
    )
    if line is None:
        raise NotFoundError(f"The playbook has no line {request.id!r}. Show it to see their ids.")
    with call.write() as transaction:
        for mark in call.records.find(Mark, Query(project=request.project, include_global=False)):
            if mark.line.id == line.id:
                transaction.delete(mark, tombstone=False)
        line.state = None if request.state == "unmarked" else request.state
        if line.state:
            transaction.put(
                Mark(
                    id=f"mark_{short_hash(request.project, call.private_owner, line.id)}",
                    agent_id=call.private_owner,
                    project=request.project,
                    created_at=call.now,
                    line=line,
                )
            )
    return ok(line=line)


@context_section(order=12, for_subagents=True)
def _playbook(call: Call, request: ContextInput) -> Section:
    lines = playbook_of(call, request.project) if request.project else []
    told = [line for line in lines if line.state != "struck"]
    checks = [line for line in told if line.part == "checks"]
    items = [_item(call, checks)] if checks else []
    return Section(
        TITLE, items + [_item(call, [line]) for line in told if line not in checks], share=0.3
    )


def checks_named_in(note: str) -> list[str]:
    """The commands that a note, as it was given, lists as the checks in use."""
    line = note.partition(f"\n- {_LEAD_INS['checks']}")[2].partition("\n")[0]
    return line.split("`")[1::2]


def _item(call: Call, lines: list[Line]) -> Item:
    lead_in = _LEAD_INS[lines[0].part]
    if lines[0].part == "requests" and lines[0].authors not in (None, [call.author]):
        lead_in = "People here often follow up with "
    text = lead_in + ", ".join(line.text for line in lines)
    # The id of what it quotes, so that forgetting that reaches the log of what was told.
    return Item(next(iter(lines[0].source_ids), lines[0].id), f"- {text}")
