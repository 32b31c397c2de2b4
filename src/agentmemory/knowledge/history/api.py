"""What changed between two moments, names for moments, and going back to an earlier version."""

from dataclasses import replace
from datetime import datetime, timedelta

from pydantic import AliasChoices, Field

from agentmemory.common.clock import to_iso
from agentmemory.common.errors import ConflictError, InvalidInputError, NotFoundError
from agentmemory.core.extension_points import before_operation
from agentmemory.core.inputs import Input, Limit, Name, ProjectInput, SnapshotInput, as_time
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.paging import PageInput, page
from agentmemory.core.workspace import Call
from agentmemory.knowledge.derived import Derived, Insight, Procedural, Semantic
from agentmemory.knowledge.facts.records import Fact
from agentmemory.knowledge.history.records import Snapshot
from agentmemory.knowledge.lessons.records import Lesson
from agentmemory.knowledge.memories.api import successor, supersede
from agentmemory.knowledge.memories.contradictions import compatible
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.slots.api import save_slot
from agentmemory.knowledge.slots.records import Slot
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record, State, short_hash
from agentmemory.store.results import R

Known = Memory | Lesson | Slot | Fact | Derived

_COMPARED: tuple[type[Known], ...] = (Memory, Fact, Lesson, Slot, Semantic, Procedural, Insight)
_MILLISECOND = timedelta(milliseconds=1)


class NewSnapshotInput(Input):
    name: Name = Field(description="Such as `before-migration`.")


@operation("POST /snapshots", effect="write", status=201)
def snapshot_create(call: Call, request: NewSnapshotInput) -> Body:
    """Name this moment, to compare with or restore from later."""
    if as_time(request.name):
        raise InvalidInputError("name: must not read as a date or a number.")
    with call.write() as transaction:
        if known := call.records.first(Snapshot, Query(types=[request.name])):
            raise ConflictError(f"That name was given to {to_iso(known.created_at)}. Pick another.")
        snapshot = Snapshot(
            id=f"snap_{short_hash(request.name, call.private_owner)}",
            agent_id=call.private_owner,
            name=request.name,
            created_at=call.now,
        )
        return ok(snapshot=transaction.put(snapshot))


@operation("GET /snapshots", effect="read")
def snapshot_list(call: Call, request: PageInput) -> Body:
    """List named moments, newest first."""
    return page(call, "snapshots", Snapshot, request, Query())


class DiffInput(ProjectInput):
    since: Name | None = Field(
        None,
        validation_alias=AliasChoices("from", "since"),
        description="A time or a snapshot's name. Default: a day ago.",
    )
    until: Name | None = Field(
        None,
        validation_alias=AliasChoices("to", "until"),
        description="A time or a snapshot's name. Default: now.",
    )
    limit: Limit = 500


@operation("GET /diff", effect="read", tools=["memory_diff"], tool_list="all")
def diff(call: Call, request: DiffInput) -> Body:
    """List the memories, facts, lessons and slots that were added, changed or retired between two
    times. Use it to catch up on what was learned. What was forgotten leaves no trace here."""
    end = _moment(call, "to", request.until) if request.until else call.now
    start = _moment(call, "from", request.since) if request.since else end - timedelta(days=1)
    if start > end:
        raise InvalidInputError("from: must not be later than to.")
    pairs = [
        (_as_it_stood(call, record, start), _as_it_stood(call, record, end))
        for record in _touched(call, request.project, start, end)
    ]
    gone = {old.id: old for old, new in pairs if old and not new}
    changes = []
    for old, new in pairs:
        if new and (old := old or _predecessor(call, new, gone)):
            if _text(old) != _text(new):
                changes.append({**_change("changed", new), "before": _text(old)})
        elif new:
            changes.append(_change("added", new))
    changes += [_change("retired", old) for old in gone.values()]
    span = {"from": to_iso(start), "to": to_iso(end)}
    return ok(**span, changes=changes[: request.limit], total=len(changes))


class RestoreInput(Input):
    id: Name = Field(description="A memory, lesson or slot.")
    as_of: Name | None = Field(
        None,
        description="A time or a snapshot's name. Default: a replaced memory comes back as it "
        "was, and anything else goes back one version.",
    )


@operation("POST /versions/restore", effect="write", tools=["memory_restore"], tool_list="all")
def version_restore(call: Call, request: RestoreInput) -> Body:
    """Bring back an earlier version of a memory, lesson or slot. Use it after a wrong change.
    The version it replaces stays in history."""
    with call.write() as transaction:
        record = call.records.require(Record, request.id)
        if not isinstance(record, Memory | Lesson | Slot):
            raise InvalidInputError(f"id: names a {record.kind}, not a memory, lesson or slot.")
        moment = _moment(call, "asOf", request.as_of) if request.as_of else None
        if isinstance(record, Memory):
            return ok(record=_restore_memory(call, record, moment))
        earlier = _earlier(call, record, moment).changed(project=record.project)
        if isinstance(record, Lesson):
            return ok(record=transaction.put(earlier.changed(updated_at=call.now)))
        if record.read_only:
            raise ConflictError(f"The slot {record.label} is read-only.")
        return ok(record=save_slot(call, record.changed(content=earlier.content)))


