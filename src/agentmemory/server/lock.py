"""The lock that gives one process at a time the data folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from agentmemory.agents import relay
from agentmemory.common.errors import BusyError, StorageError
from agentmemory.common.home import SERVER_ADDRESS_NAME, SERVER_PID_NAME


@contextmanager
def data_lock(home: Path, wait_seconds: float = 0) -> Iterator[None]:
    try:
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        lock = FileLock(home / "agentmemory.lock", mode=0o600, thread_local=False)
        lock.acquire(timeout=wait_seconds)
    except Timeout:
        raise BusyError(
            f"Another agentmemory process is using {home}. "
            "Stop it with `agentmemory stop`, or set AGENTMEMORY_HOME."
        ) from None
    except OSError as error:
        raise StorageError(f"Cannot use {home} as the data folder: {error.strerror}.") from error
    try:
        # Holding the lock proves that any notes here were left by a server that died.
        _clear_server_notes(home)
        yield
    finally:
        _clear_server_notes(home)
        lock.release()


def _clear_server_notes(home: Path) -> None:
    for name in (SERVER_ADDRESS_NAME, SERVER_PID_NAME, relay.NOTE_NAME):
        (home / name).unlink(missing_ok=True)
