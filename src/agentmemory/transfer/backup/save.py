"""Backing up: snapshot what changed, verify it, and publish it if the last backup was our own."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agentmemory.common.clock import system_clock
from agentmemory.common.errors import ConflictError
from agentmemory.common.home import database_path, stored_tenants
from agentmemory.store.snapshots import position_of, take_snapshot
from agentmemory.transfer.backup.attempt import Attempt, attempt
from agentmemory.transfer.backup.manifest import Copy, Manifest, describe, total_size
from agentmemory.transfer.backup.target import Head, Target

# Every backup is a whole file, and the Hub keeps them all until its history is squashed.
MAX_VERSIONS = 50
MAX_HISTORY_BYTES = 5 * 2**30


@dataclass(frozen=True, slots=True)
class BackedUp:
    target: str
    # The bytes stored for each tenant that had changed.
    sizes: dict[str, int]
    found_data: bool

    def __str__(self) -> str:
        if self.sizes:
            megabytes = sum(self.sizes.values()) / 1e6
            return f"Backed up {', '.join(self.sizes)} ({megabytes:.1f} MB) to {self.target}."
        if self.found_data:
            return f"Nothing has changed since the last backup to {self.target}."
        return "Nothing is stored yet, so there is nothing to back up."


def back_up(home: Path, target: Target, *, force: bool = False) -> BackedUp:
    """With `force`, the local stores replace a backup that they do not descend from."""
    with attempt(home, target) as run:
        head = target.head(run.scratch / "remote", writing=True)
        remote = _remote_copies(run, head, force)
        local = {name: position_of(database_path(home, name)) for name in stored_tenants(home)}
        strangers = [
            name
            for name in local
            if name in remote and not run.descends_from(name, remote[name].position)
        ]
        if strangers and not force:
            raise _not_a_descendant(target, strangers)
        changed = [
            name
            for name, position in local.items()
            # Not even by force: replacing a backup with nothing is never what was meant.
            if not position.is_blank
            and (
                force
                or not head.manifest
                or name not in remote
                or remote[name].position != position
            )
        ]
        manifest = _publish(run, head, remote, changed) if changed else head.manifest
        if manifest:
            run.status.last_backup_at = manifest.created_at
            run.status.positions = {
                name: copy.position
                for name, copy in manifest.tenants.items()
                if name in changed or (name in local and name not in strangers)
            }
            if _awaits_squash(run, manifest):
                target.squash()
                run.status.squashed = manifest.id
        sizes = {name: manifest.tenants[name].size for name in changed} if manifest else {}
        return BackedUp(target.name, sizes, any(not each.is_blank for each in local.values()))


def _remote_copies(run: Attempt, head: Head, force: bool) -> Mapping[str, Copy]:
    if head.manifest:
        return head.manifest.tenants
    # Another program put these there, so only the files can say what they hold.
    replaced = stored_tenants(run.home) if force else []
    return {name: run.download(head, name)[1] for name in head.tenants if name not in replaced}


def _publish(run: Attempt, head: Head, remote: Mapping[str, Copy], changed: list[str]) -> Manifest:
    now = system_clock()
    snapshots = {name: database_path(run.scratch / "local", name) for name in changed}
    for name, snapshot in snapshots.items():
        take_snapshot(database_path(run.home, name), snapshot)
    copies = {name: describe(snapshot) for name, snapshot in snapshots.items()}
    manifest = Manifest(
        created_at=now, tenants={**remote, **copies}, history_bytes=total_size(copies.values())
    )
    last = head.manifest
    if last and not last.squash:
        manifest.versions += last.versions
        manifest.history_bytes += last.history_bytes
    erased = any(
        copy.position.last_erasure not in (None, remote[name].position.last_erasure)
        for name, copy in copies.items()
        if name in remote
    )
    manifest.squash = (
        erased
        or manifest.versions >= MAX_VERSIONS
        or manifest.history_bytes > MAX_HISTORY_BYTES
        or (last is not None and _awaits_squash(run, last))
    )
    run.target.publish(head, manifest, snapshots)
    return manifest


def _awaits_squash(run: Attempt, manifest: Manifest) -> bool:
    return manifest.squash and run.status.squashed != manifest.id


def _not_a_descendant(target: Target, tenants: list[str]) -> ConflictError:
    return ConflictError(
        f"The backup in {target.name} has writes that this store lacks "
        f"(tenant: {', '.join(tenants)}), so it was not overwritten. Either a restore failed, "
        "or another server writes there too. To keep both, run `agentmemory export FILE`, stop "
        "the server, run `agentmemory restore --force`, then `agentmemory import FILE`. "
        "To discard the backup, run `agentmemory backup --force`."
    )
