"""Makes summaries again, a few at a time, once the rules that made them have changed."""

from datetime import timedelta

from agentmemory.capture.records import Session, Summary, rules_tag, summary_id
from agentmemory.capture.summaries.api import RULES, remake_summary
from agentmemory.core.jobs import job
from agentmemory.core.workspace import Call, Service
from agentmemory.store.query import Query

_SLICE = 10
_DELETIONS_NOTED = "summary_deletions_noted"


# On a schedule too, because importing an older export brings older summaries.
@job(every=timedelta(hours=6))
def remake_summaries(call: Call, _key: str) -> None:
    """Queues itself again after each slice, so that other jobs get their turn."""
    outdated = _outdated(call)
    for summary in call.records.find(Summary, Query(seqs=outdated[:_SLICE])):
        try:
            if session := call.records.get(Session, summary.session_id):
                remake_summary(call, session)
        finally:
            _mark_as_seen(call, summary.session_id)
    if len(outdated) > _SLICE:
        with call.write(durable=False) as transaction:
            transaction.enqueue(remake_summaries.__name__, "rest")


class SummaryUpgrade(Service):
    def start(self) -> None:
        call = self.workspace.system_call(remake_summaries.__name__)
        _note_earlier_deletions(call)
        if _outdated(call):
            with call.write() as transaction:
                transaction.enqueue(remake_summaries.__name__, "rest")


def _note_earlier_deletions(call: Call) -> None:
    """Before sessions recorded that the user deleted their summary, only its tombstone did."""
    store = call.workspace.store
    if store.meta(_DELETIONS_NOTED):
        return
    deleted = [name for kind, name, _ in store.records.tombstones() if kind == Summary.kind]
    for name in deleted:
        with call.write(durable=False) as transaction:
            if session := call.records.get(Session, name.removeprefix(summary_id(""))):
                transaction.put(session.changed(summary_deleted=True), minor=True)
    store.set_meta(_DELETIONS_NOTED, "yes")


def _outdated(call: Call) -> list[int]:
    """Newest first, since those are the ones that agents are told."""
    current = set(call.records.seqs(Summary, Query(tags=[rules_tag(RULES)])))
    return [seq for seq in call.records.seqs(Summary) if seq not in current]


def _mark_as_seen(call: Call, session_id: str) -> None:
    """One that cannot be made again, such as another server's, must not hold up the rest."""
    with call.write(durable=False) as transaction:
        summary = call.records.get(Summary, summary_id(session_id))
        if summary and summary.rules != RULES:
            transaction.put(summary.changed(rules=RULES), minor=True)