def _restore_memory(call: Call, memory: Memory, moment: datetime | None) -> Memory:
    wanted = memory
    if moment or memory.is_latest:
        while _has_no_version(call, wanted, moment) and wanted.parent_id:
            wanted = call.records.require(Memory, wanted.parent_id)
        if moment or wanted is memory:
            wanted = _earlier(call, wanted, moment)
    head, seen = memory, {memory.id}
    while head.evolved and head.superseded_by and head.superseded_by not in seen:
        head = call.records.get(Memory, head.superseded_by) or head.changed(evolved=None)
        seen.add(head.id)
    wanted = wanted.changed(
        project=head.project, is_latest=True, superseded_by=None, evolved=None, updated_at=call.now
    )
    if wanted.id != head.id and head.is_latest:
        return supersede(call, successor(call, wanted), [head], evolved=True)
    if wanted.id != head.id:
        wanted = successor(call, wanted)
    with call.write() as transaction:
        # So that upkeep does not retire it again as a duplicate.
        rival = head.superseded_by
        return transaction.put(compatible(wanted, rival) if rival else wanted)


def _has_no_version(call: Call, memory: Memory, moment: datetime | None) -> bool:
    return memory.created_at > moment if moment else not call.records.versions(memory)


def _earlier(call: Call, record: R, moment: datetime | None) -> R:
    if moment:
        earlier = call.records.as_of(record, moment)
    else:
        earlier = next((each.record for each in reversed(call.records.versions(record))), None)
    if earlier is None:
        when = f"from {to_iso(moment)}" if moment else "before this one"
        raise NotFoundError(f"{record.id} has no version {when}.")
    return earlier


@before_operation
def _as_of_snapshot(call: Call, request: Input) -> None:
    if isinstance(request, SnapshotInput) and request.snapshot:
        vars(request)["as_of"] = _moment(call, "asOf", request.snapshot)


def _moment(call: Call, field: str, text: str) -> datetime:
    if snapshot := call.records.first(Snapshot, Query(types=[text])):
        return snapshot.created_at
    if moment := as_time(text):
        return moment
    raise InvalidInputError(
        f"{field}: {text!r} is neither a snapshot's name nor a time such as 2026-03-01T09:00Z."
    )


def _touched(call: Call, project: str | None, start: datetime, end: datetime) -> list[Known]:
    records: dict[str, Known] = {}
    span = Query(
        project=project,
        states=ALL_STATES,
        after=start + _MILLISECOND,
        before=end + _MILLISECOND,
        order="oldest",
    )
    for kind in _COMPARED:
        # The catalog dates a fact by when it became true, not by when it was recorded.
        query = replace(span, after=None, before=None) if kind is Fact else span
        for record in (
            *call.records.stream(kind, query),
            *call.records.replaced_between(kind, start, end),
        ):
            if project is None or record.project in (project, None):
                records[record.id] = record
    return list(records.values())


def _as_it_stood(call: Call, record: Known, moment: datetime) -> Known | None:
    """None for a record that was not there yet, or no longer counted."""
    if isinstance(record, Fact):
        later = [each.record for each in call.records.versions(record) if each.replaced_at > moment]
        fact = next(iter(later), record)
        return fact if fact.recorded_at <= moment and not fact.repeats else None
    then = call.records.as_of(record, moment)
    return then if then and then.entry().state is not State.RETIRED else None


def _predecessor(call: Call, record: Known, gone: dict[str, Known]) -> Known | None:
    """Take from `gone` the memory that this one grew from, however many versions ago."""
    seen = set()
    memory = record if isinstance(record, Memory) else None
    while memory and memory.parent_id and memory.id not in seen:
        if memory.parent_id in gone:
            return gone.pop(memory.parent_id)
        seen.add(memory.id)
        memory = call.records.get(Memory, memory.parent_id)
    return None


def _text(record: Known) -> str:
    if isinstance(record, Fact):
        end = f" until {record.valid_to:%Y-%m-%d}" if record.valid_to else ""
        return f"{record.statement} (from {record.valid_from:%Y-%m-%d}{end})"
    if isinstance(record, Derived):
        return record.text
    if isinstance(record, Slot):
        return f"{record.label}: {record.content}"
    if isinstance(record, Lesson):
        return record.content
    labels = (
        record.tier != "recall" and record.tier,
        record.confidence,
        record.when and f"when {record.when}",
        record.when_not and f"not when {record.when_not}",
    )
    return record.content + "".join(f" [{label}]" for label in labels if label)


def _change(change: str, record: Known) -> Body:
    return {
        "change": change,
        "kind": record.kind,
        "id": record.id,
        "project": record.project,
        "text": _text(record),
    }
