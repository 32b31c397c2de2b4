"""Reading a file to import. All of it is parsed, redacted and set aside before any is stored,
so a file that was cut short changes nothing, and the order of its parts does not matter."""

import codecs
import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from typing import IO, Any

import ijson

from agentmemory.common.errors import InvalidInputError, StorageError
from agentmemory.common.json_values import well_formed
from agentmemory.common.redaction import may_hold_secret, redact, redact_json
from agentmemory.common.text import one_line
from agentmemory.transfer.foreign.node import Item, collection_of_scope, is_rebuildable
from agentmemory.transfer.foreign.port import folder_rows
from agentmemory.transfer.format import (
    FORMAT_VERSION,
    HISTORY,
    OBSERVATIONS,
    TOMBSTONES,
    collections,
)

Events = Iterator[tuple[str, Any]]

# The C backend garbles or refuses the half characters that Node leaves when it cuts text.
_PARSER = ijson.get_backend("python")
_DEPTH_CHANGE = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_RAW_COPIES = "raw copies"
_NODE_GATES = ("checkpoints", "sentinels")
# When Node last handed out each record.
ACCESS_LOGS = "accessLogs"


class StagedFile:
    def __init__(self) -> None:
        # The file's plain values, such as its version, and those of a request around it.
        self.fields: dict[str, Any] = {}
        # Items of collections that this server has no place for.
        self.unsupported: Counter[str] = Counter()
        self._known = {*collections(), HISTORY, TOMBSTONES, ACCESS_LOGS}
        self._found: set[str] = set()
        self._cleanup = ExitStack()
        self._parts: dict[str, IO[bytes]] = {}
        self._version_offsets: dict[tuple[str, str], list[int]] = defaultdict(list)

    def read(self, chunks: Iterable[bytes]) -> None:
        """Take an export, bare or as `exportData`, or a dump of the form {scope: {key: record}}."""
        try:
            events = _events(chunks)
            if next(events)[0] != "start_map":
                raise InvalidInputError("This is not an export: it must be one JSON object.")
            self._read_members(events)
            next(events, None)  # Raises if anything follows the object.
        except UnicodeError as error:
            raise InvalidInputError(
                "The export is not UTF-8 or UTF-16 text. Save it as UTF-8."
            ) from error
        except (ijson.JSONError, ValueError) as error:
            raise InvalidInputError(
                f"The export is not valid JSON, or was cut short ({str(error)[:100]}). "
                "Nothing was imported."
            ) from error
        self._check()

    @property
    def is_ours(self) -> bool:
        return "formatVersion" in self.fields

    def items(self, collection: str) -> Iterator[Item]:
        for name in (collection, _RAW_COPIES) if collection == OBSERVATIONS else (collection,):
            if part := self._parts.get(name):
                part.seek(0)
                yield from (Item(*json.loads(line)) for line in part)

    def versions_of(self, kind: str, record_id: str) -> Iterator[Item]:
        for offset in self._version_offsets.get((kind, record_id), ()):
            self._parts[HISTORY].seek(offset)
            yield Item(*json.loads(self._parts[HISTORY].readline()))

    def close(self) -> None:
        self._cleanup.close()

    def _read_members(self, events: Events, *, wrapped: bool = False) -> None:
        for name, event, value in _members(events):
            if name == "exportData" and event == "start_map" and not wrapped:
                self._read_members(events, wrapped=True)
            elif name.startswith("mem:") and event == "start_map":
                collection = collection_of_scope(name) or name
                self._found.add(collection)
                for key, *start in _members(events):
                    self._add(collection, Item(f"{name}/{key}", _build(events, *start), name, key))
            elif name == OBSERVATIONS and event == "start_map":
                self._found.add(name)
                for session, *start in _members(events):
                    self._read_list(name, f"{name}.{session}", f"mem:obs:{session}", events, *start)
            elif name in _NODE_GATES:
                self._found.add("gates")
                self._read_list("gates", name, f"mem:{name}", events, event, value)
            elif name == "folders" and event == "start_array":
                self._found.add(OBSERVATIONS)
                self._read_folders(events)
            elif name in self._known or event == "start_array":
                self._found.add(name)
                self._read_list(name, name, "", events, event, value)
            else:
                self.fields[name] = _build(events, event, value)

    def _read_list(
        self, collection: str, place: str, scope: str, events: Events, event: str, value: Any
    ) -> None:
        if event == "null":
            return
        if event != "start_array":
            raise InvalidInputError(f"{well_formed(place)}: must be an array of records.")
        for index, start in enumerate(events):
            if start[0] == "end_array":
                return
            self._add(collection, Item(f"{place}[{index}]", _build(events, *start), scope))

    def _read_folders(self, events: Events) -> None:
        for index, start in enumerate(events):
            if start[0] == "end_array":
                return
            if not isinstance(folder := _build(events, *start), dict):
                raise InvalidInputError(f"folders[{index}]: must be a JSON object.")
            for scope, value in folder_rows(folder):
                item = Item(f"folders[{index}]", value, scope)
                self._add(collection_of_scope(scope) or scope, item)

    def _add(self, collection: str, item: Item) -> None:
        if collection not in self._known:
            if not is_rebuildable(collection):
                self.unsupported[well_formed(collection)] += 1
            return
        fields = [well_formed(each) for each in item]
        line = json.dumps(fields, ensure_ascii=False)
        if may_hold_secret(line):
            line = json.dumps(redact_json(fields), ensure_ascii=False)
        # A raw copy adds to its observation, so it has to come after it.
        name = _RAW_COPIES if collection == OBSERVATIONS and item.is_raw_copy else collection
        try:
            if name not in self._parts:
                self._parts[name] = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            if collection == HISTORY:
                self._version_offsets[_subject(item)].append(self._parts[name].tell())
            self._parts[name].write(line.encode() + b"\n")
        except OSError as error:
            raise StorageError(
                f"Cannot hold the import in {tempfile.gettempdir()}: {error.strerror}."
            ) from error

    def _check(self) -> None:
        version = self.fields.get("formatVersion", FORMAT_VERSION)
        if not isinstance(version, int | float):
            raise InvalidInputError(f"formatVersion: must be a number, such as {FORMAT_VERSION}.")
        if version != FORMAT_VERSION:
            raise InvalidInputError(
                "formatVersion: this export comes from a newer release. "
                "Upgrade agentmemory-python to import it."
            )
        if self.fields.get("success") is False or ("error" in self.fields and not self._found):
            said = one_line(redact(well_formed(str(self.fields.get("error", "no reason")))), 300)
            raise InvalidInputError(
                f"This file holds an error reply, not an export ({said}). Run `agentmemory import "
                "URL` on the running server: it sends the secret, and fetches page by page."
            )
        if not self._found & collections().keys():
            raise InvalidInputError(
                "exportData: found no sessions, observations, memories or other records. "
                "Send what GET /export returned."
            )


