"""A line of the playbook, and the user's mark on one."""

from typing import Literal

from agentmemory.store.record import Entry, Model, Record, Timestamp

Part = Literal["checks", "corrections", "requests", "files"]


class Line(Model):
    """Worked out on reading, so it is never out of step with the sessions behind it."""

    # The same for as long as the line is about the same check, error, request or file.
    id: str
    part: Part
    text: str
    sessions: int
    last_seen_at: Timestamp
    source_ids: list[str]
    # The people whose sessions showed it, if they have names.
    authors: list[str] | None = None
    state: Literal["pinned", "struck"] | None = None


class Mark(Record):
    kind = "playbook_mark"
    namespace = "mem:playbook-marks"

    project: str
    created_at: Timestamp
    # As it read when it was marked. A pinned line is told like this once its evidence has faded.
    line: Line

    def entry(self) -> Entry:
        return Entry(time=self.created_at, project=self.project, sources=self.line.source_ids)

    def without_sources(self, forgotten: frozenset[str]) -> "Mark | None":
        """A strike holds without the words that it struck."""
        if self.line.state == "pinned":
            return None
        return self.changed(line=self.line.model_copy(update={"text": "", "source_ids": []}))
