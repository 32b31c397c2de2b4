"""When advice is learned: soon after a failure, after each summary, and after the rules change."""

from collections import OrderedDict
from dataclasses import replace

from agentmemory.advice.fixes.attempts import LOOK_AHEAD, attempts_in
from agentmemory.advice.fixes.learning import learn
from agentmemory.advice.fixes.records import Fix
from agentmemory.advice.practice import Practice, practice_of
from agentmemory.advice.runs import RULES_VERSION, acts_of
from agentmemory.capture.observations import all_stored, session_observations
from agentmemory.capture.records import Observation, Session, Summary
from agentmemory.common.tool_calls.call import ToolKind
from agentmemory.core.extension_points import after_observation, after_summary
from agentmemory.core.jobs import job
from agentmemory.core.workspace import Call, Service, Workspace
from agentmemory.knowledge.derived import COUNTED, Semantic
from agentmemory.store.query import ALL_STATES, Query

_JUST_NOW = 40
# A long session is studied after each of its summaries, so the latest part is enough.
_LATEST = 1500
_MOST_WATCHED = 1000
_VERSION_KEY = "advice_rules"
_BATCH = 100


class _Study(Service):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        # How many more commands of each session may be the cure of its last failure.
        self.watched: OrderedDict[str, int] = OrderedDict()

    def start(self) -> None:
        if self.workspace.store.meta(_VERSION_KEY) != str(RULES_VERSION):
            with self.workspace.system_call(relearn.__name__).write() as transaction:
                transaction.enqueue(relearn.__name__)


@after_observation
def _watch_failures(call: Call, observation: Observation) -> None:
    """So that a cure is known while its session is still going. The write lock guards the table."""
    watched, session_id = call.workspace.service(_Study).watched, observation.session_id
    if observation.user_prompt or observation.type in (ToolKind.EDIT, ToolKind.WRITE):
        watched.pop(session_id, None)  # Nothing after these is taken for a cure.
        return
    if observation.type not in (ToolKind.COMMAND, "error"):
        return
    if observation.type == "error" and not (observation.call and observation.call.command):
        return
    left = watched.pop(session_id, 0)
    if left:
        with call.write(durable=False) as transaction:
            transaction.enqueue(learn_fixes.__name__, session_id)
    if left := LOOK_AHEAD if observation.type == "error" else max(left - 1, 0):
        watched[session_id] = left
        if len(watched) > _MOST_WATCHED:
            watched.popitem(last=False)


@after_summary
def _after_summary(call: Call, summary: Summary) -> None:
    with call.write(durable=False) as transaction:
        transaction.enqueue(study_session.__name__, summary.session_id)


@job()
def learn_fixes(call: Call, session_id: str) -> None:
    if session := call.records.get(Session, session_id):
        learn(call, attempts_in(acts_of(session_observations(call, session, latest=_JUST_NOW))))


@job()
def study_session(call: Call, session_id: str) -> None:
    """Reads and computes outside the write lock."""
    session = call.records.get(Session, session_id)
    if session is None:
        return
    observations = list(session_observations(call, session, latest=_LATEST))
    acts = acts_of(observations)
    learn(call, attempts_in(acts))
    practice = practice_of(session, observations, acts)
    with call.write(durable=False) as transaction:
        # If something was forgotten meanwhile, its session's next summary brings us back here.
        if call.records.get(Session, session_id) and all_stored(call, practice.entry().sources):
            transaction.put(practice, minor=True)


def study_if_changed(call: Call, session: Session) -> None:
    """For a caller that needs the playbook now, and cannot wait for the session's summary."""
    known = call.records.first(Practice, Query(session_id=session.id))
    if known is None or known.created_at != session.last_active:
        study_session(call, session.id)


@job()
def relearn(call: Call, _key: str) -> None:
    """Drop what older rules learned, and study every session again, the newest first."""
    everything = Query(states=ALL_STATES)
    outdated = (f for f in call.records.stream(Fix, everything) if f.rules_version != RULES_VERSION)
    fixes = (fix for fix in outdated if not fix.state)  # A pin or a strike is the user's own.
    counted = call.records.stream(Semantic, replace(everything, types=[COUNTED]))
    # The first release also kept each cure as a pattern, under a topic of this form.
    patterns = (each for each in counted if (each.topic or "").startswith("error:"))
    for record in (*fixes, *patterns):
        with call.write(durable=False) as transaction:
            transaction.delete(record, tombstone=False)
    seqs = call.records.seqs(Session, replace(everything, order="highest"))
    for start in range(0, len(seqs), _BATCH):
        batch = replace(everything, seqs=seqs[start : start + _BATCH], order="highest")
        with call.write(durable=False) as transaction:
            for session in call.records.find(Session, batch):
                transaction.enqueue(study_session.__name__, session.id)
    call.workspace.store.set_meta(_VERSION_KEY, str(RULES_VERSION))
