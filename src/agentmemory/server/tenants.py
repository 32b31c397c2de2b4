"""The tenants of one data folder, each with its own database, and who may call which."""

import hmac
import logging
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from agentmemory.common.clock import Clock, system_clock
from agentmemory.common.errors import (
    BusyError,
    ForbiddenError,
    NotFoundError,
    StorageError,
    UnauthorizedError,
)
from agentmemory.common.home import DATABASE_NAME, DEFAULT_TENANT, database_path, stored_tenants
from agentmemory.core.operations import Operation, Reply, StreamedReply
from agentmemory.core.workspace import Workspace
from agentmemory.server.runtime import close_workspace, open_workspace, start_workspace
from agentmemory.server.tokens import find_token
from agentmemory.settings import Settings

log = logging.getLogger(__name__)

MAX_TENANTS = 100


@dataclass(slots=True)
class _Trial:
    """A new tenant whose first writes are under way, and may yet be refused."""

    workspace: Workspace
    writers: int = 0


class Tenants:
    def __init__(self, settings: Settings, clock: Clock = system_clock) -> None:
        self.settings = settings
        self._clock = clock
        self._lock = threading.Lock()
        self._started = False
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._empty: Workspace | None = None
        self._on_trial: dict[str, _Trial] = {}
        self.open: dict[str, Workspace] = {}
        self.default = self.workspace(DEFAULT_TENANT)

    def start(self) -> None:
        """Run background work for every tenant, those created later included."""
        for name in stored_tenants(self.settings.home):
            try:
                self.workspace(name)
            except StorageError as error:
                # Its own requests will get this error; the other tenants need not stop.
                log.error("The tenant %s cannot be opened: %s", name, error)
        with self._lock:
            self._started = True
            for workspace in self.open.values():
                start_workspace(workspace)

    def close(self) -> None:
        for workspace in filter(None, [*self.open.values(), self._empty]):
            close_workspace(workspace)
        if self._scratch:
            self._scratch.cleanup()

    def exists(self, name: str) -> bool:
        if name in self.open:
            return True
        with self._lock:
            return self._exists(name)

    def workspace(self, name: str) -> Workspace:
        """Open a tenant, creating it if need be."""
        if name in self.open:
            return self.open[name]
        with self._lock:
            if name not in self.open:
                trial = self._on_trial.pop(name, None)
                self._keep(name, trial.workspace if trial else self._open(name))
            return self.open[name]

    @contextmanager
    def lend(self, name: str) -> Iterator[Workspace]:
        """Lend a tenant. A new one is removed again unless a write stores something in it."""
        trial = None
        if name not in self.open:
            with self._lock:
                if not self._exists(name):
                    trial = self._on_trial.get(name) or _Trial(self._open(name))
                    trial.writers += 1
                    self._on_trial[name] = trial
        if trial is None:
            yield self.workspace(name)
            return
        try:
            yield trial.workspace
        finally:
            with self._lock:
                trial.writers -= 1
                if name in self._on_trial and self._exists(name):
                    self._keep(name, self._on_trial.pop(name).workspace)
                elif name in self._on_trial and not trial.writers:
                    _remove(self._on_trial.pop(name).workspace)

    def _exists(self, name: str) -> bool:
        if trial := self._on_trial.get(name):
            store = trial.workspace.store
            # An import of nothing but tombstones leaves no audit entry.
            return store.audit.write_count() > 0 or any(store.records.tombstones())
        return name in self.open or database_path(self.settings.home, name).exists()

    def _open(self, name: str) -> Workspace:
        path = database_path(self.settings.home, name)
        if not path.exists() and len(self.open) + len(self._on_trial) >= MAX_TENANTS:
            raise BusyError(f"This server already has {MAX_TENANTS} tenants, its limit.")
        return open_workspace(name, path, self.settings, self._clock)

    def _keep(self, name: str, workspace: Workspace) -> None:
        if self._started:
            start_workspace(workspace)
        self.open[name] = workspace

    def authenticate(self, credential: str | None, tenant: str | None) -> "Caller":
        """Decide what the holder of a secret or token may do, in the tenant they asked for."""
        secret = self.settings.secret
        if secret and credential and _same(credential, secret.get_secret_value()):
            return Caller(self, tenant or DEFAULT_TENANT)
        if token := find_token(self.default.store.records, credential):
            if tenant not in (None, token.tenant):
                raise ForbiddenError(f"This token is for the tenant {token.tenant!r} only.")
            return Caller(self, token.tenant, admin=False, read_only=token.read_only)
        if secret:
            raise UnauthorizedError("unauthorized", hint="Send `Authorization: Bearer <secret>`.")
        return Caller(self, tenant or DEFAULT_TENANT)

    def empty_workspace(self) -> Workspace:
        """What a tenant that does not exist reads as, so that reading creates none."""
        with self._lock:
            if self._empty is None:
                self._scratch = tempfile.TemporaryDirectory(prefix="agentmemory-")
                path = Path(self._scratch.name) / DATABASE_NAME
                self._empty = open_workspace("", path, self.settings, self._clock)
            return self._empty


@dataclass(frozen=True, slots=True)
class Caller:
    """An authenticated client. Every surface runs operations through one."""

    tenants: Tenants
    tenant: str = DEFAULT_TENANT
    admin: bool = True
    read_only: bool = False

    def run(self, operation: Operation, payload: object) -> Reply | StreamedReply:
        if operation.admin and not self.admin:
            raise ForbiddenError(f"{operation.name} needs the server's secret, not a tenant token.")
        caller = self._for_payload(payload)
        if self.read_only and operation.effect != "read":
            raise ForbiddenError(f"This token is read-only, and {operation.name} writes.")
        if not self.tenants.exists(caller.tenant):
            if operation.effect == "read":
                return operation.run(self.tenants.empty_workspace(), payload, read_only=True)
            if operation.effect == "delete":
                raise NotFoundError(f"The tenant {caller.tenant!r} holds nothing.")
            operation.validate(payload)  # Spares making a database for a malformed request.
        with self.tenants.lend(caller.tenant) as workspace:
            return operation.run(workspace, payload, read_only=self.read_only, admin=self.admin)

    def _for_payload(self, payload: object) -> "Caller":
        named = payload.get("tenant_id") if isinstance(payload, dict) else None
        if not named or named == self.tenant:
            return self
        if not self.admin or self.tenant != DEFAULT_TENANT:
            raise ForbiddenError(f"tenant_id: this request is bound to {self.tenant!r}.")
        return Caller(self.tenants, str(named))


def _remove(workspace: Workspace) -> None:
    close_workspace(workspace)
    path = workspace.store.path
    path.unlink()
    with suppress(OSError):  # They hold something else.
        path.parent.rmdir()
        path.parent.parent.rmdir()


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))
