"""The tenants of one PostgreSQL database. The first server to need a part sets it up."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from psycopg import errors

from agentmemory.common.errors import StorageError
from agentmemory.common.home import DEFAULT_TENANT, check_tenant_name
from agentmemory.store.postgres.backend import PostgresBackend
from agentmemory.store.postgres.database import BEGIN, SETUP_LOCK, Database, lock
from agentmemory.store.postgres.migrations import migrate
from agentmemory.store.postgres.pool import Connection, Pool

_OLDEST_POSTGRESQL, _OLDEST_PGVECTOR = 14, (0, 7)
_LONGEST_NAME = 63
# A tenant is `kept` once something is stored in it. Until then it counts as not there.
_REGISTER = """
CREATE SCHEMA IF NOT EXISTS agentmemory;
CREATE TABLE agentmemory.tenants (
    number integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text COLLATE "C" NOT NULL UNIQUE, kept boolean NOT NULL)
"""
_PGVECTOR = (
    "SELECT extnamespace::regnamespace::text, extversion FROM pg_extension WHERE extname = 'vector'"
)


def schema_of(tenant: str) -> str:
    check_tenant_name(tenant)
    name = f"agentmemory_{tenant}"
    if len(name) < _LONGEST_NAME:
        return name
    return name[: _LONGEST_NAME - 16] + hashlib.sha256(tenant.encode()).hexdigest()[:16]


class PostgresTenants:
    def __init__(self, url: str) -> None:
        self._pool = Pool(url)
        self.place = self._pool.place
        try:
            with self._setting_up() as connection:
                self._check_server(connection)
                self._extension_schema = self._find_pgvector(connection)
                register = connection.execute("SELECT to_regclass('agentmemory.tenants')")
                if register.fetchall() == [(None,)]:
                    connection.execute(_REGISTER, prepare=False)
        except BaseException:
            self._pool.close()
            raise

    def names(self) -> list[str]:
        rows = self._pool.rows(
            "SELECT name FROM agentmemory.tenants WHERE kept ORDER BY name != $1, name",
            (DEFAULT_TENANT,),
        )
        return [name for (name,) in rows]

    def exists(self, name: str) -> bool:
        check_tenant_name(name)
        sql = "SELECT 1 FROM agentmemory.tenants WHERE name = $1 AND kept"
        return bool(self._pool.rows(sql, (name,)))

    def open(self, name: str) -> PostgresBackend:
        schema = schema_of(name)
        with self._setting_up() as connection:
            connection.execute(
                "INSERT INTO agentmemory.tenants (name, kept) SELECT $1::text, $2"
                " WHERE NOT EXISTS (SELECT FROM agentmemory.tenants WHERE name = $1)",
                (name, name == DEFAULT_TENANT),
            )
            ((number, is_kept),) = connection.execute(
                "SELECT number, kept FROM agentmemory.tenants WHERE name = $1", (name,)
            )
            migrate(connection, schema, self.place)
        database = Database(self._pool, schema, number, is_kept=is_kept)
        return PostgresBackend(database, self._extension_schema)

    def remove_unused(self, name: str) -> None:
        """It stays, unlisted: another server may be about to make its first write."""

    def check(self) -> None:
        ((is_standby,),) = self._pool.rows("SELECT pg_is_in_recovery()")
        if is_standby:
            raise StorageError(f"{self.place} is a standby, and takes no writes.")

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _setting_up(self) -> Iterator[Connection]:
        with self._pool.connection(BEGIN, lock(SETUP_LOCK, 0)) as (connection, _):
            yield connection
            connection.execute("COMMIT")

    def _check_server(self, connection: Connection) -> None:
        if connection.info.server_version < _OLDEST_POSTGRESQL * 10_000:
            raise StorageError(
                f"{self.place} is too old. Use PostgreSQL {_OLDEST_POSTGRESQL} or later."
            )
        if connection.info.parameter_status("server_encoding") != "UTF8":
            raise StorageError(
                f"{self.place} does not store UTF-8. Create the database with ENCODING 'UTF8'."
            )

    def _find_pgvector(self, connection: Connection) -> str:
        """Return the schema that its functions are in."""
        if not connection.execute(_PGVECTOR).fetchall():
            try:
                connection.execute("CREATE EXTENSION vector", prepare=False)
            except (errors.FeatureNotSupported, errors.UndefinedFile):
                raise StorageError(
                    f"{self.place} lacks pgvector. Install it on the database's machine, from "
                    "a package such as postgresql-17-pgvector, or use the pgvector/pgvector image."
                ) from None
            except errors.InsufficientPrivilege:
                raise StorageError(
                    f"This user may not turn on pgvector in {self.place}. "
                    "As a superuser, run there: CREATE EXTENSION vector;"
                ) from None
        ((schema, version),) = connection.execute(_PGVECTOR)
        if tuple(map(int, version.split(".")[:2])) < _OLDEST_PGVECTOR:
            raise StorageError(
                f"pgvector {version} in {self.place} is too old. Install 0.7 or later, "
                "then run there: ALTER EXTENSION vector UPDATE;"
            )
        return str(schema)
