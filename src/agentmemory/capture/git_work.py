"""What git showed of one session's work."""

from typing import Self

from pydantic import Field

from agentmemory.store.record import Entry, Model, Record, Timestamp, short_hash


def git_work_id(session_id: str) -> str:
    return f"git_{session_id}"


class GitCommit(Model):
    # The command that made it.
    observation_id: str
    sha: str
    # Its hashes before it was rebased.
    earlier: list[str] = Field(default_factory=list)
    subject: str
    branch: str | None = None
    pushed: bool | None = None
    # Amended or undone, so that no branch holds it.
    gone: bool = False

    def has_sha(self, start: str) -> bool:
        return any(sha.startswith(start) for sha in (self.sha, *self.earlier))


class GitChange(Model):
    # The command or edit that made it.
    observation_id: str
    path: str


class GitWork(Record):
    """Names only what this session did. Of anyone else's changes it keeps hashes, so that
    forgetting their session leaves nothing of them here."""

    kind = "git_work"
    namespace = "mem:git-work"

    session_id: str
    project: str | None = None
    reported_at: Timestamp
    commits: list[GitCommit] = Field(default_factory=list)
    changes: list[GitChange] = Field(default_factory=list)
    # Hashes of the commits and file contents that were judged already.
    judged: list[str] = Field(default_factory=list)
    # Hashes of the paths that were not committed, and whether git listed them all.
    dirty: list[str] = Field(default_factory=list)
    all_dirty: bool = False
    # The branches whose work this checkout lacked.
    unmerged: list[str] = Field(default_factory=list)

    def is_dirty(self, path: str) -> bool | None:
        """Whether the file had uncommitted changes at the last report. None if git did not say."""
        if short_hash(path) in self.dirty:
            return True
        return False if self.all_dirty else None

    def entry(self) -> Entry:
        facts: list[GitCommit | GitChange] = [*self.commits, *self.changes]
        return Entry(
            time=self.reported_at,
            project=self.project,
            session_id=self.session_id,
            sources=list(dict.fromkeys([self.session_id, *(f.observation_id for f in facts)])),
        )

    def without_sources(self, forgotten: frozenset[str]) -> Self | None:
        if self.session_id in forgotten:
            return None
        return self.changed(
            commits=[each for each in self.commits if each.observation_id not in forgotten],
            changes=[each for each in self.changes if each.observation_id not in forgotten],
        )
