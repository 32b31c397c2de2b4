"""What `Store` needs of a database. Each kind of database has a folder that provides it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import Protocol

from agentmemory.common.errors import StorageError
from agentmemory.store.query import Grouping, Selection
from agentmemory.store.results import AuditEntry, Claim, JobCounts, Key, Keywords, Presence, Rebuilt
from agentmemory.store.row import Analyze, Change, Located, Row

Publish = Callable[[Sequence[Change]], None]
# Takes a commit's changes, and the seqs of records that were hidden or got a vector.
Hear = Callable[[Sequence[Change], Sequence[int]], None]


class Reading(Protocol):
    """The queries behind `Reader`, which describes them. Times are in milliseconds.

    In the thread that has a transaction open, they see its changes.
    """

    def by_id(self, record_id: str, hidden: bool) -> list[tuple[str, str, str]]:
        """The kind, owner and value of each record with this id."""

    def values(self, selection: Selection) -> list[tuple[int, str, str]]:
        """The seq, kind and value of each match, in order."""

    def seqs(self, selection: Selection) -> list[int]: ...
    def keys(self, selection: Selection) -> list[Key]: ...
    def count(self, selection: Selection) -> int: ...

    def groups(self, selection: Selection, by: Grouping) -> list[tuple[str | None, int, int]]:
        """Each group's name, count and latest time."""

    def tag_counts(self, selection: Selection, prefix: str) -> list[tuple[str, int, int]]: ...
    def file_counts(self, selection: Selection) -> dict[str, int]: ...

    def versions(self, kind: str, record_id: str) -> list[tuple[str, int, str]]:
        """Each earlier value, and when and by whom it was replaced."""

    def replaced(self, kind: str | None, after: int, until: int | None) -> list[str]:
        """The ids of records that got a new version in that time."""

    def seqs_with_versions(self, selection: Selection) -> list[int]: ...
    def forgotten_at(self, kind: str, record_id: str) -> int | None: ...
    def forgotten_among(self, ids: Sequence[str]) -> frozenset[str]: ...
    def presence(self, kind: str, ids: Sequence[str], tags: Sequence[str]) -> Presence: ...
    def tombstones(self) -> Iterator[tuple[str, str, int]]: ...
    def hidden_seqs(self, limit: int) -> list[int]: ...
    def hidden_total(self) -> int: ...
    def last_seq(self) -> int: ...
    def keywords(self, seqs: Sequence[int]) -> list[Keywords]: ...
    def match(self, selection: Selection, terms: Sequence[str], limit: int) -> dict[int, float]: ...
    def likely(self, selection: Selection, terms: Sequence[str], limit: int) -> list[int]: ...
    def nearest(self, selection: Selection, model: str, vector: bytes, limit: int) -> list[int]: ...
    def some(self, selection: Selection, limit: int) -> list[int]: ...
    def timed(self, selection: Selection) -> Iterator[list[tuple[int, int]]]: ...
    def unembedded(self, selection: Selection, model: str) -> list[int]: ...

    def damage(self, finding: str) -> StorageError:
        """Note that what is stored is damaged, and return the error to raise."""


class Writing(Protocol):
    """The statements behind one `Transaction`. Times are in milliseconds."""

    def locate(self, kind: str, record_id: str) -> Located | None: ...
    def value(self, located: Located) -> str: ...

    def insert(self, row: Row) -> int:
        """Store a record whose id is not in use, drop its tombstone, and return its seq."""

    def append(self, rows: Sequence[Row]) -> list[int]:
        """Like `insert` for each, in order, where none has a tombstone."""

    def last_issued(self) -> int:
        """The highest seq ever given, though its record may be gone."""

    def continue_after(self, seq: int) -> None:
        """Give the next record the seq after this one, which is none lower than any in use."""

    def update(self, located: Located, row: Row) -> bool:
        """Return whether its terms changed. If so its vector goes: that describes other text."""

    def remove(self, located: Located) -> None: ...
    def hide(self, seqs: Collection[int], at: int) -> None: ...
    def mark_forgotten(self, kind: str, record_id: str, at: int) -> None: ...
    def add_version(self, kind: str, record_id: str, value: str, at: int, agent: str) -> None: ...
    def drop_versions(self, kind: str, record_id: str) -> None: ...
    def enqueue(self, name: str, key: str, run_at: datetime) -> None: ...
    def audit(
        self, now: datetime, agent: str, operation: str, ids: Sequence[str], author: str | None
    ) -> None: ...


