"""Listing, configuring, renaming and merging projects."""

from pydantic import Field

from agentmemory.capture.projects.names import (
    canonical_name,
    find_project,
    has_records,
    resolve_project,
)
from agentmemory.capture.projects.records import Project, new_project
from agentmemory.common.clock import to_iso
from agentmemory.common.errors import ConflictError, InvalidInputError, NotFoundError
from agentmemory.common.project_identity import ProjectIdentity
from agentmemory.core.inputs import Input, Name, StringList
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record
from agentmemory.store.slices import slices


@operation("GET /projects", effect="read", filters_by_agent=True)
def list_projects(call: Call, request: Input) -> Body:
    """List projects, most recently active first, with their folders and capture settings."""
    known = {project.name: project for project in call.records.find(Project)}
    active = {group.name: group for group in call.records.groups(Record, "project") if group.name}
    # An agent that sees only its own records does not learn of the others' projects.
    names = active if call.records.agent_ids else active | known
    return ok(
        projects=[
            {
                **_describe(known.get(name) or new_project(call, name)),
                "records": active[name].count if name in active else 0,
                "lastActiveAt": to_iso(active[name].latest) if name in active else None,
            }
            for name in names
        ]
    )


class IdentityInput(Input):
    name: Name = Field(description="The name of the project's folder.")
    root: Name | None = Field(None, description="The main checkout's absolute path.")
    remote: Name | None = Field(None, description="The URL of its git remote.")

    def identity(self) -> ProjectIdentity:
        return ProjectIdentity(self.name, self.root, self.remote)


@operation("GET /projects/resolve", effect="read")
def look_up_project(call: Call, request: IdentityInput) -> Body:
    """Name the project that a folder belongs to, without keeping anything."""
    return ok(project=resolve_project(call, request.identity(), register=False))


@operation("POST /projects/resolve", effect="write")
def register_project(call: Call, request: IdentityInput) -> Body:
    """Name the project that a folder belongs to, and keep that name for the folder."""
    return ok(project=resolve_project(call, request.identity()))


class ConfigureInput(Input):
    project: Name = Field(description="The project's name. It need not have records yet.")
    capture: bool | None = Field(None, description="Whether agents' events are recorded.")
    excluded_paths: StringList | None = Field(
        None, description="Patterns of files whose contents are withheld. Replaces the last list."
    )


@operation("POST /projects/configure", effect="write")
def configure_project(call: Call, request: ConfigureInput) -> Body:
    """Switch a project's capture on or off, or set its excluded paths. Recall is not affected."""
    changes = request.model_dump(
        include={"capture", "excluded_paths"}, exclude_none=True, by_alias=False
    )
    with call.write() as transaction:
        project = find_project(call, request.project) or new_project(call, request.project)
        if changes:
            project = transaction.put(project.changed(**changes))
    return ok(project=_describe(project))


class MoveInput(Input):
    source: Name = Field(description="The project whose records move.")
    target: Name = Field(description="The name they move to.")


@operation("POST /projects/rename", effect="write")
def rename_project(call: Call, request: MoveInput) -> Body:
    """Rename a project. Its folders, and clients that send the old name, follow it."""
    holder, source = find_project(call, request.target), find_project(call, request.source)
    if (holder or has_records(call, request.target)) and not (holder and holder == source):
        raise ConflictError(f"A project is already named {request.target!r}. Merge them instead.")
    return _move(call, request.source, request.target)


@operation("POST /projects/merge", effect="write")
def merge_projects(call: Call, request: MoveInput) -> Body:
    """Move every record of one project into another. Where both have a record of the same name,
    such as a slot, the target's stays current and the other joins its history."""
    target = canonical_name(call, request.target)
    _require(call, target)
    return _move(call, request.source, target)


def _require(call: Call, name: str) -> None:
    if not (find_project(call, name) or has_records(call, name)):
        raise NotFoundError(f"No project is named {name!r}. `agentmemory projects` lists them.")


def _move(call: Call, source: str, target: str) -> Body:
    """The names are joined first, so new records go to the target and a rerun finishes the job."""
    if source == target:
        raise InvalidInputError("source and target are the same project; name two.")
    _require(call, source)
    with call.write() as transaction:
        old = find_project(call, source) or new_project(call, source)
        kept = find_project(call, target) or new_project(call, target)
        transaction.delete(old, tombstone=False)
        project = transaction.put(_joined(call, old, kept, target))
    moved, collisions = 0, []
    for name in project.aliases:
        query = Query(project=name, include_global=False, states=ALL_STATES, order="stored")
        seqs = call.workspace.store.records.seqs(Record, query)
        for part in slices(seqs):
            collisions += _move_records(call, part, target)
        moved += len(seqs)
    return ok(project=_describe(project), moved=moved, collisions=collisions)


def _joined(call: Call, old: Project, kept: Project, name: str) -> Project:
    def union(*lists: list[str]) -> list[str]:
        return list(dict.fromkeys(item for items in lists for item in items))

    ours, theirs = kept.root_users or {}, old.root_users or {}
    aliases = union(kept.aliases, [kept.name, old.name], old.aliases)
    return new_project(call, name).changed(
        created_at=min(old.created_at, kept.created_at),
        aliases=[alias for alias in aliases if alias != name],
        roots=union(kept.roots, old.roots),
        root_users={root: union(ours.get(root, []), theirs.get(root, [])) for root in ours | theirs}
        or None,
        remotes=union(kept.remotes, old.remotes),
        # The stricter setting wins: a merge must not start recording what was kept out.
        capture=old.capture and kept.capture,
        excluded_paths=union(kept.excluded_paths, old.excluded_paths),
    )


def _move_records(call: Call, seqs: list[int], target: str) -> list[str]:
    """Return the ids of the target's records that a moved one had to join."""
    records, collisions = call.workspace.store.records, []
    with call.write() as transaction:
        for record in records.find(Record, Query(seqs=seqs, states=ALL_STATES, order="stored")):
            moved = record.moved_to(target)
            if moved.id == record.id:
                transaction.put(moved, minor=True)
                continue
            for version in records.versions(record):
                earlier = version.record.moved_to(target)
                transaction.add_version(earlier, version.replaced_at, version.replaced_by)
            transaction.delete(record, tombstone=False)
            if records.get(type(moved), moved.id) is None:
                transaction.put(moved, moved=True)
            else:
                transaction.add_version(moved, call.now, call.editor)
                collisions.append(moved.id)
    return collisions


def _describe(project: Project) -> Body:
    return project.model_dump(
        mode="json", exclude={"id", "agent_id", "author", "root_users", "created_at"}
    )
