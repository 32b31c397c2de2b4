"""Backups in a folder, which holds only the latest.

Replacing the manifest is the commit. Each new database first lands under a name made of its
checksum, so the manifest always names files that are whole, wherever a crash falls.
"""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from agentmemory.common.errors import NotFoundError
from agentmemory.common.files import write_atomically
from agentmemory.common.home import DATABASE_NAME, database_path, stored_tenants
from agentmemory.store.snapshots import take_snapshot
from agentmemory.transfer.backup.manifest import MANIFEST_NAME, Manifest, read_manifest
from agentmemory.transfer.backup.target import Head, second_writer

_LOCK_WAIT_SECONDS = 600


class FolderTarget:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.name = str(folder)

    def head(self, scratch: Path, *, writing: bool) -> Head:
        if not (writing or self._folder.is_dir()):
            raise NotFoundError(f"There is no folder {self._folder} to restore from.")
        manifest = self._manifest()
        if manifest is None:
            notes = self._folder.glob("second-brain/**/*.md")
            names = [path.relative_to(self._folder).as_posix() for path in notes]
            return Head(None, None, stored_tenants(self._folder), names)
        return Head(manifest.id, manifest, list(manifest.tenants))

    def fetch(self, head: Head, tenant: str, scratch: Path) -> Path:
        stored, copy = database_path(self._folder, tenant), database_path(scratch, tenant)
        if head.manifest is None:
            # Someone's data folder, where the latest commits may still be in the log.
            take_snapshot(stored, copy)
            return copy
        landed = self._landing_path(head.manifest, tenant)
        copy.parent.mkdir(parents=True, exist_ok=True)
        return shutil.copyfile(landed if landed.exists() else stored, copy)

    def fetch_file(self, head: Head, name: str, scratch: Path) -> Path:
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        return shutil.copyfile(self._folder / name, scratch / name)

    def publish(self, parent: Head, manifest: Manifest, databases: Mapping[str, Path]) -> None:
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(self._folder / ".lock", timeout=_LOCK_WAIT_SECONDS, mode=0o600):
            present = self._manifest()
            if (present.id if present else None) != parent.revision:
                raise second_writer(self.name)
            self._settle()
            for tenant, database in databases.items():
                _copy_durably(database, self._landing_path(manifest, tenant))
            write_atomically(self._folder / MANIFEST_NAME, manifest.model_dump_json(indent=2))
            self._settle()

    def squash(self) -> None:
        with FileLock(self._folder / ".lock", timeout=_LOCK_WAIT_SECONDS, mode=0o600):
            self._settle()

    def _manifest(self) -> Manifest | None:
        try:
            return read_manifest(self._folder / MANIFEST_NAME)
        except FileNotFoundError:
            return None

    def _landing_path(self, manifest: Manifest, tenant: str) -> Path:
        name = f"{DATABASE_NAME}.{manifest.tenants[tenant].sha256[:16]}.new"
        return database_path(self._folder, tenant).with_name(name)

    def _settle(self) -> None:
        """Move committed files into place, and remove those of a backup that never committed."""
        if manifest := self._manifest():
            for tenant in manifest.tenants:
                landed = self._landing_path(manifest, tenant)
                if landed.exists():
                    landed.replace(database_path(self._folder, tenant))
        for place in ("", "tenants/*/"):
            for leftover in self._folder.glob(f"{place}{DATABASE_NAME}.*.new"):
                leftover.unlink()


def _copy_durably(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    destination.touch(mode=0o600)
    with source.open("rb") as reader, destination.open("wb") as writer:
        shutil.copyfileobj(reader, writer)
        writer.flush()
        os.fsync(writer.fileno())
