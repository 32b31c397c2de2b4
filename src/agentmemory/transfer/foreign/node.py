"""Turning what the Node server, its bridge and the Python port stored into our records."""

from typing import Any, NamedTuple, TypeVar

from agentmemory.capture.projects.names import canonical_name
from agentmemory.capture.records import Observation, Session
from agentmemory.common.errors import InvalidInputError
from agentmemory.common.paths import UNKNOWN_PROJECT
from agentmemory.common.text import one_line
from agentmemory.core.inputs import parse
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory, Relation
from agentmemory.knowledge.slots.records import Slot
from agentmemory.store.record import Record, kind_of_scope, short_hash
from agentmemory.transfer.foreign.port import (
    FOLDER_DETAILS,
    FOLDER_LOG,
    folder_observation,
    folder_session,
)
from agentmemory.transfer.format import collection_name
from agentmemory.work.actions.records import Gate

R = TypeVar("R", bound=Record)
Fields = dict[str, Any]

_TWIN_SUFFIX = ":raw"
_GLOBAL_SLOT_SCOPES = ("mem:slots:global", "mem:global-slots")
_RENAMED_SCOPES: dict[str, type[Record]] = {
    **dict.fromkeys(_GLOBAL_SLOT_SCOPES, Slot),
    **dict.fromkeys(("mem:checkpoints", "mem:sentinels"), Gate),
    FOLDER_LOG: Observation,
    FOLDER_DETAILS: Session,
}
_INDEXES = ("profiles", "mem:profiles", "mem:folders", "mem:obs_lookup")
_SENTINEL_STATUSES = {"watching": "pending", "triggered": "passed"}
_TIME_FIELDS = ("createdAt", "startedAt", "timestamp", "linkedAt", "updatedAt", "endedAt")
_TITLE_LENGTH = 80
_LIFECYCLE_HOOKS = (
    *("session_start", "session_end", "subagent_start", "subagent_stop"),
    *("notification", "pre_compact", "task_completed", "stop", "prompt_submit"),
)
_TEXT_FIELDS = ("narrative", "subtitle", "facts", "userPrompt", "assistantResponse", "toolOutput")


class Item(NamedTuple):
    """A would-be record, and where it was found."""

    place: str
    value: Any
    scope: str = ""
    key: str = ""

    @property
    def is_raw_copy(self) -> bool:
        """The port may keep an observation's input and output in a second row."""
        own_id = self.value.get("id") if isinstance(self.value, dict) else None
        return self.key.endswith(_TWIN_SUFFIX) or str(own_id).endswith(_TWIN_SUFFIX)

    @property
    def is_dated(self) -> bool:
        names = (*_TIME_FIELDS, "lastUpdated")
        return isinstance(self.value, dict) and any(map(self.value.get, names))


def collection_of_scope(scope: str) -> str | None:
    renamed = (kind for start, kind in _RENAMED_SCOPES.items() if scope.startswith(start))
    kind = next(renamed, None) or kind_of_scope(scope)
    return collection_name(kind.namespace) if kind and kind.portable else None


def is_rebuildable(name: str) -> bool:
    """Indexes and profiles are worked out from the records, so leaving them loses nothing."""
    return name in _INDEXES or name.startswith("mem:index:")


def read_foreign(call: Call, kind: type[Record], item: Item) -> Record:
    """Fill in what other servers leave out. Fields that we do not know are kept."""
    if not isinstance(item.value, dict):
        raise InvalidInputError("must be a JSON object.")
    fields = {name: value for name, value in item.value.items() if value is not None}
    for name in ("id", "project", "agentId", *_TIME_FIELDS, "forgetAfter"):
        if fields.get(name) == "":
            del fields[name]
    if item.key:
        fields.setdefault("id", item.key)
    if item.scope.startswith(FOLDER_DETAILS):
        folder_session(call, item.scope, fields)
    elif item.scope.startswith(FOLDER_LOG):
        folder_observation(call, item.scope, fields)
    _fill_times(call, kind, fields)
    if complete := _COMPLETIONS.get(kind):
        complete(call, item, fields)
    if isinstance(fields.get("project"), str):
        fields["project"] = canonical_name(call, fields["project"])
    if call.private_owner:
        fields.setdefault("agentId", call.private_owner)
    record = parse(kind, fields)
    return record.placed(record.project, record.agent_id) if isinstance(record, Slot) else record


