"""The records that capture stores."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from agentmemory.common import events
from agentmemory.common.clock import to_millis
from agentmemory.common.json_values import as_text
from agentmemory.common.text import head_and_tail
from agentmemory.common.tool_calls.call import ToolCall, ToolKind, read_tool_call
from agentmemory.store.record import Document, Entry, Model, Record, State, Timestamp

SHORT_SHA = 7

# Where a fact came from: git itself, the agent's transcript, or a tool call and what it printed.
Evidence = Literal["git", "transcript", "output"]

_RAW_FIELDS = {
    "hook_type",
    "tool_name",
    "tool_input",
    "tool_output",
    "user_prompt",
    "assistant_response",
    "raw",
}
# The repository holds a file's text, and indexing each read of it would drown the rest.
_INDEXED_OF_FILES = 1000
_INDEXED_OF_OUTPUT = 4000


def author_tag(author: str) -> str:
    return f"author:{author}"


class Session(Record):
    kind = "session"
    namespace = "mem:sessions"

    project: str | None = None
    cwd: str = ""
    started_at: Timestamp
    updated_at: Timestamp | None = None
    ended_at: Timestamp | None = None
    status: str = "active"
    observation_count: int = 0
    archived_count: int | None = None
    # Unlike the count, never lowered by forgetting. The gap tells an import to hold back.
    captured_count: int | None = None
    first_prompt: str | None = None
    first_prompt_id: str | None = None
    summary: str | None = None
    # The user deleted its summary, so none is made unless they ask.
    summary_deleted: bool | None = None
    source: str | None = None
    branch: str | None = None
    # The top of its git checkout. Without one, the branch is from the agent's transcript.
    worktree: str | None = None
    # The branch on which it last changed something, where git showed that.
    worked_on: str | None = None
    git_reported_at: Timestamp | None = None
    model: str | None = None
    tags: list[str] | None = None
    commit_shas: list[str] | None = None
    # When a hook last delivered an event, and the time of the latest imported one.
    live_until: Timestamp | None = None
    transcript_until: Timestamp | None = None
    # The same from the first release, whose imports cut a transcript into other events.
    imported_until: Timestamp | None = None
    # The sessions that hold what was sent under this id for other projects.
    part_ids: list[str] | None = None
    # When an earlier run under this id was forgotten. An import stays out of that time.
    forgotten_until: Timestamp | None = None
    # Hashes of the commands that have failed and not passed since.
    failing: list[str] | None = None

    @property
    def last_active(self) -> Timestamp:
        return self.updated_at or self.ended_at or self.started_at

    def entry(self) -> Entry:
        return Entry(
            time=self.started_at,
            project=self.project,
            session_id=self.id,
            type=self.source,
            status=self.status,
            rank=to_millis(self.last_active),
            tags=[author_tag(self.author)] if self.author else (),
            sources=[self.first_prompt_id] if self.first_prompt_id else (),
        )

    def without_sources(self, forgotten: frozenset[str]) -> Self:
        return self.changed(first_prompt=None, first_prompt_id=None)

    def public(self) -> dict[str, Any]:
        hidden = {
            "captured_count",
            "first_prompt_id",
            "live_until",
            "imported_until",
            "transcript_until",
            "failing",
            "forgotten_until",
            "worked_on",
            "git_reported_at",
            "summary_deleted",
        }
        return self.model_dump(mode="json", exclude_none=True, exclude=hidden)


class Origin(Model):
    channel: str
    detail: str | None = None
    captured_at: Timestamp | None = None


class Observation(Record):
    kind = "observation"
    namespace = "mem:obs"
    bulk_starts_at = "facts"
    # A slot is left out of copies, so a changed observation never keeps its earlier call.
    __slots__ = ("_call",)

    session_id: str
    project: str | None = None
    timestamp: Timestamp
    type: str = "other"
    title: str = ""
    subtitle: str | None = None
    facts: list[str] = Field(default_factory=list)
    narrative: str = ""
    concepts: list[str] = Field(default_factory=list)
    files: list[str] = Field(default_factory=list)
    importance: int | float = 5
    confidence: float | None = None
    modality: str | None = None
    origin: Origin | None = None
    source: str | None = None
    cwd: str | None = None
    # The subfolder of `cwd` that the agent's shell was in, if a hook showed one.
    subfolder: str | None = None
    archived: bool | None = None
    bookkeeping: bool | None = None
    # Hashes of the ids by which a hook or a transcript knows this event.
    event_keys: list[str] | None = None
    # Seen by a hook and found in a transcript too.
    matched: bool | None = None
    hook_type: str | None = None
    tool_name: str | None = None
    tool_input: Any = None
    tool_output: Any = None
    user_prompt: str | None = None
    assistant_response: str | None = None
    raw: Any = None

    @property
    def call(self) -> ToolCall | None:
        if not self.tool_name:
            return None
        call: ToolCall | None = getattr(self, "_call", None)
        if call is None:
            failed = self.hook_type == events.TOOL_FAILURE
            call = read_tool_call(self.tool_name, self.tool_input, self.tool_output, failed)
            self.keep_call(call)
        return call

    def keep_call(self, call: ToolCall) -> None:
        """Spare `call` from reading the input and output, for one who has read them already."""
        object.__setattr__(self, "_call", call)

    def address(self) -> tuple[str, str]:
        return f"{self.namespace}:{self.session_id}", self.id

    def entry(self) -> Entry:
        return Entry(
            time=self.timestamp,
            project=self.project,
            session_id=self.session_id,
            type=self.type,
            status=self.source,
            rank=self.importance,
            state=State.ARCHIVED if self.archived else State.CURRENT,
            tags=[
                *(f"file:{path}" for path in self.files),
                *(f"event:{key}" for key in self.event_keys or ()),
            ],
        )

    def document(self) -> Document | None:
        if self.bookkeeping:
            return None
        parts = [self.narrative, *self.facts, self.subtitle or ""]
        if words := self.user_prompt or self.assistant_response:
            parts = [words] if words.startswith(self.narrative[:200]) else [*parts, words]
        elif call := self.call:
            parts += _searchable(call)
        text = ""
        for part in filter(None, parts):
            if " ".join(part[:1000].split()) not in text:
                text += f"\n{part}" if text else part
        return Document(
            title=self.title,
            text=text,
            files=self.files,
            concepts=self.concepts,
            importance=self.importance,
        )

    def raw_form(self) -> dict[str, Any]:
        """What the agent sent, in the shape of the live stream's first frame."""
        fields = _RAW_FIELDS | {"id", "session_id", "timestamp", "modality", "origin"}
        fields |= {"agent_id", "author"}
        return {"raw": {}, **self.model_dump(mode="json", exclude_none=True, include=fields)}

    def compressed_form(self) -> dict[str, Any]:
        """The observation without its input and output, as lists and search show it."""
        hidden = _RAW_FIELDS | {"event_keys", "matched", "cwd"}
        return self.model_dump(mode="json", exclude_none=True, exclude=hidden)


