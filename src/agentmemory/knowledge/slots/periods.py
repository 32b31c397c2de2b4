"""Taking out of a slot what was written into it between two times."""

from dataclasses import replace
from datetime import datetime

from agentmemory.core.workspace import Call
from agentmemory.knowledge.slots.records import Slot, blank_slot
from agentmemory.store.results import Version


def outside_period(
    call: Call, slot: Slot, after: datetime | None, before: datetime | None
) -> list[Version[Slot]] | None:
    """Return the slot's forms, oldest first, without the edits of that period or the lines that
    later forms took over from them. Empty if nothing is left; None if it has no such edit."""

    def within(moment: datetime) -> bool:
        return (after is None or moment >= after) and (before is None or moment < before)

    forms = [*call.records.versions(slot), Version(slot, call.now, "")]
    edited = [within(form.record.updated_at) for form in forms]
    if forms[0].record.version > 1:  # Its history is not whole, so its text may be of any age.
        edited[0] &= within(slot.created_at)
    if not any(edited):
        return None
    description = blank_slot(call, slot.label, None, None).description
    kept: list[Version[Slot]] = []
    older, unwanted = {"", description}, set[str]()
    for form, is_edit in zip(forms, edited, strict=True):
        lines = {*form.record.content.splitlines(), form.record.description}
        if is_edit:
            unwanted = lines - older
            continue
        unwanted &= lines  # A line that was dropped and comes back is written anew.
        older |= lines - unwanted
        if form.record.description not in unwanted:
            description = form.record.description
        rest = _without(form.record, unwanted).changed(description=description)
        kept.append(replace(form, record=rest))
    return kept


def keep_only(call: Call, slot: Slot, forms: list[Version[Slot]]) -> None:
    """Make the last of these forms the slot, and the others its whole history."""
    *earlier, latest = forms
    with call.write() as transaction:
        transaction.put(latest.record.changed(version=slot.version + 1))
        transaction.drop_versions(slot)
        for form in earlier:
            transaction.add_version(form.record, form.replaced_at, form.replaced_by)


def _without(slot: Slot, unwanted: set[str]) -> Slot:
    lines = slot.content.splitlines()
    if unwanted.isdisjoint(lines):
        return slot
    reflected = {line: of for line, of in (slot.reflected or {}).items() if line not in unwanted}
    content = "\n".join(line for line in lines if line not in unwanted)
    return slot.changed(content=content, reflected=reflected or None)
