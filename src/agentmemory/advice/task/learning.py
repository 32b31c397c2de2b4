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

_BATCH = 100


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
def outline_missing_tasks(call: Call, _key: str) -> None:
    """For the sessions that an earlier release or an import left without a current record."""
    missing = _without_task(call)
    for start in range(0, len(missing), _BATCH):
        with call.write(durable=False) as transaction:
            for session_id in missing[start : start + _BATCH]:
                transaction.enqueue(outline_task.__name__, session_id)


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
                transaction.enqueue(outline_missing_tasks.__name__)