class AuditLog(Protocol):
    def write_count(self) -> int:
        """A number that grows with every commit that changes a record, and with nothing else."""

    def last_write(self) -> datetime | None: ...

    def page(
        self,
        *,
        operation: str | None,
        agent_id: str | None,
        limit: int,
        offset: int,
        without: Sequence[str] = (),
        author: str | None = None,
    ) -> list[AuditEntry]:
        """Return entries, newest first, leaving out the operations named in `without`."""

    def after(self, number: int, limit: int) -> list[AuditEntry]:
        """Return the entries that follow this one, oldest first."""

    def drop_before(self, moment: datetime) -> int: ...


class JobQueue(Protocol):
    """Jobs as rows. One stays until it is done, so a crash only repeats it."""

    def recover(self, recurring: dict[str, datetime]) -> None:
        """At start: free a dead process's jobs, retry failures, add missing schedules."""

    def claim(self, names: Sequence[str], now: datetime, until: datetime) -> Claim | None: ...
    def finish(self, claim: Claim, next_run: datetime | None) -> None: ...
    def fail(self, claim: Claim, error: str, retry_at: datetime | None) -> None: ...

    def counts(self, now: datetime) -> JobCounts:
        """`pending` jobs are due or running; `retrying` ones failed and will try again."""

    def queued(self, name: str | None = None) -> list[tuple[str, str, datetime]]:
        """The name, key and time of each job, or of those of one name."""


class VectorTable(Protocol):
    """Embeddings, a signed byte to a dimension, each with the model that made it."""

    def read(self, model: str, seqs: Sequence[int]) -> dict[int, bytes]: ...
    def models(self) -> list[str]: ...
    def holds_any_from(self, vendor: str) -> bool: ...

    def write(self, model: str, vectors: Mapping[int, bytes]) -> None:
        """Store vectors in place of any from another model."""


class SharedLog(Protocol):
    """The commits of all the servers that share a database."""

    @property
    def lost_track(self) -> bool:
        """Whether this server missed some for good, so that all it holds in memory is suspect."""

    def follow(self, hear: Hear) -> None:
        """Have each commit passed on once and in order, this server's too."""

    def announce(self, changes: Sequence[Change], stale: Sequence[int]) -> None:
        """Add to what the open transaction will be known by."""

    def start_over(self) -> None:
        """Have other servers open the tenant again: the open transaction has too much to tell."""

    def catch_up(self) -> None: ...
    def recent(self, frames: int) -> AbstractContextManager[tuple[int, list[Sequence[Change]]]]: ...


class Backend(Protocol):
    """One tenant's database. `Store` describes what it passes on."""

    @property
    def place(self) -> str: ...
    @property
    def shared_log(self) -> SharedLog | None: ...
    @property
    def reading(self) -> Reading: ...
    @property
    def audit(self) -> AuditLog: ...
    @property
    def jobs(self) -> JobQueue: ...
    @property
    def vectors(self) -> VectorTable: ...

    @property
    def write_lock(self) -> AbstractContextManager[None]:
        """Held by the one thread of this process that writes, until listeners have heard."""

    def writing(self, *, durable: bool) -> AbstractContextManager[Writing]: ...

    @property
    def in_transaction(self) -> bool: ...
    @property
    def failure(self) -> str | None: ...

    def meta(self, key: str) -> str | None: ...
    def all_meta(self) -> dict[str, str]: ...
    def set_meta(self, key: str, value: str) -> None: ...
    def size(self) -> int: ...
    def rebuild_indexes(self, analyze: Analyze, publish: Publish) -> Rebuilt: ...
    def clear_traces(self) -> bool: ...
    def rewrite(self, *, give_way: bool) -> bool: ...
    def pack_older_rows(self) -> bool: ...
    def copies(self) -> list[Path]: ...
    def close(self) -> None: ...
