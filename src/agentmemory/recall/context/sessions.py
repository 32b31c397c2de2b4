"""The parts of the context that tell of other sessions: the last work here, and work going on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import IntEnum, auto
from itertools import islice

from agentmemory.capture.git_work import GitWork, git_work_id
from agentmemory.capture.records import Session, Summary, author_tag
from agentmemory.capture.sessions.parts import own_parts
from agentmemory.capture.summaries.api import current_summary
from agentmemory.capture.summaries.wording import (
    brief_lines,
    files_in_brief,
    named,
    request_in_brief,
)
from agentmemory.common.paths import folder_name, normalize_path
from agentmemory.common.text import one_line
from agentmemory.core.budget import Item, Section, bullet, quoted
from agentmemory.core.extension_points import context_section
from agentmemory.core.inputs import ContextInput
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query

# Many sessions start and end with nothing in them.
_LOOKED_AT = 200
_MOST_READ = 20
# Nothing tells a crashed session from one that thinks or waits for its user, except time.
_RUNNING_FOR = timedelta(minutes=30)
_MOST_RUNNING = 3
_MOST_RUNNING_OF_TEAMMATES = 5
# How many sessions that only talked may lie between this one and the last that changed something.
_MOST_PASSED_OVER = 3
_NESTED_WORKTREE = re.compile(r"(?i)/\.|worktree")


class _Distance(IntEnum):
    """How near another session is. Paths are compared only between one person's sessions."""

    SAME_PLACE = auto()
    SAME_BRANCH = auto()
    SAME_FOLDER = auto()
    TEAMMATE_ON_BRANCH = auto()
    ELSEWHERE = auto()


@dataclass(frozen=True)
class _Other:
    session: Session
    summary: Summary

    @property
    def is_behind(self) -> bool:
        return self.summary.observation_count < self.session.observation_count

    @property
    def did_work(self) -> bool:
        note = self.summary.handover
        return bool(self.summary.files_modified or self.summary.written or not note or note.commits)

    @property
    def has_subject(self) -> bool:
        """False for a few stray calls, such as a subagent's that came under an id of their own."""
        note = self.summary.handover
        return self.did_work or bool(self.summary.key_decisions or (note and note.asked))


class _Neighbourhood:
    """The project's other sessions, as the one that asks sees them."""

    def __init__(self, call: Call, request: ContextInput) -> None:
        self._call, self._names_project = call, not request.project
        whole = call.records.get(Session, request.session_id) if request.session_id else None
        family = own_parts(call, whole) if whole else []
        self._me = next(
            (part for part in family if part.project == request.project), next(iter(family), None)
        )
        self._person = self._me.author if self._me and call.admin else call.author
        # By the clock of the asker's events, which may be late, as in a replay of old history.
        self._now: datetime = min(call.now, self._me.last_active) if self._me else call.now
        query = Query(project=request.project, order="highest", limit=_LOOKED_AT)
        own = {part.id for part in family}
        found = call.records.find(Session, query)
        if self._person and len(found) == _LOOKED_AT:  # A busy team buries one person's work.
            found += call.records.find(Session, replace(query, tags=[author_tag(self._person)]))
        self._sessions = list({s.id: s for s in found if s.id not in own}.values())

    def running(self) -> list[_Other]:
        """The person's own, then teammates'."""
        own, others = map(self._summarised, self._by_whose(self._running()))
        return [*islice(own, _MOST_RUNNING), *islice(others, _MOST_RUNNING_OF_TEAMMATES)]

    def last_here(self) -> _Other | None:
        """The person's last work on this branch and worktree, else this branch, else in this
        folder. Else a teammate's on this branch."""
        for distance in list(_Distance)[:-1]:
            sessions = [s for s in self._finished() if self._distance(s) == distance]
            talked = []
            for other in islice(self._with_subject(sessions), _MOST_PASSED_OVER + 1):
                if other.did_work:
                    return other
                talked.append(other)
            if talked:
                return talked[0]
        here = [s for s in self._finished() if self._distance(s) <= _Distance.SAME_FOLDER]
        return next(self._summarised(here), None)

    def latest(self) -> list[_Other]:
        """The person's own latest session, and a teammate's: on this branch, if there is one."""
        own, others = self._by_whose(self._finished())
        others.sort(key=self._distance)
        return [each for some in (own, others) for each in islice(self._with_subject(some), 1)]

    def waiting_here(self) -> _Other | None:
        """The nearest running session, if it is in this folder and between turns. The user may
        have left it for this one, and some agents never send an end."""
        own, _ = self._by_whose(self._running())
        for other in islice(self._summarised(own), 1):
            note = other.summary.handover
            if note and not (note.cut_short or other.is_behind) and self.is_here(other):
                return other
        return None

    def is_here(self, other: _Other) -> bool:
        return self._me is None or _same_folder(self._me, other.session)

    def heading(self, other: _Other) -> str:
        session, note = other.session, other.summary.handover
        branch = (note and note.branch) or session.branch
        is_own = session.author == self._person
        is_elsewhere = is_own and not self.is_here(other)
        folder = folder_name(session.worktree or session.cwd) if is_elsewhere else None
        author = one_line(session.author or "", 64)
        whose = f"by teammate {author}" if author else "author unknown"
        about = (
            f"{min(session.last_active, self._call.now):%Y-%m-%d %H:%M} UTC",
            None if is_own else whose,
            named(session.project) if self._names_project and session.project else None,
            session.source and named(session.source),
            branch and f"branch {named(branch)}",
            folder and f"in another folder ({named(folder)})",
        )
        return ", ".join(filter(None, about))

    def as_it_stands(self, other: _Other) -> Summary:
        """Its summary, less the uncommitted files that git has since shown to be so no more,
        or that are on a teammate's machine."""
        note, me = other.summary.handover, self._me
        if note and other.session.author != self._person:
            return other.summary.changed(handover=note.model_copy(update={"uncommitted": []}))
        if not (note and me and me.worktree and me.worktree == other.session.worktree):
            return other.summary
        work = self._call.records.get(GitWork, git_work_id(me.id))
        if work is None or me.cwd != other.session.cwd:
            return other.summary
        left = [path for path in note.uncommitted if work.is_dirty(path) is not False]
        return other.summary.changed(handover=note.model_copy(update={"uncommitted": left}))

    def _by_whose(self, sessions: list[Session]) -> tuple[list[Session], list[Session]]:
        own = [session for session in sessions if session.author == self._person]
        return own, [session for session in sessions if session.author != self._person]

    def _running(self) -> list[Session]:
        """The nearest first."""
        return sorted(filter(self._is_running, self._sessions), key=self._distance)

    def _finished(self) -> list[Session]:
        return [session for session in self._sessions if not self._is_running(session)]

    def _is_running(self, session: Session) -> bool:
        return session.status == "active" and self._now - session.last_active < _RUNNING_FOR

    def _distance(self, session: Session) -> _Distance:
        me = self._me
        same_branch = bool(me and me.branch and me.branch in (session.branch, session.worked_on))
        if session.author != self._person:
            is_near = same_branch or me is None
            return _Distance.TEAMMATE_ON_BRANCH if is_near else _Distance.ELSEWHERE
        if me is None:
            return _Distance.SAME_PLACE
        same_folder = _same_folder(me, session)
        if same_branch:
            return _Distance.SAME_PLACE if same_folder else _Distance.SAME_BRANCH
        # Where either branch is unknown, the folder is all there is to go by.
        if same_folder:
            return _Distance.SAME_FOLDER if me.branch else _Distance.SAME_PLACE
        return _Distance.ELSEWHERE

    def _summarised(self, sessions: list[Session]) -> Iterator[_Other]:
        for session in sessions:
            if summary := current_summary(self._call, session):
                yield _Other(session, summary)

    def _with_subject(self, sessions: list[Session]) -> Iterator[_Other]:
        return (each for each in islice(self._summarised(sessions), _MOST_READ) if each.has_subject)


