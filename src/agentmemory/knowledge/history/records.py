"""The stored shape of a snapshot, which is a name for a moment."""

from agentmemory.store.record import Entry, Record, Timestamp


class Snapshot(Record):
    """A name for a moment. It holds no data, since history already does."""

    kind = "snapshot"
    namespace = "mem:moments"
    shared = True

    name: str
    created_at: Timestamp

    def entry(self) -> Entry:
        return Entry(time=self.created_at, type=self.name)
