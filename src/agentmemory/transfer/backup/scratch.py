"""The folder where a backup or a restore keeps its copies, and the lock that guards it."""

import shutil
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from agentmemory.common.errors import StorageError
from agentmemory.core.extension_points import remove_copies
from agentmemory.core.workspace import Call

SCRATCH_NAME = "backup-scratch"


def backup_lock(home: Path) -> BaseFileLock:
    return FileLock(home / "backup.lock", mode=0o600)


@remove_copies
def _remove_what_a_killed_backup_left(call: Call) -> bool:
    scratch = call.settings.home / SCRATCH_NAME
    if not scratch.exists():
        return True
    try:
        with backup_lock(call.settings.home).acquire(timeout=0):
            if scratch.exists():
                shutil.rmtree(scratch)
    except Timeout:
        return False  # A backup is running, and removes it when it ends.
    except OSError as error:
        raise StorageError(f"Cannot remove {scratch}: {error.strerror}.") from error
    return True
