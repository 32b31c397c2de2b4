"""Where a path in a request may lead: into the data folder, or a checkout of a known project."""

import os
from collections.abc import Iterator
from pathlib import Path

from agentmemory.capture.projects.records import Project
from agentmemory.capture.records import Session
from agentmemory.common.errors import ForbiddenError, InvalidInputError, NotFoundError
from agentmemory.common.project_identity import Checkout, find_checkout
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query

_SESSIONS_READ = 2000


def real_path(field: str, text: str) -> Path:
    """The path with its links followed, so that what is checked is what gets opened."""
    path = Path(os.path.expanduser(text))  # noqa: PTH111 - Path.expanduser can raise
    if "\0" in text or not path.is_absolute():
        raise InvalidInputError(f"{field}: give an absolute path, as the server sees it.")
    return Path(os.path.realpath(path))


def known_checkout(call: Call, path: Path) -> Checkout | None:
    """The git checkout around a path, if a session has worked in that repository.

    A mere folder is not enough: a session may begin in the home folder, or at the root.
    """
    checkout = find_checkout(str(path))
    if checkout is None or ".git" in map(str.lower, path.relative_to(checkout.root).parts):
        return None
    for folder in dict.fromkeys(_worked_in(call)):
        if (known := find_checkout(folder)) and known.shared_folder == checkout.shared_folder:
            return checkout
    return None


def require_checkout(call: Call, field: str, text: str) -> Checkout:
    if checkout := known_checkout(call, real_path(field, text)):
        return checkout
    raise ForbiddenError(
        f"{field}: {text} is in no git checkout that a session has worked in. Start one there."
    )


def reachable(call: Call, field: str, text: str) -> Path:
    path = real_path(field, text)
    if path.is_relative_to(call.settings.home.resolve()) or known_checkout(call, path):
        return path
    raise ForbiddenError(
        f"{field}: {text} is outside the data folder, and in no git checkout that a session has "
        "worked in. Move it into one."
    )


def reachable_file(call: Call, field: str, text: str, *suffixes: str, most_bytes: int) -> Path:
    """The suffix keeps a request away from the data folder's own files, such as `.env`."""
    path = reachable(call, field, text)
    if path.suffix.lower() not in suffixes:
        raise InvalidInputError(f"{field}: name a {' or '.join(suffixes)} file.")
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file can raise
        raise NotFoundError(f"{field}: there is no file at {path}.")
    if path.stat().st_size > most_bytes:
        raise InvalidInputError(f"{field}: {path} is over the limit of {most_bytes:,} bytes.")
    return path


def _worked_in(call: Call) -> Iterator[str]:
    for project in call.records.stream(Project):
        yield from project.roots
    for session in call.records.stream(Session, Query(order="highest", limit=_SESSIONS_READ)):
        yield session.worktree or session.cwd
