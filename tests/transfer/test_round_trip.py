"""Whatever is stored, of every kind there is, comes back equal."""

import tempfile
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, ValidationError

from agentmemory.server.features import load_features
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record
from agentmemory.transfer.format import collections
from tests.support.api import InProcessApi

load_features()

TEXT = st.text(max_size=12)
NUMBERS = st.floats(-1e6, 1e6)
TIMES = st.datetimes(datetime(2001, 1, 1), datetime(2040, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001
JSON = st.recursive(
    st.booleans() | st.integers() | NUMBERS | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)
PLAIN = {str: TEXT, int: st.integers(1, 100), float: st.floats(0, 1), datetime: TIMES, Any: JSON}


def values(annotation):
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return values(arguments[0])
    if origin in (Union, UnionType):
        return st.one_of(*map(values, arguments))
    if origin is Literal:
        return st.sampled_from(arguments)
    if origin is list:
        return st.lists(values(arguments[0]), max_size=2)
    if origin is dict:
        return st.dictionaries(TEXT, values(arguments[1]), max_size=2)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return models(annotation)
    return PLAIN[annotation] if annotation in PLAIN else st.from_type(annotation)


def models(model):
    fields = {True: {}, False: {}}
    for name, field in model.model_fields.items():
        fields[field.is_required()][name] = values(field.annotation)

    def valid(drawn):
        with suppress(ValidationError):  # Such as a blank name, which could not be stored.
            return model.model_validate(drawn)

    return st.fixed_dictionaries(fields[True], optional=fields[False]).map(valid).filter(bool)


def stored(api):
    records = api.workspace.store.records
    return {
        (record.kind, record.id): (record, records.versions(record))
        for record in records.stream(Record, Query(states=ALL_STATES))
    }


# No shrinking: with two databases for each example it would take minutes.
@settings(max_examples=6, phases=[Phase.generate])
@given(st.data())
def test_an_export_imported_into_an_empty_store_gives_the_same_store(data):
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(InProcessApi(Path(folder, "a"), {})) as source,
        closing(InProcessApi(Path(folder, "b"), {})) as copy,
    ):
        with source.workspace.system_call("test").write() as transaction:
            for name, kind in collections().items():
                fields = data.draw(models(kind), label=name).to_json()
                record = kind.model_validate({**fields, "id": f"{name}_{fields['id']}"})
                transaction.put(record)
                if data.draw(st.booleans(), label="edited"):
                    transaction.put(record.changed(fromANewerRelease=data.draw(JSON)))
            transaction.mark_forgotten("memory", "mem_gone", data.draw(TIMES))
        exported = source.get("/export")

        first, again = (copy.post("/import", exportData=exported) for _ in range(2))

        assert (first["problems"], again["imported"]) == ([], {})
        assert first["imported"] == dict.fromkeys(collections(), 1)
        assert stored(copy) == stored(source)
        assert copy.get("/export") == exported
