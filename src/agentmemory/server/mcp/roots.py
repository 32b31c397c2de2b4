"""Tells which project an agent works in, from a folder or from the roots that it reports."""

from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from agentmemory.common.project_identity import ProjectIdentity, identify_project


def project_in(folder: Path) -> ProjectIdentity | None:
    """None for the home and root folders, where desktop applications start their servers."""
    folder = folder.resolve()
    if folder in (Path.home().resolve(), Path(folder.anchor)) or not folder.is_dir():
        return None
    return identify_project(str(folder))


def project_of_roots(result: object) -> ProjectIdentity | None:
    """The project of the first folder in an answer to `roots/list`, as the hook would choose."""
    match result:
        case {"roots": [{"uri": str(uri)}, *_]}:
            try:
                # Some clients send a bare path.
                path = url2pathname(urlsplit(uri).path) if uri.startswith("file:") else uri
                return project_in(Path(path)) if Path(path).is_absolute() else None
            except (OSError, ValueError):  # No folder of this machine.
                return None
    return None
