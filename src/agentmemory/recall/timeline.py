"""What happened just before and after a moment."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Self

from pydantic import Field, TypeAdapter, ValidationError, model_validator

from agentmemory.capture.records import Observation
from agentmemory.common.errors import InvalidInputError
from agentmemory.core.inputs import Name, ProjectInput, QueryText
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.search.service import find
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import Timestamp

_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d[\d:.]*(?:Z|[+-][\d:]+)?)?")
_TICK = timedelta(milliseconds=1)


class TimelineInput(ProjectInput):
    anchor: QueryText | None = Field(
        None, description="An observation's id, an ISO date or time, or words to look for."
    )
    session_id: Name | None = Field(
        None, description="Stay within this session. With no anchor, shows how it ended."
    )
    before: int = Field(5, ge=0, le=500, description="How many earlier steps to show.")
    after: int = Field(5, ge=0, le=500, description="How many later steps to show.")

    @model_validator(mode="after")
    def _has_a_starting_point(self) -> Self:
        if not (self.anchor or self.session_id):
            raise ValueError("anchor is required: send an observation's id, a date or some words")
        return self


@operation(
    "POST /timeline",
    effect="read",
    tools=["memory_timeline"],
    tool_list="core",
    filters_by_agent=True,
)
def timeline(call: Call, request: TimelineInput) -> Body:
    """Show the steps just before and after an observation, a time or a keyword. Use it on a search
    hit to see what led to it and what was done next, such as how an error was fixed."""
    scope = Query(project=request.project, session_id=request.session_id, states=SEARCHABLE)
    anchor = _anchor(call, (request.anchor or "").strip(), scope)
    if anchor is None:
        return ok(entries=[], anchor=request.anchor, reason="no_match")
    scope = replace(scope, project=request.project or anchor.project)
    earlier, later = _around(call, anchor, scope, request.before, request.after)
    entries = [
        {
            "observation": step.compressed_form(),
            "sessionId": step.session_id,
            "relativePosition": place - len(earlier),
        }
        for place, step in enumerate([*earlier, anchor, *later])
    ]
    return ok(entries=entries, anchorIndex=len(earlier))


def _anchor(call: Call, text: str, scope: Query) -> Observation | None:
    if not text:
        return call.records.first(Observation, scope)
    if named := call.records.first(Observation, replace(scope, ids=[text])):
        return named
    if text.startswith("obs_"):
        return None
    if _DATE.fullmatch(text):
        return _nearest(call, _moment(text), scope)
    hits = find(call, text, scope, kinds=[Observation], limit=20)
    literal = [hit for hit in hits if text.casefold() in hit.document.full_text().casefold()]
    found = [hit.record for hit in literal or hits[:1] if isinstance(hit.record, Observation)]
    return max(found, key=lambda each: each.timestamp, default=None)


def _moment(text: str) -> datetime:
    try:
        return TypeAdapter(Timestamp).validate_python(text)
    except ValidationError:
        raise InvalidInputError(
            f"anchor {text!r} is no real date. Write it as 2026-03-02."
        ) from None


def _nearest(call: Call, moment: datetime, scope: Query) -> Observation | None:
    sides = (replace(scope, before=moment), replace(scope, after=moment, order="oldest"))
    found = filter(None, (call.records.first(Observation, side) for side in sides))
    return min(found, key=lambda each: abs(each.timestamp - moment), default=None)


def _around(
    call: Call, anchor: Observation, scope: Query, before: int, after: int
) -> tuple[list[Observation], list[Observation]]:
    """Steps that share the anchor's timestamp keep the order in which they arrived."""
    records, moment = call.records, anchor.timestamp
    tied = records.seqs(
        Observation, replace(scope, after=moment, before=moment + _TICK, order="oldest")
    )
    own = records.seqs(Observation, replace(scope, ids=[anchor.id]))
    earlier = [seq for seq in reversed(tied) if own and seq < own[0]]
    earlier += records.seqs(Observation, replace(scope, before=moment, limit=before))
    later = [seq for seq in tied if own and seq > own[0]]
    later += records.seqs(
        Observation, replace(scope, after=moment + _TICK, order="oldest", limit=after)
    )
    in_order = replace(scope, order="oldest")
    return (
        records.find(Observation, replace(in_order, seqs=earlier[:before])),
        records.find(Observation, replace(in_order, seqs=later[:after])),
    )
