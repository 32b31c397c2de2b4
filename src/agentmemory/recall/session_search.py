"""Finds sessions by what happened in them."""

from pydantic import Field

from agentmemory.capture.records import Observation, Session, Summary
from agentmemory.capture.sessions.api import SessionsInput, with_summaries
from agentmemory.core.inputs import QueryText
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.search.service import Hit, find
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import Record

_MOST_HITS = 500


class SessionSearchInput(SessionsInput):
    query: QueryText = Field(description="Words to look for in steps and summaries.")


@operation("GET /sessions/search", effect="read", filters_by_agent=True)
def session_search(call: Call, request: SessionSearchInput) -> Body:
    """List the sessions behind the best 500 hits, best first, each with its best `hit`. The filters
    apply before the search. `truncated` says that weaker hits were not looked at."""
    seqs = None
    if request.status or request.source or request.since:
        seqs = [
            seq
            for key in call.records.keys(Session, request.sessions())
            for seq in call.records.seqs(Record, Query(session_id=key.id, states=SEARCHABLE))
        ]
    scope = Query(project=request.project, states=SEARCHABLE, seqs=seqs)
    hits = find(call, request.query, scope, kinds=[Observation, Summary], limit=_MOST_HITS)
    best: dict[str, Hit] = {}
    for hit in hits:
        best.setdefault(hit.line.session or "", hit)
    known = {each.id: each for each in call.records.find(Session, Query(ids=list(best)))}
    found = [known[session_id] for session_id in best if session_id in known]
    shown = with_summaries(call, found[request.offset :][: request.limit])
    for session in shown:
        hit = best[session["id"]]
        session["hit"] = {"id": hit.record.id, "passage": hit.passage(), "terms": [*hit.terms]}
    return ok(sessions=shown, total=len(found), truncated=len(hits) == _MOST_HITS)
