"""What a place that holds backups must offer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from agentmemory.common.errors import ConflictError
from agentmemory.transfer.backup.manifest import Manifest


@dataclass(frozen=True, slots=True)
class Head:
    """The target as it stood at one moment."""

    revision: str | None
    # None before the first backup, and beside a database that another program put there.
    manifest: Manifest | None
    tenants: list[str]
    # The files of the Python port's second brain, which it kept beside its database.
    notes: Sequence[str] = ()


class Target(Protocol):
    name: str

    def head(self, scratch: Path, *, writing: bool) -> Head:
        """Raise if the target cannot be read: that must never pass for an empty one."""

    def fetch(self, head: Head, tenant: str, scratch: Path) -> Path:
        """Copy one tenant's database into `scratch`."""

    def fetch_file(self, head: Head, name: str, scratch: Path) -> Path:
        """Copy one of `head.notes` into `scratch`."""

    def publish(self, parent: Head, manifest: Manifest, databases: Mapping[str, Path]) -> None:
        """Store these tenants' files, all or none, unless the target has moved past `parent`."""

    def squash(self) -> None:
        """Drop every backup but the latest."""


def second_writer(target: str) -> ConflictError:
    return ConflictError(
        f"Another writer changed {target} during this backup, so nothing was stored. "
        "Give each server a backup of its own."
    )
