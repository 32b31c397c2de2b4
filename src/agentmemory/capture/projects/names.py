"""Gives every project one name, whatever folder, clone or spelling a client knows it by."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from agentmemory.capture.projects.records import Project, new_project
from agentmemory.capture.projects.remotes import repository_at
from agentmemory.common.paths import UNKNOWN_PROJECT, folder_name, is_path, normalize_path
from agentmemory.common.project_identity import ProjectIdentity, normalize_remote
from agentmemory.common.tool_calls.exclusions import excluded_paths, withhold_excluded
from agentmemory.core.extension_points import before_operation
from agentmemory.core.inputs import Input
from agentmemory.core.workspace import Call, Service, Workspace
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record
from agentmemory.store.row import Change

# Throw-away clones, as in CI, would add a folder each for ever. Each person brings room for more.
_MAX_ROOTS = 50


class _ProjectsByName(Service):
    """Nearly every request looks its project up, and projects seldom change."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._renew()
        workspace.store.listeners.append(self._note)

    def read(self, name: str) -> Project | None:
        return self.workspace.store.records.first(Project, Query(tags=[f"project-name:{name}"]))

    def _renew(self) -> None:
        # A new cache, not a cleared one: a look-up under way would put its old answer back.
        self.cached = lru_cache(1024)(self.read)

    def _note(self, changes: Sequence[Change]) -> None:
        if _touch_a_project(changes):
            self._renew()


def _touch_a_project(changes: Sequence[Change]) -> bool:
    return any(change.kind == Project.kind for change in changes)


def find_project(call: Call, name: str) -> Project | None:
    projects = call.workspace.service(_ProjectsByName)
    if _touch_a_project(call.workspace.store.uncommitted):
        return projects.read(name)
    return projects.cached(name)


def has_records(call: Call, name: str) -> bool:
    query = Query(project=name, include_global=False, states=ALL_STATES)
    return bool(call.workspace.store.records.some(Record, query, 1))


def canonical_name(call: Call, name: str) -> str:
    """The present name for one that a client sent, which may be an old name or a full path."""
    if project := find_project(call, name):
        return project.name
    # Records already kept under a path stay reachable by it.
    if not is_path(name) or has_records(call, name):
        return name
    path = normalize_path(name)
    if path != name:
        return canonical_name(call, path)
    return next((project.name for project in found_at(call, path)), path)


def project_for(call: Call, name: str | None, cwd: str | None) -> str:
    """The project of an event from a client that sends at most a name and a folder."""
    if name:
        return canonical_name(call, name)
    known = found_at(call, normalize_path(cwd)) if cwd else []
    return known[0].name if known else canonical_name(call, folder_name(cwd or ""))


def resolve_project(call: Call, identity: ProjectIdentity, *, register: bool = True) -> str:
    """The name for a folder that our own client identified. A new one is kept if `register`."""
    if identity.root is None or identity.name == UNKNOWN_PROJECT:
        return canonical_name(call, identity.name)
    root, remote = normalize_path(identity.root), identity.remote
    remote = normalize_remote(remote) if remote else None
    project = _project_at(call, identity.name, root, remote)
    if register and _with_place(project, root, remote, call.author) != project:
        with call.write(durable=False) as transaction:
            # Again, under the lock: two new repositories may be after the same name.
            project = _project_at(call, identity.name, root, remote)
            transaction.put(_with_place(project, root, remote, call.author), minor=True)
    return project.name


def exclusions_of(call: Call, project: str) -> tuple[str, ...] | None:
    """The patterns of the paths that the project withholds, or None when its capture is off."""
    known = find_project(call, project)
    if known and not known.capture:
        return None
    return (*excluded_paths(call.settings.exclude_paths), *(known.excluded_paths if known else ()))


def capturable(call: Call, project: str, data: Mapping[str, Any]) -> dict[str, Any] | None:
    """An event's data with excluded paths withheld, or None when capture is off."""
    patterns = exclusions_of(call, project)
    return None if patterns is None else withhold_excluded(data, patterns)


def found_at(call: Call, place: str) -> list[Project]:
    """The projects that the caller has in this folder."""
    return [project for project in _known_at(call, place) if project.is_at(place, call.author)]


def _known_at(call: Call, place: str) -> list[Project]:
    return call.workspace.store.records.find(Project, Query(tags=[f"project-place:{place}"]))


def _under_another_address(call: Call, remote: str) -> Project | None:
    """For named people, who each choose how to clone. It reads every project, but only until this
    address is kept with one."""
    known, wanted = call.workspace.store.records.stream(Project), repository_at(remote)
    projects = (each for each in known if call.author or each.root_users)
    return next((each for each in projects if wanted in map(repository_at, each.remotes)), None)


def _project_at(call: Call, name: str, root: str, remote: str | None) -> Project:
    """The project known at this remote or folder, else one under the first free name."""
    if remote and (clones := _known_at(call, remote)):
        return clones[0]
    for project in found_at(call, root):
        # A repository may move to another owner, but /workspace may hold a different one each day.
        repositories = {folder_name(url) for url in project.remotes}
        if not remote or not repositories or folder_name(remote) in repositories:
            return project
    if remote and (clone := _under_another_address(call, remote)):
        return clone
    holders = (
        find_project(call, free) or new_project(call, free) for free in _names(name, remote or root)
    )
    return next(project for project in holders if not (project.roots or project.remotes))


def _names(name: str, place: str) -> Iterator[str]:
    """`api`, then `acme-api` after the remote's owner or the parent folder, then `acme-api-2`."""
    yield name
    owner, repository = ["", *re.split("/+", place)][-2:]
    qualified = f"{owner.rstrip(':')}-{repository}".lstrip("-")
    yield qualified
    yield from (f"{qualified}-{number}" for number in itertools.count(2))


def _with_place(project: Project, root: str, remote: str | None, person: str | None) -> Project:
    people = {name for names in (project.root_users or {}).values() for name in names}
    most = _MAX_ROOTS + 2 * len(people)
    roots = project.roots if root in project.roots else [*project.roots[1 - most :], root]
    remotes = dict.fromkeys(filter(None, [*project.remotes, remote]))
    users = {each: names for each, names in (project.root_users or {}).items() if each in roots}
    if person or root in users:
        earlier = users.get(root, [""] if root in project.roots else [])
        users[root] = list(dict.fromkeys([*earlier, person or ""]))
    return project.changed(roots=roots, root_users=users or None, remotes=list(remotes))


@before_operation
def _use_present_name(call: Call, request: Input) -> None:
    fields = vars(request)
    # With a folder, the name is only a proposal, which `resolve_project` settles.
    if isinstance(name := fields.get("project"), str) and name and not fields.get("project_root"):
        fields["project"] = canonical_name(call, name)
