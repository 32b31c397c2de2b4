"""The record of one fix."""

from pydantic import Field

from agentmemory.capture.outcomes.episodes import Remedy, in_words
from agentmemory.common.text import one_line
from agentmemory.store.record import Document, Entry, Record, Timestamp, short_hash


def error_tag(action: str, fingerprint: str) -> str:
    return f"error:{short_hash(action, fingerprint)}"


class Fix(Record):
    kind = "fix"
    namespace = "mem:fixes"

    project: str | None = None
    action: str
    error: str
    fingerprint: str
    steps: list[Remedy]
    # Where it was learned: the session, and the failure and success in it.
    session_id: str
    observation_ids: list[str]
    created_at: Timestamp
    last_worked_at: Timestamp
    # The runs that followed these steps. Ids, not counts, so that learning twice changes nothing.
    worked_in: list[str] = Field(default_factory=list)
    failed_in: list[str] = Field(default_factory=list)

    @property
    def confidence(self) -> float:
        """Laplace's rule of succession: 0.67 after one success, 0.5 after one of each."""
        worked = len(self.worked_in)
        return round((worked + 1) / (worked + len(self.failed_in) + 2), 2)

    def followed_by(self, remedies: list[Remedy]) -> bool:
        return {step.key for step in self.steps} <= {remedy.key for remedy in remedies}

    def entry(self) -> Entry:
        return Entry(
            time=self.last_worked_at,
            project=self.project,
            rank=self.confidence,
            tags=[error_tag(self.action, self.fingerprint)],
            sources=[*self.observation_ids, *(step.observation_id for step in self.steps)],
        )

    def document(self) -> Document:
        return Document(
            title=one_line(f"Known fix for {self.action}: {self.error}", 120),
            text=f"Fix: {in_words(self.steps)}.",
            files=[step.file for step in self.steps if step.file],
            importance=7,
        )
