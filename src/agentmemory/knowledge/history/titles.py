"""What to call a record of any kind, where only its id is at hand."""

from pydantic import Field

from agentmemory.capture.records import Session, Summary, summary_id
from agentmemory.common.text import one_line
from agentmemory.core.inputs import Input, StringList
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record

_LONGEST = 120
# For kinds that search does not index.
_NAMING_FIELDS = ("title", "label", "name", "summary", "first_prompt", "reason", "action")


class TitlesInput(Input):
    ids: StringList = Field(description="Records of any kind.")


@operation("POST /titles", effect="read")
def record_titles(call: Call, request: TitlesInput) -> Body:
    """Give the kind and title of each record, by id. An id that names nothing is left out."""
    records = call.records.find(Record, Query(ids=request.ids, states=ALL_STATES))
    return ok(
        titles={each.id: {"kind": each.kind, "title": title_of(call, each)} for each in records}
    )


def title_of(call: Call, record: Record) -> str:
    """A record with no words of its own goes by its session's, and failing that has none."""
    if isinstance(record, Session):
        return _own_title(call.records.get(Summary, summary_id(record.id)) or record)
    title, session_id = _own_title(record), record.entry().session_id
    session = call.records.get(Session, session_id) if session_id and not title else None
    return title_of(call, session) if session else title


def _own_title(record: Record) -> str:
    document = record.document()
    names = (document and document.title, *(getattr(record, name, None) for name in _NAMING_FIELDS))
    return one_line(next((name for name in names if name and isinstance(name, str)), ""), _LONGEST)
