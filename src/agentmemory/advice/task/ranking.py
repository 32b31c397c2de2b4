"""Ranks a project's known files by how likely a request is to change them. Reads no store."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

from agentmemory.advice.task.likeness import Likeness
from agentmemory.advice.task.records import PastTask, with_folders
from agentmemory.advice.task.request import Request
from agentmemory.advice.task.vocabulary import match_vocabularies
from agentmemory.search.text.analyzer import Analyzer

# From this likeness on, a past task more often than not changed a file that the new one does.
ALIKE = 0.3
# A task counts this much less for each one that came after it, and for each in the same place.
_FADING, _FADING_HERE = 0.97, 0.9
# Likeness below this, squared, is what any two texts have.
_CHANCE = 0.01
# However old a like task is, this much of it counts.
_LASTING = 0.3
# Reading a file counts half as much as changing it, and a file out of use keeps a small chance.
_READ, _UNUSED = 0.5, 0.02
# Fitted to real sessions, and rounded.
_NAME, _CONTENT, _TWIN = 12, 5, 30
_PAST_USE, _VOCABULARY, _HANDLED, _CONTINUED = 0.85, 2.2, 1.0, 1.3
# So many of the latest tasks show the files in hand, and so many readings show a file's words.
_IN_HAND, _READINGS = 3, 3
_HOUR = 3600
_TEST_WORDS = ("test", "tests", "spec")


@dataclass(slots=True)
class Evidence:
    """Why one file may be changed. Each figure runs from 0 to about 1."""

    # The share of tasks that touched it, with each task weighed by its likeness to the request.
    in_like_tasks: float = 0
    in_any_task: float = 0
    tasks: int = 0
    # The share of the tasks that changed a file named in the request, and this one with it.
    with_named: float = 0
    # How much the tasks in this checkout, on this branch, changed it lately.
    here: float = 0
    # How much of its name is in the request, and how much of what was written in it.
    name: float = 0
    content: float = 0
    # How well its text matches the request's subject, as far as any task has seen that text.
    vocabulary: float = 0
    # How lately a command named it.
    handled: float = 0
    # How lately it was edited, by the clock. The more a request says, the less that counts.
    continued: float = 0
    # The names in the request that it defines.
    defines: list[str] = field(default_factory=list)
    # It is the test of a file that the request names, or that file is its test.
    is_twin: bool = False


@dataclass(frozen=True, slots=True)
class Ranking:
    # Each file's share of the likelihood, highest first, less those that the request names.
    shares: dict[str, float]
    evidence: Mapping[str, Evidence]
    named: list[str]
    # How like the request each task is, in the order given.
    likeness: list[float]
    # The latest task that touched each file that is not known to be gone.
    last_seen: Mapping[str, PastTask]


def rank_files(
    request: Request,
    tasks: Sequence[PastTask],
    analyzer: Analyzer,
    *,
    asked_at: datetime,
    here: Collection[str] = (),
    close_in_meaning: Collection[str] = (),
) -> Ranking:
    """`tasks` come latest first. The last two arguments hold session ids: those that worked where
    the request is made, and those that the embeddings found."""
    last_seen = _existing_files(tasks)
    named = _named_files(request, last_seen)
    whole = Likeness(request.terms, [task.words for task in tasks])
    opening = Likeness(request.terms, [task.opening for task in tasks])
    likeness = [math.hypot(*pair) for pair in zip(whole.scores, opening.scores, strict=True)]
    likeness = [
        max(like, ALIKE) if task.session_id in close_in_meaning else like
        for task, like in zip(tasks, likeness, strict=True)
    ]
    evidence: defaultdict[str, Evidence] = defaultdict(Evidence)

    fading = [_FADING**age for age in range(len(tasks))]
    alike = [like**2 * (_LASTING + fade) for like, fade in zip(likeness, fading, strict=True)]
    total_alike, total = sum(alike) + _CHANCE, sum(fading) + 1
    with_named = [sum(file in task.edited for file in named) for task in tasks]
    total_with_named, weight_here = sum(with_named) + len(named), 1.0
    for task, like, fade, together in zip(tasks, alike, fading, with_named, strict=True):
        for file in task.files:
            evidence[file].in_like_tasks += (
                like / total_alike * (1 if file in task.edited else _READ)
            )
            evidence[file].in_any_task += fade / total
            evidence[file].tasks += 1
        for file in task.edited if together else ():
            evidence[file].with_named += together / total_with_named
        if task.session_id in here and task.edited:
            for file in task.edited:
                evidence[file].here += weight_here
            weight_here *= _FADING_HERE

    candidates = {file: evidence[file] for file in last_seen if file not in named}
    _weigh_names(candidates, named, whole.rarity, analyzer)
    _weigh_content(candidates, request, tasks)
    _weigh_vocabulary(candidates, request, tasks)
    _weigh_work_in_hand(candidates, request, tasks, asked_at)
    scores = {file: _score(each) for file, each in candidates.items()}
    ranked, total_score = sorted(scores, key=lambda file: -scores[file]), sum(scores.values())
    shares = {file: scores[file] / total_score for file in ranked}
    return Ranking(shares, candidates, named, likeness, last_seen)


def _score(file: Evidence) -> float:
    """Past use says which files are in play, and the request's own words pick among them."""
    past = file.in_like_tasks + file.in_any_task + file.with_named + bool(file.defines) + _UNUSED
    pointed_at = _NAME * file.name + _CONTENT * file.content + _TWIN * file.is_twin
    in_hand = _HANDLED * file.handled + _CONTINUED * file.continued
    likely = math.pow(past * (1 + file.here + pointed_at), _PAST_USE)
    return likely * math.exp(_VOCABULARY * file.vocabulary + in_hand)


