"""What is known about the files that an agent is about to touch."""

import re
from dataclasses import replace

from pydantic import Field

from agentmemory.capture.records import Observation, Session
from agentmemory.common.paths import relative_path
from agentmemory.common.text import one_line
from agentmemory.core.budget import as_data
from agentmemory.core.inputs import Name, ProjectInput, StringList
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory
from agentmemory.search.service import find
from agentmemory.store.query import SEARCHABLE, Query

_LIMIT = 4000
_MOST_FILES = 10
_PER_FILE = 5
_RELEVANT = 5
_BUGS = 3


class EnrichInput(ProjectInput):
    session_id: Name | None = Field(None, description="The current session, which is left out.")
    files: StringList = Field(min_length=1, description="The paths about to be read or changed.")
    terms: StringList = Field([], description="Patterns about to be searched for.")


@operation(
    "POST /enrich",
    effect="read",
    tools=["memory_file_history"],
    tool_list="all",
    filters_by_agent=True,
)
def enrich(call: Call, request: EnrichInput) -> Body:
    """Get what other sessions did to some files, and the memories and bugs that concern them. Use
    it before changing a file that you do not know."""
    session = call.records.get(Session, request.session_id) if request.session_id else None
    project = request.project or (session.project if session else None)
    scope = Query(project=project, states=SEARCHABLE)
    cwd = session.cwd if session else ""
    spellings = [_spellings(path, cwd, tails=bool(project)) for path in request.files[:_MOST_FILES]]
    tags = [tag for of_file in spellings for tag in of_file]
    bugs = call.records.find(Memory, replace(scope, tags=tags, types=["bug"], limit=_BUGS))
    blocks = {
        "past-errors": [_memory_line(memory) for memory in bugs],
        "relevant-context": [
            _memory_line(memory)
            for memory in _relevant(call, request, replace(scope, tags=tags))
            if memory not in bugs
        ][:_RELEVANT],
        "file-context": [
            line for of_file in spellings for line in _history(call, request, scope, of_file)
        ],
    }
    text, truncated = _fitted(blocks)
    return ok(context=text, truncated=truncated)


def _spellings(path: str, cwd: str, *, tails: bool) -> list[str]:
    """Records hold paths from the project's root. With no root to go by, any tail may be one;
    but across projects a tail such as `src/index.ts` would match strangers."""
    relative = relative_path(path, cwd)
    parts = re.split(r"[\\/]", path)[-12:]
    endings = ["/".join(parts[start:]) for start in range(len(parts))]
    unknown_root = relative == path and re.match(r"/|[A-Za-z]:", path)
    return [
        f"file:{name}" for name in {path, relative, *(endings if tails and unknown_root else ())}
    ]


def _history(call: Call, request: EnrichInput, scope: Query, tags: list[str]) -> list[str]:
    """One line for each change or failure that other sessions had on a file. Reads are left out."""
    steps = call.records.find(Observation, replace(scope, tags=tags, min_rank=5, limit=50))
    lines = {
        f"- {step.timestamp:%Y-%m-%d} {one_line(f'{step.title}: {_detail(step)}', 200)}": step.id
        for step in steps
        if step.session_id != request.session_id
    }
    return [f"{line} [{step_id}]" for line, step_id in lines.items()][:_PER_FILE]


def _detail(step: Observation) -> str:
    return step.narrative.partition(" → ")[2] or step.narrative


def _relevant(call: Call, request: EnrichInput, on_files: Query) -> list[Memory]:
    memories = call.records.find(Memory, replace(on_files, limit=_RELEVANT + _BUGS))
    names = [re.split(r"[\\/]", path)[-1] for path in request.files[:_MOST_FILES]]
    words = [word.casefold() for word in (*names, *request.terms[:10]) if len(word) > 2]
    anywhere = replace(on_files, tags=None)
    for hit in find(call, " ".join(words), anywhere, kinds=[Memory], loose=True):
        # This runs before every file access, so only a literal mention is worth the interruption.
        text = hit.document.full_text().casefold()
        if isinstance(hit.record, Memory) and any(word in text for word in words):
            memories.append(hit.record)
    return list({memory.id: memory for memory in memories}.values())


def _memory_line(memory: Memory) -> str:
    return f"- {memory.created_at:%Y-%m-%d} {one_line(memory.content, 300)} [{memory.id}]"


def _fitted(blocks: dict[str, list[str]]) -> tuple[str, bool]:
    """Whole lines only, so that every tag is closed."""
    text, truncated = "", False
    for name, lines in blocks.items():
        opening, closing = f"<agentmemory-{name}>\n", f"</agentmemory-{name}>\n"
        body = ""
        for line in dict.fromkeys(lines):
            if len(text + opening + body + line + closing) < _LIMIT:
                body += as_data(line) + "\n"
            else:
                truncated = True
        text += opening + body + closing if body else ""
    return text.rstrip(), truncated
