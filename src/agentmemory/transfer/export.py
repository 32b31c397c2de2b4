"""Writing everything a caller may see as one JSON document, a few records at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby

from pydantic import Field
from pydantic_core import to_json

from agentmemory import __version__
from agentmemory.capture.records import Observation, Session
from agentmemory.common.clock import to_iso
from agentmemory.common.errors import TooLargeError
from agentmemory.core.inputs import Offset, ProjectInput
from agentmemory.core.operations import Body, StreamedReply, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Model, Record
from agentmemory.transfer.format import (
    ALWAYS_PRESENT,
    FORMAT_VERSION,
    HISTORY,
    NODE_VERSION,
    OBSERVATIONS,
    SESSIONS,
    TOMBSTONES,
    EarlierVersion,
    Tombstone,
    collections,
)

_CHUNK_BYTES = 65536
# About the 25,000 tokens past which MCP hosts cut a tool's result.
_TOOL_BYTES = 75_000


class ExportInput(ProjectInput):
    max_sessions: int | None = Field(
        None,
        ge=1,
        le=2**31,
        description="Sessions, with their observations, on one page. All else is on every page.",
    )
    offset: Offset = Field(0, description="How many sessions to skip, with maxSessions.")
    max_bytes: int | None = Field(
        None, ge=1, le=2**26, description="Refuse, and give counts, if the export is larger."
    )


@operation(
    "GET /export",
    effect="read",
    tools=["memory_export"],
    tool_defaults={"maxBytes": _TOOL_BYTES},
    filters_by_agent=True,
)
def export(call: Call, request: ExportInput) -> StreamedReply:
    """Export every record, with its earlier versions, as JSON that import reads back. Use it to
    copy a small store; for a large one, run `agentmemory export FILE`."""
    everything = Query(project=request.project, states=ALL_STATES, order="stored")
    chunks = _chunked(_document(call, request, everything))
    if request.max_bytes is None:
        # Read before the reply begins, while a failure can still be its status.
        return StreamedReply(chain([next(chunks)], chunks))
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > request.max_bytes:
            raise _oversized(call, everything, request.max_bytes)
    return StreamedReply([bytes(content)])


def _document(call: Call, request: ExportInput, everything: Query) -> Iterator[bytes]:
    header: Body = {
        "version": NODE_VERSION,
        "formatVersion": FORMAT_VERSION,
        "generator": f"agentmemory-python {__version__}",
        "exportedAt": to_iso(call.now),
    }
    if request.project:
        header["onlyProject"] = request.project
    if call.records.agent_ids:
        header["onlyAgent"] = call.records.agent_ids[0]
    kinds = collections()
    queries = {name: [everything] for name in kinds}
    session_ids = _session_ids(call, everything)
    has_more = False
    if request.max_sessions:
        end = request.offset + request.max_sessions
        has_more = end < len(session_ids)
        header["pagination"] = {
            "offset": request.offset,
            "limit": request.max_sessions,
            "total": len(session_ids),
            "hasMore": has_more,
        }
        session_ids = session_ids[request.offset : end]
        queries[SESSIONS] = [replace(everything, ids=session_ids)]
    queries[OBSERVATIONS] = [replace(everything, session_id=each) for each in session_ids]

    yield to_json(header)[:-1]
    for name, kind in kinds.items():
        records = chain.from_iterable(call.records.stream(kind, each) for each in queries[name])
        if name == OBSERVATIONS:
            yield from _member(name, _by_session(records))
        elif name in ALWAYS_PRESENT or call.records.seqs(kind, replace(everything, limit=1)):
            yield from _member(name, _array(records))
    versions = (_versions(call, kinds[name], each) for name in kinds for each in queries[name])
    yield from _member(HISTORY, _array(chain.from_iterable(versions)))
    # A tombstone has no project or owner, so only an export of the whole store may show it.
    if not (has_more or request.project or call.records.agent_ids):
        yield from _member(TOMBSTONES, _array(_tombstones(call)))
    yield b"}\n"


def _session_ids(call: Call, everything: Query) -> list[str]:
    """Oldest first, so that new sessions shift no page. Some exist only in their observations."""
    recorded = call.records.stream(Session, everything)
    observed = call.records.groups(Observation, "session", everything)
    ids = chain((session.id for session in recorded), sorted(group.name for group in observed))
    return list(dict.fromkeys(ids))


def _versions(call: Call, kind: type[Record], query: Query) -> Iterator[EarlierVersion]:
    seqs = call.records.seqs_with_versions(kind, query)
    for record in call.records.stream(kind, Query(seqs=seqs, states=ALL_STATES, order="stored")):
        for version in call.records.versions(record):
            yield EarlierVersion(
                kind=kind.kind,
                replaced_at=version.replaced_at,
                replaced_by=version.replaced_by,
                record=version.record.to_json(),
            )


def _tombstones(call: Call) -> Iterator[Tombstone]:
    portable = {kind.kind for kind in collections().values()}
    for kind, record_id, moment in call.records.tombstones():
        if kind in portable:
            yield Tombstone(kind=kind, id=record_id, deleted_at=moment)


def _member(name: str, value: Iterable[bytes], separator: bytes = b",") -> Iterator[bytes]:
    yield separator + b"\n" + to_json(name) + b":"
    yield from value


def _array(items: Iterable[Model]) -> Iterator[bytes]:
    """One item a line, so that grep and diff work on the file."""
    yield b"["
    for index, item in enumerate(items):
        yield (b",\n" if index else b"\n") + item.model_dump_json(exclude_none=True).encode()
    yield b"]"


def _by_session(observations: Iterable[Record]) -> Iterator[bytes]:
    yield b"{"
    sessions = groupby(observations, lambda record: record.entry().session_id or "")
    for index, (session_id, records) in enumerate(sessions):
        yield from _member(session_id, _array(records), b"," if index else b"")
    yield b"}"


def _chunked(pieces: Iterable[bytes]) -> Iterator[bytes]:
    chunk = bytearray()
    for piece in pieces:
        chunk += piece
        if len(chunk) >= _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    if chunk:
        yield bytes(chunk)


def _oversized(call: Call, everything: Query, limit: int) -> TooLargeError:
    counts = {name: call.records.count(kind, everything) for name, kind in collections().items()}
    held = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
    return TooLargeError(
        f"The export ({held or 'empty'}) is over {limit} bytes, so none of it was sent. "
        "Run `agentmemory export FILE` to save all of it, or pass project, maxSessions or a "
        "larger maxBytes.",
        oversized=True,
        limitBytes=limit,
    )
