"""Keeps memories in step with the note files that an agent writes for itself.

Such notes reach only that agent. As memories they reach every agent in the project.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher

from agentmemory.capture.records import Observation
from agentmemory.common.clock import EPOCH
from agentmemory.common.errors import InvalidInputError
from agentmemory.common.text import one_line, shorten
from agentmemory.core.extension_points import after_agent_note
from agentmemory.core.workspace import Call
from agentmemory.knowledge.derived import withdraw_insights
from agentmemory.knowledge.memories.api import successor, supersede, title_from
from agentmemory.knowledge.memories.records import Memory, content_tag, origin_tag
from agentmemory.store.query import ALL_STATES, SEARCHABLE, Query
from agentmemory.store.record import new_id, short_hash
from agentmemory.transfer.markdown.front_matter import split_front_matter
from agentmemory.transfer.markdown.notes import split_notes
from agentmemory.transfer.markdown.page import Page
from agentmemory.transfer.markdown.sources import body_of, note_page

_MOST_CHARACTERS = 16_000
_MOST_NOTES = 100
# A line of an index, which only points to another of the files.
_POINTER = re.compile(r"(?:[^\[\]\n]{0,80}: )?\[[^\]\n]+\]\([^():\n]+\.md\)")
_OPENS_WITH_FIELDS = re.compile(r"(?s)---\n(?:name|description):.*?\n---\n")
_ABOUT_THE_USER = ("user", "feedback")
# Of their words, for a new note to count as a rewrite of one that left the file.
_ALIKE = 0.5


@after_agent_note
def keep_in_step(call: Call, written: Observation, source: str, text: str) -> None:
    """Add, rewrite and retire the file's memories so that they say what it now says."""
    source = one_line(source, 120)
    from_the_file = Query(project=written.project, tags=[origin_tag(source)], states=ALL_STATES)
    stored = call.records.stream(Memory, from_the_file)
    place = (source, written.project, written.agent_id)
    known = {
        each.id: each for each in stored if (each.source, each.project, each.agent_id) == place
    }
    if any((each.confirmed_at or EPOCH) > written.timestamp for each in known.values()):
        return  # An import came upon an older state of the file.
    pages = {page.content: page for page in _pages(source, text)}
    left_the_file = []
    with call.write() as transaction:
        for memory in (each for each in known.values() if each.is_latest):
            if pages.pop(_as_written(memory, known), None):
                transaction.put(memory.changed(confirmed_at=written.timestamp), minor=True)
            else:
                left_the_file.append(memory)
        for page in pages.values():
            only_note = len(pages) == len(left_the_file) == 1 and page.title is not None
            old = left_the_file[0] if only_note else _most_alike(page, left_the_file)
            if _store(call, written, page, old) and old:
                left_the_file.remove(old)
        for memory in left_the_file:
            retired = memory.changed(is_latest=False, confirmed_at=written.timestamp)
            transaction.put(retired.changed(updated_at=call.now))
            withdraw_insights(call, memory.id)


def _pages(source: str, text: str) -> Iterator[Page]:
    """A file with front matter is one note. Any other is a list of them."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if opening := _OPENS_WITH_FIELDS.match(text):
        fields = {}
        with suppress(InvalidInputError):  # Models write YAML loosely, and the note is in the body.
            fields = split_front_matter(text)[0]
        nested = fields.get("metadata")
        kind = nested.get("type") if isinstance(nested, dict) else fields.get("type")
        title = one_line(str(fields.get("description") or ""), 120)
        if body := shorten(text[opening.end() :].strip() or title, _MOST_CHARACTERS):
            about = "preference" if kind in _ABOUT_THE_USER else "fact"
            yield Page(content=body, title=title or title_from(body), type=about, source=source)
        return
    for note in split_notes(body_of(shorten(text, _MOST_CHARACTERS)))[:_MOST_NOTES]:
        if not _POINTER.match(note.text):
            yield note_page(note, source).model_copy(update={"source": source})


def _as_written(memory: Memory, known: dict[str, Memory]) -> str:
    """The text that the file gave it. A correction made here holds until the file's changes."""
    while (parent := known.get(memory.parent_id or "")) and (
        parent.source_observation_ids == memory.source_observation_ids
        and parent.version < memory.version
    ):
        memory = parent
    return memory.content


def _most_alike(page: Page, memories: list[Memory]) -> Memory | None:
    def likeness(memory: Memory) -> float:
        return SequenceMatcher(None, memory.content.split(), page.content.split()).quick_ratio()

    best = max(memories, key=likeness, default=None)
    return best if best and likeness(best) >= _ALIKE else None


def _store(call: Call, written: Observation, page: Page, old: Memory | None) -> bool:
    """Return False for a text that was forgotten, or that the project already holds."""
    tag = content_tag(page.content)
    # As in an import of Markdown, the id follows from the text, so a forgotten note is known again.
    memory_id = new_id("mem", EPOCH, short_hash(written.project, written.agent_id, tag)[:12])
    same_text = Query(project=written.project, tags=[tag], states=SEARCHABLE)
    if call.records.forgotten_at(Memory, memory_id) or call.records.count(Memory, same_text):
        return False
    if call.workspace.store.records.get(Memory, memory_id):
        memory_id = new_id("mem", call.now)  # The file went back to an earlier wording.
    fields = {
        "id": memory_id,
        "created_at": written.timestamp,
        "updated_at": call.now,
        "confirmed_at": written.timestamp,
        "type": page.type,
        "title": page.title or title_from(page.content),
        "content": page.content,
        "concepts": page.concepts,
        "source": page.source,
        "project": written.project,
        "agent_id": written.agent_id,
        "session_ids": [written.session_id],
        "source_observation_ids": [written.id],
    }
    with call.write() as transaction:
        if old:
            supersede(
                call, successor(call, old).changed(**fields, deliberate=None), [old], evolved=True
            )
        else:
            transaction.put(Memory.model_validate(fields))
    return True
