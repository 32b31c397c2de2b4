"""Which project a command means when it is not told."""

from pathlib import Path

from agentmemory.cli.connection import Connection
from agentmemory.common.home import environment
from agentmemory.common.project_identity import OVERRIDE_VARIABLE, identify_project


def project_of(connection: Connection, folder: Path, *, register: bool = False) -> str:
    """Name a folder's project. A command that writes registers a new one."""
    identity = identify_project(str(folder), environment())
    route = f"{'POST' if register else 'GET'} /projects/resolve"
    return str(connection.call(route, identity._asdict())["project"])


def repository_project(
    connection: Connection, folder: Path, *, register: bool = False
) -> str | None:
    """The folder's project, or None for a folder that is in no repository."""
    in_repository = any((each / ".git").exists() for each in (folder, *folder.parents))
    if in_repository or OVERRIDE_VARIABLE in environment():
        return project_of(connection, folder, register=register)
    return None
