"""Learns fixes from a session, and weighs known ones by how they fare."""

from agentmemory.advice.fixes.records import Fix, error_tag
from agentmemory.capture.observations import all_stored, session_observations
from agentmemory.capture.outcomes.episodes import FailureEpisode, FailureTracker, distinct
from agentmemory.capture.records import Observation, Session
from agentmemory.core.extension_points import after_failures_traced
from agentmemory.core.jobs import job
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query
from agentmemory.store.record import short_hash

# With more steps than this between failure and success, nobody can tell which one helped.
_MOST_STEPS = 5
_RECENT_OBSERVATIONS = 150


@job()
def learn_fixes(call: Call, session_id: str) -> None:
    """Runs while the session is going, so that a fix is known before the session ends."""
    if session := call.records.get(Session, session_id):
        tracker = FailureTracker()
        for observation in session_observations(call, session, latest=_RECENT_OBSERVATIONS):
            tracker.add(observation)
        learn(call, tracker.episodes)


@after_failures_traced
def learn(call: Call, episodes: list[FailureEpisode]) -> None:
    with call.write(durable=False):
        for episode in episodes:
            if episode.outcome.cause.fingerprint:
                _learn_from(call, episode)


def _learn_from(call: Call, episode: FailureEpisode) -> None:
    failure, success = episode.observation, episode.passed_in
    tag = error_tag(episode.step.action, episode.outcome.cause.fingerprint)
    query = Query(project=failure.project, include_global=False, tags=[tag])
    shared = call.settings.agent_scope != "isolated"
    known = [
        fix
        for fix in call.workspace.store.records.find(Fix, query)
        if shared or fix.agent_id == failure.agent_id
    ]
    with call.write(durable=False) as transaction:
        for fix in known:
            if (weighed := _weighed(fix, episode)) != fix:
                transaction.put(weighed, minor=True)
        if success and not any(fix.followed_by(episode.remedies) for fix in known):
            new = _new_fix(episode, success, tag)
            deleted = call.workspace.store.records.forgotten_at(Fix, new.id)
            learnable = 0 < len(new.steps) <= _MOST_STEPS and not deleted
            if learnable and all_stored(call, new.entry().sources):
                transaction.put(new)


def _weighed(fix: Fix, episode: FailureEpisode) -> Fix:
    failed = [
        again.id
        for again, remedies in episode.failed_retries
        # The false starts on the way to a fix are not held against it.
        if again.timestamp > fix.created_at and fix.followed_by(remedies)
    ]
    fix = fix.changed(failed_in=list(dict.fromkeys([*fix.failed_in, *failed])))
    success = episode.passed_in
    if success and success.id not in fix.worked_in and fix.followed_by(episode.remedies):
        return fix.changed(
            worked_in=[*fix.worked_in, success.id],
            last_worked_at=max(fix.last_worked_at, success.timestamp),
        )
    return fix


def _new_fix(episode: FailureEpisode, success: Observation, tag: str) -> Fix:
    failure, steps = episode.observation, distinct(episode.remedies)
    keys = sorted(step.key for step in steps)
    return Fix(
        id=f"fix_{short_hash(failure.project, failure.agent_id, tag, *keys)}",
        project=failure.project,
        agent_id=failure.agent_id,
        action=episode.step.action,
        error=episode.outcome.cause.text,
        fingerprint=episode.outcome.cause.fingerprint,
        steps=steps,
        session_id=failure.session_id,
        observation_ids=[failure.id, success.id],
        created_at=success.timestamp,
        last_worked_at=success.timestamp,
        worked_in=[success.id],
    )
