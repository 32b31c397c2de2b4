"""Chooses, from a ranking, the few files worth naming and the reason to give for each."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice

from agentmemory.advice.task.ranking import ALIKE, Ranking
from agentmemory.advice.task.records import PastTask
from agentmemory.advice.task.request import Request

_MOST_SESSIONS = 2
_MOST_FILES, _MOST_LOCATED = 14, 3
_LEAST_SHARE = 0.015
# A request with this many files or terms is a plan, whose author has looked around already.
_FILES_IN_A_PLAN, _TERMS_IN_A_PLAN = 3, 100
_MOST_FOR_A_PLAN, _MOST_FOR_NEW_SUBJECT = 6, 4
_NAMED_FOR_IT = 0.3
_SOME_NAME, _SOME_CONTENT, _OFTEN_TOGETHER = 0.1, 0.1, 0.45


@dataclass(slots=True)
class Choice:
    """Files by the reason for naming them, each under its best one, the likeliest first."""

    # Where the files are that the request names without their folder.
    located: list[str] = field(default_factory=list)
    # Each file with the names in the request that it defines.
    defining: dict[str, list[str]] = field(default_factory=dict)
    # Tests of the files that the request names, and files that changed together with those.
    companions: list[str] = field(default_factory=list)
    sessions: list[tuple[PastTask, list[str]]] = field(default_factory=list)
    # Their names, or what was written in them, share words with the request.
    matching: list[str] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)

    @property
    def files(self) -> list[str]:
        of_sessions = (file for _, files in self.sessions for file in files)
        return [
            *self.located,
            *self.defining,
            *self.companions,
            *of_sessions,
            *self.matching,
            *self.guesses,
        ]


def like_tasks(
    request: Request, tasks: Sequence[PastTask], ranking: Ranking, close_in_meaning: Collection[str]
) -> list[PastTask]:
    """The one or two tasks most like the request, if any is on its subject and changed a file."""
    ordered = sorted(zip(ranking.likeness, tasks, strict=True), key=lambda pair: -pair[0])
    alike = (
        task
        for likeness, task in ordered
        if likeness >= ALIKE
        and any(file in ranking.last_seen for file in task.edited)
        and len(request.subject.intersection(task.words.split()))
        >= (0 if task.session_id in close_in_meaning and request.subject else 2)
    )
    return list(islice(alike, _MOST_SESSIONS))


def choose_for_new_subject(ranking: Ranking, task: PastTask, met: Collection[str | None]) -> Choice:
    """The task's files, if the likeliest is named for the subject and the session has not `met` it.

    Likeness alone is not enough here: in mid-session most requests resemble some earlier one.
    """
    files = [file for file in ranking.shares if file in task.edited]
    if not files or files[0] in met:
        return Choice()
    best = ranking.evidence[files[0]]
    if not (best.defines or best.name >= _NAMED_FOR_IT):
        return Choice()
    unmet = [file for file in files if file not in met]
    return Choice(sessions=[(task, unmet[:_MOST_FOR_NEW_SUBJECT])])


def choose(
    request: Request, ranking: Ranking, alike: Sequence[PastTask], told: Collection[str] = ()
) -> Choice:
    """`told` holds the files that the agent has heard of: they are not worth a guess."""
    choice = Choice(sessions=[(task, []) for task in alike])
    names = [file.rpartition("/")[2] for file in ranking.named]
    is_plan = len(set(names)) >= _FILES_IN_A_PLAN or len(request.terms) >= _TERMS_IN_A_PLAN
    choice.located = [
        file
        for file, name in zip(ranking.named, names, strict=True)
        if names.count(name) == 1 and not any(path.endswith(file) for path in request.paths)
    ][:_MOST_LOCATED]
    # The request's own files take no place from those that it has not thought of.
    most = len(choice.located) + (_MOST_FOR_A_PLAN if is_plan else _MOST_FILES)
    for file, share in ranking.shares.items():
        if share < _LEAST_SHARE or len(choice.files) >= most:
            break
        evidence = ranking.evidence[file]
        edited_by = next((files for task, files in choice.sessions if file in task.edited), None)
        if evidence.defines:
            choice.defining[file] = evidence.defines
        elif evidence.is_twin or evidence.with_named >= _OFTEN_TOGETHER:
            choice.companions.append(file)
        elif edited_by is not None:
            edited_by.append(file)
        elif evidence.name >= _SOME_NAME or evidence.content >= _SOME_CONTENT:
            choice.matching.append(file)
        elif not is_plan and file not in told:
            choice.guesses.append(file)
    if choice.files == choice.guesses:
        # With nothing but habit to go by, one session's files are no habit.
        choice.guesses = [file for file in choice.guesses if ranking.evidence[file].tasks > 1]
    return choice
