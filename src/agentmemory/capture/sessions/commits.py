"""Links git commits to the sessions that made them."""

from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from agentmemory.capture.records import SHORT_SHA, Commit, Observation, Session
from agentmemory.capture.sessions.api import with_summaries
from agentmemory.capture.sessions.lifecycle import new_session, own_session, save_session
from agentmemory.capture.summaries.api import write_summary
from agentmemory.capture.summaries.commit_log import project_commits
from agentmemory.common.errors import NotFoundError
from agentmemory.core.inputs import Input, LenientList, Limit, Name, ProjectInput, Text
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.paging import PageInput, page
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query
from agentmemory.store.record import short_hash

Sha = Annotated[
    str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1, max_length=128)
]
_GIT_FIELDS = {"branch", "repo", "message", "author", "authored_at", "files"}


class CommitInput(ProjectInput):
    session_id: Name | None = Field(None, description="The session. Required with `summary`.")
    summary: Text | None = Field(None, description="Your own account of the session.")
    sha: Sha | None = Field(None, description="A git commit to link.")
    branch: Name | None = Field(None, description="The commit's branch.")
    repo: Name | None = Field(None, description="The repository's remote URL.")
    message: Text | None = Field(None, description="The commit's message.")
    author: Name | None = Field(None, description="The commit's author.")
    authored_at: Name | None = Field(None, description="When the commit was made.")
    files: LenientList | None = Field(None, description="The paths that the commit changed.")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.sha or self.summary):
            raise ValueError("Send sha to link a git commit, summary to store one, or both")
        if self.summary and not self.session_id:
            raise ValueError("sessionId is required with summary: add it to the request")
        return self


@operation("POST /session/commit", effect="write")
def session_commit(call: Call, request: CommitInput) -> Body:
    """Link a git commit to a session, store your own summary of the session, or both."""
    reply = ok()
    with call.write():
        session = own_session(call, request.session_id) if request.session_id else None
        if request.sha:
            commit = Commit(
                id=request.sha,
                sha=request.sha,
                project=session.project if session else request.project,
                agent_id=session.agent_id if session else call.agent_id,
                session_ids=[request.session_id] if request.session_id else [],
                linked_at=call.now,
                **request.model_dump(include=_GIT_FIELDS, exclude_none=True),
            )
            reply["commit"] = commit = _merge(call, commit)
            session = session and save_session(call, _linked(session, commit))
        if request.summary and request.session_id:
            session = session or save_session(
                call, new_session(call, request.session_id, request.project, call.now)
            )
            reply["summary"] = write_summary(call, session, request.summary).public()
    return reply


def link_commits_made(call: Call, session: Session, observation: Observation) -> Session:
    """Link the commits that a command's output announces, so that no git hook is needed."""
    tool_call = observation.call
    for made in project_commits(tool_call, observation.cwd or "") if tool_call else ():
        commit = Commit(
            id=made.sha,
            sha=made.sha,
            project=observation.project,
            agent_id=observation.agent_id,
            branch=made.branch or None,
            message=made.subject,
            session_ids=[session.id],
            linked_at=observation.timestamp,
            observation_id=observation.id,
            source="output",
        )
        session = link_commit(call, session, commit)
    return session


def link_commit(call: Call, session: Session, commit: Commit) -> Session:
    """Store the commit, and return the session with it, for the caller to save."""
    return _linked(session, _merge(call, commit))


class CommitLookupInput(Input):
    sha: Sha = Field(description="The commit's hash, whole or its first seven characters or more.")


@operation("GET /session/by-commit", effect="read", tools=["memory_commit_lookup"], tool_list="all")
def commit_lookup(call: Call, request: CommitLookupInput) -> Body:
    """Find the sessions behind a git commit. Use it after `git blame`, to learn why code is the
    way it is."""
    commit = next(iter(_with_sha(call, request.sha)), None)
    if commit is None:
        raise NotFoundError(f"No session is linked to the commit {request.sha}.", commit=None)
    sessions = call.records.find(Session, Query(ids=commit.session_ids))
    return ok(commit=commit, sessions=with_summaries(call, sessions))


class CommitsInput(PageInput):
    limit: Limit = 100
    branch: Name | None = Field(None, description="Only commits on this branch.")
    repo: Name | None = Field(None, description="Only commits with this remote URL.")


@operation("GET /commits", effect="read", tools=["memory_commits"], tool_list="all")
def commit_list(call: Call, request: CommitsInput) -> Body:
    """List the git commits made in sessions, newest first. Use it to see what agents shipped."""
    query = Query(
        statuses=[request.branch] if request.branch else None,
        types=[request.repo] if request.repo else None,
    )
    return page(call, "commits", Commit, request, query)


def _with_sha(call: Call, sha: str) -> list[Commit]:
    alike = call.records.find(Commit, Query(tags=[f"sha:{sha[:SHORT_SHA]}"]))
    return [each for each in alike if each.sha.startswith(sha) or sha.startswith(each.sha)]


def _merge(call: Call, commit: Commit) -> Commit:
    """Store a commit, joined with any earlier report of it. The one with the longer hash wins."""
    known = next(iter(_with_sha(call, commit.sha)), None)
    with call.write() as transaction:
        if known is None:
            if call.workspace.store.records.get(Commit, commit.id):  # An isolated agent's.
                commit = commit.changed(id=f"{commit.sha}-{short_hash(commit.agent_id)}")
            return transaction.put(commit)
        lesser, fuller = (commit, known) if len(known.sha) > len(commit.sha) else (known, commit)
        merged = lesser.changed(
            **fuller.model_dump(
                include=_GIT_FIELDS | {"sha", "short_sha", "source"},
                exclude_none=True,
                by_alias=False,
            ),
            id=known.id if fuller.sha == known.sha else fuller.id,
            project=known.project or commit.project,
            agent_id=known.agent_id,
            linked_at=known.linked_at,
            session_ids=list(dict.fromkeys(known.session_ids + commit.session_ids)),
            observation_id=known.observation_id and commit.observation_id,
        )
        if merged.id != known.id:
            transaction.delete(known, tombstone=False)
        return transaction.put(merged)


def _linked(session: Session, commit: Commit) -> Session:
    others = [sha for sha in session.commit_shas or () if not commit.sha.startswith(sha)]
    return session.changed(commit_shas=[*others, commit.sha])
