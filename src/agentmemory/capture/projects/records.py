"""The stored shape of a project."""

from pydantic import Field

from agentmemory.core.workspace import Call
from agentmemory.store.record import Entry, Record, Timestamp, short_hash


class Project(Record):
    """What is known of a project besides its records. A bare name needs none."""

    kind = "project"
    namespace = "mem:projects"
    shared = True
    signed = False

    name: str
    created_at: Timestamp
    # Names it had before a rename or a merge. Clients that still send one reach this project.
    aliases: list[str] = Field(default_factory=list)
    roots: list[str] = Field(default_factory=list)
    # Who has each root, with "" for callers without a name. A root not listed is anyone's.
    root_users: dict[str, list[str]] | None = None
    remotes: list[str] = Field(default_factory=list)
    capture: bool = True
    excluded_paths: list[str] = Field(default_factory=list)

    def is_at(self, root: str, person: str | None) -> bool:
        """A path that another person has is another folder, on another machine."""
        users = (self.root_users or {}).get(root)
        return users is None or (person or "") in users

    def entry(self) -> Entry:
        # No project here: forgetting a project's records must not switch its capture back on.
        names = (f"project-name:{name}" for name in (self.name, *self.aliases))
        places = (f"project-place:{place}" for place in (*self.roots, *self.remotes))
        return Entry(time=self.created_at, tags=[*names, *places])


def new_project(call: Call, name: str) -> Project:
    return Project(id=f"prj_{short_hash(name)}", name=name, created_at=call.now)
