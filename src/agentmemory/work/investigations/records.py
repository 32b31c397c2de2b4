"""The record of one search for a bug's cause."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from agentmemory.common.text import one_line
from agentmemory.store.record import Document, Entry, Model, Record, Timestamp

EvidenceResult = Literal["supports", "contradicts", "neutral"]
InvestigationStatus = Literal["open", "resolved", "abandoned"]


class Hypothesis(Model):
    id: str
    text: str
    status: Literal["testing", "rejected", "confirmed"] = "testing"
    reason: str | None = None
    created_at: Timestamp
    decided_at: Timestamp | None = None


class Evidence(Model):
    text: str
    result: EvidenceResult
    hypothesis_id: str | None = None
    created_at: Timestamp


class Investigation(Record):
    kind = "investigation"
    namespace = "mem:investigations"
    shared = True

    symptom: str
    project: str | None = None
    status: InvestigationStatus = "open"
    files: list[str] = Field(default_factory=list)
    tags: list[str] | None = None
    hypotheses: list[Hypothesis] = Field(default_factory=list)
    evidence: list[Evidence] = Field(default_factory=list)
    rejections_in_a_row: int = 0
    resolution: str | None = None
    # The bug memory that was made from the resolution.
    memory_id: str | None = None
    created_at: Timestamp
    updated_at: Timestamp
    ended_at: Timestamp | None = None

    def having(self, status: str) -> list[Hypothesis]:
        return [each for each in self.hypotheses if each.status == status]

    def findings(self, longest: int | None = None) -> list[str]:
        """What is known so far, a line for each point."""
        lines = [
            *(f"Cause: {each.text}" for each in self.having("confirmed")),
            *([f"Resolution: {self.resolution}"] if self.resolution else []),
            *(
                f"Ruled out: {each.text}" + (f" ({each.reason})" if each.reason else "")
                for each in self.having("rejected")
            ),
            *(f"Untested: {each.text}" for each in self.having("testing")),
        ]
        return [one_line(line, longest) for line in lines] if longest else lines

    def entry(self) -> Entry:
        return Entry(
            time=self.updated_at,
            project=self.project,
            status=self.status,
            # The memory says the same, so forgetting it has to reach this record too.
            sources=[self.memory_id] if self.memory_id else (),
        )

    def document(self) -> Document:
        lines = [self.symptom, *self.findings(), *(each.text for each in self.evidence)]
        return Document(
            title=one_line(self.symptom, 80),
            text="\n".join(lines),
            files=self.files,
            concepts=self.tags or (),
        )

    def weight(self, now: datetime) -> float:
        """Its bug memory says the same in fewer words, and should rank first."""
        return 0.7 if self.memory_id else 1.0
