"""Restoring: download and verify every database first, then rename each into place."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

from agentmemory.common.clock import system_clock
from agentmemory.common.errors import ConflictError, StorageError
from agentmemory.common.home import DEFAULT_TENANT, database_path
from agentmemory.store.snapshots import position_of
from agentmemory.transfer.backup.attempt import Attempt, attempt
from agentmemory.transfer.backup.manifest import Copy
from agentmemory.transfer.backup.target import Target

_COMPANIONS = ("-wal", "-shm", "-journal")


@dataclass(slots=True)
class Restored:
    target: str
    restored: list[str] = field(default_factory=list)
    up_to_date: list[str] = field(default_factory=list)
    set_aside: list[Path] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"Kept what was replaced as {path}." for path in self.set_aside]
        if self.restored:
            lines.insert(0, f"Restored {', '.join(self.restored)} from {self.target}.")
        if self.up_to_date:
            lines.append(
                f"Kept the local data of {', '.join(self.up_to_date)}, which is as new as the "
                "backup or newer. --force goes back to the backup."
            )
        return "\n".join(lines) or f"There is no backup yet in {self.target}."


def restore(home: Path, target: Target, *, force: bool = False) -> Restored:
    """Restore each tenant that has no local data. With `force`, the others too.

    The caller holds the lock on the data folder, so that no server has its files open.
    """
    result = Restored(target.name)
    with attempt(home, target) as run:
        head = target.head(run.scratch / "remote", writing=False)
        occupied = [name for name in head.tenants if _holds_data(database_path(home, name))]
        wanted = [name for name in head.tenants if force or name not in occupied]
        downloads = {
            name: run.download(head, name) for name in (wanted if head.manifest else head.tenants)
        }
        # Before the database, since the start that upgrades it also reads these.
        for note in head.notes if DEFAULT_TENANT in wanted else ():
            if not (home / note).exists():
                (home / note).parent.mkdir(parents=True, exist_ok=True)
                target.fetch_file(head, note, run.scratch / "remote").replace(home / note)
        copies = {name: copy for name, (_, copy) in downloads.items()}
        if head.manifest:
            copies |= head.manifest.tenants
        for name in wanted:
            path = database_path(home, name)
            if name in occupied:
                result.set_aside.append(set_aside(path, "restore"))
            install(downloads[name][0], path)
            result.restored.append(name)
            run.status.positions[name] = copies[name].position
        kept = [name for name in occupied if name not in wanted]
        result.up_to_date = [name for name in kept if _is_current(run, name, copies[name])]
        if differing := [name for name in kept if name not in result.up_to_date]:
            raise ConflictError(
                f"{home} already holds other data (tenant: {', '.join(differing)}), which was "
                "left as it is. `agentmemory restore --force` replaces it and keeps a copy."
                + (f" Restored {', '.join(wanted)}." if wanted else "")
            )
        if head.manifest:
            run.status.last_backup_at = head.manifest.created_at
    return result


def _holds_data(path: Path) -> bool:
    try:
        return path.exists() and not position_of(path).is_blank
    except StorageError:
        return True  # Damaged, but someone may still get data out of it.


def _is_current(run: Attempt, tenant: str, backup: Copy) -> bool:
    try:
        return run.descends_from(tenant, backup.position)
    except StorageError as error:
        raise StorageError(
            f"{error} `agentmemory restore --force` replaces it and keeps a copy."
        ) from error


def set_aside(path: Path, occasion: str) -> Path:
    moment = system_clock().strftime("%Y%m%dT%H%M%S%f")[:-3]
    aside = path.with_name(f"{path.name}.before-{occasion}-{moment}")
    for suffix in ("", *_COMPANIONS):
        part = path.with_name(path.name + suffix)
        if part.exists():
            part.rename(aside.with_name(aside.name + suffix))
    return aside


def install(download: Path, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    # SQLite would replay another database's log into this one.
    for suffix in _COMPANIONS:
        path.with_name(path.name + suffix).unlink(missing_ok=True)
    with download.open("r+b") as file:
        os.fsync(file.fileno())
    download.replace(path)
    if sys.platform != "win32":  # Windows cannot open a folder.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
