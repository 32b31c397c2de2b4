"""Records of every kind, with markup in every field that can hold text.

They are built from the models themselves, so a new kind or field is covered as soon as it exists.
"""

from datetime import UTC, datetime
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from agentmemory.advice.runs import RULES_VERSION
from agentmemory.store.record import KINDS

MARKUP = '<img src=x onerror="window.hit=1">'

# Any value in these would retire a record, or take it out of the lists.
_HIDING = ("superseded_by", "forget_after", "merged_into", "endings", "valid_to", "repeats")
_REFERENCES = ("session", "observation", "memory", "action", "investigation", "prompt", "entity")


def store_every_kind(api):
    """Store two of each kind: one all markup, and one that keeps its usual status and type."""
    records = [
        _filled(kind, keeps_defaults, id=f"{name}{MARKUP}{'2' * keeps_defaults}")
        for name, kind in KINDS.items()
        if name != "token"
        for keeps_defaults in (False, True)
    ]
    # The review queue shows only what is in conflict.
    first, second = (record for record in records if record.kind == "memory")
    ends = {"source_id": first.id, "target_id": second.id}
    records.append(_filled(KINDS["relation"], True, id="conflict", type="contradicts", **ends))
    with api.workspace.system_call(MARKUP).write() as transaction:
        return [transaction.put(record, moved=True) for record in records]


def _filled(model, keeps_defaults, **given):
    values = {
        name: _value(name, field.annotation, keeps_defaults)
        for name, field in model.model_fields.items()
        if name not in _HIDING
        and not (keeps_defaults and isinstance(field.default, str) and field.default)
        and (field.is_required() or bool not in (field.annotation, *get_args(field.annotation)))
    }
    return model.model_validate(values | given)


def _value(name, annotation, keeps_defaults):
    origin, arguments = get_origin(annotation), get_args(annotation)
    if name == "rules_version":  # A server that starts drops what older rules learned.
        return RULES_VERSION
    if name == "expires_at":
        return datetime(2100, 1, 1, tzinfo=UTC)
    if origin is Literal:
        return arguments[0]
    if origin in (Union, UnionType, Annotated):
        return _value(
            name, next(each for each in arguments if each is not NoneType), keeps_defaults
        )
    if origin is tuple:
        return [_value(name, each, keeps_defaults) for each in arguments if each is not ...]
    if origin is list:
        return [_value(name, arguments[0], keeps_defaults)]
    if origin is dict:
        return {MARKUP: _value(name, arguments[1], keeps_defaults)}
    if annotation in (str, Any):
        is_reference = name.endswith(("_id", "_ids"))
        return next((kind for kind in _REFERENCES if is_reference and kind in name), "") + MARKUP
    if issubclass(annotation, BaseModel):
        return _filled(annotation, keeps_defaults)
    return datetime.now(UTC) if annotation is datetime else annotation(1)
