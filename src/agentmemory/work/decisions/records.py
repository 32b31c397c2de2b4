"""The stored shape of a decision."""

from typing import Any, Literal

from pydantic import Field, model_validator

from agentmemory.common.text import one_line
from agentmemory.core.inputs import Text
from agentmemory.store.record import Document, Entry, Model, Record, State, Timestamp


class Alternative(Model):
    option: Text
    reason: Text | None = Field(None, description="Why it was turned down.")

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, data: Any) -> Any:
        return {"option": data} if isinstance(data, str) else data

    def __str__(self) -> str:
        return f"{self.option} ({self.reason})" if self.reason else self.option


class Decision(Record):
    kind = "decision"
    namespace = "mem:decisions"
    shared = True

    title: str
    rationale: str
    alternatives: list[Alternative] = Field(default_factory=list)
    project: str | None = None
    files: list[str] = Field(default_factory=list)
    supersedes: str | None = None
    superseded_by: str | None = None
    # Set on a decision from another tool that is not in force. Its title says so too.
    status: Literal["proposed", "rejected", "superseded"] | None = None
    archived: bool | None = None
    tags: list[str] | None = None
    # What it was distilled from. Forgetting that forgets it too.
    source_ids: list[str] | None = None
    created_at: Timestamp
    updated_at: Timestamp

    def reasons(self) -> list[str]:
        lines = [f"Why: {self.rationale}"]
        if self.alternatives:
            lines.append(f"Turned down: {'; '.join(map(str, self.alternatives))}")
        return lines

    def entry(self) -> Entry:
        state = State.ARCHIVED if self.status or self.archived else State.CURRENT
        return Entry(
            time=self.created_at,
            project=self.project,
            state=State.RETIRED if self.superseded_by or self.status == "superseded" else state,
            tags=[f"file:{path}" for path in self.files],
            sources=self.source_ids or (),
        )

    def document(self) -> Document:
        text = "\n".join([self.title, *self.reasons()])
        return Document(
            title=one_line(self.title, 80),
            text=text,
            files=self.files,
            concepts=self.tags or (),
            importance=7,
        )


class Verdict(Record):
    """That the candidate with this id was confirmed or dismissed, and is not to be offered."""

    kind = "decision_verdict"
    namespace = "mem:decision-verdicts"
    shared = True

    source_id: str
    created_at: Timestamp

    def entry(self) -> Entry:
        return Entry(time=self.created_at, sources=[self.source_id])
