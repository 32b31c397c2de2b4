"""Wires one tenant's parts together, and starts and stops them."""

import importlib
import pkgutil
from functools import cache
from pathlib import Path

from agentmemory.common.clock import Clock, system_clock
from agentmemory.core.workspace import SERVICES, Workspace
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.settings import Settings
from agentmemory.store.store import Store
from agentmemory.transfer.port_upgrade import convert_foreign_rows

_FEATURE_PACKAGES = (
    "core",
    "search",
    "capture",
    "knowledge",
    "work",
    "advice",
    "upkeep",
    "recall",
    "transfer",
    "compat",
)


@cache
def load_features() -> None:
    """Import every feature module, so that each declares its records, operations and jobs."""
    for name in _FEATURE_PACKAGES:
        package = importlib.import_module(f"agentmemory.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    for name in ("health", "tokens", "mcp.prompts", "mcp.resources"):
        importlib.import_module(f"agentmemory.server.{name}")


def open_workspace(
    tenant: str, path: Path, settings: Settings, clock: Clock = system_clock
) -> Workspace:
    load_features()
    store = Store(path, shared_analyzer(settings.language).index_terms, clock)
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
