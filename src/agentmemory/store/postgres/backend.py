"""One tenant's schema, as `Store` uses it."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from agentmemory.store.backend import Hear, Publish
from agentmemory.store.postgres import rebuild
from agentmemory.store.postgres.audit import AuditLog
from agentmemory.store.postgres.database import Database
from agentmemory.store.postgres.indexes.vectors import VectorTable
from agentmemory.store.postgres.jobs import JobQueue
from agentmemory.store.postgres.reading import Reading
from agentmemory.store.postgres.writing import Writing
from agentmemory.store.results import Rebuilt
from agentmemory.store.row import Analyze, Change


class SharedLog:
    def __init__(self, database: Database) -> None:
        self._database, self._log = database, database.log

    @property
    def lost_track(self) -> bool:
        return self._log.lost_track

    def follow(self, hear: Hear) -> None:
        self._log.hear = hear

    def announce(self, changes: Sequence[Change], stale: Sequence[int]) -> None:
        with self._database.writing() as transaction:
            transaction.changes += changes
            transaction.stale += stale

    def start_over(self) -> None:
        with self._database.writing() as transaction:
            transaction.stale.clear()
            self._database.write("UPDATE @.changes SET mark = ~mark")

    def catch_up(self) -> None:
        if self._database.open is None:  # Else it holds the lock, and has caught up.
            self._log.catch_up()

    def recent(self, frames: int) -> AbstractContextManager[tuple[int, list[Sequence[Change]]]]:
        return self._log.recent(frames)


class PostgresBackend:
    def __init__(self, database: Database, extension_schema: str) -> None:
        self._database = database
        self.place = database.pool.place
        self.write_lock = database.write_lock
        self.shared_log = SharedLog(database)
        self.vectors = VectorTable(database, extension_schema)
        self.reading = Reading(database, self.vectors)
        self.audit = AuditLog(database)
        self.jobs = JobQueue(database)

    @contextmanager
    def writing(self, *, durable: bool) -> Iterator[Writing]:
        """Every commit is durable: PostgreSQL can crash while the server that answered lives on."""
        with self._database.writing() as transaction:
            yield Writing(self._database, transaction)

    @property
    def in_transaction(self) -> bool:
        return self._database.open is not None

    @property
    def failure(self) -> str | None:
        return self._database.pool.failure

    def meta(self, key: str) -> str | None:
        rows = self._database.rows("SELECT value FROM @.meta WHERE key = $1", (key,))
        return str(rows[0][0]) if rows else None

    def all_meta(self) -> dict[str, str]:
        return dict(self._database.rows("SELECT key, value FROM @.meta"))

    def set_meta(self, key: str, value: str) -> None:
        self._database.write(
            "INSERT INTO @.meta VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET value = $2",
            (key, value),
        )

    def size(self) -> int:
        ((size,),) = self._database.rows(
            "SELECT sum(pg_total_relation_size(c.oid)) FROM pg_class c JOIN pg_namespace n"
            " ON n.oid = c.relnamespace WHERE n.nspname = $1 AND c.relkind = 'r'",
            (self._database.schema,),
        )
        return int(size or 0)

    def rebuild_indexes(self, analyze: Analyze, publish: Publish) -> Rebuilt:
        return rebuild.rebuild_indexes(self._database, analyze)

    def clear_traces(self) -> bool:
        """Frees deleted rows to be overwritten. That is all that can be done with servers up."""
        self._database.rows("VACUUM (TRUNCATE false) @.records, @.keywords, @.vectors, @.history")
        return True

    def rewrite(self, *, give_way: bool) -> bool:
        return True

    def pack_older_rows(self) -> bool:
        """PostgreSQL compresses long values by itself."""
        return False

    def copies(self) -> list[Path]:
        return []

    def close(self) -> None:
        self.jobs.close()
