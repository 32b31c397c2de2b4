"""Removing what has outlived the time the user gave it. By default nothing expires."""

from datetime import timedelta

from agentmemory.capture.records import Observation, Session, Summary, summary_id
from agentmemory.capture.sessions.lifecycle import recount_session
from agentmemory.capture.summaries.api import refresh_summary
from agentmemory.core.forgetting import erase, request_scrub
from agentmemory.core.jobs import job
from agentmemory.core.workspace import Call
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record

_BATCH = 500


@job(every=timedelta(minutes=1))
def expire(call: Call, key: str) -> None:
    """Forget records saved with a time to live."""
    if expired := call.records.find(Record, Query(expired_by=call.now, states=ALL_STATES)):
        erase(call, expired)


@job(every=timedelta(hours=6))
def retention(call: Call, key: str) -> None:
    """Unlike a forget, this keeps what was learned from the old observations."""
    if days := call.settings.observation_retention_days:
        old = Query(before=call.now - timedelta(days), states=ALL_STATES, limit=_BATCH)
        while observations := call.records.find(Observation, old):
            sessions = {each.session_id for each in observations}
            for session in call.records.find(Session, Query(ids=list(sessions))):
                _settle_summary(call, session)
            with call.write(durable=False) as transaction:
                for observation in observations:
                    transaction.delete(observation)
                for session_id in sessions:
                    recount_session(call, session_id)
                request_scrub(call)
    if days := call.settings.audit_retention_days:
        call.workspace.store.audit.drop_before(call.now - timedelta(days))


def _settle_summary(call: Call, session: Session) -> None:
    """It cannot be made again once its observations go, so it becomes a written account."""
    if (
        (session.captured_count or 0) > session.observation_count
        and (stored := call.records.get(Summary, summary_id(session.id)))
        and stored.written
    ):
        return  # Settled by an earlier round, when there was more to go by.
    if summary := refresh_summary(call, session):
        with call.write(durable=False) as transaction:
            transaction.put(summary.changed(written=summary.narrative), minor=True)