def _searchable(call: ToolCall) -> list[str]:
    if call.kind in (ToolKind.EDIT, ToolKind.WRITE) and (added := call.added_lines):
        return [head_and_tail("\n".join(added), _INDEXED_OF_FILES)]
    if call.kind in (ToolKind.READ, ToolKind.SEARCH, ToolKind.EDIT, ToolKind.WRITE):
        return [head_and_tail(call.output, _INDEXED_OF_FILES)]
    given = call.command or as_text(dict(call.arguments))
    if call.kind is ToolKind.CHAT:
        return list(dict.fromkeys([given, call.output]))
    return [head_and_tail(given, _INDEXED_OF_FILES), head_and_tail(call.output, _INDEXED_OF_OUTPUT)]


class Problem(Model):
    observation_id: str
    action: str
    error: str
    fingerprint: str = ""
    attempts: int = 1
    fixed: bool = False
    # Only in summaries made by earlier rules.
    fix: str | None = None
    edited_since: bool = False
    # Red tests on code that was still being written.
    routine: bool = False


class Handover(Model):
    """What someone needs to take over from a session."""

    task: str | None = None
    asked: list[str] = Field(default_factory=list)
    # The request that `outcome` answers, or that was being worked on, if it is not the first.
    last_request: str | None = None
    outcome: str | None = None
    last_reply: str | None = None
    # No reply followed its last tool call.
    cut_short: bool = False
    notes: list[str] = Field(default_factory=list)
    branch: str | None = None
    commits: list[str] = Field(default_factory=list)
    # Whether the last of the commits was.
    pushed: bool = False
    uncommitted: list[str] = Field(default_factory=list)
    last_check: str | None = None
    problems: list[Problem] = Field(default_factory=list)
    todos: list[str] = Field(default_factory=list)
    # The source of `branch`, `commits`, `pushed`, `files` and `uncommitted`, where they are known.
    evidence: dict[str, Evidence] = Field(default_factory=dict)


