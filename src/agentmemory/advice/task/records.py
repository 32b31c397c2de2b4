"""The stored shape of a past task: the little that is needed to compare it with a new one."""

from pydantic import Field

from agentmemory.store.record import Entry, Record, State, Timestamp

# Raise it when `outline.py` changes what it gathers. Every record is then made again.
RULES_VERSION = 3


def past_task_id(session_id: str) -> str:
    return f"task_{session_id}"


def with_folders(path: str) -> list[str]:
    """`a/b/c`, `a` and `a/b`: the file is gone if any of them is."""
    return [path, *(path[:end] for end, letter in enumerate(path) if letter == "/")]


def gone_tag(path: str) -> str:
    return f"gone:{path}"


class PastTask(Record):
    """One session's subject and files. Paths are relative to the top of the project.

    Words are search terms joined by spaces, since every first prompt reads many of these.
    """

    kind = "past_task"
    namespace = "mem:past-tasks"
    bulk_starts_at = "opening"

    session_id: str
    project: str | None = None
    ended_at: Timestamp
    # The version of the rules and the language of the terms.
    made_with: str
    checkout: str = ""
    branch: str | None = None
    # The words of its first request, and those of the whole conversation.
    opening: str = ""
    words: str = ""
    # Each file that it changed, with the commonest words of the lines that it wrote there.
    edited: dict[str, str] = Field(default_factory=dict)
    # When it last edited each, in seconds since 1970.
    edited_at: dict[str, int] = Field(default_factory=dict)
    # The files that it only read.
    read: list[str] = Field(default_factory=list)
    # The commonest terms of each file with their counts, as far as it read or wrote that.
    vocabulary: dict[str, str] = Field(default_factory=dict)
    # What its last commands named that may be a file, as in `git add` or a run of one test.
    handled: list[str] = Field(default_factory=list)
    # The functions and types that it saw defined in each file.
    defined: dict[str, str] = Field(default_factory=dict)
    # Files and folders that it deleted, moved away or found to be missing.
    gone: list[str] = Field(default_factory=list)
    source_ids: list[str] = Field(default_factory=list)

    @property
    def files(self) -> list[str]:
        return [*self.edited, *self.read]

    def entry(self) -> Entry:
        return Entry(
            time=self.ended_at,
            project=self.project,
            session_id=self.session_id,
            status=self.made_with,
            # One with no files is kept only to show that its session was looked at.
            state=State.CURRENT if self.files or self.gone else State.ARCHIVED,
            tags=list(map(gone_tag, self.gone)),
            sources=self.source_ids,
        )
