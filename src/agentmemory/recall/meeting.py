"""A page to read before a meeting: what is known of someone, what happened, and what is open."""

import re
from dataclasses import dataclass, replace

from pydantic import Field

from agentmemory.common.errors import NotFoundError
from agentmemory.common.text import one_line
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.derived import Insight
from agentmemory.knowledge.entities.brief import BriefInput, brief
from agentmemory.knowledge.events.records import Event
from agentmemory.knowledge.memories.records import BRIEF_SOURCE, Memory
from agentmemory.knowledge.mentions import Entity, entity_tag
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import new_id
from agentmemory.store.results import R
from agentmemory.upkeep.review import conflicts_among
from agentmemory.work.actions.records import OPEN_STATUSES, Action
from agentmemory.work.decisions.records import Decision
from agentmemory.work.open_loops import find_open_loops

_PER_PART = 10
_CANDIDATES = 200
_WHOLE_RECORDS = ("investigation", "action", "memory")


@dataclass(frozen=True, slots=True)
class _Line:
    text: str
    # The records that it quotes.
    ids: tuple[str, ...]
    # False for a line of a session or a slot. A forget can take that line and leave its record,
    # and would then miss a saved copy.
    may_be_saved: bool = True


@dataclass(frozen=True, slots=True)
class _Page:
    entity: Entity
    heading: str
    parts: dict[str, list[_Line]]

    def text(self) -> str:
        lines = [self.heading]
        for title, part in self.parts.items():
            if part:
                lines += ["", f"## {title}", *(f"- {line.text}" for line in part)]
        return "\n".join(lines)

    def ids(self) -> list[str]:
        quoted = (each for part in self.parts.values() for line in part for each in line.ids)
        return list(dict.fromkeys(quoted))

    def reply(self) -> Body:
        return ok(entity=self.entity, text=self.text(), ids=self.ids())

    def as_saved(self) -> "_Page":
        parts = {
            title: [line for line in part if line.may_be_saved]
            for title, part in self.parts.items()
        }
        return replace(self, parts=parts)


@operation("GET /brief/meeting", effect="read")
def meeting_brief(call: Call, request: BriefInput) -> Body:
    """Compile a page for a meeting with a person or company: facts, notes, timeline, decisions,
    open threads and a checklist."""
    return _page(call, request).reply()


def _page(call: Call, request: BriefInput) -> _Page:
    known = brief(call, request)
    name = known["entity"].name
    parts = _parts(call, request, known)
    if not any(parts.values()):
        raise NotFoundError(f"Nothing names {name!r}. Search to find how it is spelled.")
    return _Page(known["entity"], f"# Meeting brief: {name} ({call.now:%Y-%m-%d})", parts)


class KeepInput(BriefInput):
    save: bool = Field(False, description="Keep the page as an archival memory.")
    file_back: bool = Field(False, description="Note on the entity's timeline that it was made.")


@operation("POST /brief/meeting", effect="write", tools=["memory_meeting_brief"], tool_list="all")
def meeting_brief_keep(call: Call, request: KeepInput) -> Body:
    """Compile a page for a meeting with a person or company, and save it or file it back if
    asked. Use it before a call, to know the facts, the history and what is still open."""
    # In one transaction, so that it cannot quote what is forgotten meanwhile.
    with call.write() as transaction:
        page = _page(call, request)
        body, name = page.reply(), page.entity.name
        if request.save:
            saved = page.as_saved()
            memory = Memory(
                id=new_id("mem", call.now),
                agent_id=call.agent_id,
                created_at=call.now,
                updated_at=call.now,
                title=one_line(f"Meeting brief: {name}", 80),
                content=saved.text(),
                project=request.project,
                tier="archival",
                source=BRIEF_SOURCE,
                source_ids=_with_origins(call, saved.ids()),
            )
            body["memoryId"] = transaction.put(memory).id
        if request.file_back:
            event = Event(
                id=new_id("evt", call.now),
                agent_id=call.private_owner,
                text="Prepared a meeting brief",
                importance="low",
                entity=name,
                project=request.project,
                source=BRIEF_SOURCE,
                created_at=call.now,
            )
            body["eventId"] = transaction.put(event).id
    return body


def _with_origins(call: Call, ids: list[str]) -> list[str]:
    """An insight may be withdrawn, and then no longer leads from its sources to the saved page."""
    insights = call.records.find(Insight, Query(ids=ids, states=SEARCHABLE))
    return list(dict.fromkeys([*ids, *(each for one in insights for each in one.source_ids)]))


def _parts(call: Call, request: BriefInput, page: Body) -> dict[str, list[_Line]]:
    name, scope = page["entity"].name, Query(project=request.project)
    events = call.records.find(Event, replace(scope, tags=[entity_tag(name)], limit=_PER_PART))
    events += _naming(call, Event, name, scope)
    events = sorted({each.id: each for each in events}.values(), key=lambda each: each.created_at)
    actions = _naming(call, Action, name, replace(scope, statuses=OPEN_STATUSES))
    loops = find_open_loops(call, request.project, _CANDIDATES)
    threads = {each.id: _Line(one_line(each.title, 200), (each.id,)) for each in actions}
    threads |= {
        each.id: _Line(one_line(each.text, 200), (each.id,), each.kind in _WHOLE_RECORDS)
        for each in loops
        if _names(each.text, name)
    }
    notes = [each for each in page["backlinks"] if each["kind"] != Event.kind]
    noted = Query(ids=[each["id"] for each in notes], states=SEARCHABLE)
    memories = {each.id: each for each in call.records.find(Memory, noted)}
    conflicts = [
        pair
        for pair in conflicts_among(call, list(memories.values()), request.project)
        if pair.older.id in memories or pair.newer.id in memories
    ]
    open_threads = list(threads.values())[:_PER_PART]
    return {
        "Facts": [
            _Line("{subject}, {predicate}: {object}".format(**each), (each["id"],))
            for each in (*page["facts"], *page["stated"])
        ],
        "Notes": [_Line(_dated(each["createdAt"], each["text"]), (each["id"],)) for each in notes],
        "Timeline": [
            _Line(_dated(each.created_at.isoformat(), each.text), (each.id,))
            for each in events[-_PER_PART:]
        ],
        "Decisions": [
            _Line(_dated(each.created_at.isoformat(), each.title), (each.id,))
            for each in _naming(call, Decision, name, scope)
        ],
        "Open threads": open_threads,
        "Before the meeting": [
            *(replace(each, text=f"[ ] Get the status of: {each.text}") for each in open_threads),
            *(
                _Line(f"[ ] Ask which holds. {each.reason}", (each.older.id, each.newer.id))
                for each in conflicts[:_PER_PART]
            ),
        ],
    }


def _naming(call: Call, kind: type[R], name: str, scope: Query) -> list[R]:
    terms = shared_analyzer(call.settings.language).query_terms(name)
    seqs = list(call.records.match(kind, terms, scope, _CANDIDATES))
    return [
        each
        for each in call.records.find(kind, Query(seqs=seqs))
        if (document := each.document()) and _names(document.full_text(), name)
    ][:_PER_PART]


def _names(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.ASCII | re.IGNORECASE))


def _dated(moment: str, text: str) -> str:
    return f"{moment[:10]}: {one_line(text, 600)}"
