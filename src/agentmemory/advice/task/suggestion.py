"""Reads what the store knows of a request's task, and says which files it will probably touch."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from agentmemory.advice.task.checkout import checkout_of
from agentmemory.advice.task.choice import Choice, choose, choose_for_new_subject, like_tasks
from agentmemory.advice.task.outline import rules_for
from agentmemory.advice.task.ranking import Ranking, rank_files
from agentmemory.advice.task.records import PastTask, gone_tag, past_task_id, with_folders
from agentmemory.advice.task.request import Request
from agentmemory.advice.task.wording import lines_of
from agentmemory.capture.records import Observation, Session, Summary, summary_id
from agentmemory.core.workspace import Call
from agentmemory.search.service import find
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.store.query import SEARCHABLE, Query

# So many are always compared. An older one is, when a search finds its summary.
_LATEST, _FOUND = 100, 5
_CLOSE_IN_MEANING = 0.6


@dataclass(frozen=True, slots=True)
class Suggestion:
    lines: list[str]
    files: list[str]
    record_ids: list[str]


@dataclass(frozen=True, slots=True)
class _Comparison:
    ranking: Ranking
    alike: list[PastTask]


def for_first_request(
    call: Call, session: Session, request: Request, told: str
) -> Suggestion | None:
    """`told` is all that the session was told before."""
    compared = _compare(call, session, request)
    heard_of = {file for file in compared.ranking.shares if file in told}
    return _suggestion(call, choose(request, compared.ranking, compared.alike, heard_of), compared)


def for_new_subject(
    call: Call, session: Session, request: Request, told_ids: Collection[str]
) -> Suggestion | None:
    """One earlier session on the subject, if it worked on files that this one has not met."""
    compared = _compare(call, session, request)
    if not compared.alike or summary_id((task := compared.alike[0]).session_id) in told_ids:
        return None
    checkout = checkout_of(call, session)
    own = Query(session_id=session.id, states=SEARCHABLE)
    tags = call.records.tag_counts(Observation, "file:", own)
    met = {checkout.project_path(tag.name) for tag in tags}
    return _suggestion(call, choose_for_new_subject(compared.ranking, task, met), compared)


def _compare(call: Call, session: Session, request: Request) -> _Comparison:
    analyzer = shared_analyzer(call.settings.language)
    scope = Query(project=session.project, include_global=False)
    hits = find(call, request.text, scope, kinds=[Summary], limit=_FOUND, loose=True)
    found = {hit.line.session: hit.similarity or 0 for hit in hits if hit.line.session}
    close = {each for each, similarity in found.items() if similarity >= _CLOSE_IN_MEANING}

    current = replace(scope, statuses=[rules_for(analyzer)])
    tasks = call.records.find(PastTask, replace(current, limit=_LATEST))
    if len(tasks) == _LATEST:
        tasks += _older(call, current, tasks, found)
    tasks = [task for task in tasks if task.session_id != session.id]

    top = checkout_of(call, session).top
    here = {task.session_id for task in tasks if _is_same_place(task, top, session)}
    ranking = rank_files(
        request, tasks, analyzer, asked_at=session.last_active, here=here, close_in_meaning=close
    )
    return _Comparison(ranking, like_tasks(request, tasks, ranking, close))


def _older(
    call: Call, scope: Query, latest: Sequence[PastTask], session_ids: Collection[str]
) -> list[PastTask]:
    """The older tasks of these sessions, with the deletions of their files that came after."""
    ids = {past_task_id(each) for each in session_ids} - {task.id for task in latest}
    older = call.records.find(PastTask, replace(scope, ids=list(ids)))
    places = {place for task in older for file in task.files for place in with_folders(file)}
    tags = list(map(gone_tag, places))
    deleting = replace(scope, tags=tags, before=latest[-1].ended_at, limit=_LATEST // 5)
    both = {task.id: task for task in (*older, *call.records.find(PastTask, deleting))}
    return sorted(both.values(), key=lambda task: task.ended_at, reverse=True)


def _is_same_place(task: PastTask, top: str, session: Session) -> bool:
    if task.author != session.author:
        return False
    branch = session.branch
    return task.branch == branch if task.branch and branch else task.checkout == top


def _suggestion(call: Call, choice: Choice, compared: _Comparison) -> Suggestion | None:
    if not choice.files:
        return None
    tasks = [task for task, _ in choice.sessions]
    ids = [summary_id(task.session_id) for task in tasks]
    summaries = {each.session_id: each for each in call.records.find(Summary, Query(ids=ids))}
    sources = [compared.ranking.last_seen[file] for file in choice.files]
    record_ids = dict.fromkeys([*ids, *(task.id for task in sources)])
    return Suggestion(lines_of(call, choice, summaries), choice.files, list(record_ids))
