"""A mark for each imported file, by which the next import passes over what is stored.

Marks live in the store that they speak of, so another store has none and a backup has its own.
A mark only saves work: without one, a file's events are still recognised one by one.
"""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from agentmemory import __version__
from agentmemory.capture.records import Observation, Session
from agentmemory.core.inputs import MAX_BATCH, Input, LenientList, Name
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Entry, Record, Timestamp, short_hash

# Raise the number when an import takes more from a transcript: every file is then read again.
IMPORT_RULES = f"{__version__}/1"


class ImportMark(Record):
    """Holds no path and no text, so that nothing in it has to be forgotten."""

    kind = "import_mark"
    namespace = "mem:import-marks"
    portable = False

    marked_at: Timestamp
    rules: str
    stamp: str | None = None
    batches: dict[str, int]
    # How many observations each of the file's sessions had.
    sizes: dict[str, int]

    def entry(self) -> Entry:
        return Entry(time=self.marked_at)


class MarksInput(Input):
    file_ids: Annotated[list[Name], Field(max_length=MAX_BATCH)] = Field(
        description="The client's own name for each file, such as a hash of its path."
    )


@operation("POST /replay/import-marks", effect="read")
def import_marks(call: Call, request: MarksInput) -> Body:
    """Get what `/replay/mark-imported` noted of these files. A mark is left out if other rules
    made it, or if its sessions have lost observations since."""
    names = {_mark_id(call, name): name for name in request.file_ids}
    marks = call.workspace.store.records.find(ImportMark, Query(ids=list(names)))
    return ok(marks={names[mark.id]: _shown(mark) for mark in marks if _holds(call, mark)})


class MarkInput(Input):
    file_id: Name = Field(description="The client's own name for the file.")
    stamp: Name | None = Field(
        None, description="Changes when the file does. Leave it out if a part is still to import."
    )
    batches: dict[Name, Annotated[int, Field(ge=0, le=MAX_BATCH)]] = Field(
        {}, description="For each batch that was imported, a digest and how many events are stored."
    )
    session_ids: LenientList = Field([], description="The sessions that the batches went to.")


@operation("POST /replay/mark-imported", effect="write")
def mark_imported(call: Call, request: MarkInput) -> Body:
    """Note how much of a transcript has been imported, in place of any earlier note."""
    with call.write(durable=False) as transaction:
        mark = ImportMark(
            id=_mark_id(call, request.file_id),
            marked_at=call.now,
            rules=IMPORT_RULES,
            stamp=request.stamp,
            batches=request.batches,
            sizes={session_id: _size(call, session_id) for session_id in request.session_ids},
        )
        transaction.put(mark, minor=True, redacted=True)
    return ok()


def _mark_id(call: Call, file_id: str) -> str:
    # An isolated agent is refused another's session, which a shared mark would hide.
    whose = [call.private_owner]
    if call.author:  # The same path on another person's machine is another file.
        whose.append(call.author)
    return f"mark_{short_hash(file_id, *whose)}"


def _shown(mark: ImportMark) -> Mapping[str, Any]:
    return {"stamp": mark.stamp, "batches": mark.batches, "sessionIds": list(mark.sizes)}


def _holds(call: Call, mark: ImportMark) -> bool:
    """A store that was emptied or salvaged may keep a mark and lose what it stands for."""
    forgotten_at = call.workspace.store.records.forgotten_at
    return mark.rules == IMPORT_RULES and all(
        _size(call, session_id) >= size if size else forgotten_at(Session, session_id)
        for session_id, size in mark.sizes.items()
    )


def _size(call: Call, session_id: str) -> int:
    query = Query(session_id=session_id, states=ALL_STATES)
    return call.workspace.store.records.count(Observation, query)
