"""What a backup and a restore share: the target, a scratch folder, and a record of the result."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import Timeout

from agentmemory.common.clock import system_clock
from agentmemory.common.errors import AgentMemoryError, BusyError, SettingsError, StorageError
from agentmemory.common.home import database_path
from agentmemory.common.redaction import redact
from agentmemory.settings import Settings
from agentmemory.store.snapshots import Position, has_passed
from agentmemory.transfer.backup.folder import FolderTarget
from agentmemory.transfer.backup.hub import HubTarget
from agentmemory.transfer.backup.manifest import Copy, checksum, describe, file_name
from agentmemory.transfer.backup.scratch import SCRATCH_NAME, backup_lock
from agentmemory.transfer.backup.status import Status, read_statuses, write_status
from agentmemory.transfer.backup.target import Head, Target

_LOCK_WAIT_SECONDS = 600
POSTGRESQL_BACKUP = "Back PostgreSQL up with pg_dump, or with your provider's own backups."


def configured_target(settings: Settings) -> Target | None:
    if settings.backup_dir:
        return FolderTarget(settings.backup_dir.expanduser().resolve())
    if settings.dataset_repo:
        token = settings.hf_token.get_secret_value() if settings.hf_token else None
        return HubTarget(settings.dataset_repo, token, settings.hf_endpoint)
    return None


def choose_target(settings: Settings, folder: Path | None) -> Target:
    if settings.database_url:
        raise SettingsError(f"This works on the data folder's files. {POSTGRESQL_BACKUP}")
    target = FolderTarget(folder.expanduser().resolve()) if folder else configured_target(settings)
    if target is None:
        raise SettingsError(
            "No backup is configured. Set AGENTMEMORY_DATASET_REPO and HF_TOKEN, "
            "or AGENTMEMORY_BACKUP_DIR, or name a folder."
        )
    if target.name == str(settings.home.resolve()):
        raise SettingsError(f"{target.name} is the data folder itself. Name another folder.")
    return target


@dataclass(frozen=True, slots=True)
class Attempt:
    home: Path
    target: Target
    status: Status
    scratch: Path

    def download(self, head: Head, tenant: str) -> tuple[Path, Copy]:
        """Fetch one tenant's database and prove that it is whole."""
        path = self.target.fetch(head, tenant, self.scratch / "remote")
        path.chmod(0o600)
        try:
            if head.manifest and checksum(path) != head.manifest.tenants[tenant].sha256:
                raise StorageError("It does not match the checksum in backup.json.")
            return path, describe(path)
        except StorageError as error:
            raise StorageError(
                f"{file_name(tenant)} from {self.target.name} is not usable, so nothing was "
                f"changed. {error} Try again, or go back to an earlier backup."
            ) from error

    def descends_from(self, tenant: str, backup: Position) -> bool:
        """Whether the local store has had every write that the backup has."""
        passed = has_passed(database_path(self.home, tenant), backup)
        return self.status.positions.get(tenant) == backup if passed is None else passed


@contextmanager
def attempt(home: Path, target: Target) -> Iterator[Attempt]:
    """Run one backup or restore at a time, and leave its outcome for health to show."""
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    lock = backup_lock(home)
    try:
        lock.acquire(timeout=_LOCK_WAIT_SECONDS)
    except Timeout:
        raise BusyError(f"Another backup or restore of {home} is still running.") from None
    # Beside the databases, so that a restore is a rename. A killed attempt may have left one.
    scratch = home / SCRATCH_NAME
    status = read_statuses(home).get(target.name, Status())
    try:
        try:
            with suppress(FileNotFoundError):
                shutil.rmtree(scratch)
            scratch.mkdir(mode=0o700)
            yield Attempt(home, target, status, scratch)
        except OSError as error:
            raise StorageError(f"Cannot copy to or from {target.name}: {error}.") from error
        status.last_error = None
    except AgentMemoryError as error:
        status.last_error = redact(str(error))
        raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        status.last_checked_at = system_clock()
        try:
            write_status(home, target.name, status)
        finally:
            lock.release()
