"""What follows from a text having been saved on purpose, rather than imported or derived."""

import re

from agentmemory.core.extension_points import after_save
from agentmemory.core.workspace import Call
from agentmemory.store.record import Record

# Rules are looked for before every command, and this tag spares reading the other records.
MAY_FORBID_TAG = "deliberate:may-forbid"

_FORBIDDING_WORD = re.compile(
    r"(?i)\b(?:never|(?:do|must|should)(?:\s+not|n['’]?t)|forbidden|banned|not allowed)\b|, not\b"
)


def forbidding_tags(text: str, *, deliberate: bool | None) -> list[str]:
    return [MAY_FORBID_TAG] if deliberate and _FORBIDDING_WORD.search(text) else []


def about_saved(call: Call, record: Record) -> dict[str, object]:
    """The fields that other features add to the reply to a save."""
    return {name: value for tell in after_save for name, value in tell(call, record).items()}
