"""Checks what is already stored against the present rules for secrets and excluded paths."""

import json
import logging
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

from pydantic import Field

from agentmemory.capture.ingest.describe import describe_call
from agentmemory.capture.records import Observation
from agentmemory.common.json_values import as_text
from agentmemory.common.redaction import (
    PRIVATE,
    RULES_VERSION,
    SECRET,
    may_hold_secret,
    redact,
    redact_json,
)
from agentmemory.common.tool_calls.exclusions import WITHHELD, excluded_paths, withhold_excluded
from agentmemory.core.extension_points import health_section
from agentmemory.core.health import HealthProblem, HealthSection
from agentmemory.core.inputs import Input
from agentmemory.core.jobs import job
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.scrubbing import clearing_report, request_scrub, scrub_if_quick
from agentmemory.core.workspace import Call, Service
from agentmemory.store.query import ALL_STATES, Query, source_tag
from agentmemory.store.record import KINDS, Model, Record
from agentmemory.store.results import Version
from agentmemory.store.store import Store

log = logging.getLogger(__name__)

_PROGRESS = "redaction_progress"
_BATCH = 50
# The job works this long, and then rests, so that requests and other jobs get their turn.
_WORK_SECONDS, _REST = 0.25, timedelta(milliseconds=100)
# Shorter text is too likely to stand in a derived record by chance.
_SHORTEST_QUOTATION = 6
_LISTED_IDS = 20


class _Progress(Model):
    """How far the store is checked against one version of the rules."""

    version: int = RULES_VERSION
    # Catalog numbers. Records after `until` were written under these rules.
    position: int = 0
    until: int
    masked: int = 0
    is_done: bool = False


@dataclass(slots=True)
class _Finding:
    """A record that holds a secret, as it should be stored."""

    record: Record
    versions: list[Version[Record]]
    # The pieces of text that go, which records derived from this one may quote.
    removed: set[str] = field(default_factory=set)


class Recheck(Service):
    def start(self) -> None:
        store = self.workspace.store
        progress = _progress(store)
        if not progress.is_done:
            with store.write("recheck_records", "system", durable=False) as transaction:
                progress.is_done = progress.until == 0
                store.set_meta(_PROGRESS, progress.model_dump_json())
                if not progress.is_done:
                    transaction.enqueue(recheck_records.__name__)


@job()
def recheck_records(call: Call, key: str) -> timedelta | None:
    store = call.workspace.store
    progress, deadline = _progress(store), time.monotonic() + _WORK_SECONDS
    if progress.version > RULES_VERSION and not progress.is_done:
        return timedelta(seconds=10)  # A newer server began it, and only that one has the rules.
    while not progress.is_done:
        seqs = _batch_after(progress.position)
        progress.masked += _mask(call, _holding_secrets(call, seqs))
        progress.position = seqs[-1]
        if progress.position >= progress.until:
            progress.masked += _mask_foreign_rows(call)
            progress.is_done = True
            if progress.masked:
                log.info("Masked secrets in %d stored records.", progress.masked)
        if time.monotonic() >= deadline:
            break
    store.set_meta(_PROGRESS, progress.model_dump_json())
    return None if progress.is_done else _REST


class RedactInput(Input):
    dry_run: bool = Field(False, description="Only count the records, and change nothing.")


@operation("POST /redact", effect="write")
def redact_stored(call: Call, request: RedactInput) -> Body:
    """Check every stored record and its earlier versions against the present rules for secrets
    and excluded paths, mask what they find, and clear it from the file."""
    store = call.workspace.store
    call = call.seeing_all()
    until, masked, ids = store.records.last_seq(), 0, []
    for position in range(0, until, _BATCH):
        found = _holding_secrets(call, _batch_after(position))
        ids += [record.id for record in found]
        masked += len(found) if request.dry_run else _mask(call, found)
    if not request.dry_run:
        masked += _mask_foreign_rows(call)
        total = _progress(store).masked + masked
        done = _Progress(position=until, until=until, masked=total, is_done=True)
        store.set_meta(_PROGRESS, done.model_dump_json())
        scrub_if_quick(call)
    is_isolated = call.settings.agent_scope == "isolated"
    return ok(
        masked=masked,
        ids=[] if is_isolated else ids[:_LISTED_IDS],
        dryRun=request.dry_run,
        **clearing_report(store),
        copies=[path.name for path in store.copies()],
    )


@health_section("redaction")
def _redaction(call: Call) -> HealthSection:
    store = call.workspace.store
    progress = _progress(store)
    data = {"checked": progress.is_done or not progress.until, "masked": progress.masked}
    if progress.masked and (copies := store.copies()):
        message = f"Secrets were masked in the store, but {copies[0].name} may still hold them."
        return HealthSection(data, [HealthProblem(message, "Delete that copy.", "notice")])
    return HealthSection(data)


def _progress(store: Store) -> _Progress:
    stored = store.meta(_PROGRESS)
    progress = _Progress.model_validate_json(stored) if stored else None
    if progress and progress.version >= RULES_VERSION:
        return progress
    return _Progress(until=store.records.last_seq())


def _batch_after(position: int) -> list[int]:
    return list(range(position + 1, position + _BATCH + 1))


def _holding_secrets(call: Call, seqs: list[int]) -> list[Record]:
    """Reads only, so the slow part of the check holds no lock."""
    query = Query(seqs=seqs, states=ALL_STATES)
    with_versions = set(call.records.seqs_with_versions(Record, query))
    return [
        record
        for seq, record in call.records.numbered(Record, query).items()
        if _finding(call, record, call.records.versions(record) if seq in with_versions else [])
    ]


