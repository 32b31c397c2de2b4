"""Finds where Gemini CLI compressed a chat, which no hook reports.

It writes the summary as a user's message, then a fixed answer, then copies of the messages that it
keeps, and last a `$patch` that removes the originals.
"""

from collections.abc import Iterable

from agentmemory.agents.json_parts import Json, mapping, text_of
from agentmemory.common.prompts import typed_text

_FIXED_ANSWER = "Got it. Thanks for the additional context!"


def follows_summary(message: Json) -> bool:
    return message.get("type") == "gemini" and text_of(message.get("content")) == _FIXED_ANSWER


def is_copy_boundary(line: Json) -> bool:
    """Whether the copies cannot reach past this line. Only a model's real answer has tokens."""
    return "$patch" in line or "tokens" in line or "messages" in mapping(line.get("$set"))


def recent_summary(newest_first: Iterable[Json]) -> Json | None:
    """The summary of a compression since the last prompt's hook ran, if there was one."""
    prompts, among_copies, summary_is_next = 0, False, False
    for line in newest_first:
        if follows_summary(line):
            summary_is_next = True
        elif is_copy_boundary(line):
            among_copies = "removeIds" in mapping(line.get("$patch"))
        elif line.get("type") == "user" and summary_is_next:
            return line
        elif line.get("type") == "user" and not among_copies:
            text = text_of(line.get("content"))
            # A compression at the start of a turn is written before that turn's prompt.
            prompts += bool(typed_text(text))
            if prompts == 2 or "agentmemory-context" in text:
                break
    return None
