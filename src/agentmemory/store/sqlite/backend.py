"""One tenant's SQLite file, as `Store` uses it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agentmemory.store.backend import Publish
from agentmemory.store.results import Rebuilt
from agentmemory.store.row import Analyze
from agentmemory.store.sqlite import older_rows, scrub
from agentmemory.store.sqlite.audit import AuditLog
from agentmemory.store.sqlite.database import Database
from agentmemory.store.sqlite.indexes import rebuild
from agentmemory.store.sqlite.indexes.vectors import VectorTable
from agentmemory.store.sqlite.jobs import JobQueue
from agentmemory.store.sqlite.migrations import migrate
from agentmemory.store.sqlite.reading import Reading
from agentmemory.store.sqlite.writing import Writing


class SqliteBackend:
    # The data lock keeps every other process out.
    shared_log = None

    def __init__(self, path: Path) -> None:
        self.database = database = Database(path)
        try:
            migrate(database)
            scrub.remove_draft(database)
        except BaseException:
            database.close()
            raise
        self.place = str(path)
        self.write_lock = database.write_lock
        self.reading = Reading(database)
        self.audit = AuditLog(database)
        self.jobs = JobQueue(database)
        self.vectors = VectorTable(database)

    @contextmanager
    def writing(self, *, durable: bool) -> Iterator[Writing]:
        with self.database.writing(durable=durable) as connection:
            yield Writing(connection)

    @property
    def in_transaction(self) -> bool:
        return self.database.in_transaction

    @property
    def failure(self) -> str | None:
        return self.database.failure

    def meta(self, key: str) -> str | None:
        rows = self.database.rows("SELECT value FROM meta WHERE key = ?", (key,))
        return str(rows[0][0]) if rows else None

    def all_meta(self) -> dict[str, str]:
        return dict(self.database.rows("SELECT key, value FROM meta"))

    def set_meta(self, key: str, value: str) -> None:
        with self.database.writing() as connection:
            connection.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))

    def size(self) -> int:
        return self.database.size()

    def rebuild_indexes(self, analyze: Analyze, publish: Publish) -> Rebuilt:
        return rebuild.rebuild_indexes(self.database, analyze, publish)

    def clear_traces(self) -> bool:
        scrub.merge_keywords(self.database)
        return scrub.empty_log(self.database)

    def rewrite(self, *, give_way: bool) -> bool:
        database = self.database
        return scrub.rewrite_file(database, give_way=give_way) and scrub.empty_log(database)

    def pack_older_rows(self) -> bool:
        return older_rows.pack_some(self.database)

    def copies(self) -> list[Path]:
        path = self.database.path
        found = path.parent.glob(f"{path.name}.before-*")
        return sorted(each for each in found if not each.name.endswith(("-wal", "-shm")))

    def close(self) -> None:
        self.database.close()
