"""Converting a database of the Python port where it lies. The store has copied the file by now."""

import json
import logging
from collections import Counter

from pydantic import Field

from agentmemory.common.errors import InvalidInputError
from agentmemory.common.home import DEFAULT_TENANT
from agentmemory.common.json_values import well_formed
from agentmemory.common.redaction import redact, redact_json
from agentmemory.core.inputs import parse
from agentmemory.core.workspace import Call, Workspace
from agentmemory.knowledge.facts.api import settle_all_facts
from agentmemory.store.record import Model, Timestamp
from agentmemory.store.results import AuditEntry
from agentmemory.store.store import ForeignRows
from agentmemory.store.transaction import Transaction
from agentmemory.transfer.foreign.node import (
    Item,
    collection_of_scope,
    is_rebuildable,
    read_foreign,
)
from agentmemory.transfer.foreign.port import SECOND_BRAIN, read_second_brain
from agentmemory.transfer.foreign.settling import settle_imported
from agentmemory.transfer.format import collections
from agentmemory.transfer.markdown.edits import ImportInput, markdown_import
from agentmemory.transfer.merging import Incoming, merge

log = logging.getLogger(__name__)

_STAGE = "foreign_rows"
# Change it when more kinds of row can be converted, so that those left before are tried again.
_DONE = "converted, with folders, gates and the graph"
_BATCH = 200


class _PortAuditEntry(Model):
    timestamp: Timestamp
    operation: str = Field(pattern=r"^\S+$")
    target_ids: list[str] | None = None
    user_id: str | None = None


def convert_foreign_rows(workspace: Workspace) -> None:
    """Each row goes in the transaction that stores its record, so a crash only pauses this."""
    store = workspace.store
    stage, rows = store.meta(_STAGE), store.foreign_rows
    if rows is None or stage == _DONE:
        return
    numbers = rows.unconverted()
    if numbers or stage == "converting":
        log.info("Upgrading %d rows in %s.", len(numbers), store.place)
        store.set_meta(_STAGE, "converting")
        call = workspace.system_call("upgrade")
        left: Counter[str] = Counter()
        for start in range(0, len(numbers), _BATCH):
            with call.write(durable=False) as transaction:
                for number in numbers[start : start + _BATCH]:
                    if reason := _convert(call, transaction, rows, number):
                        left[reason] += 1
        settle_all_facts(call)
        settle_imported(call, collections())
        rows.rewrite_audit_messages(redact)
        # Secrets that the old rows held must not stay in free pages.
        store.clear_traces()
        store.rewrite(give_way=False)
        for reason, count in left.items():
            log.warning("%d rows stay in kv_store unused: %s", count, reason)
    if workspace.tenant == DEFAULT_TENANT:
        _take_second_brain(workspace)
    store.set_meta(_STAGE, _DONE)


def _take_second_brain(workspace: Workspace) -> None:
    found = read_second_brain(workspace.settings.home)
    notes = found.distinct_notes()
    for start in range(0, len(notes), _BATCH):
        request = ImportInput(pages=notes[start : start + _BATCH])
        markdown_import(workspace.system_call("upgrade"), request)
    if notes:
        log.info("Saved %d notes from %s as memories.", len(notes), SECOND_BRAIN)
    for problem in (*found.failures, *found.left):
        log.warning("Not imported: %s", problem)


def _convert(call: Call, transaction: Transaction, rows: ForeignRows, number: int) -> str | None:
    """Return why a row could not be converted, if so. Such a row stays, with secrets masked."""
    scope, key, text = rows.row_at(number)
    if is_rebuildable(scope):
        rows.remove_row(number)
        return None
    try:
        value = redact_json(well_formed(json.loads(text)))
    except (ValueError, RecursionError, InvalidInputError):
        rows.rewrite_row(number, redact(str(text)))
        return f"{scope}: not JSON."
    try:
        if scope == "mem:audit":
            entry = parse(_PortAuditEntry, value)
            agent, ids = entry.user_id or call.actor, entry.target_ids or []
            rows.add_audit_entry(AuditEntry(0, entry.timestamp, agent, entry.operation, ids))
            rows.remove_row(number)
            return None
        collection = collection_of_scope(scope)
        if collection is None:
            raise InvalidInputError("this server has no such kind of record.")
        item = Item(f"{scope}/{key}", value, scope, key)
        record = read_foreign(call, collections()[collection], item)
    except InvalidInputError as error:
        rows.rewrite_row(number, json.dumps(value))
        return f"{scope}: {error}"
    rows.remove_row(number)
    merge(call, transaction, Incoming(record, (), item.is_dated, item.is_raw_copy), "merge")
    return None
