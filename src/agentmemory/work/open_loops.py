"""Everything that was started or promised and is not finished, wherever it was noted."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Literal

from agentmemory.capture.records import Session
from agentmemory.capture.summaries.api import current_summary
from agentmemory.common.text import one_line
from agentmemory.core.inputs import Limit, ProjectInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.slots.records import Slot
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.store.query import Query
from agentmemory.store.record import Model, Record, Timestamp
from agentmemory.work.actions.records import OPEN_STATUSES, Action
from agentmemory.work.investigations.records import Investigation

LoopKind = Literal["investigation", "action", "failure", "todo", "slot", "memory"]

# In capitals, or followed by a colon: "the todo app" promises nothing.
_PROMISE = re.compile(r"\b(?:TODO|FIXME)\b|\b(?i:todo|fixme):|^\s*[-*+] \[ \]")
_LIST_MARK = re.compile(r"^\s*[-*+] (?:\[ \] )?")
_TICKED = re.compile(r"^\s*(?:[-*+] )?\[[xX]\]")
_RECENT_PROJECTS = 20


class OpenLoop(Model):
    kind: LoopKind
    # The record that holds it.
    id: str
    text: str
    project: str | None = None
    since: Timestamp


def find_open_loops(call: Call, project: str | None, limit: int = 50) -> list[OpenLoop]:
    """Tracked work first, then what the last session left, then promises in notes."""
    scope = Query(project=project, limit=limit)
    found = chain.from_iterable(
        source(call, scope) for source in (_tracked, _left_by_sessions, _in_slots, _in_memories)
    )
    return list(islice(_distinct(found), limit))


class OpenLoopsInput(ProjectInput):
    limit: Limit = 50


@operation("GET /open-loops", effect="read")
def open_loops(call: Call, request: OpenLoopsInput) -> Body:
    """List unfinished business: open investigations and actions, the last session's failures and
    to-dos, pending items, and memories that hold a TODO or FIXME."""
    loops = find_open_loops(call, request.project, request.limit + 1)
    return ok(loops=loops[: request.limit], truncated=len(loops) > request.limit)


def _loop(kind: LoopKind, record: Record, text: str, since: Timestamp) -> OpenLoop:
    text = one_line(_LIST_MARK.sub("", text), 300)
    return OpenLoop(kind=kind, id=record.id, text=text, project=record.entry().project, since=since)


def _distinct(loops: Iterator[OpenLoop]) -> Iterator[OpenLoop]:
    seen = set()
    for loop in loops:
        key = (loop.project, loop.text.casefold().rstrip("."))
        if key not in seen:
            seen.add(key)
            yield loop


def _tracked(call: Call, scope: Query) -> Iterator[OpenLoop]:
    for each in call.records.find(Investigation, replace(scope, statuses=["open"])):
        yield _loop("investigation", each, each.symptom, each.created_at)
    for action in call.records.find(
        Action, replace(scope, statuses=OPEN_STATUSES, order="highest")
    ):
        yield _loop("action", action, action.title, action.created_at)


def _left_by_sessions(call: Call, scope: Query) -> Iterator[OpenLoop]:
    """Only each project's last session: what an earlier one left may have been done since."""
    for group in call.records.groups(Session, "project", replace(scope, limit=_RECENT_PROJECTS)):
        latest = Query(project=group.name, include_global=False, order="highest", limit=5)
        for session in call.records.find(Session, latest):
            summary = current_summary(call, session) if session.observation_count else None
            if summary and summary.handover:
                for problem in summary.handover.problems:
                    if not problem.fixed:
                        text = f"{problem.action}: {problem.error}"
                        yield _loop("failure", session, text, session.last_active)
                for todo in summary.handover.todos:
                    yield _loop("todo", session, todo, session.last_active)
                break


def _in_slots(call: Call, scope: Query) -> Iterator[OpenLoop]:
    for slot in call.records.stream(Slot, Query(project=scope.project)):
        for line in filter(str.strip, slot.content.splitlines()):
            if (slot.label == "pending_items" or _PROMISE.search(line)) and not _TICKED.match(line):
                yield _loop("slot", slot, line, slot.updated_at)


def _in_memories(call: Call, scope: Query) -> Iterator[OpenLoop]:
    for memory in call.records.find(Memory, replace(scope, types=["task"])):
        yield _loop("memory", memory, memory.content, memory.created_at)
    terms = shared_analyzer(call.settings.language).query_terms("todo fixme")
    seqs = call.records.match(Memory, terms, scope, 10 * (scope.limit or 1))
    for memory in call.records.stream(Memory, Query(seqs=list(seqs))):
        for line in memory.content.splitlines():
            if memory.type != "task" and _PROMISE.search(line) and not _TICKED.match(line):
                yield _loop("memory", memory, line, memory.created_at)
