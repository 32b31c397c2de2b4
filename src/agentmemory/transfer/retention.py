"""Removing what has outlived the time the user gave it. By default nothing expires."""

from datetime import timedelta

from agentmemory.capture.records import Observation
from agentmemory.core.forgetting import erase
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
            with call.write(durable=False) as transaction:
                for observation in observations:
                    transaction.delete(observation)
    if days := call.settings.audit_retention_days:
        call.workspace.store.audit.drop_before(call.now - timedelta(days))