def summary_id(session_id: str) -> str:
    return f"sum_{session_id}"


def rules_tag(version: int) -> str:
    return f"summary-rules:{version}"


class Summary(Record):
    kind = "summary"
    namespace = "mem:summaries"
    bulk_starts_at = "narrative"
    # Its author is its session's.
    signed = False

    session_id: str
    project: str | None = None
    created_at: Timestamp
    title: str = ""
    narrative: str = ""
    key_decisions: list[str] = Field(default_factory=list)
    files_modified: list[str] = Field(default_factory=list)
    concepts: list[str] = Field(default_factory=list)
    observation_count: int = 0
    # The user's or the agent's own account, which no later summary replaces.
    written: str | None = None
    # Absent from summaries that another server made.
    handover: Handover | None = None
    # The observations that it quotes.
    source_ids: list[str] | None = None
    # The version of the rules that made it, and the time of the last report from git that it has.
    rules: int | None = None
    git_reported_at: Timestamp | None = None

    @model_validator(mode="before")
    @classmethod
    def _one_for_each_session(cls, data: Any) -> Any:
        if isinstance(data, dict) and (session := data.get("sessionId", data.get("session_id"))):
            return {**data, "id": summary_id(session)}
        return data

    def address(self) -> tuple[str, str]:
        return self.namespace, self.session_id

    def entry(self) -> Entry:
        return Entry(
            time=self.created_at,
            project=self.project,
            session_id=self.session_id,
            tags=[rules_tag(self.rules)] if self.rules else (),
            sources=self.source_ids or (),
        )

    def document(self) -> Document | None:
        note = self.handover
        if note and not (self.written or self.files_modified or note.commits or note.problems):
            return None  # It would only repeat the prompts, and push other hits aside.
        return Document(title=self.title, text=self.narrative, concepts=self.concepts, importance=7)

    def without_sources(self, forgotten: frozenset[str]) -> Self | None:
        if not self.written:
            return None
        kept = {"id", "agent_id", "author", "session_id", "project", "created_at", "written"}
        fields = {**self.model_dump(include=kept), "narrative": self.written}
        return self.model_validate(fields)

    def public(self, *, with_handover: bool = True) -> dict[str, Any]:
        """The narrative says all that the handover does, so lists carry only the former."""
        hidden = {"source_ids", "git_reported_at", *(() if with_handover else ("handover",))}
        return self.model_dump(mode="json", exclude_none=True, exclude=hidden)


class Commit(Record):
    kind = "commit"
    namespace = "mem:commits"
    # Its `author` is the one that git names.
    signed = False

    sha: str
    short_sha: str = ""
    project: str | None = None
    branch: str | None = None
    repo: str | None = None
    message: str | None = None
    authored_at: str | None = None
    files: list[str] | None = None
    session_ids: list[str] = Field(default_factory=list)
    linked_at: Timestamp
    # The command that made it, unless a client linked the commit itself.
    observation_id: str | None = None
    source: Evidence | None = None

    @model_validator(mode="before")
    @classmethod
    def _keyed_by_sha(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(sha := data.get("sha"), str):
            return {"id": sha, **data, "shortSha": sha[:SHORT_SHA]}
        return data

    def entry(self) -> Entry:
        return Entry(
            time=self.linked_at,
            project=self.project,
            type=self.repo,
            status=self.branch,
            tags=[f"sha:{self.sha[:SHORT_SHA]}"],
            sources=list(filter(None, [self.observation_id, *self.session_ids])),
        )

    def without_sources(self, forgotten: frozenset[str]) -> Self | None:
        sessions = [each for each in self.session_ids if each not in forgotten]
        if self.observation_id in forgotten or not sessions:
            return None
        return self.changed(session_ids=sessions)