@context_section(order=19)
def _running_sessions(call: Call, request: ContextInput) -> Section:
    around = _Neighbourhood(call, request)
    items, waiting = [], around.waiting_here()
    for other in around.running():
        summary = other.summary
        heading = f"Not ended, last active {around.heading(other)}"
        files = files_in_brief(summary)
        line = _one_line(heading, summary, files and f"Changing: {files}")
        if waiting and waiting.session.id == other.session.id:
            lines = [f"{heading}. So far: [{summary.id}]", *brief_lines(around.as_it_stands(other))]
            items.append(Item(summary.id, bullet("\n".join(lines)), line))
        else:
            items.append(Item(summary.id, line))
    return Section("Running beside this one", items, share=0.2)


@context_section(order=20)
def _last_session(call: Call, request: ContextInput) -> Section:
    around = _Neighbourhood(call, request)
    items = []
    if last := around.last_here():
        summary, note = around.as_it_stands(last), last.summary.handover
        heading = around.heading(last)
        if note and note.cut_short and not last.is_behind:
            heading += ", stopped in mid-turn"
        lines = brief_lines(summary, with_state=not last.is_behind)
        text = "\n".join([f"{heading} [{summary.id}]", *map(bullet, lines)])
        line = _one_line(heading, summary)
        waiting = around.waiting_here()
        if waiting and waiting.did_work and waiting.session.last_active > last.session.last_active:
            text = line  # What it left has been worked on since.
        items.append(Item(summary.id, text, line, gist=summary.narrative))
    return Section("Last session", items, share=0.5, cut=True)


@context_section(order=60)
def _latest_other_session(call: Call, request: ContextInput) -> Section:
    """The project's latest sessions, less the last work here."""
    around = _Neighbourhood(call, request)
    last = around.last_here()
    items = [
        Item(latest.summary.id, _one_line(around.heading(latest), latest.summary))
        for latest in around.latest()
        if not (last and last.session.id == latest.session.id)
    ]
    return Section("Latest other session", items, share=0.1)


def _one_line(heading: str, summary: Summary, more: str = "") -> str:
    request = request_in_brief(summary, 90)
    about = f"Asked: {request}" if request else "" if more else quoted(summary.title, 90)
    return bullet(f"{'. '.join(filter(None, [heading, about, more]))} [{summary.id}]")


def _same_folder(one: Session, other: Session) -> bool:
    if one.worktree and other.worktree:
        return one.worktree == other.worktree
    outer, inner = sorted((normalize_path(s.worktree or s.cwd) for s in (one, other)), key=len)
    if not outer or outer == inner:
        return True
    return inner.startswith(f"{outer}/") and not _NESTED_WORKTREE.search(inner[len(outer) :])
