"""Tells whether a test or an error was failing before this session changed anything."""

from datetime import datetime, timedelta

from agentmemory.advice.practice import Failing, Practice, failure_keys, passes_in
from agentmemory.advice.runs import Run, run_of
from agentmemory.capture.records import Observation, Session
from agentmemory.common.tool_calls.call import ToolKind
from agentmemory.core.budget import quoted
from agentmemory.core.workspace import Call
from agentmemory.store.query import SEARCHABLE, Query

_LONGEST_AGO = timedelta(days=30)
_SESSIONS = 60
_OWN_RUNS = 200


def already_failing(call: Call, failure: Run) -> tuple[str, list[str]] | None:
    """The notice, and the ids of the earlier failures behind it."""
    keys, observation = failure_keys(failure), failure.observation
    session = call.records.get(Session, observation.session_id)
    if not (keys and session):
        return None
    recent = Query(
        project=observation.project,
        include_global=False,
        after=observation.timestamp - _LONGEST_AGO,
        limit=_SESSIONS,
    )
    tagged = Query(project=recent.project, tags=[f"failing:{key}" for key in keys], limit=1)
    if not call.records.seqs(Practice, tagged):
        return None
    others = [each for each in call.records.find(Practice, recent) if each.session_id != session.id]
    passes = _own_passes(call, observation)
    found = {key: _unbroken(key, others, session, passes) for key in keys}
    old = {key: sightings for key, sightings in found.items() if sightings}
    if not old:
        return None
    key, sightings = max(old.items(), key=lambda pair: len(pair[1]))
    sessions = f"{len(sightings)} earlier session{'s' * (len(sightings) > 1)}"
    since = min(each.at for each in sightings)
    text = (
        f"{quoted(keys[key], 160)} was already failing before this session began: "
        f"in {sessions}, since {since:%Y-%m-%d}."
    )
    if len(keys) > 1:
        text += f" That holds for {len(old)} of the {len(keys)} failed tests in view."
    return text, [each.observation_id for each in sightings[:3]]


def _unbroken(
    key: str, others: list[Practice], session: Session, own_passes: dict[str, datetime]
) -> list[Failing]:
    """The sessions that left it failing since its check last passed anywhere."""
    sightings, is_on_this_code = [], False
    passes = [own_passes, *(each.passed_at for each in others)]
    for practice in others:
        for failing in practice.failing:
            if failing.key != key or failing.at >= session.started_at:
                continue
            times = (each.get(name) for each in passes for name in (failing.action, failing.scope))
            if not any(time and time > failing.at for time in times):
                sightings.append(failing)
                # A teammate's edits are in another checkout, whatever its branch is called.
                is_here = (practice.author, practice.branch) == (session.author, session.branch)
                is_on_this_code |= is_here or failing.before_edits
    # One session on another branch may have broken it there itself.
    return sightings if is_on_this_code or len(sightings) > 1 else []


def _own_passes(call: Call, failure: Observation) -> dict[str, datetime]:
    query = Query(
        session_id=failure.session_id, types=[ToolKind.COMMAND], states=SEARCHABLE, limit=_OWN_RUNS
    )
    runs = filter(None, map(run_of, reversed(call.records.find(Observation, query))))
    return passes_in(runs)
