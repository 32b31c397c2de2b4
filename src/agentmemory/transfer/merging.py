"""Deciding between a record that arrives and the one already here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto
from typing import Literal

from agentmemory.capture.projects.records import Project
from agentmemory.capture.records import Commit, Session
from agentmemory.common.clock import EPOCH
from agentmemory.core.workspace import Call
from agentmemory.knowledge.facts.records import Fact
from agentmemory.store.record import Record
from agentmemory.store.results import Version
from agentmemory.store.transaction import Transaction
from agentmemory.transfer.foreign.node import with_raw_copy
from agentmemory.work.actions.records import Gate
from agentmemory.work.decisions.records import Decision

Strategy = Literal["merge", "skip", "replace"]

_CHANGE_TIMES = ("created_at", "updated_at", "ended_at", "last_reinforced_at")
_DECISION_STAGES = {"proposed": 0, None: 1, "rejected": 2, "superseded": 2}


class Outcome(Enum):
    ADDED = auto()
    UPDATED = auto()
    KEPT = auto()
    FORGOTTEN = auto()
    # Part of another record, and not counted by itself.
    ABSORBED = auto()


@dataclass(frozen=True, slots=True)
class Incoming:
    record: Record
    versions: Sequence[Version[Record]] = ()
    # False when its times are only those of the import, and so prove nothing about its age.
    is_dated: bool = True
    is_raw_copy: bool = False


def merge(call: Call, transaction: Transaction, incoming: Incoming, strategy: Strategy) -> Outcome:
    present = call.workspace.store.records.get(type(incoming.record), incoming.record.id)
    incoming = _with_true_author(call, incoming, present)
    record = incoming.record
    if present and call.records.get(type(record), record.id) is None:
        return Outcome.KEPT  # It belongs to an agent that this caller cannot see.
    if present and incoming.is_raw_copy:
        if (whole := with_raw_copy(present, record)) != present and strategy != "skip":
            transaction.put(whole, minor=True)
        return Outcome.ABSORBED
    if strategy == "replace":
        transaction.drop_versions(record)
        _store(transaction, record, incoming.versions)
        return Outcome.UPDATED if present else Outcome.ADDED

    own_versions = call.records.versions(present) if present else []
    if present and (strategy == "skip" or not _is_newer(incoming, present, own_versions)):
        return Outcome.KEPT
    rest = None if _was_forgotten(call, incoming) else _without_forgotten_sources(call, record)
    if rest is None:
        return Outcome.FORGOTTEN
    versions = [
        version
        for version in incoming.versions
        if version not in own_versions and not _forgotten_sources(call, version.record)
    ]
    if present and all(version.record != present for version in versions):
        replaced_at = _changed_at(record, incoming.versions)
        versions.append(Version(present, replaced_at, call.editor))
    _store(transaction, rest, versions)
    return Outcome.UPDATED if present else Outcome.ADDED


def _with_true_author(call: Call, incoming: Incoming, present: Record | None) -> Incoming:
    """A stored record keeps its author. Of a new one, only the administrator is believed."""
    record = incoming.record
    if isinstance(record, Commit | Project):
        return incoming
    if call.admin:
        author = (present and present.author) or record.author
    else:
        author = present.author if present else call.author
    versions = [
        Version(old.record.changed(author=author), old.replaced_at, old.replaced_by)
        for old in incoming.versions
    ]
    return replace(incoming, record=record.changed(author=author), versions=versions)


def _store(transaction: Transaction, record: Record, versions: Sequence[Version[Record]]) -> None:
    # Minor: versions keep their own times, and an import does not flood the live stream.
    transaction.put(record, minor=True)
    for version in versions:
        transaction.add_version(version.record, version.replaced_at, version.replaced_by)


def _is_newer(incoming: Incoming, present: Record, versions: Sequence[Version[Record]]) -> bool:
    if _has_ended_since(incoming.record, present):
        return True
    if not incoming.is_dated or incoming.record == present:
        return False
    theirs = _changed_at(incoming.record, incoming.versions), len(incoming.versions)
    ours = _changed_at(present, versions), len(versions)
    return theirs > ours or (theirs[0] == ours[0] and _has_moved_on(incoming.record, present))


def _has_moved_on(incoming: Record, present: Record) -> bool:
    """Whoever edits the status in a decision's file leaves its date as it was."""
    if isinstance(incoming, Decision) and isinstance(present, Decision):
        return _DECISION_STAGES[incoming.status] > _DECISION_STAGES[present.status]
    return False


def _has_ended_since(incoming: Record, present: Record) -> bool:
    """These only ever go one way, and other tools do not note when they did."""
    if isinstance(incoming, Fact) and isinstance(present, Fact):
        return bool(incoming.endings) and not present.endings
    if isinstance(incoming, Gate) and isinstance(present, Gate):
        return present.status == "pending" != incoming.status
    return False


def _changed_at(record: Record, versions: Sequence[Version[Record]]) -> datetime:
    own_times = (getattr(record, name, None) for name in _CHANGE_TIMES)
    return max(
        [
            record.entry().time,
            *(moment for moment in own_times if isinstance(moment, datetime)),
            *(version.replaced_at for version in versions),
        ]
    )


def _was_forgotten(call: Call, incoming: Incoming) -> bool:
    """It, or its session, was deleted here after it was made. Ids such as a slot's come back."""
    record, entry = incoming.record, incoming.record.entry()
    created = getattr(record, "created_at", None)
    made_at = created if isinstance(created, datetime) else entry.time
    deletions = [call.records.forgotten_at(type(record), record.id)]
    if entry.session_id:
        deletions.append(call.records.forgotten_at(Session, entry.session_id))
    return any(at and at >= (made_at if incoming.is_dated else EPOCH) for at in deletions)


def _without_forgotten_sources(call: Call, record: Record) -> Record | None:
    forgotten = _forgotten_sources(call, record)
    return record.without_sources(forgotten) if forgotten else record


def _forgotten_sources(call: Call, record: Record) -> frozenset[str]:
    return call.records.forgotten_among(record.entry().sources)
