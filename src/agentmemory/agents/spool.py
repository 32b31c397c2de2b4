"""Holds hook events until the server can take them.

Each event is one private file, so hooks that run side by side need no lock. An event leaves only
after the server has accepted it; the server drops one that arrives twice.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from agentmemory.client.address import ServerAddress
from agentmemory.common.clock import system_clock, to_iso
from agentmemory.common.files import write_atomically
from agentmemory.common.home import DEFAULT_TENANT

MAX_EVENTS = 5_000
MAX_BYTES = 32 * 1024 * 1024


class SpoolState(NamedTuple):
    waiting: int
    dropped: int
    last_error: str | None
    last_error_at: str | None


class Spool:
    def __init__(self, home: Path, tenant: str = DEFAULT_TENANT, server: str = "local") -> None:
        self._home = home
        self.folder = home / "spool" / f"{tenant}@{server}"
        self.notes_file = self.folder / "notes.json"

    @classmethod
    def of(cls, home: Path, address: ServerAddress) -> Self:
        """Events meant for another machine or tenant wait apart."""
        if address.is_local:
            # The server empties `local` itself, and would not know whose token an event had.
            has_token = address.headers.get("Authorization", "").startswith("Bearer amt_")
            return cls(home, address.tenant, "local-token" if has_token else "local")
        return cls(home, address.tenant, f"{address.host}-{address.port}".replace(":", "_"))

    @classmethod
    def unaddressed(cls, home: Path, agent: str) -> Self:
        """For one agent's events while a bad setting hides which server they are for."""
        return cls(home, "unaddressed", agent)

    def take_over(self, other: "Spool") -> None:
        for name in other._names():
            self._make_folder()
            with suppress(FileNotFoundError):  # Another hook moved it.
                (other.folder / name).replace(self.folder / name)

    def add(self, event: dict[str, Any]) -> None:
        """Keep an event that is already redacted. When full, the oldest make room."""
        data = json.dumps(event).encode()
        self._write(f"{time.time_ns():020}-{os.getpid()}-{len(data)}.event", data)
        names = self._names()
        size, dropped = sum(map(_size_of, names)), 0
        while len(names) - dropped > MAX_EVENTS or size > MAX_BYTES:
            (self.folder / names[dropped]).unlink(missing_ok=True)
            size -= _size_of(names[dropped])
            dropped += 1
        if dropped:
            self.note_error("The spool was full, so its oldest events were dropped.", dropped)

    def events(self) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Waiting events, oldest first. The caller removes each file once it is delivered."""
        for name in self._names():
            path = self.folder / name
            try:
                event = json.loads(path.read_bytes())
            except FileNotFoundError:
                continue  # Another process delivered it.
            except ValueError:
                event = None
            if isinstance(event, dict):
                yield path, event
            else:
                self.reject(path, "A spooled event was damaged.")

    def last_added(self) -> float:
        """When the newest waiting event was added, as `time.time` counts; 0 if none waits."""
        stamp = "".join(self._names()[-1:]).partition("-")[0]
        return int(stamp) / 1e9 if stamp.isdecimal() else 0

    def reject(self, path: Path, reason: str) -> None:
        path.unlink(missing_ok=True)
        self.note_error(reason, dropped=1)

    def note_error(self, message: str, dropped: int = 0) -> None:
        """Leave a trace for `agentmemory doctor`, since a hook must not print its troubles."""
        total = self._notes().get("dropped", 0) + dropped
        notes = {"dropped": total, "error": message, "at": to_iso(system_clock())}
        self._write(self.notes_file.name, json.dumps(notes).encode())

    def state(self) -> SpoolState:
        notes = self._notes()
        return SpoolState(
            len(self._names()), notes.get("dropped", 0), notes.get("error"), notes.get("at")
        )

    def _notes(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(self.notes_file.read_bytes()))
        return {}

    def _names(self) -> list[str]:
        try:
            names = os.listdir(self.folder)  # noqa: PTH208 - thousands of Path objects are slow
        except FileNotFoundError:
            return []
        return sorted(name for name in names if name.endswith(".event"))

    def _write(self, name: str, data: bytes) -> None:
        self._make_folder()
        write_atomically(self.folder / name, data)

    def _make_folder(self) -> None:
        for folder in (self._home, self.folder.parent, self.folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def _size_of(name: str) -> int:
    size = name.removesuffix(".event").rpartition("-")[2]
    return int(size) if size.isdecimal() else 0
