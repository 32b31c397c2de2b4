"""Removing what has outlived the time the user gave it. By default nothing expires."""

from dataclasses import replace
from datetime import timedelta

from agentmemory.capture.records import Observation, Session, Summary, summary_id
from agentmemory.capture.sessions.lifecycle import recount_session
from agentmemory.capture.summaries.api import refresh_summary
from agentmemory.core.forgetting import erase
from agentmemory.core.jobs import job
from agentmemory.core.scrubbing import request_scrub, scrub_if_quick
from agentmemory.core.workspace import Call
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record
from agentmemory.store.slices import slices


@job(every=timedelta(minutes=1))
def expire(call: Call, key: str) -> None:
    erase_expired(call, Record)


def erase_expired(call: Call, kind: type[Record]) -> None:
    """Forget the records whose time to live is over."""
    expired = Query(expired_by=call.now, states=ALL_STATES)
    if seqs := call.records.seqs(kind, expired):
        for part in slices(seqs):
            with call.write():
                erase(call, call.records.find(kind, replace(expired, seqs=part)))
        scrub_if_quick(call)


@job(every=timedelta(hours=6))
def retention(call: Call, key: str) -> None:
    """Unlike a forget, this keeps what was learned from the old observations."""
    if days := call.settings.observation_retention_days:
        old = Query(before=call.now - timedelta(days), states=ALL_STATES)
        for group in call.records.groups(Observation, "session", old):
            _drop_observations(call, group.name, replace(old, session_id=group.name))
    if days := call.settings.audit_retention_days:
        call.workspace.store.audit.drop_before(call.now - timedelta(days))


def _drop_observations(call: Call, session_id: str, old: Query) -> None:
    if session := call.records.get(Session, session_id):
        _settle_summary(call, session)
    for seqs in slices(call.records.seqs(Observation, old)):
        with call.write(durable=False) as transaction:
            for observation in call.records.find(Observation, replace(old, seqs=seqs)):
                transaction.delete(observation)
            recount_session(call, session_id)
            request_scrub(call)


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
