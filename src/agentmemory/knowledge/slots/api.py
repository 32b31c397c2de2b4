"""Reading and writing slots, and pinning them into context."""

from typing import Annotated

from pydantic import AliasChoices, Field

from agentmemory.common.errors import ConflictError, InvalidInputError, NotFoundError, TooLargeError
from agentmemory.core.budget import Item, Section, bullet
from agentmemory.core.editing import EditInput
from agentmemory.core.extension_points import context_section
from agentmemory.core.forgetting import erase
from agentmemory.core.inputs import ContextInput, Name, OptionalText, ProjectInput, Text
from agentmemory.core.operations import Body, Reply, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.deliberate import about_saved
from agentmemory.knowledge.slots.records import Slot, SlotScope, blank_slot, visible_slots
from agentmemory.store.query import Query


class SlotInput(ProjectInput):
    label: str = Field(
        pattern=r"^[a-z][a-z0-9_]{0,63}$",
        validation_alias=AliasChoices("label", "name"),
        description="The slot's name: lower-case letters, digits and underscores.",
    )


class EditSlotInput(SlotInput, EditInput):
    expected_version: int | None = Field(
        None, description="Refuse the edit unless the slot is still at this version."
    )
    expected_id: Name | None = Field(
        None, description="Refuse the edit if the label now means another copy than this."
    )


class SaveSlotInput(EditSlotInput):
    content: OptionalText | None = None
    size_limit: Annotated[int, Field(ge=1, le=20000)] | None = Field(
        None, description="In characters; 2000 for a new slot."
    )
    description: OptionalText | None = None
    pinned: bool | None = Field(None, description="Show it in every context. True for a new slot.")
    read_only: bool | None = None
    scope: SlotScope | None = Field(None, description="`global` shows it in every project.")


class AppendSlotInput(EditSlotInput):
    text: Text = Field(validation_alias=AliasChoices("text", "content"))


class ReplaceSlotInput(EditSlotInput):
    content: OptionalText = Field(validation_alias=AliasChoices("content", "text"))


class SlotsInput(ProjectInput):
    copies: bool = Field(False, description="Add, as `copies`, the slots of single projects.")


@operation("GET /slots", effect="read", tools=["memory_slot_list"])
def slot_list(call: Call, request: SlotsInput) -> Body:
    """List slots, the short notes pinned at the top of every session. Use it before adding one,
    to see where a note belongs."""
    reply = ok(slots=list(visible_slots(call, request.project).values()))
    if request.copies:
        reply["copies"] = [slot for slot in call.records.find(Slot, Query()) if slot.project]
    return reply


@operation("GET /slot", effect="read", tools=["memory_slot_get"])
def slot_get(call: Call, request: SlotInput) -> Body:
    """Read one slot in full. Use it before replacing its text, or when context showed it cut."""
    slot = _require(call, request)
    return ok(slot=slot, scope=slot.scope)


@operation("POST /slot", effect="write", status=201, tools=["memory_slot_create"])
def slot_create(call: Call, request: SaveSlotInput) -> Reply:
    """Create a slot, or overwrite the one with this label; its old text stays in history. Use it
    for the few things that every session must be told."""
    with call.write():
        seen = visible_slots(call, request.project).get(request.label)
        scope = request.scope or (seen.scope if seen and not request.project else None)
        blank = blank_slot(call, request.label, scope, request.project)
        existing = call.records.get(Slot, blank.id)
        slot = existing or blank
        if existing and request.read_only is None:
            _refuse_read_only(existing)
        same_scope = seen is not None and seen.scope == blank.scope
        _check_version(seen if seen and same_scope else slot, request)
        settable = {"content", "size_limit", "description", "pinned", "read_only"}
        fields = request.model_dump(include=settable, exclude_none=True, by_alias=False)
        slot = save_slot(call, slot.changed(**fields))
    return Reply(
        ok(slot=slot, replaced=bool(existing), **about_saved(call, slot)), 200 if existing else 201
    )


@operation("POST /slot/append", effect="write", tools=["memory_slot_append"])
def slot_append(call: Call, request: AppendSlotInput) -> Body:
    """Add a line to a slot. Use it to extend a pinned note without touching the rest."""
    with call.write():
        slot = _editable(call, request)
        separator = "\n" if slot.content and not slot.content.endswith("\n") else ""
        content = slot.content + separator + request.text
        slot = save_slot(call, slot.changed(content=content), currentSize=len(slot.content))
    return ok(slot=slot, size=len(slot.content), **about_saved(call, slot))


@operation("POST /slot/replace", effect="write", tools=["memory_slot_replace"])
def slot_replace(call: Call, request: ReplaceSlotInput) -> Body:
    """Replace a slot's text. Use it to correct or shorten a pinned note."""
    with call.write():
        slot = save_slot(call, _editable(call, request).changed(content=request.content))
    return ok(slot=slot, size=len(slot.content), **about_saved(call, slot))


@operation("DELETE /slot", effect="delete", tools=["memory_slot_delete"])
def slot_delete(call: Call, request: SlotInput) -> Body:
    """Delete a slot and its history; a built-in one is left empty. Use it when a pinned
    note no longer applies."""
    slot = _require(call, request)
    _refuse_read_only(slot)
    erase(call, filter(None, [call.records.get(Slot, slot.id)]))
    return ok()


def save_slot(call: Call, slot: Slot, **error_details: object) -> Slot:
    if len(slot.content) > slot.size_limit:
        raise TooLargeError(
            f"content: {len(slot.content)} characters do not fit {slot.label}'s limit of "
            f"{slot.size_limit}. Shorten the text, or raise sizeLimit.",
            sizeLimit=slot.size_limit,
            **error_details,
        )
    with call.write() as transaction:
        return transaction.put(slot.changed(version=slot.version + 1, updated_at=call.now))


@context_section(order=10, for_subagents=True)
def _pinned_slots(call: Call, request: ContextInput) -> Section:
    items = [
        Item(
            slot.id,
            bullet(f"{slot.label} ({slot.updated_at:%Y-%m-%d}): {slot.content}"),
            gist=slot.content,
        )
        for slot in visible_slots(call, request.project).values()
        if slot.pinned and slot.content.strip()
    ]
    return Section("Pinned", items, share=1, cut=True)


def _require(call: Call, request: SlotInput) -> Slot:
    slot = visible_slots(call, request.project).get(request.label)
    if slot is None:
        raise NotFoundError(f"No slot is labelled {request.label!r}. Create it first.")
    return slot


def _editable(call: Call, request: EditSlotInput) -> Slot:
    """An edit for one project or agent goes to its own copy of a shared slot."""
    slot = _require(call, request)
    _refuse_read_only(slot)
    _check_version(slot, request)
    return slot.placed(request.project, call.private_owner or slot.agent_id)


def _refuse_read_only(slot: Slot) -> None:
    if slot.read_only:
        raise InvalidInputError(f"{slot.label} is read-only. Save it with readOnly=false first.")


def _check_version(slot: Slot, request: EditSlotInput) -> None:
    if slot.version:  # One that was never written carries the time of the request.
        request.refuse_if_changed(slot.label, slot.updated_at)
    # A project's copy counts its own versions, so the number alone can match by chance.
    is_other = request.expected_id not in (None, slot.id)
    if is_other or request.expected_version not in (None, slot.version):
        raise ConflictError(
            f"{slot.label} changed since you read it. Read it again and reapply your edit.",
            slot=slot,
        )
