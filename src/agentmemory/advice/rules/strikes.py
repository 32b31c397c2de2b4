"""The user's word that a saved sentence is to stop nothing, though its record stays."""

from agentmemory.store.record import Entry, Record, Timestamp


class Strike(Record):
    kind = "rule_strike"
    namespace = "mem:rule-strikes"
    shared = True

    # The memory, lesson or slot that holds the sentence.
    record_id: str
    project: str | None = None
    created_at: Timestamp

    def entry(self) -> Entry:
        return Entry(time=self.created_at, project=self.project, sources=[self.record_id])
