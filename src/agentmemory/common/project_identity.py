"""Decides which project, checkout and branch a folder belongs to.

Git's files are read directly: the hook runs on every tool call, and starting git would double
its time.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from agentmemory.common.paths import (
    UNKNOWN_PROJECT,
    folder_name,
    is_path,
    normalize_path,
)

OVERRIDE_VARIABLE = "AGENTMEMORY_PROJECT_NAME"
# Where a project is implied, as in a tool call or a command, this asks for none.
EVERY_PROJECT = "*"


class ProjectIdentity(NamedTuple):
    """What a client knows of a project. The server turns it into a name that no other has."""

    name: str
    root: str | None = None
    remote: str | None = None


class Checkout(NamedTuple):
    """A working tree of a git repository."""

    root: Path
    # The repository's own folder, which all its worktrees share.
    shared_folder: Path
    is_linked: bool
    # None while no branch is checked out, as during a rebase.
    branch: str | None


def identify_project(
    folder: str, environment: Mapping[str, str] | None = None, checkout: Checkout | None = None
) -> ProjectIdentity:
    """The override in `environment`, else the folder's main repository, else the folder.

    A caller that has already found the folder's `checkout` spares the search for it.
    """
    if override := (environment or {}).get(OVERRIDE_VARIABLE, "").strip():
        return ProjectIdentity(override)
    path = Path(folder)
    if path.is_absolute() and "\0" not in folder:
        if checkout := checkout or find_checkout(folder):
            return _identify_repository(checkout)
        path = Path(os.path.realpath(path))
        # Of a folder that is gone, as in an old transcript, only the name is known.
        if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir can raise
            return ProjectIdentity(folder_name(folder))
        folder = str(path)
    return ProjectIdentity(folder_name(folder), normalize_path(folder) if is_path(folder) else None)


def normalize_remote(url: str) -> str:
    """`host/owner/name`, the same over SSH and HTTPS, and without any credentials."""
    if match := re.match(r"[\w+.-]+://(?:[^/]*@)?([^/:]+)(?::\d*)?/(.*)", url) or re.match(
        r"(?:[^/]*@)?([^/:\\]{2,}):(?!//)(.*)", url
    ):
        path = match[2].split("?")[0].strip("/").removesuffix(".git")
        return f"{match[1]}/{path}".lower()
    return normalize_path(url.removeprefix("file://")).removesuffix(".git").removesuffix("/")


def find_checkout(folder: str) -> Checkout | None:
    """The checkout that an absolute path lies in."""
    if not Path(folder).is_absolute() or "\0" in folder:
        return None
    path = Path(os.path.realpath(folder))
    home = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 - Path.home can raise
    for candidate in (path, *path.parents):
        # A dotfiles repository in the home folder does not own everything below it.
        if candidate == home != path:
            return None
        if git_folder := _git_folder(candidate):
            shared = _read(git_folder / "commondir")
            shared_folder = Path(os.path.realpath(git_folder / shared))
            return Checkout(candidate, shared_folder, bool(shared), _branch(git_folder))
    return None


def _branch(git_folder: Path) -> str | None:
    _, found, name = _read(git_folder / "HEAD").partition("ref: refs/heads/")
    # A repository that keeps its references in a table leaves this placeholder in the file.
    return name if found and name != ".invalid" else None


def _git_folder(checkout: Path) -> Path | None:
    marker = checkout / ".git"
    if _read(marker / "HEAD"):
        return marker
    # Worktrees and submodules hold a file that points at the real folder.
    pointer = _read(marker)
    return checkout / pointer[7:].strip() if pointer.startswith("gitdir:") else None


def _identify_repository(checkout: Checkout) -> ProjectIdentity:
    root, git_folder = checkout.root, checkout.shared_folder
    if checkout.is_linked:
        root = git_folder.parent if git_folder.name.startswith(".") else git_folder
    url = _remote_url(_read(git_folder / "config"))
    if url and url.startswith("."):
        url = os.path.realpath(root / url)
    return ProjectIdentity(
        name=root.name.removesuffix(".git") or UNKNOWN_PROJECT,
        root=normalize_path(str(root)),
        remote=normalize_remote(url) if url else None,
    )


def _remote_url(config: str) -> str | None:
    """The URL of `origin`, else of the first remote."""
    urls: dict[str, str] = {}
    remote = None
    for line in map(str.strip, config.splitlines()):
        if line.startswith("["):
            header = re.match(r'\[remote\s+"(.*)"\]', line, re.IGNORECASE)
            remote = header[1] if header else None
        elif remote and (url := re.match(r'url\s*=\s*(?:"([^"]+)"|([^#;]+))', line, re.IGNORECASE)):
            urls.setdefault(remote, (url[1] or url[2]).strip().replace("\\\\", "\\"))
    return urls.get("origin") or next(iter(urls.values()), None)


def _read(path: Path) -> str:
    """The file's text. A missing or unreadable file says nothing about the repository."""
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError:
        return ""
