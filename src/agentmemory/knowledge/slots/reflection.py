"""Fills a project's slots from what a session did."""

import re

from pydantic import Field

from agentmemory.capture.records import Observation
from agentmemory.core.inputs import Input, Name
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.slots.api import save_slot
from agentmemory.knowledge.slots.records import Slot, blank_slot, visible_slots
from agentmemory.store.query import Query

_TODO = re.compile(r"\btodo\b", re.IGNORECASE)
_NEW_FILES = 20


class ReflectInput(Input):
    session_id: Name
    max_observations: int = Field(50, ge=1, le=200, description="How many of the latest to read.")


@operation("POST /slot/reflect", effect="write")
def slot_reflect(call: Call, request: ReflectInput) -> Body:
    """Note a session's to-dos, changed files and counts in its project's slots."""
    latest = Query(session_id=request.session_id, limit=request.max_observations)
    observations = call.records.find(Observation, latest)[::-1]
    if not observations:
        return ok(applied=0, reason="no observations for session")
    types = [each.type for each in observations]
    # Only what someone said: a TODO that a tool printed is not a promise.
    todos = {
        f"- {each.title}": each.id
        for each in observations
        if each.type in ("conversation", "task", "decision", "other")
        and _TODO.search(f"{each.title} {each.narrative}")
    }
    edits = [each for each in observations if each.type in ("file_edit", "file_write")]
    files = {f"- Changed: {path}": each.id for each in edits for path in each.files}
    patterns = (
        f"{types.count('error')} errors and {types.count('command_run')} commands "
        f"in the last {len(observations)} observations."
    )
    project, applied, left_out = observations[-1].project, 0, 0
    with call.write():
        slots = visible_slots(call, project)
        for label, lines in (
            ("pending_items", todos),
            ("project_context", dict(list(files.items())[-_NEW_FILES:])),
            ("session_patterns", {patterns: observations[-1].id}),
        ):
            slot = slots.get(label) or blank_slot(call, label, None, project)
            content, skipped = _with_lines(slot, lines, keep=label != "session_patterns")
            left_out += skipped
            if content != slot.content and not slot.read_only:
                applied += 1
                origins = (slot.reflected or {}) | lines
                reflected = {
                    line: origins[line] for line in content.splitlines() if line in origins
                }
                sources = list(dict.fromkeys([*(slot.source_ids or ()), *reflected.values()]))
                slot = slot.changed(content=content, reflected=reflected, source_ids=sources)
                save_slot(call, slot.placed(project, call.private_owner))
    return ok(applied=applied, observationsReviewed=len(observations), leftOut=left_out)


def _with_lines(slot: Slot, lines: dict[str, str], *, keep: bool) -> tuple[str, int]:
    """Add the lines that are new and fit. What someone wrote is never pushed out for them."""
    kept = slot.content.splitlines() if keep else []
    skipped = 0
    for line in lines:
        if line not in kept:
            if len("\n".join([*kept, line])) <= slot.size_limit:
                kept.append(line)
            else:
                skipped += 1
    return "\n".join(kept), skipped
