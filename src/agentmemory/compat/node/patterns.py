"""What recurs in a project's sessions, as Node's patterns and rules."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from agentmemory.advice.playbook.lines import playbook_of
from agentmemory.capture.records import Observation, Problem, Session, Summary
from agentmemory.common.text import one_line
from agentmemory.core.inputs import ProjectInput
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.staleness import EDITS
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import Model
from agentmemory.upkeep.consolidation.habits import coupled_pairs

_PROJECTS = 5
_SESSIONS = 20
_PER_SESSION = 400
_MOST = 20


class Pattern(Model):
    type: Literal["co_change", "error_repeat", "workflow"]
    project: str
    description: str
    files: list[str]
    frequency: int
    sessions: list[str]


@operation("POST /patterns", effect="read", tools=["memory_patterns"], tool_list="all")
def patterns(call: Call, request: ProjectInput) -> Body:
    """List what recurs in a project's latest sessions: files that change together, failures that
    come back, and the usual checks. Use it to learn a project's habits."""
    found = [
        pattern
        for project in _projects(call, request)
        for finder in (_co_changes, _repeated_errors, _workflows)
        for pattern in finder(call, project)
    ]
    return ok(patterns=sorted(found, key=lambda each: -each.frequency)[:_MOST])


@operation("POST /generate-rules", effect="read")
def generate_rules(call: Call, request: ProjectInput) -> Body:
    """Return lines for a rules file: the project's playbook, and the files that change together."""
    rules = []
    for project in _projects(call, request):
        lines = [
            line.text
            for line in playbook_of(call, project)
            if line.state != "struck" and line.part != "files"
        ]
        lines += [
            f"A change to {each.files[0]} usually needs one to {each.files[1]}."
            for each in _co_changes(call, project)
        ]
        rules += lines if request.project else [f"In {project}: {line}" for line in lines]
    return ok(rules=rules)


def _projects(call: Call, request: ProjectInput) -> list[str]:
    if request.project:
        return [request.project]
    return [each.name for each in call.records.groups(Session, "project") if each.name][:_PROJECTS]


def _latest(project: str) -> Query:
    return Query(project=project, include_global=False, states=SEARCHABLE, limit=_SESSIONS)


def _co_changes(call: Call, project: str) -> Iterator[Pattern]:
    steps = replace(_latest(project), types=("command_run", "conversation", *EDITS))
    histories = [
        call.records.find(Observation, replace(steps, session_id=each.id, limit=_PER_SESSION))[::-1]
        for each in call.records.find(Session, _latest(project))
    ]
    for (one, other), edits, _ in coupled_pairs(histories):
        yield Pattern(
            type="co_change",
            project=project,
            description=f"{one} and {other} change together.",
            files=[one, other],
            frequency=len(edits),
            sessions=list(dict.fromkeys(edit.session_id for edit, _ in edits)),
        )


def _repeated_errors(call: Call, project: str) -> Iterator[Pattern]:
    by_cause: dict[str, dict[str, Problem]] = defaultdict(dict)
    for summary in call.records.find(Summary, _latest(project)):
        for problem in summary.handover.problems if summary.handover else ():
            if problem.fingerprint and not problem.routine:
                by_cause[problem.fingerprint][summary.session_id] = problem
    for problems in by_cause.values():
        if len(problems) > 1:
            latest = next(iter(problems.values()))
            yield Pattern(
                type="error_repeat",
                project=project,
                description=one_line(f"{latest.action}: {latest.error}", 300),
                files=[],
                frequency=len(problems),
                sessions=list(problems),
            )


def _workflows(call: Call, project: str) -> Iterator[Pattern]:
    for line in playbook_of(call, project):
        if line.part == "checks" and line.state != "struck" and line.sessions > 1:
            runs = Query(ids=line.source_ids, states=SEARCHABLE)
            yield Pattern(
                type="workflow",
                project=project,
                description=line.text,
                files=[],
                frequency=line.sessions,
                sessions=[each.name for each in call.records.groups(Observation, "session", runs)],
            )
