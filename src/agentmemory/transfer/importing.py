"""Storing the records of a staged file."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field, InstanceOf, WithJsonSchema

from agentmemory.capture.projects.names import find_project
from agentmemory.capture.records import Observation, Session
from agentmemory.capture.sessions.lifecycle import recount_session
from agentmemory.common.errors import InvalidInputError
from agentmemory.core.inputs import Name, ProjectInput, parse
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.facts.api import settle_all_facts
from agentmemory.knowledge.facts.records import Fact
from agentmemory.knowledge.memories.records import Memory
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import KINDS, Record
from agentmemory.store.results import Version
from agentmemory.store.slices import slices
from agentmemory.transfer.foreign.node import Item, read_foreign
from agentmemory.transfer.foreign.settling import settle_imported, uses_by_id, with_use
from agentmemory.transfer.format import (
    ALWAYS_PRESENT,
    TOMBSTONES,
    EarlierVersion,
    Tombstone,
    collections,
)
from agentmemory.transfer.merging import Incoming, Outcome, Strategy, merge
from agentmemory.transfer.staging import ACCESS_LOGS, StagedFile

_PROBLEMS_SHOWN = 20


class ImportInput(ProjectInput):
    export_data: Annotated[InstanceOf[StagedFile], WithJsonSchema({"type": "object"})] = Field(
        description="An export of this server or of Node agentmemory, or the bridge's "
        "standalone.json. It may also be the whole body, with the other fields in the query."
    )
    strategy: Strategy = Field(
        "merge",
        description="`merge` keeps the newer of two versions; `skip` keeps what is here; "
        "`replace` makes the store equal to the file, and deletes everything else.",
    )
    project: Name | None = Field(None, description="File everything under this project.")


@dataclass(slots=True)
class _Tally:
    imported: Counter[str] = field(default_factory=Counter)
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    failed: int = 0
    problems: list[str] = field(default_factory=list)
    # Sessions that came whole from the file, and those whose observations then changed.
    new_sessions: set[str] = field(default_factory=set)
    miscounted: set[str] = field(default_factory=set)

    def count(self, collection: str, record: Record, outcome: Outcome) -> None:
        self.outcomes[outcome] += 1
        if outcome in (Outcome.ADDED, Outcome.UPDATED):
            self.imported[collection] += 1
        if isinstance(record, Session) and outcome in (Outcome.ADDED, Outcome.UPDATED):
            (self.new_sessions if outcome is Outcome.ADDED else self.miscounted).add(record.id)
        elif isinstance(record, Observation) and (
            outcome is Outcome.FORGOTTEN
            or (outcome is Outcome.ADDED and record.session_id not in self.new_sessions)
        ):
            self.miscounted.add(record.session_id)

    def fail(self, item: Item, error: InvalidInputError) -> None:
        self.failed += 1
        if len(self.problems) < _PROBLEMS_SHOWN:
            self.problems.append(f"{item.place}: {error}")


# Its route has a view of its own, which streams the body into a `StagedFile`.
@operation(effect="write")
def import_export(call: Call, request: ImportInput) -> Body:
    """Import an export, of any size. Nothing is added twice, and what was forgotten here stays
    forgotten. Records that cannot be read are counted in `failed` and named in `problems`."""
    tally = _Tally()
    absent = _absent_from_file(call, request) if request.strategy == "replace" else []
    for name, kind in collections().items():
        for batch in slices(_readable(call, request, name, kind, tally)):
            with call.write() as transaction:
                for incoming in batch:
                    outcome = merge(call, transaction, incoming, request.strategy)
                    tally.count(name, incoming.record, outcome)
    # Last, so that an import that stops halfway leaves more than before, never less.
    for seqs in slices(absent):
        with call.write() as transaction:
            for record in call.records.find(Record, Query(seqs=seqs, states=ALL_STATES)):
                transaction.delete(record, tombstone=False)
    if request.strategy != "replace":
        for session_id in tally.miscounted:
            recount_session(call, session_id)
    forgotten_elsewhere = _take_tombstones(call, request.export_data, tally)
    if _has_unsettled_facts(call, request, tally):
        settle_all_facts(call)
    gates = [] if request.export_data.is_ours else settle_imported(call, tally.imported)
    return ok(
        strategy=request.strategy,
        **{name: tally.imported[name] for name in ALWAYS_PRESENT},
        imported=tally.imported,
        updated=tally.outcomes[Outcome.UPDATED],
        skipped=tally.outcomes[Outcome.KEPT] + tally.outcomes[Outcome.FORGOTTEN],
        forgotten=tally.outcomes[Outcome.FORGOTTEN],
        forgottenElsewhere=forgotten_elsewhere,
        removed=len(absent),
        unsupported=request.export_data.unsupported,
        failed=tally.failed,
        problems=tally.problems,
        **({"closedGates": gates} if gates else {}),
        **({"onlyPage": page} if (page := _page(request.export_data)) else {}),
    )


def _has_unsettled_facts(call: Call, request: ImportInput, tally: _Tally) -> bool:
    if not request.export_data.is_ours:
        # Even if none is new: this may repeat an import that stopped before it settled them.
        return any(request.export_data.items("facts"))
    # Ours come with their periods, which hold unless they join others.
    return 0 < tally.imported["facts"] < call.records.count(Fact, Query(states=ALL_STATES))


def _readable(
    call: Call, request: ImportInput, name: str, kind: type[Record], tally: _Tally
) -> Iterator[Incoming]:
    staged = request.export_data
    uses = uses_by_id(staged.items(ACCESS_LOGS)) if kind is Memory else {}
    for item in staged.items(name):
        try:
            if staged.is_ours:
                record = parse(kind, item.value)
                versions = [
                    _version(kind, each) for each in staged.versions_of(kind.kind, record.id)
                ]
            else:
                record, versions = read_foreign(call, kind, item), []
        except InvalidInputError as error:
            tally.fail(item, error)
            continue
        if isinstance(record, Memory):
            record = with_use(record, uses.get(record.id))
        if project := _new_home(call, request, record):
            record = record.moved_to(project)
            versions = [
                Version(each.record.moved_to(project), each.replaced_at, each.replaced_by)
                for each in versions
            ]
        yield Incoming(record, versions, staged.is_ours or item.is_dated, item.is_raw_copy)


def _version(kind: type[Record], item: Item) -> Version[Record]:
    try:
        version = parse(EarlierVersion, item.value)
        return Version(parse(kind, version.record), version.replaced_at, version.replaced_by)
    except InvalidInputError as error:
        raise InvalidInputError(f"its version {item.place}: {error}") from error


def _new_home(call: Call, request: ImportInput, record: Record) -> str | None:
    """The project that was asked for, or the present name of one that was renamed here."""
    if "project" not in type(record).model_fields:
        return None
    own = record.entry().project
    known = find_project(call, own) if own else None
    project = request.project or (known.name if known else own)
    return None if project == own else project


def _absent_from_file(call: Call, request: ImportInput) -> list[int]:
    """Check that the file is fit to replace the store, and list the records that it lacks."""
    fields = request.export_data.fields
    if request.project or "onlyProject" in fields:
        raise InvalidInputError(
            "strategy: `replace` would delete every other project. Use `merge` for one project."
        )
    if page := _page(request.export_data):
        raise InvalidInputError(
            f"strategy: this file is one page of an export ({page}), so `replace` would delete "
            "what is on the other pages. Use `merge` for each page, or export without "
            "maxSessions."
        )
    if (agent := fields.get("onlyAgent")) and agent != next(iter(call.records.agent_ids or ()), ""):
        raise InvalidInputError(
            f"strategy: this file holds only what the agent {agent!r} sees, so `replace` would "
            "delete every other agent's records. Use `merge`."
        )
    trial, absent = _Tally(), []
    for name, kind in collections().items():
        ids = [each.record.id for each in _readable(call, request, name, kind, trial)]
        staying = set(call.records.seqs(kind, Query(ids=ids, states=ALL_STATES)))
        everything = call.records.seqs(kind, Query(states=ALL_STATES))
        absent += [seq for seq in everything if seq not in staying]
    if trial.failed:
        raise InvalidInputError(
            f"{trial.failed} records cannot be read, so nothing was replaced. {trial.problems[0]}",
            problems=trial.problems,
        )
    return absent


def _page(staged: StagedFile) -> str | None:
    """Which sessions the file holds, if the export that it comes from has others."""
    others = staged.fields.get("collectionPagination")
    if isinstance(others, dict) and (others.get("hasMore") or others.get("offset")):
        return "some of its memories and other records"
    paging = staged.fields.get("pagination")
    if not isinstance(paging, dict) or not (paging.get("hasMore") or paging.get("offset")):
        return None
    offset, limit, total = (paging.get(name) for name in ("offset", "limit", "total"))
    if not (isinstance(offset, int) and isinstance(limit, int) and isinstance(total, int)):
        return "some of its sessions"
    return f"sessions {offset + 1} to {min(offset + limit, total)} of {total}"


def _take_tombstones(call: Call, staged: StagedFile, tally: _Tally) -> list[str]:
    """Remember what the file's store forgot. Return the ids that are still here: an import
    deletes nothing on a file's word."""
    still_here, records = [], call.workspace.store.records
    for batch in slices(staged.items(TOMBSTONES)):
        with call.write() as transaction:
            for item in batch:
                try:
                    stone = parse(Tombstone, item.value)
                except InvalidInputError as error:
                    tally.fail(item, error)
                    continue
                kind = KINDS.get(stone.kind)
                if kind is None or not kind.portable:
                    continue
                if call.records.get(kind, stone.id):
                    still_here.append(stone.id)
                elif not (records.get(kind, stone.id) or records.forgotten_at(kind, stone.id)):
                    transaction.mark_forgotten(stone.kind, stone.id, stone.deleted_at)
    return still_here
