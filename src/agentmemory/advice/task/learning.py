"""Keeps a `PastTask` for each session that has a summary."""

from datetime import timedelta

from agentmemory.advice.task.checkout import checkout_of
from agentmemory.advice.task.outline import TaskOutline, rules_for
from agentmemory.advice.task.records import PastTask
from agentmemory.capture.git_work import GitWork, git_work_id
from agentmemory.capture.observations import all_stored, session_observations
from agentmemory.capture.records import Session, Summary, summary_id
from agentmemory.core.extension_points import after_summary
from agentmemory.core.jobs import job
from agentmemory.core.workspace import Call, Service
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.store.query import ALL_STATES, Query

# Few at a time, so that a long history does not hold up the other jobs.
_BATCH = 20


@after_summary
def _after_summary(call: Call, summary: Summary) -> None:
    with call.write() as transaction:
        transaction.enqueue(outline_task.__name__, summary.session_id)


@job()
def outline_task(call: Call, session_id: str) -> None:
    session = call.records.get(Session, session_id)
    if session is None:
        return
    analyzer = shared_analyzer(call.settings.language)
    outline = TaskOutline(session, checkout_of(call, session), analyzer)
    for observation in session_observations(call, session):
        outline.add(observation)
    if work := call.records.get(GitWork, git_work_id(session_id)):
        for change in work.changes:
            outline.add_change(change.path, change.observation_id)
    task = outline.past_task()
    with call.write(durable=False) as transaction:
        # What was forgotten while the session was being read must not come back.
        summarised = call.records.get(Summary, summary_id(session_id))
        if summarised and all_stored(call, outline.observation_ids):
            transaction.put(task, minor=True)


@job(every=timedelta(hours=1))
def outline_missing_tasks(call: Call, key: str) -> None:
    """Outline the sessions that an earlier release or an import left without a current record.

    `key` is how many to pass over: those that the run so far could make nothing of.
    """
    skipped = int(key or 0)
    batch = _without_task(call)[skipped : skipped + _BATCH]
    for session_id in batch:
        outline_task(call, session_id)
    if len(batch) == _BATCH:
        skipped += len(set(batch).intersection(_without_task(call)))
        with call.write(durable=False) as transaction:
            transaction.enqueue(
                outline_missing_tasks.__name__, str(skipped), run_at=call.workspace.clock()
            )


def _without_task(call: Call) -> list[str]:
    """Session ids, the latest first."""
    current = Query(
        statuses=[rules_for(shared_analyzer(call.settings.language))], states=ALL_STATES
    )
    done = {group.name for group in call.records.groups(PastTask, "session", current)}
    return [each.name for each in call.records.groups(Summary, "session") if each.name not in done]


class TaskOutlines(Service):
    def start(self) -> None:
        call = self.workspace.system_call(outline_missing_tasks.__name__)
        if _without_task(call):
            with call.write(durable=False) as transaction:
                transaction.enqueue(outline_missing_tasks.__name__, "0")
