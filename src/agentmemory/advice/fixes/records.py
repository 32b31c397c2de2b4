"""The stored shape of a known fix: one cause of failure, its cure, and how that has fared."""

from typing import Literal, Self

from pydantic import Field

from agentmemory.advice.fixes.cure import Cure
from agentmemory.common.text import one_line
from agentmemory.store.record import Document, Entry, Model, Record, Timestamp, short_hash

LEAST_CONFIDENCE = 0.5
# A cure that this many sessions in a row were given, and did not follow, is no longer given.
MOST_UNHEEDED = 5


def cause_tag(fingerprint: str) -> str:
    return f"cause:{fingerprint}"


def action_tag(action: str) -> str:
    return f"action:{short_hash(action)}"


class Remedy(Model):
    """The cure as it was first run. Only the first release stored `file` and `added`."""

    observation_id: str
    command: str | None = None
    file: str | None = None
    added: str | None = None


class Fix(Record):
    kind = "fix"
    namespace = "mem:fixes"
    # Its author is the person in whose session it was learned.
    signed = False

    project: str | None = None
    action: str
    # The action with the words that the cure takes away, such as a wrong wrapper, and with
    # the flag that makes a formatter only check.
    failed_as: str | None = None
    error: str
    fingerprint: str
    steps: list[Remedy]
    # Absent from what the first release learned, which is never offered.
    cure: Cure | None = None
    # The cure in words.
    rule: str = ""
    rules_version: int | None = None
    # A generated folder that the cure removes. It fits a failure that names that folder.
    clears: str | None = None
    # Where it was learned: the session, and the failure and success in it.
    session_id: str
    observation_ids: list[str]
    created_at: Timestamp
    last_worked_at: Timestamp
    # Ids, not counts, so that learning twice changes nothing. These are runs after the cure,
    worked_in: list[str] = Field(default_factory=list)
    failed_in: list[str] = Field(default_factory=list)
    # these the failures after which it was tried,
    followed_in: list[str] = Field(default_factory=list)
    # and these the sessions in which it worked, or was given since it was last followed.
    session_ids: list[str] = Field(default_factory=list)
    unheeded_in: list[str] = Field(default_factory=list)
    # The user's word, which outweighs how it has fared.
    state: Literal["pinned", "struck"] | None = None

    @property
    def confidence(self) -> float:
        """Laplace's rule of succession: 0.67 after one success, 0.5 after one of each."""
        worked = len(self.worked_in)
        return round((worked + 1) / (worked + len(self.failed_in) + 2), 2)

    @property
    def offered(self) -> bool:
        if self.state:
            return self.state == "pinned" and self.cure is not None
        is_heeded = len(self.unheeded_in) < MOST_UNHEEDED
        return bool(self.cure and self.worked_in and is_heeded) and (
            self.confidence >= LEAST_CONFIDENCE
        )

    @property
    def only_for(self) -> str | None:
        """The named person whose machine it needs."""
        return self.author if self.author and self.cure and self.cure.is_personal else None

    def suits(self, person: str | None) -> bool:
        return person == self.author or not (self.cure and self.cure.is_personal)

    def entry(self) -> Entry:
        cause = cause_tag(self.fingerprint)
        return Entry(
            time=self.last_worked_at,
            project=self.project,
            rank=self.confidence,
            status="clears" if self.clears else None,
            tags=[cause, action_tag(self.action)],
            sources=[*self._quoted_ids, *self.worked_in, *self.failed_in],
        )

    def without_sources(self, forgotten: frozenset[str]) -> Self | None:
        if not forgotten.isdisjoint(self._quoted_ids):
            return None
        lists = ("worked_in", "failed_in", "followed_in")
        return self.changed(
            **{name: [i for i in getattr(self, name) if i not in forgotten] for name in lists}
        )

    def document(self) -> Document | None:
        if not self.offered:
            return None
        where = f", on the machine of {self.only_for} only" if self.only_for else ""
        return Document(
            title=one_line(f"Known fix for {self.action}: {self.error}", 120),
            text=f"Fix{where}: {self.rule}.",
            importance=7,
        )

    @property
    def _quoted_ids(self) -> list[str]:
        return [*self.observation_ids, *(step.observation_id for step in self.steps)]
