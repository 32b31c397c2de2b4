"""Where the tenants' stores are: files in the data folder, or schemas in PostgreSQL."""

from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from agentmemory.common.errors import SettingsError
from agentmemory.common.home import database_path, stored_tenants
from agentmemory.store.backend import Backend
from agentmemory.store.sqlite.backend import SqliteBackend
from agentmemory.store.sqlite.foreign_rows import ForeignRows


class TenantStores(Protocol):
    @property
    def place(self) -> str:
        """Where they are, in words that are safe to show."""

    def names(self) -> list[str]:
        """The default tenant comes first."""

    def exists(self, name: str) -> bool: ...

    def open(self, name: str) -> Backend:
        """Create it if need be."""

    def remove_unused(self, name: str) -> None:
        """Undo the creation of a tenant in which nothing was stored. It must be closed."""

    def check(self) -> None:
        """Raise `StorageError` if the database is out of reach."""

    def close(self) -> None: ...


class FolderTenants:
    def __init__(self, home: Path) -> None:
        self._home = home
        self.place = str(home)

    def names(self) -> list[str]:
        return stored_tenants(self._home)

    def exists(self, name: str) -> bool:
        return database_path(self._home, name).exists()

    def open(self, name: str) -> SqliteBackend:
        return SqliteBackend(database_path(self._home, name))

    def remove_unused(self, name: str) -> None:
        path = database_path(self._home, name)
        path.unlink()
        with suppress(OSError):  # They hold something else.
            path.parent.rmdir()
            path.parent.parent.rmdir()

    def unconverted_rows(self, name: str) -> int:
        with closing(self.open(name)) as backend:
            return len(ForeignRows(backend.database).unconverted())

    def check(self) -> None:
        """A file is always in reach. Its faults show in `Store.failure`."""

    def close(self) -> None:
        """Each store holds its own file."""


def open_tenant_stores(home: Path, database_url: str | None) -> TenantStores:
    if database_url is None:
        return FolderTenants(home)
    if find_spec("psycopg") is None:
        raise SettingsError(
            "AGENTMEMORY_DATABASE_URL needs the PostgreSQL driver. "
            "Install this package again with its `postgres` extra."
        )
    from agentmemory.store.postgres.tenants import PostgresTenants

    return PostgresTenants(database_url)
