"""`backup.json`, which lies beside a backup's databases and says what they hold."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from agentmemory.common.errors import StorageError
from agentmemory.common.home import database_path
from agentmemory.store.record import Model, Timestamp
from agentmemory.store.snapshots import Position, position_of, verify

MANIFEST_NAME = "backup.json"


class Copy(Model):
    """One tenant's database in a backup."""

    sha256: str
    size: int
    position: Position


class Manifest(Model):
    format_version: Literal[1] = 1
    id: str = Field(default_factory=lambda: os.urandom(8).hex())
    created_at: Timestamp
    tenants: dict[str, Copy]
    # Backups, and their bytes, that the target has piled up since its history was squashed.
    versions: int = 1
    history_bytes: int = 0
    # Earlier backups must go. Kept here so that a crash before the squash only delays it.
    squash: bool = False


def read_manifest(path: Path) -> Manifest:
    try:
        return Manifest.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise StorageError(
            f"The backup's {MANIFEST_NAME} is damaged, or comes from a newer release. "
            "Upgrade, or delete that one file to use the databases beside it as they are."
        ) from error


def file_name(tenant: str) -> str:
    """A backup is laid out like the data folder. This also refuses a name that is no tenant's."""
    return database_path(Path(), tenant).as_posix()


def describe(database: Path) -> Copy:
    """Verify a database that nothing has open, and say what it holds."""
    verify(database)
    position = position_of(database)
    return Copy(sha256=checksum(database), size=database.stat().st_size, position=position)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def total_size(copies: Iterable[Copy]) -> int:
    return sum(copy.size for copy in copies)
