"""Named, forward-only changes to the database. A released migration is never edited."""

import sqlite3
from contextlib import closing

from agentmemory.common.clock import system_clock, to_millis
from agentmemory.common.errors import StorageError
from agentmemory.store.sqlite import tally_schema
from agentmemory.store.sqlite.database import Database

# FTS5 must take each of the analyzer's terms as one token, so only a space separates.
_TOKEN_CHARACTERS = "''!#$%&()*+,-./:;<=>?@[\\]^_`{|}~"

_FIRST_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS kv_store (
        scope TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (scope, key))""",
    """CREATE TABLE IF NOT EXISTS audit_log (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        ts INTEGER NOT NULL, agent_id TEXT NOT NULL, message TEXT NOT NULL)""",
    """CREATE TABLE history (
        number INTEGER PRIMARY KEY, kind TEXT NOT NULL, id TEXT NOT NULL, value TEXT NOT NULL,
        replaced_at INTEGER NOT NULL, replaced_by TEXT NOT NULL)""",
    "CREATE INDEX history_by_record ON history (id, kind)",
    "CREATE INDEX history_by_time ON history (replaced_at)",
    """CREATE TABLE tombstones (
        kind TEXT NOT NULL, id TEXT NOT NULL, deleted_at INTEGER NOT NULL,
        PRIMARY KEY (id, kind)) WITHOUT ROWID""",
    """CREATE TABLE jobs (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, key TEXT NOT NULL,
        run_at INTEGER NOT NULL, leased_until INTEGER, attempts INTEGER NOT NULL DEFAULT 0,
        requests INTEGER NOT NULL DEFAULT 1, failed INTEGER NOT NULL DEFAULT 0, last_error TEXT,
        UNIQUE (name, key))""",
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    # AUTOINCREMENT: in-memory indexes go by seq, so a forgotten record's must not come back.
    """CREATE TABLE catalog (
        seq INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, id TEXT NOT NULL,
        scope TEXT NOT NULL, key TEXT NOT NULL, project TEXT NOT NULL, agent_id TEXT NOT NULL,
        session_id TEXT, type TEXT, status TEXT, rank REAL NOT NULL, state INTEGER NOT NULL,
        time INTEGER NOT NULL, expires_at INTEGER)""",
    "CREATE UNIQUE INDEX catalog_by_id ON catalog (id, kind)",
    "CREATE INDEX catalog_by_time ON catalog (kind, time, seq, state, agent_id)",
    """CREATE INDEX catalog_by_project ON catalog (
        kind, project, time, seq, state, agent_id, status, type, rank)""",
    """CREATE INDEX catalog_by_session ON catalog (session_id, kind, time)
        WHERE session_id IS NOT NULL""",
    "CREATE INDEX catalog_by_expiry ON catalog (expires_at) WHERE expires_at IS NOT NULL",
    """CREATE TABLE tags (
        tag TEXT NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (tag, seq)) WITHOUT ROWID""",
    "CREATE INDEX tags_by_record ON tags (seq)",
    f"""CREATE VIRTUAL TABLE keywords USING fts5(
        terms, tokenize = "ascii tokenchars '{_TOKEN_CHARACTERS}'")""",
    """CREATE TABLE vectors (
        seq INTEGER NOT NULL, model TEXT NOT NULL, vector BLOB NOT NULL,
        PRIMARY KEY (seq, model))""",
)

# Records that are forgotten, and hidden from every reader, but whose rows are not yet deleted.
_ERASURES = ("CREATE TABLE erasures (seq INTEGER PRIMARY KEY, forgotten_at INTEGER NOT NULL)",)

# A value that begins `{"$rest":7,` owns row 7 of `packed`.
_REST_OF = """CASE WHEN substr(ROW.value, 1, 9) = '{"$rest":'
    THEN CAST(substr(ROW.value, 10, 20) AS INTEGER) END"""
_OLD_REST, _NEW_REST = _REST_OF.replace("ROW", "old"), _REST_OF.replace("ROW", "new")
_DROP_REST = f"BEGIN DELETE FROM packed WHERE number = {_OLD_REST}; END"
# Has a job compress the rows that are there already.
QUEUE_PACKING = (
    "INSERT OR REPLACE INTO meta SELECT 'packed_until', '0' FROM catalog LIMIT 1",
    """INSERT OR IGNORE INTO jobs (name, key, run_at)
        SELECT 'pack_older_records', '', 0 FROM catalog LIMIT 1""",
)
_PACKING = (
    "CREATE TABLE packed (number INTEGER PRIMARY KEY, rest BLOB NOT NULL)",
    f"CREATE TRIGGER value_delete AFTER DELETE ON kv_store {_DROP_REST}",
    f"""CREATE TRIGGER value_update AFTER UPDATE OF value ON kv_store
        WHEN {_NEW_REST} IS NOT {_OLD_REST} {_DROP_REST}""",
    "CREATE TABLE terms (seq INTEGER PRIMARY KEY, terms BLOB NOT NULL)",
    f"""CREATE VIRTUAL TABLE term_index USING fts5(
        terms, content = '', tokenize = "ascii tokenchars '{_TOKEN_CHARACTERS}'")""",
    *QUEUE_PACKING,
)

MIGRATIONS: dict[str, tuple[str, ...]] = {
    "0001_first_schema": _FIRST_SCHEMA,
    "0002_erasures": _ERASURES,
    "0003_tallies": tally_schema.STATEMENTS,
    "0004_packing": _PACKING,
    "0005_authors": ("ALTER TABLE audit_log ADD COLUMN author TEXT",),
}
# These change nothing that is stored, and a copy would only keep text that is forgotten later.
_NEED_NO_COPY = {"0002_erasures", "0003_tallies", "0004_packing", "0005_authors"}


def migrate(database: Database) -> None:
    """Apply what is missing, each step with its record, after copying a file that holds data."""
    tables = {name for (name,) in database.rows("SELECT name FROM sqlite_master")}
    applied = set()
    if "migrations" in tables:
        applied = {name for (name,) in database.rows("SELECT name FROM migrations")}
    if unknown := applied - MIGRATIONS.keys():
        raise StorageError(
            f"{database.path} was written by a newer release (migration {max(unknown)}). "
            "Upgrade agentmemory-python to open it."
        )
    pending = [name for name in MIGRATIONS if name not in applied]
    if tables and not _NEED_NO_COPY.issuperset(pending):
        _copy_before(database, pending[0])
    for name in pending:
        with database.writing(durable=True) as connection:
            connection.execute(
                "CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY, applied_at INTEGER)"
            )
            for statement in MIGRATIONS[name]:
                connection.execute(statement)
            connection.execute(
                "INSERT INTO migrations VALUES (?, ?)", (name, to_millis(system_clock()))
            )


def _copy_before(database: Database, migration: str) -> None:
    copy = database.path.with_name(f"{database.path.name}.before-{migration}")
    draft = copy.with_name(copy.name + ".tmp")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    with database.exclusive() as source, closing(sqlite3.connect(draft)) as target:
        source.backup(target)
    draft.replace(copy)
