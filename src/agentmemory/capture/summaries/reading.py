"""Keeps the outlines of the latest sessions, so that a summary reads only what is new."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

from agentmemory.capture.git_work import GitWork, git_work_id
from agentmemory.capture.observations import own_observations, session_observations, session_query
from agentmemory.capture.records import Observation, Session
from agentmemory.capture.summaries.outline import Findings, Outline
from agentmemory.core.extension_points import after_forget
from agentmemory.core.workspace import Call, Service, Workspace
from agentmemory.store.as_of import PastReader
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record
from agentmemory.store.row import Change

# A request may read this many observations in passing; a longer session waits for its job.
QUICK = 200
_KEPT_SESSIONS = 32
_BATCH = 200


@dataclass
class _Reading:
    outline: Outline = field(default_factory=Outline)
    # The catalog numbers of the observations in it, in the order read.
    seqs: list[int] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)


class _Readings(Service):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._by_session: dict[str, _Reading] = {}
        self._lock = threading.Lock()
        workspace.store.listeners.append(self._note)

    def of(self, session_id: str) -> _Reading:
        with self._lock:
            reading = self._by_session.pop(session_id, None) or _Reading()
            self._by_session[session_id] = reading
            if len(self._by_session) > _KEPT_SESSIONS:
                # Short sessions are quick to read again, and must not push out a long one.
                short = (name for name, r in self._by_session.items() if len(r.seqs) <= QUICK)
                oldest = next(iter(self._by_session))
                del self._by_session[next((n for n in short if n != session_id), oldest)]
            return reading

    def drop(self, session_id: str) -> None:
        with self._lock:
            self._by_session.pop(session_id, None)

    def _note(self, changes: Sequence[Change]) -> None:
        """An outline must not keep text that was masked or deleted since, on any server."""
        for change in changes:
            is_rewritten = not change.created and (change.new_terms or not change.minor)
            if is_rewritten and change.kind == Observation.kind and change.session_id:
                self.drop(change.session_id)


def whole_findings(call: Call, session: Session) -> Findings | None:
    """What the whole session shows, or None if nothing happened in it."""
    reading = call.workspace.service(_Readings).of(session.id)
    with reading.lock:
        _catch_up(call, session, reading, most=None)
        return _findings(call, session, reading.outline)


def quick_findings(call: Call, session: Session) -> tuple[Findings | None, bool]:
    """What a short read shows, and whether that covers the whole session or only its end."""
    if not isinstance(call.records, PastReader):
        reading = call.workspace.service(_Readings).of(session.id)
        if reading.lock.acquire(blocking=False):
            try:
                if _catch_up(call, session, reading, most=QUICK):
                    return _findings(call, session, reading.outline), True
            finally:
                reading.lock.release()
    outline = Outline()
    outline.read(session_observations(call, session, latest=QUICK))
    return _findings(call, session, outline), session.observation_count <= QUICK


def _catch_up(call: Call, session: Session, reading: _Reading, most: int | None) -> bool:
    """Read what is new. Return False, having read nothing, if that is more than `most`."""
    records = call.workspace.store.records
    seqs = records.seqs(Observation, session_query(session))
    # Otherwise one was removed, or one arrived late and belongs among those already read.
    goes_on = seqs[: len(reading.seqs)] == reading.seqs
    done = len(reading.seqs) if goes_on else 0
    if most is not None and len(seqs) - done > most:
        return False
    outline = reading.outline if goes_on else Outline()
    # Put back only once whole, so that an error cannot leave a half-read outline behind.
    reading.outline, reading.seqs = Outline(), []
    for start in range(done, len(seqs), _BATCH):
        part = seqs[start : start + _BATCH]
        batch = Query(seqs=part, states=ALL_STATES, order="oldest", reread=True)
        outline.read(own_observations(call, session, records.find(Observation, batch)))
    reading.outline, reading.seqs = outline, seqs
    return True


def _findings(call: Call, session: Session, outline: Outline) -> Findings | None:
    if not outline.count:
        return None
    return outline.findings(session, call.records.get(GitWork, git_work_id(session.id)))


@after_forget
def _drop_outlines(call: Call, forgotten: Sequence[Record]) -> None:
    for session_id in {each.session_id for each in forgotten if isinstance(each, Observation)}:
        call.workspace.service(_Readings).drop(session_id)