def with_raw_copy(observation: R, raw_copy: R) -> R:
    return observation.model_validate({**raw_copy.to_json(), **observation.to_json()})


def _fill_times(call: Call, kind: type[Record], fields: Fields) -> None:
    known = next((fields[name] for name in _TIME_FIELDS if name in fields), call.now)
    for field in kind.model_fields.values():
        if field.alias in _TIME_FIELDS and field.is_required():
            fields.setdefault(field.alias, known)


def _complete_observation(call: Call, item: Item, fields: Fields) -> None:
    if isinstance(fields.get("id"), str):
        fields["id"] = fields["id"].removesuffix(_TWIN_SUFFIX)
    if session_id := item.scope.removeprefix(Observation.namespace).removeprefix(":"):
        fields.setdefault("sessionId", session_id)
    session = call.workspace.store.records.get(Session, str(fields.get("sessionId")))
    if session:
        # Other servers keep the project only on the session.
        inherited = {"project": session.project, "agentId": session.agent_id}
        fields |= {name: value for name, value in inherited.items() if name not in fields and value}
    else:
        # With no project it would be global, and turn up in every project's search.
        fields.setdefault("project", UNKNOWN_PROJECT)
    # Without a model, Node and the port give an event its hook's name for a title.
    if fields.get("title") == "prompt_submit" and fields.get("narrative"):
        fields.setdefault("userPrompt", fields["narrative"])
        del fields["title"]
    elif fields.get("title") in _LIFECYCLE_HOOKS and not _first_text(fields, _TEXT_FIELDS):
        fields["bookkeeping"] = True
    # One that was never compressed has only what the hook sent.
    names = ("userPrompt", "narrative", "toolName", "hookType")
    fields.setdefault("title", one_line(_first_text(fields, names), _TITLE_LENGTH))


def _complete_memory(call: Call, item: Item, fields: Fields) -> None:
    fields.setdefault("title", one_line(_first_text(fields, ("content",)), _TITLE_LENGTH))


def _complete_relation(call: Call, item: Item, fields: Fields) -> None:
    ends = (str(fields.get(name)) for name in ("type", "sourceId", "targetId"))
    fields.setdefault("id", f"rel_{short_hash(*ends)}")


def _complete_slot(call: Call, item: Item, fields: Fields) -> None:
    if item.key:
        fields.setdefault("label", item.key)
    fields.setdefault("id", "")  # Derived from the rest, once that is known to be valid.
    if item.scope in _GLOBAL_SLOT_SCOPES:
        fields["scope"] = "global"
    elif project := item.scope.removeprefix(Slot.namespace).removeprefix(":"):
        fields.setdefault("project", project)


def _complete_gate(call: Call, item: Item, fields: Fields) -> None:
    if item.scope in ("mem:checkpoints", "mem:sentinels"):
        fields["form"] = item.scope.removeprefix("mem:").removesuffix("s")
        fields["title"] = fields.pop("name", None)
        fields["status"] = _SENTINEL_STATUSES.get(str(fields.get("status")), fields.get("status"))
        fields.pop("linkedActionIds", None)  # Each also has an edge.
        if resolved := fields.pop("triggeredAt", None) or fields.get("resolvedAt"):
            fields |= {"resolvedAt": resolved, "updatedAt": resolved}


def _first_text(fields: Fields, names: tuple[str, ...]) -> str:
    return next((str(fields[name]) for name in names if fields.get(name)), "")


_COMPLETIONS = {
    Observation: _complete_observation,
    Memory: _complete_memory,
    Relation: _complete_relation,
    Slot: _complete_slot,
    Gate: _complete_gate,
}
