"""Wires one tenant's parts together, and starts and stops them."""

from pathlib import Path

from agentmemory.common.clock import Clock, system_clock
from agentmemory.core.workspace import SERVICES, Workspace
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.server.features import load_features
from agentmemory.settings import Settings
from agentmemory.store.backend import Backend
from agentmemory.store.store import Store
from agentmemory.transfer.port_upgrade import convert_foreign_rows


def open_workspace(
    tenant: str, database: Path | Backend, settings: Settings, clock: Clock = system_clock
) -> Workspace:
    load_features()
    store = Store(database, shared_analyzer(settings.language).index_terms, clock)
    workspace = Workspace(tenant, settings, store, clock)
    convert_foreign_rows(workspace)
    return workspace


def start_workspace(workspace: Workspace) -> None:
    # All are built before any starts, so that none misses a commit by another.
    for service in [workspace.service(kind) for kind in SERVICES]:
        service.start()


def close_workspace(workspace: Workspace) -> None:
    for service in list(workspace.services.values()):
        service.stop()
    workspace.store.close()
