"""Lets an edit say which form of a record it started from, so that it overwrites no other."""

from datetime import datetime

from pydantic import Field

from agentmemory.common.errors import ConflictError
from agentmemory.core.inputs import Input
from agentmemory.store.record import Timestamp


class EditInput(Input):
    expected_updated_at: Timestamp | None = Field(
        None, description="Refuse if the record's `updatedAt` is no longer this."
    )

    def refuse_if_changed(self, name: str, updated_at: datetime) -> None:
        if self.expected_updated_at not in (None, updated_at):
            raise ConflictError(f"{name} changed since you read it. Read it again, then retry.")
