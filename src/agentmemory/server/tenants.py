"""The tenants of one server, each with its own store, and who may call which."""

import hmac
import logging
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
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
from agentmemory.common.home import DATABASE_NAME, DEFAULT_TENANT
from agentmemory.core.operations import Operation, Reply, StreamedReply
from agentmemory.core.workspace import Workspace
from agentmemory.server.runtime import close_workspace, open_workspace, start_workspace
from agentmemory.server.tokens import find_token
from agentmemory.settings import Settings
from agentmemory.store.tenants import open_tenant_stores

log = logging.getLogger(__name__)

MAX_TENANTS = 100
_DISCOVERY_SECONDS = 5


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
        self._closing = threading.Event()
        url = settings.database_url.get_secret_value() if settings.database_url else None
        self.stores = open_tenant_stores(settings.home, url)
        try:
            self.workspace(DEFAULT_TENANT)
        except BaseException:
            self.stores.close()
            raise

    @property
    def default(self) -> Workspace:
        return self.open[DEFAULT_TENANT]

    def start(self) -> None:
        """Run background work for every tenant, those created later included."""
        self._open_all()
        with self._lock:
            self._started = True
            for workspace in self.open.values():
                start_workspace(workspace)
        if self.default.store.is_shared:
            threading.Thread(target=self._discover, name="tenants", daemon=True).start()

    def close(self) -> None:
        self._closing.set()
        for workspace in filter(None, [*self.open.values(), self._empty]):
            close_workspace(workspace)
        self.stores.close()
        if self._scratch:
            self._scratch.cleanup()

    def _open_all(self) -> None:
        for name in self.stores.names():
            try:
                self.workspace(name)
            except StorageError as error:
                # Its own requests will get this error; the other tenants need not stop.
                log.error("The tenant %s cannot be opened: %s", name, error)

    def _discover(self) -> None:
        """Open the tenants that other servers create, to take their jobs over if those die."""
        while not self._closing.wait(_DISCOVERY_SECONDS):
            try:
                self._open_all()
            except StorageError as error:
                log.error("%s", error)

    def exists(self, name: str) -> bool:
        if name in self.open:
            return True
        with self._lock:
            return self._exists(name)

    def workspace(self, name: str) -> Workspace:
        """A tenant that knows of every write so far, by any server. It is created if need be."""
        if workspace := self.open.get(name):
            try:
                workspace.store.catch_up()
            except StorageError:
                if not workspace.store.lost_track:
                    raise
                self._reopen(workspace)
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
                    close_workspace(self._on_trial.pop(name).workspace)
                    self.stores.remove_unused(name)

    def _exists(self, name: str) -> bool:
        if trial := self._on_trial.get(name):
            store = trial.workspace.store
            # An import of nothing but tombstones leaves no audit entry.
            return store.audit.write_count() > 0 or any(store.records.tombstones())
        return name in self.open or self.stores.exists(name)

    def _open(self, name: str) -> Workspace:
        if not self.stores.exists(name) and len(self.open) + len(self._on_trial) >= MAX_TENANTS:
            raise BusyError(f"This server already has {MAX_TENANTS} tenants, its limit.")
        workspace = open_workspace(name, self.stores.open(name), self.settings, self._clock)
        workspace.tenant_names = self.stores.names
        return workspace

    def _reopen(self, stale: Workspace) -> None:
        with self._lock:
            if self.open[stale.tenant] is stale:
                log.warning("Reading the tenant %s afresh, having missed changes.", stale.tenant)
                self._keep(stale.tenant, self._open(stale.tenant))
                close_workspace(stale)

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
            return Caller(
                self, token.tenant, admin=False, read_only=token.read_only, author=token.holder
            )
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
    author: str | None = None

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
            return operation.run(
                workspace, payload, read_only=self.read_only, admin=self.admin, author=self.author
            )

    def _for_payload(self, payload: object) -> "Caller":
        named = payload.get("tenant_id") if isinstance(payload, dict) else None
        if not named or named == self.tenant:
            return self
        if not self.admin or self.tenant != DEFAULT_TENANT:
            raise ForbiddenError(f"tenant_id: this request is bound to {self.tenant!r}.")
        return Caller(self.tenants, str(named))


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))
