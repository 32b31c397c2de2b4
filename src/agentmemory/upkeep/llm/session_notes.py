"""A session as a model may read it."""

from agentmemory.capture.records import Summary
from agentmemory.common.text import shorten
from agentmemory.core.operations import Body

_MOST_OF_EACH = 12


def session_notes(summary: Summary) -> Body:
    """What people and the agent said and did. What tools printed stays out, so that a web page
    or a log cannot dictate what later sessions are told."""
    note = summary.handover
    if note is None:
        return {"account": shorten(summary.narrative, 2000)}
    notes = {
        "asked": note.asked[:_MOST_OF_EACH],
        "account": shorten(summary.written or "", 2000),
        "outcome": note.outcome,
        "decisions": summary.key_decisions[-_MOST_OF_EACH:],
        "notes": note.notes[-_MOST_OF_EACH:],
        "files": summary.files_modified[:_MOST_OF_EACH],
    }
    return {name: value for name, value in notes.items() if value}
