"""Takes in what the hook learned from git, and credits the session with its own part of it."""

from datetime import datetime

from pydantic import Field

from agentmemory.capture.git_work import GitChange, GitCommit, GitWork, git_work_id
from agentmemory.capture.observations import all_stored
from agentmemory.capture.projects.names import find_project
from agentmemory.capture.records import Commit, Session
from agentmemory.capture.sessions.attribution import Attribution
from agentmemory.capture.sessions.commits import link_commit
from agentmemory.capture.sessions.lifecycle import save_session
from agentmemory.capture.sessions.parts import own_parts
from agentmemory.common.paths import normalize_path, relative_path
from agentmemory.common.text import one_line
from agentmemory.common.tool_calls.exclusions import excluded_paths, is_excluded
from agentmemory.core.workspace import Call
from agentmemory.store.record import Model, short_hash

_MOST_CHANGES = 300
_MOST_COMMITS = 200
_MOST_JUDGED = 1000


class ReportedCommit(Model):
    sha: str = Field(pattern="^[0-9a-f]{40,64}$")
    at: int = Field(description="When it was made in this checkout, in milliseconds.")
    subject: str = ""
    branch: str | None = None
    earlier: list[str] = Field([], description="Its hashes before it was rebased.")
    files: list[str] = Field([], max_length=500)
    pushed: bool | None = None
    gone: bool = Field(False, description="No branch holds it any more.")

    @property
    def key(self) -> str:
        return short_hash(self.earlier[0] if self.earlier else self.sha)


class ReportedFile(Model):
    path: str = Field(description="Relative to the checkout.")
    at: int = Field(description="When it last changed, in milliseconds.")
    mark: str | None = Field(None, description="Differs when its content does. None if deleted.")
    dirty: bool = Field(False, description="It differs from the last commit.")

    @property
    def key(self) -> str:
        return short_hash(self.path, self.mark)


class GitReport(Model):
    root: str = Field(max_length=4096, description="The checkout's top folder.")
    branch: str | None = None
    folder: str | None = Field(
        None, description="`cwd` relative to `root`. The fields below come only with it."
    )
    commits: list[ReportedCommit] = Field([], max_length=100)
    files: list[ReportedFile] = Field([], max_length=500)
    all_files: bool = Field(False, description="`files` has every uncommitted file.")
    unmerged: list[str] | None = Field(
        None, max_length=500, description="The branches whose work this checkout lacks."
    )


def take_git_report(
    call: Call, session_id: str, project: str, cwd: str, at: datetime, report: GitReport
) -> None:
    """Call it once the event that carried the report is stored."""
    whole = call.records.get(Session, session_id)
    # A shell may step into another repository, whose work is then a part of its own.
    parts = own_parts(call, whole) if whole else []
    session = next((part for part in parts if part.project == project), None)
    known = find_project(call, project)
    if session is None or (known and not known.capture):
        return
    if at >= session.last_active or not session.worktree:
        session = _placed(call, session, report)
    if report.folder is not None and session.worktree == normalize_path(report.root):
        own = known.excluded_paths if known else []
        patterns = [*excluded_paths(call.settings.exclude_paths), *own]
        _credit(call, session, _without(report, patterns), _top_as_spelled(cwd, report), at)


def _placed(call: Call, session: Session, report: GitReport) -> Session:
    worktree = normalize_path(report.root)
    # In the middle of a rebase no branch is checked out, and the work is still that branch's.
    last = session.branch if session.worktree == worktree else None
    branch = report.branch[:200] if report.branch else last
    if (session.worktree, session.branch) == (worktree, branch):
        return session
    with call.write(durable=False):
        if latest := call.records.get(Session, session.id):
            return save_session(call, latest.changed(worktree=worktree, branch=branch))
    return session


def _without(report: GitReport, excluded: list[str]) -> GitReport:
    """The hook knows the settings' excluded paths, and only the server a project's own."""
    commits = [
        commit.model_copy(
            update={"files": [f for f in commit.files if not is_excluded(f, excluded)]}
        )
        for commit in report.commits
    ]
    files = [file for file in report.files if not is_excluded(file.path, excluded)]
    return report.model_copy(update={"commits": commits, "files": files})


def _top_as_spelled(cwd: str, report: GitReport) -> str:
    """The checkout's top as the agent names it, which may be through a link."""
    folder = cwd.replace("\\", "/").rstrip("/")
    if report.folder == ".":
        return folder
    inside = f"/{report.folder}"
    return folder.removesuffix(inside) if folder.endswith(inside) else report.root


