"""What this data folder remembers of its backups. The sidecar writes it and health reads it."""

import logging
from pathlib import Path

from pydantic import Field, TypeAdapter, ValidationError

from agentmemory.common.files import write_atomically
from agentmemory.store.record import Model, Timestamp
from agentmemory.store.snapshots import Position

log = logging.getLogger(__name__)

_FILE_NAME = "backup-status.json"


class Status(Model):
    last_backup_at: Timestamp | None = None
    last_checked_at: Timestamp | None = None
    last_error: str | None = None
    # Where each tenant stood in the last backup that this folder made or was restored from.
    positions: dict[str, Position] = Field(default_factory=dict)
    # The id of the last backup whose predecessors are known to be gone.
    squashed: str | None = None


_BY_TARGET = TypeAdapter(dict[str, Status])


def read_statuses(home: Path) -> dict[str, Status]:
    """Return the status of each target, the one used last at the end."""
    try:
        return _BY_TARGET.validate_json((home / _FILE_NAME).read_bytes())
    except FileNotFoundError:
        return {}
    except ValidationError:
        log.warning("%s is damaged; the next backup writes it again.", home / _FILE_NAME)
        return {}


def write_status(home: Path, target: str, status: Status) -> None:
    others = {name: each for name, each in read_statuses(home).items() if name != target}
    write_atomically(home / _FILE_NAME, _BY_TARGET.dump_json({**others, target: status}, indent=2))
