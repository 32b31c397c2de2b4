"""Finds the saved memory that a new text most resembles."""

from agentmemory.core.operations import Body
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory
from agentmemory.store.query import Query

_WORTH_REPORTING = 0.4
_CANDIDATES = 8
_PROBE_TERMS = 6
_COMPARED_CHARACTERS = 4000


def most_similar(call: Call, text: str, project: str | None) -> Body | None:
    def terms_of(content: str) -> set[str]:
        return set(call.workspace.store.analyze(content[:_COMPARED_CHARACTERS]))

    terms = terms_of(text)
    # Long terms tend to be rare, which keeps the look-up quick in a large store.
    probes = sorted(terms, key=lambda term: (-len(term), term))[:_PROBE_TERMS]
    seqs = call.records.match(Memory, probes, Query(project=project), _CANDIDATES)
    best, best_overlap = None, _WORTH_REPORTING
    for memory in call.records.find(Memory, Query(seqs=list(seqs))):
        other = terms_of(memory.content)
        overlap = len(terms & other) / len(terms | other)
        if overlap > best_overlap:
            best, best_overlap = memory, overlap
    if best is None:
        return None
    return {"id": best.id, "title": best.title, "similarity": round(best_overlap, 2)}
