"""The records that capture stores."""

from typing import Any

from pydantic import Field

from agentmemory.store.record import Document, Entry, Record, Timestamp

_RAW_FIELDS = {"hook_type", "tool_name", "tool_input", "tool_output", "user_prompt"}


class Observation(Record):
    kind = "observation"
    namespace = "mem:obs"

    session_id: str
    project: str | None = None
    timestamp: Timestamp
    type: str = "other"
    title: str = ""
    narrative: str = ""
    files: list[str] = Field(default_factory=list)
    hook_type: str | None = None
    tool_name: str | None = None
    tool_input: Any = None
    tool_output: Any = None
    user_prompt: str | None = None

    def address(self) -> tuple[str, str]:
        return f"{self.namespace}:{self.session_id}", self.id

    def entry(self) -> Entry:
        return Entry(
            time=self.timestamp, project=self.project, session_id=self.session_id, type=self.type
        )

    def document(self) -> Document | None:
        return Document(title=self.title, text=self.narrative, files=self.files)

    def raw_form(self) -> dict[str, Any]:
        """What the agent sent, in the shape of the live stream's first frame."""
        fields = _RAW_FIELDS | {"id", "session_id", "timestamp", "agent_id"}
        return self.model_dump(mode="json", exclude_none=True, include=fields)

    def compressed_form(self) -> dict[str, Any]:
        """The observation without its input and output, as lists and search show it."""
        return self.model_dump(mode="json", exclude_none=True, exclude=_RAW_FIELDS)
