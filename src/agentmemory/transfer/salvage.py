"""Replacing a damaged database with what can still be read of it."""

import shutil
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from agentmemory.common.clock import system_clock
from agentmemory.common.errors import NotFoundError, SettingsError, StorageError
from agentmemory.common.home import database_path
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.settings import Settings
from agentmemory.store.salvage import Salvaged, copy_readable
from agentmemory.store.store import Store
from agentmemory.transfer.backup.restore import install, set_aside
from agentmemory.transfer.backup.scratch import SCRATCH_NAME, backup_lock


@dataclass(frozen=True, slots=True)
class Report:
    found: Salvaged
    # Where the damaged file now is, or None if it was left in place.
    set_aside: Path | None


def salvage(settings: Settings, tenant: str, *, dry_run: bool) -> Report:
    """The caller holds the data lock and has loaded every kind of record."""
    if settings.database_url:
        raise SettingsError(
            "Salvage reads a damaged SQLite file. Restore PostgreSQL from a backup."
        )
    path = database_path(settings.home, tenant)
    if not path.exists():
        raise NotFoundError(f"There is no {path}.")
    # A backup's scratch folder, so that a forget removes what a killed salvage leaves.
    scratch = settings.home / SCRATCH_NAME
    with backup_lock(settings.home):
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            found = copy_readable(path, copy := scratch / path.name)
            if dry_run or not found.damaged:
                return Report(found, None)
            if "kv_store" in found.damaged and not found.records:
                raise StorageError(
                    f"No record in {path} can be read, so nothing was changed. "
                    "Run `agentmemory restore --force`, or try the sqlite3 shell's .recover."
                )
            analyze = shared_analyzer(settings.language).index_terms
            with closing(Store(copy, analyze, system_clock)) as store:
                store.rebuild_indexes()
            aside = set_aside(path, "salvage")
            install(copy, path)
            return Report(found, aside)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