def _existing_files(tasks: Iterable[PastTask]) -> dict[str, PastTask]:
    files: dict[str, PastTask] = {}
    gone: set[str] = set()
    for task in tasks:
        for file in task.files:
            if file not in files and gone.isdisjoint(with_folders(file)):
                files[file] = task
        gone.update(task.gone)
    return files


def _named_files(request: Request, files: Iterable[str]) -> list[str]:
    """The files that the request names by their path, by its end, or by a longer one."""
    by_name = defaultdict(list)
    for path in request.paths:
        by_name[path.rpartition("/")[2]].append(f"/{path}")
    return [
        file
        for file in files
        if any(
            f"/{file}".endswith(path) or path.endswith(f"/{file}")
            for path in by_name.get(file.rpartition("/")[2], ())
        )
    ]


def _weigh_names(
    files: Mapping[str, Evidence],
    named: Iterable[str],
    rarity: Mapping[str, float],
    analyzer: Analyzer,
) -> None:
    """`rarity` has the request's terms. A word that many files have in their name says little."""
    names = {file: _name_terms(file.rpartition("/")[2], analyzer) for file in files}
    holders = Counter(term for terms in names.values() for term in terms)
    subjects = {subject_of(file) for file in named}
    for file, terms in names.items():
        if any(term in rarity for term in terms):
            weights = {term: math.log(1 + len(files) / holders[term]) for term in terms}
            found = sum(weight * rarity.get(term, 0) for term, weight in weights.items())
            files[file].name = found / sum(weights.values())
        if subjects:
            subject, is_test = subject_of(file)
            files[file].is_twin = (subject, not is_test) in subjects


def _weigh_content(
    files: Mapping[str, Evidence], request: Request, tasks: Iterable[PastTask]
) -> None:
    written: defaultdict[str, list[str]] = defaultdict(list)
    defined: defaultdict[str, list[str]] = defaultdict(list)
    for task in tasks:
        for file, words in task.edited.items():
            written[file].append(words)
        for file, names in task.defined.items() if request.names else ():
            # A name that moved is credited to where it was last seen.
            for name in request.names.intersection(names.split()):
                defined[name].append(file)
    texts = [" ".join(set(" ".join(written[file]).split())) for file in files]
    for evidence, score in zip(files.values(), Likeness(request.terms, texts).scores, strict=True):
        evidence.content = score
    for name, (file, *_) in sorted(defined.items()):
        if file in files:
            files[file].defines.append(name)


def _weigh_vocabulary(
    files: Mapping[str, Evidence], request: Request, tasks: Iterable[PastTask]
) -> None:
    readings: dict[str, list[str]] = {file: [] for file in files}
    for task in tasks:
        for file, vocabulary in task.vocabulary.items():
            if vocabulary and file in files and len(readings[file]) < _READINGS:
                readings[file].append(vocabulary)
    for file, score in match_vocabularies(request.subject, readings).items():
        files[file].vocabulary = score


def _weigh_work_in_hand(
    files: Mapping[str, Evidence], request: Request, tasks: Sequence[PastTask], asked_at: datetime
) -> None:
    """A request such as "address the review" names no subject, since it goes on with the last."""
    vagueness, now = 1 / math.sqrt(1 + len(request.subject)), asked_at.timestamp()
    for task in tasks:
        for file in files.keys() & task.edited_at.keys():
            hours = max(now - task.edited_at[file], 0) / _HOUR
            files[file].continued = max(files[file].continued, vagueness / (1 + hours))
    for age, task in enumerate(tasks[:_IN_HAND]):
        for file in files.keys() & task.handled:
            files[file].handled = max(files[file].handled, 0.5**age)


@lru_cache(4096)
def _name_terms(file_name: str, analyzer: Analyzer) -> list[str]:
    stem = file_name.rpartition(".")[0] or file_name
    return analyzer.query_terms(" ".join(_name_words(stem)))


def _name_words(name: str) -> list[str]:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[._-]", " ", name).lower().split()


@lru_cache(4096)
def subject_of(path: str) -> tuple[str, bool]:
    """What a file is named for, and whether it is a test: `cart_test.go` gives ("cart", True)."""
    words = _name_words(path.rpartition("/")[2].rpartition(".")[0])
    subject = [word for word in words if word not in _TEST_WORDS]
    return " ".join(subject), len(subject) < len(words)