def _events(chunks: Iterable[bytes]) -> Events:
    """A parser whose source raises prints a traceback later, so its source just ends."""
    failures: list[Exception] = []

    def source() -> Iterator[bytes]:
        try:
            yield from _as_utf8(chunks)
        except Exception as error:
            failures.append(error)

    try:
        yield from _PARSER.basic_parse(ijson.from_iter(source()), use_float=True)
    except (ijson.JSONError, ValueError):
        if not failures:
            raise
    if failures:
        raise failures[0]


def _as_utf8(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest, head = iter(chunks), b""
    while len(head) < 4 and (chunk := next(rest, None)) is not None:
        head += chunk
    for text in codecs.iterdecode(chain([head], rest), json.detect_encoding(head)):
        # The parser lets go of what it has read only where a piece ends outside a string.
        lines, end, remainder = text.rpartition("\n")
        yield from (piece.encode() for piece in (lines + end, remainder) if piece)


def _members(events: Events) -> Iterator[tuple[str, str, Any]]:
    """Yield each name in an object with its value's first event. The caller reads the rest."""
    for event, name in events:
        if event == "end_map":
            return
        yield name, *next(events)


def _build(events: Events, event: str, value: Any) -> Any:
    builder, depth = ijson.ObjectBuilder(), 0
    while True:
        builder.event(event, value)
        depth += _DEPTH_CHANGE.get(event, 0)
        if depth == 0:
            return builder.value
        event, value = next(events)


def _subject(version: Item) -> tuple[str, str]:
    try:
        return str(version.value["kind"]), str(version.value["record"]["id"])
    except (KeyError, TypeError):
        raise InvalidInputError(f"{version.place}: needs kind, and a record with an id.") from None