def _credit(call: Call, session: Session, report: GitReport, top: str, at: datetime) -> None:
    def name_of(path: str) -> str:
        """As the session's edits name it."""
        return relative_path(f"{top}/{path}", session.cwd)

    before = _stored_work(call, session)
    commits, changes = _own_part(call, session, before, report)
    with call.write(durable=False) as transaction:
        latest = call.records.get(Session, session.id)
        sources = [*commits.values(), *changes.values()]
        if latest is None or not all_stored(call, sources):
            return  # Forgotten in the meantime.
        work = _stored_work(call, latest)
        if at < work.reported_at:
            return
        own = {each.path: each for each in work.changes}
        for path, observation_id in changes.items():
            own.setdefault(
                name_of(path), GitChange(observation_id=observation_id, path=name_of(path))
            )
        reported = [*(each.key for each in report.commits), *(each.key for each in report.files)]
        updated = work.changed(
            reported_at=at,
            commits=_commits_now(work, report, commits)[-_MOST_COMMITS:],
            changes=list(own.values())[:_MOST_CHANGES],
            judged=list(dict.fromkeys([*reported, *work.judged]))[:_MOST_JUDGED],
            dirty=[short_hash(name_of(file.path)) for file in report.files if file.dirty],
            all_dirty=report.all_files,
            unmerged=report.unmerged or [],
        )
        transaction.put(updated, minor=True)
        latest = _with_commits_linked(call, latest, work, updated, report)
        if sources:
            branches = [each.branch for each in report.commits if each.sha in commits]
            latest = latest.changed(worked_on=branches[-1] if branches else latest.branch)
        save_session(call, latest.changed(git_reported_at=at), announce=False)


def _stored_work(call: Call, session: Session) -> GitWork:
    return call.workspace.store.records.get(GitWork, git_work_id(session.id)) or GitWork(
        id=git_work_id(session.id),
        session_id=session.id,
        project=session.project,
        agent_id=session.agent_id,
        reported_at=session.started_at,
    )


def _own_part(
    call: Call, session: Session, work: GitWork, report: GitReport
) -> tuple[dict[str, str], dict[str, str]]:
    """The id of the observation behind each new commit, by hash, and each new change, by path."""
    judged = set(work.judged)
    new_commits = [each for each in report.commits if each.key not in judged]
    new_files = [each for each in report.files if each.key not in judged]
    if not (session.observation_count and (new_commits or new_files)):
        return {}, {}
    attribution = Attribution(call, session, since=work.reported_at)
    commits = {c.sha: attribution.of_commit(c.at, c.sha, c.subject) for c in new_commits}
    changes = {
        f.path: attribution.of_change(f.at, f.path) if f.mark else attribution.of_deletion(f.path)
        for f in new_files
    }
    return (
        {sha: observation.id for sha, observation in commits.items() if observation},
        {path: observation.id for path, observation in changes.items() if observation},
    )


def _commits_now(work: GitWork, report: GitReport, new: dict[str, str]) -> list[GitCommit]:
    """The session's commits as they stand. One that is no longer reported may have been pushed."""
    commits = {
        (each.earlier or [each.sha])[0]: each.model_copy(update={"pushed": each.pushed or None})
        for each in work.commits
    }
    for reported in report.commits:
        first_sha = (reported.earlier or [reported.sha])[0]
        known = commits.get(first_sha)
        if observation_id := known.observation_id if known else new.get(reported.sha):
            # A branch that was merged and deleted takes its commits with it, yet they were pushed.
            was_pushed = bool(known and known.pushed and known.sha == reported.sha)
            commits[first_sha] = GitCommit(
                observation_id=observation_id,
                sha=reported.sha,
                earlier=reported.earlier[:50],
                subject=one_line(reported.subject, 200),
                branch=reported.branch and reported.branch[:200],
                pushed=was_pushed or reported.pushed,
                gone=reported.gone and not was_pushed,
            )
    return list(commits.values())


def _with_commits_linked(
    call: Call, session: Session, before: GitWork, work: GitWork, report: GitReport
) -> Session:
    linked = {each.sha for each in before.commits}
    files = {each.sha: each.files for each in report.commits}
    for made in work.commits:
        if made.sha not in linked and not made.gone:
            commit = Commit(
                id=made.sha,
                sha=made.sha,
                project=session.project,
                agent_id=session.agent_id,
                branch=made.branch,
                message=made.subject,
                files=files.get(made.sha) or None,
                session_ids=[session.id],
                linked_at=work.reported_at,
                observation_id=made.observation_id,
                source="git",
            )
            session = link_commit(call, session, commit)
    return session
