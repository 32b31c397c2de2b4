"""Moving every tenant between the data folder and PostgreSQL. The source is left as it was."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from agentmemory.common.clock import system_clock
from agentmemory.common.errors import ConflictError, NotFoundError, SettingsError
from agentmemory.common.home import database_path
from agentmemory.settings import Settings
from agentmemory.store.copying import copy_tenant
from agentmemory.store.tenants import FolderTenants, TenantStores, open_tenant_stores


class Moved(NamedTuple):
    tenant: str
    counts: Counter[str]
    # The file that the data folder had for this tenant.
    set_aside: Path | None = None
    # Rows of the Python port that no upgrade could convert. They stay in the file.
    left: int = 0


def move_to_postgres(settings: Settings) -> Iterator[Moved]:
    """The caller holds the data lock and has loaded every kind of record."""
    folder = FolderTenants(settings.home)
    if not folder.names():
        raise NotFoundError(f"{settings.home} holds no database.")
    with closing(_postgres(settings)) as postgres:
        for tenant in folder.names():
            try:
                counts = _copy(folder, postgres, tenant)
            except ConflictError as error:
                raise ConflictError(
                    f"Tenant {tenant}: {error} To merge, use `agentmemory export` and `import`."
                ) from None
            yield Moved(tenant, counts, left=folder.unconverted_rows(tenant))


def move_to_folder(settings: Settings, *, replace: bool) -> Iterator[Moved]:
    folder = FolderTenants(settings.home)
    with closing(_postgres(settings)) as postgres:
        if not postgres.names():
            raise NotFoundError(f"{postgres.place} holds no store.")
        for tenant in postgres.names():
            try:
                yield Moved(tenant, _copy(postgres, folder, tenant))
            except ConflictError as error:
                if not replace:
                    raise ConflictError(f"{error} Pass --replace to set it aside.") from None
                path = database_path(settings.home, tenant)
                aside = path.with_name(f"{path.name}.before-move-{system_clock():%Y%m%d%H%M%S}")
                path.rename(aside)
                yield Moved(tenant, _copy(postgres, folder, tenant), aside)


def _postgres(settings: Settings) -> TenantStores:
    if settings.database_url is None:
        raise SettingsError("Set AGENTMEMORY_DATABASE_URL to the PostgreSQL database.")
    return open_tenant_stores(settings.home, settings.database_url.get_secret_value())


def _copy(source: TenantStores, target: TenantStores, tenant: str) -> Counter[str]:
    with closing(source.open(tenant)) as reading, closing(target.open(tenant)) as writing:
        return copy_tenant(reading, writing)
