"""Long text, compressed on its way into the file. Nothing outside this folder sees that form.

A value in kv_store is always JSON. Of a long observation it has the first fields, and under
"$rest" the number of the row in `packed` that has the others.
"""

import sqlite3
import threading

import zstandard

from agentmemory.store.record import KINDS

# Shorter text would gain too little.
_SHORTEST_VALUE, _SHORTEST_TERMS = 700, 100
# 4% smaller than the default level, for some 60 microseconds an event.
_LEVEL = 6
_MARK = '{"$rest":'
# Every frame depends on these bytes, so they must never change. They are fixed, not learned from
# the records: a learned dictionary would keep pieces of what is forgotten later.
_FIELD_NAMES = zstandard.ZstdCompressionDict(
    b',"facts":[],"narrative":"","concepts":[],"files":[],"importance":5,"origin":{"channel":'
    b'"import","capturedAt":"2026-01-01T00:00:00.000Z"},"source":"claude-code","cwd":"/",'
    b'"eventKeys":[""],"hookType":"prompt_submit","userPrompt":"","assistantResponse":"",'
    b'"hookType":"post_tool_use","toolName":"Bash","toolInput":{"command":"","description":"",'
    b'"file_path":"","old_string":"","new_string":"","content":""},"toolOutput":{"stdout":"",'
    b'"stderr":"","output":"","exit_code":0}}',
    dict_type=zstandard.DICT_TYPE_RAWCONTENT,
)
# Neither is thread-safe, and one for each of the server's threads would take too much memory.
_compressor = zstandard.ZstdCompressor(_LEVEL, _FIELD_NAMES, write_checksum=True)
_decompressor = zstandard.ZstdDecompressor(dict_data=_FIELD_NAMES)
_compressing, _decompressing = threading.Lock(), threading.Lock()

# SQL for a row of `kv_store kv`. The last is two columns, to pass to `whole`.
HAS_REST = f"substr(kv.value, 1, {len(_MARK)}) = '{_MARK}'"
REST_NUMBER = f"CAST(substr(kv.value, {len(_MARK) + 1}, 20) AS INTEGER)"
_REST = f"SELECT rest FROM packed WHERE number = {REST_NUMBER}"
VALUE_AND_REST = f"kv.value, CASE WHEN {HAS_REST} THEN ({_REST}) END"


class DamagedTextError(sqlite3.DatabaseError):
    """Compressed text is missing or fails its checksum. It counts as any other damage."""

    sqlite_errorname = "SQLITE_CORRUPT"


def compress(text: str) -> bytes:
    with _compressing:
        return _compressor.compress(text.encode())


def decompress(frame: bytes) -> str:
    try:
        with _decompressing:
            # As a stream, since a damaged frame may claim any size.
            stream = _decompressor.decompressobj()
            text = stream.decompress(frame)
        if stream.eof:
            return text.decode()
    except (zstandard.ZstdError, TypeError) as error:
        raise DamagedTextError("compressed text cannot be read") from error
    raise DamagedTextError("compressed text is cut short")


def packed_value(connection: sqlite3.Connection, kind: str, value: str) -> str:
    """Return what kv_store is to hold, having stored the rest. A trigger deletes that with it."""
    field = KINDS[kind].bulk_starts_at if kind in KINDS else None
    if field is None or len(value) < _SHORTEST_VALUE or is_packed(value):
        return value
    # Inside a string these quotes would be escaped.
    cut = value.find(f',"{field}":')
    if cut < 0:
        return value
    rest = connection.execute("INSERT INTO packed (rest) VALUES (?)", (compress(value[cut:]),))
    return f"{_MARK}{rest.lastrowid},{value[1:cut]}}}"


def is_packed(value: object) -> bool:
    """Another program's row may hold anything."""
    return isinstance(value, str) and value.startswith(_MARK)


def whole(value: str, rest: bytes | None) -> str:
    """The text that `packed_value` was given."""
    if not is_packed(value):
        return value
    if rest is None:
        raise DamagedTextError("part of a record is missing")
    return "{" + value.partition(",")[2][:-1] + decompress(rest)


def packed_terms(terms: str) -> str | bytes:
    return terms if len(terms) < _SHORTEST_TERMS else compress(terms)


def plain_terms(stored: str | bytes) -> str:
    return stored if isinstance(stored, str) else decompress(stored)
