"""Says where a note belongs, and makes the record that it becomes, with its text word for word."""

import re
from typing import Literal

from agentmemory.common.text import one_line
from agentmemory.core.workspace import Call
from agentmemory.knowledge.events.records import Event
from agentmemory.knowledge.lessons.api import SaveLessonInput, lesson_save
from agentmemory.knowledge.memories.api import RememberInput, remember
from agentmemory.knowledge.memories.classification import first_sentence, memory_type
from agentmemory.knowledge.mentions import Entity
from agentmemory.store.record import Model, Record, new_id
from agentmemory.upkeep.inbox.records import InboxNote
from agentmemory.work.actions.api import CreateInput, action_create
from agentmemory.work.decisions.records import Decision
from agentmemory.work.decisions.wording import decisions_in

Destination = Literal["memory", "action", "decision", "lesson", "event"]

_TITLE = 200
_TO_DO = re.compile(
    r"(?i)^(?:(?:i|we) )?(?:still )?(?:need to|remember to|don't forget to|follow up (?:on|with))\b"
    r"|해야 ?(?:함|겠다)$|^(?:记得|别忘了)|忘れずに"
)
_LESSON = re.compile(
    r"(?i)^(?:lesson(?: learn(?:ed|t))?\s*:|(?-i:TIL)\b|(?:i|we) learn(?:ed|t) (?:that|to|not)\b"
    r"|next time\b|(?:교훈|教训|教訓)\s*[:：])"
)
_HAPPENED = re.compile(
    r"(?i)^(?:(?:today|yesterday),? )?(?:(?:i|we) )?(?:deployed|released|shipped|launched|merged"
    r"|met|rolled back|migrated|upgraded|had a (?:call|meeting))\b(?! \w+s? (?:are|is|must)\b)"
    r"|^(?:오늘|어제).*(?:했|였|었|았|났)(?:다|음|습니다)|^(?:今天|昨天).*了|^(?:今日|昨日).*た$"
)


class Proposal(Model):
    to: Destination
    # For a memory.
    type: str | None = None
    reason: str


def propose(text: str) -> Proposal:
    opening, kind = first_sentence(text), memory_type(text)
    if kind == "task" or _TO_DO.search(opening):
        return Proposal(to="action", reason="It names something to do.")
    if _LESSON.search(opening):
        return Proposal(to="lesson", reason="It says what was learned.")
    if decisions_in(text[: text.find(opening) + len(opening) + 1]):
        return Proposal(to="decision", reason="It reports a decision.")
    if kind != "fact":
        return Proposal(to="memory", type=kind, reason=f"Its wording fits the type {kind}.")
    if _HAPPENED.search(opening):
        return Proposal(to="event", reason="It reports something that happened.")
    return Proposal(to="memory", type=kind, reason="Nothing marks it as anything else.")


def file_note(call: Call, note: InboxNote, to: Destination, named: list[Entity]) -> Record:
    """Call it inside a transaction."""
    title = one_line(first_sentence(note.text) or note.text, _TITLE) or "Untitled"
    record: Record
    if to == "memory":
        memory = RememberInput(content=note.text, source=note.source, project=note.project)
        record = remember(call, memory)["memory"]
    elif to == "lesson":
        lesson = SaveLessonInput(content=note.text, context=note.source or "", project=note.project)
        record = lesson_save(call, lesson).body["lesson"]
    elif to == "action":
        action = CreateInput(title=title, description=_with_source(note), project=note.project)
        record = action_create(call, action)["action"]
    else:
        with call.write() as transaction:
            record = transaction.put(
                _event(note, named) if to == "event" else _decision(note, title)
            )
    return record


def _with_source(note: InboxNote) -> str:
    return f"{note.text}\nSource: {note.source}" if note.source else note.text


def _event(note: InboxNote, named: list[Entity]) -> Event:
    return Event(
        id=new_id("evt", note.created_at),
        entity=named[0].name if named else None,
        **note.model_dump(exclude={"id"}),
    )


def _decision(note: InboxNote, title: str) -> Decision:
    return Decision(
        id=new_id("dec", note.created_at),
        agent_id=note.agent_id,
        title=next((each.title for each in decisions_in(note.text)), title),
        rationale=_with_source(note),
        project=note.project,
        created_at=note.created_at,
        updated_at=note.created_at,
    )
