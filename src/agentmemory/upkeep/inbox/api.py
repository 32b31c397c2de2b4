"""Taking quick notes, listing them, and filing them."""

from dataclasses import replace

from pydantic import AliasChoices, Field

from agentmemory.common.errors import InvalidInputError
from agentmemory.core.inputs import Name, ProjectInput, StringList
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.paging import PageInput, page
from agentmemory.core.workspace import Call
from agentmemory.knowledge.extraction.prose import Passage
from agentmemory.knowledge.extraction.storing import (
    Prose,
    known_names,
    read_whole,
    store_reading,
)
from agentmemory.knowledge.memories.records import Memory
from agentmemory.store.query import Query
from agentmemory.store.record import new_id
from agentmemory.upkeep.inbox.filing import Destination, Proposal, file_note, propose
from agentmemory.upkeep.inbox.records import InboxNote

_FILED_AT_ONCE = 200


class NoteInput(ProjectInput):
    text: Prose = Field(
        validation_alias=AliasChoices("text", "content"),
        description="The note.",
    )
    source: Name | None = Field(None, description="Who said it, or where it was seen.")


@operation("POST /inbox", effect="write", status=201, tools=["memory_inbox_add"], tool_list="all")
def inbox_add(call: Call, request: NoteInput) -> Body:
    """Put a quick note in the inbox. Use it when you do not yet know where something belongs.
    Search finds it at once, and it joins no context until it is filed."""
    note = InboxNote(
        id=new_id("note", call.now),
        agent_id=call.private_owner,
        created_at=call.now,
        **request.model_dump(exclude={"agent_id"}),
    )
    with call.write() as transaction:
        note = transaction.put(note)
    return ok(note=_shown(note))


@operation("GET /inbox", effect="read")
def inbox_list(call: Call, request: PageInput) -> Body:
    """List the notes that wait in the inbox, newest first, each with a proposal of where it
    belongs. To discard one, forget it."""
    body = page(call, "notes", InboxNote, request, Query())
    return {**body, "notes": [_shown(note) for note in body["notes"]]}


class CognifyInput(ProjectInput):
    ids: StringList | None = Field(
        None, description=f"The notes. Default: the oldest {_FILED_AT_ONCE}."
    )
    apply: bool = Field(False, description="File them. Without it, nothing changes.")
    to: Destination | None = Field(None, description="With ids: file there, whatever is proposed.")


@operation("POST /cognify", effect="write", tools=["memory_cognify"], tool_list="all")
def cognify(call: Call, request: CognifyInput) -> Body:
    """Propose where each note in the inbox belongs: a memory, action, decision, lesson or event.
    Use it to empty the inbox: read the proposals, then call it again with apply."""
    waiting = Query(project=request.project, order="oldest", limit=_FILED_AT_ONCE)
    if request.ids is not None:
        notes = [call.records.require(InboxNote, each) for each in dict.fromkeys(request.ids)]
    elif request.to:
        raise InvalidInputError("to: give the ids of the notes that should go there.")
    else:
        notes = call.records.find(InboxNote, waiting)
    known = known_names(call, request.project) if notes else []
    results = []
    for note in notes:
        proposal = propose(note.text)
        if request.to not in (None, proposal.to):
            proposal = Proposal.model_validate({"to": request.to, "reason": "You chose it."})
        passage = read_whole(note.text, known)
        result = {**note.to_json(), "proposal": proposal, "entities": passage.named}
        if not request.apply:
            results.append(result)
        elif filed := _file(call, note, proposal.to, passage):
            results.append(result | filed)
    return ok(applied=request.apply, notes=results, waiting=call.records.count(InboxNote, waiting))


def _file(call: Call, note: InboxNote, to: Destination, passage: Passage) -> Body | None:
    """None if someone else filed or forgot it meanwhile."""
    if note.agent_id:
        call = replace(call, agent_id=note.agent_id)
    with call.write() as transaction:
        if call.records.get(InboxNote, note.id) is None:
            return None
        with transaction.on_behalf_of(note.author):
            record = file_note(call, note, to, passage.named)
        # No copy stays behind, so forgetting the new record is enough.
        transaction.delete(note)
    if isinstance(record, Memory):
        store_reading(call, record, passage)
    return {"filedAs": {"kind": record.kind, "id": record.id}}


def _shown(note: InboxNote) -> Body:
    return {**note.to_json(), "proposal": propose(note.text)}
