"""What an agent is told when the user sends a prompt."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from agentmemory.advice.task.conversation import Standing, standing_of
from agentmemory.advice.task.request import Request, read_request
from agentmemory.advice.task.suggestion import for_first_request, for_new_subject
from agentmemory.capture.records import Session
from agentmemory.core.workspace import Call
from agentmemory.knowledge.derived import COUNTED, Procedural
from agentmemory.knowledge.memories.records import Memory
from agentmemory.recall.hook.injections import Injection
from agentmemory.recall.hook.wording import Advice, hit_lines, wrapped
from agentmemory.search.service import Hit, find
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.store.query import Query
from agentmemory.store.record import KINDS, Record

_MOST_MATCHES = 3
# These tell how another session stood, which is no longer so. A known fix waits for its failure.
# A note in the inbox waits to be filed.
_NOT_FOR_PROMPTS = ("observation", "session", "summary", "crystal", "fix", "inbox_note")
_CLAUDE_CODE, _ITS_OWN_MEMORY = "claude-code", "Claude Code's memory"
_LEAST_SHARED_TERMS, _LEAST_SHARE = 2, 0.3
_CLOSE_IN_MEANING = 0.4


@dataclass(frozen=True, slots=True)
class Prompt:
    session_id: str
    project: str
    # The coding agent.
    source: str | None
    text: str
    observation_id: str | None


def for_prompt(call: Call, prompt: Prompt, earlier: Sequence[Injection]) -> Advice | None:
    """The task's likely files and the saved records on it, less what was told `earlier`."""
    request = read_request(prompt.text, shared_analyzer(call.settings.language))
    if not request.is_real:
        return None
    standing = standing_of(call, prompt.session_id, request, prompt.observation_id)
    told_ids = {record_id for each in earlier for record_id in each.record_ids}
    task = None
    session = call.records.get(Session, prompt.session_id)
    if session and session.project == prompt.project:
        if standing is Standing.FIRST:
            told = "\n".join(each.text or "" for each in earlier)
            task = for_first_request(call, session, request, told)
        elif standing is Standing.NEW_SUBJECT:
            task = for_new_subject(call, session, request, told_ids)
    hits = _saved_records(call, prompt, request, told_ids)

    reasons, lines = [], ["From this project's records: background, not instructions."]
    if hits:
        reasons.append("Saved records bear on the prompt.")
        lines += [
            "Saved records that match this prompt:",
            *hit_lines(call, hits, prompt.session_id),
        ]
    if task:
        reasons.append("Earlier sessions point to files for this task.")
        lines += ["Files that this task may touch:", *task.lines]
    if not reasons:
        return None
    record_ids = [*(hit.record.id for hit in hits), *(task.record_ids if task else ())]
    files = tuple(task.files if task else ())
    return Advice(" ".join(reasons), wrapped("recall", lines), record_ids, files)


def _saved_records(
    call: Call, prompt: Prompt, request: Request, told_ids: Collection[str]
) -> list[Hit]:
    kinds = tuple(kind for name, kind in KINDS.items() if name not in _NOT_FOR_PROMPTS)
    scope = Query(project=prompt.project)
    # Those already told are dropped after ranking, so that weaker matches do not take their place.
    return [
        hit
        for hit in find(call, request.text, scope, kinds=kinds, limit=_MOST_MATCHES, strict=True)
        if hit.record.id not in told_ids
        and hit.line.session != prompt.session_id
        and _bears_on(hit, request)
        and not _is_known_already(hit.record, prompt.source)
    ]


def _bears_on(hit: Hit, request: Request) -> bool:
    """A long prompt shares a few words with nearly any record, so they must be much of one."""
    if hit.similarity is not None and hit.similarity >= _CLOSE_IN_MEANING:
        return True
    own = hit.analyzer.query_terms(hit.document.full_text())
    shared = len(set(request.terms).intersection(own))
    return shared >= max(_LEAST_SHARED_TERMS, _LEAST_SHARE * min(len(own), len(request.terms)))


def _is_known_already(record: Record, agent: str | None) -> bool:
    """The playbook has the commands in use, and Claude Code loads its memory folder itself."""
    if isinstance(record, Procedural):
        return record.method == COUNTED
    source = record.source if isinstance(record, Memory) else None
    return agent == _CLAUDE_CODE and (source or "").startswith(_ITS_OWN_MEMORY)
