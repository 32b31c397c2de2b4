"""What a feature works with: one tenant's `Workspace`, and one `Call` into it."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeVar, cast

from agentmemory.common.clock import Clock
from agentmemory.common.text import one_line
from agentmemory.settings import Settings
from agentmemory.store.reader import Reader
from agentmemory.store.record import Record
from agentmemory.store.store import Store
from agentmemory.store.transaction import Transaction

SERVICES: list[type["Service"]] = []
S = TypeVar("S", bound="Service")


class Service:
    """Long-lived state of one tenant, such as an in-memory index. Built on first use.

    A server starts every subclass. A one-off command starts none, so a service has to answer
    without its background work.
    """

    def __init_subclass__(cls) -> None:
        SERVICES.append(cls)

    def __init__(self, workspace: "Workspace") -> None:
        self.workspace = workspace

    def start(self) -> None:
        """Begin background work, and return at once."""

    def stop(self) -> None:
        """End background work. Also called on a service that was never started."""


class Workspace:
    def __init__(self, tenant: str, settings: Settings, store: Store, clock: Clock) -> None:
        self.tenant = tenant
        self.settings = settings
        self.store = store
        self.clock = clock
        # Names every tenant that holds data. The server's `Tenants` sets it.
        self.tenant_names: Callable[[], list[str]] = lambda: [tenant]
        self.services: dict[type[Service], Service] = {}
        self._services_lock = threading.RLock()

    def service(self, kind: type[S]) -> S:
        if kind not in self.services:
            with self._services_lock:
                if kind not in self.services:
                    self.services[kind] = kind(self)
        return cast(S, self.services[kind])

    def system_call(self, operation: str) -> "Call":
        """A call by the server itself, which sees every agent's records."""
        return Call(self, operation, None, self.store.records, self.clock(), actor="system")


@dataclass(frozen=True, slots=True)
class Call:
    workspace: Workspace
    # The name under which its writes are audited.
    operation: str
    # The agent that new records belong to.
    agent_id: str | None
    # Sees only what this caller may see.
    records: Reader
    now: datetime
    actor: str = "anonymous"
    # A read may note that a record was used, but not for a caller who must not write.
    read_only: bool = False
    # False for the holder of a tenant's token, who must learn nothing of other tenants.
    admin: bool = True
    # The person whose token it came with. No field of a request can set it.
    author: str | None = None

    @property
    def settings(self) -> Settings:
        return self.workspace.settings

    def seeing_all(self) -> "Call":
        """The same call, with every agent's records in view."""
        return replace(self, records=self.workspace.store.records)

    @property
    def private_owner(self) -> str | None:
        """The owner of a new slot, lesson or action: nobody, unless agents are isolated."""
        return self.agent_id if self.settings.agent_scope == "isolated" else None

    @property
    def editor(self) -> str:
        """Who replaced a version, as its history says."""
        return self.author or self.agent_id or self.actor

    def byline(self, record: Record) -> str:
        """What follows a record's date in a note, if a teammate wrote it."""
        author = record.author
        return f", by {one_line(author, 64)}" if author and author != self.author else ""

    def write(self, *, durable: bool = True) -> AbstractContextManager[Transaction]:
        """Open a transaction, or join the open one. Reads inside it see its changes."""
        return self.workspace.store.write(
            self.operation, self.agent_id or self.actor, author=self.author, durable=durable
        )