def _mask(call: Call, records: list[Record]) -> int:
    """Return how many were masked. Each has a transaction of its own."""
    count = 0
    for suspect in records:
        finding = _finding(call, suspect, call.records.versions(suspect))
        # First its quotations: after a kill, nothing else would say what to look for.
        if finding and finding.removed:
            quoting = Query(seqs=_may_quote(call, suspect), states=ALL_STATES)
            for other in call.records.stream(Record, quoting):
                _store(call, other, finding.removed)
        count += _store(call, suspect, set())
    return count


def _may_quote(call: Call, record: Record) -> list[int]:
    """What was derived from the record, and what was made of its session, such as a summary."""
    seqs = set(call.records.seqs(Record, Query(tags=[source_tag(record.id)], states=ALL_STATES)))
    if session_id := record.entry().session_id:
        for kind in set(KINDS.values()) - {Observation}:
            seqs.update(call.records.seqs(kind, Query(session_id=session_id, states=ALL_STATES)))
    return sorted(seqs)


def _store(call: Call, suspect: Record, quoted: set[str]) -> bool:
    """Store the record masked, if it needs that. The rules run outside the write lock."""
    while stored := _stored(call, suspect):
        finding = _finding(call, *stored, quoted)
        if finding is None:
            break
        with call.write(durable=False) as transaction:
            if _stored(call, suspect) != stored:
                continue  # Edited or forgotten meanwhile.
            transaction.put(finding.record, minor=True, redacted=True)
            transaction.drop_versions(finding.record)
            for version in finding.versions:
                transaction.add_version(version.record, version.replaced_at, version.replaced_by)
            request_scrub(call)
        return True
    return False


def _stored(call: Call, suspect: Record) -> tuple[Record, list[Version[Record]]] | None:
    record = call.records.get(type(suspect), suspect.id)
    return (record, call.records.versions(record)) if record else None


def _finding(
    call: Call, record: Record, versions: list[Version[Record]], quoted: set[str] | None = None
) -> _Finding | None:
    removed: set[str] = set()
    present = _cleaned(call, record, quoted or set(), removed)
    earlier = [
        replace(version, record=_cleaned(call, version.record, quoted or set(), removed))
        for version in versions
    ]
    return None if (present, earlier) == (record, versions) else _Finding(present, earlier, removed)


def _cleaned(call: Call, record: Record, quoted: set[str], removed: set[str]) -> Record:
    """The record under the present rules and without the `quoted` text. Adds to `removed`."""
    fields = record.to_json()
    masked = _withheld(call, record, fields) if isinstance(record, Observation) else fields
    if may_hold_secret(json.dumps(masked, ensure_ascii=False)):
        masked = redact_json(masked) | {"id": record.id}
    own = {piece for piece in _lost(fields, masked) if len(piece) >= _SHORTEST_QUOTATION}
    removed |= own
    if quotations := sorted(own | quoted, key=len, reverse=True):
        masked = _without(masked, quotations)
    if masked == fields:
        return record
    result = record.model_validate(masked)
    if isinstance(result, Observation) and (tool_call := result.call):
        # Its description holds the output cut and joined, where no rule could find a secret.
        described = describe_call(tool_call, result.cwd or "")
        return result.changed(
            title=described.title,
            subtitle=described.subtitle,
            narrative=described.narrative,
            facts=described.facts,
            concepts=described.concepts,
        )
    return result


def _withheld(call: Call, observation: Observation, fields: dict[str, Any]) -> dict[str, Any]:
    output = observation.tool_output
    if not observation.tool_name or WITHHELD in as_text(output):
        return fields
    data = {"tool_input": observation.tool_input, "tool_output": output}
    kept = withhold_excluded(data, excluded_paths(call.settings.exclude_paths))
    if kept == data:
        return fields
    return fields | {"toolInput": kept["tool_input"], "toolOutput": kept["tool_output"]}


def _lost(before: Any, after: Any) -> Iterator[str]:
    """Each line of the text that was masked or withheld."""
    if before == after:
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key, value in before.items():
            if key in after:
                yield from _lost(value, after[key])
    elif isinstance(before, list) and isinstance(after, list):
        for old, new in zip(before, after, strict=False):
            yield from _lost(old, new)
    elif isinstance(after, str):
        text, position = as_text(before), 0
        for part in re.split("|".join(map(re.escape, (SECRET, PRIVATE, WITHHELD))), after):
            start = text.find(part, position) if part else position
            if start >= 0:
                yield from map(str.strip, text[position:start].splitlines())
                position = start + len(part)
        yield from map(str.strip, text[position:].splitlines())


def _without(value: Any, quotations: list[str]) -> Any:
    if isinstance(value, dict):
        return {key: _without(item, quotations) for key, item in value.items()}
    if isinstance(value, list):
        return [_without(item, quotations) for item in value]
    if isinstance(value, str) and " " in value:  # One word may be an id, a name or a type.
        for quotation in quotations:
            if quotation in value and "[REDACTED" not in quotation:
                value = re.sub(rf"(?<!\w){re.escape(quotation)}(?!\w)", SECRET, value)
    return value


def _mask_foreign_rows(call: Call) -> int:
    """Rows that an upgrade from the Python port could not convert."""
    rows, count = call.workspace.store.foreign_rows, 0
    if rows is None:
        return 0
    for number in rows.unconverted():
        text = str(rows.row_at(number)[2])
        if (masked := redact(text)) != text:
            with call.write(durable=False):
                rows.rewrite_row(number, masked)
                request_scrub(call)
            count += 1
    return count
