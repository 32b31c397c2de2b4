"""The stored shape of a note in the inbox."""

from agentmemory.common.text import one_line
from agentmemory.store.record import Document, Entry, Record, Timestamp


class InboxNote(Record):
    """Search finds it, and no context has it. Filing moves its text to another record."""

    kind = "inbox_note"
    namespace = "mem:inbox"
    shared = True

    text: str
    source: str | None = None
    project: str | None = None
    created_at: Timestamp

    def entry(self) -> Entry:
        return Entry(time=self.created_at, project=self.project)

    def document(self) -> Document:
        return Document(title=one_line(self.text, 80), text=self.text, importance=4)
