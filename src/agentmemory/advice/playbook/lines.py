"""Works out a project's playbook from its latest sessions and its known fixes.

A session counts for less with each later one, so a line that stops being true fades away.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import chain, islice
from typing import Generic, TypeVar

from agentmemory.advice.fixes.records import Fix
from agentmemory.advice.one_machine import for_any_machine, needs_one_machine
from agentmemory.advice.playbook.records import Line, Mark, Part
from agentmemory.advice.practice import Check, Fault, Practice, Seen, latest_practice
from agentmemory.capture.outcomes.causes import UNFORMATTED
from agentmemory.common.tool_calls import shell
from agentmemory.core.budget import as_code, quoted
from agentmemory.core.workspace import Call
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.store.query import Query
from agentmemory.store.record import short_hash

S = TypeVar("S", bound=Seen)

MOST: dict[Part, int] = {"checks": 10, "corrections": 5, "requests": 2, "files": 4}
_SESSIONS = 60
_HALF_LIFE = 15
# What one session is worth after two half-lives.
_LEAST_WEIGHT = 0.25
_HABIT_SESSIONS = 3
_HABIT_SHARE = 0.15
_TIMES_IN_ONE_SESSION = 3
_MOST_FAULTS = 2
_ALIKE = 0.5
_LONGEST_ONE_OFF = 240
_CURE_LIFE = timedelta(days=90)
_NO_REQUEST = re.compile(
    r"(?i)\W*(?:(?:yes|yeah|yep|no|ok|okay|sure|please|thanks?|you|continue|go|ahead|on|proceed"
    r"|do|it|that|this|again|try|keep|going|done|next|good|great|sounds|looks|option|\w|\d+)\b\W*)*"
)


class _Evidence(Generic[S]):
    """The sessions that showed one thing, the newest first."""

    def __init__(self) -> None:
        self.weight = 0.0
        self.sessions: dict[str, Practice] = {}
        self.seen: list[S] = []

    def add(self, age: int, practice: Practice, seen: S) -> None:
        if practice.id not in self.sessions:
            self.weight += 0.5 ** (age / _HALF_LIFE)
        self.sessions[practice.id] = practice
        self.seen.append(seen)

    def line(self, part: Part, key: str, text: str, source: Seen) -> Line:
        return Line(
            id=_line_id(part, key),
            part=part,
            text=text,
            sessions=len(self.sessions),
            last_seen_at=max(practice.created_at for practice in self.sessions.values()),
            source_ids=[source.observation_id],
            authors=_authors(self.sessions.values()),
        )


def playbook_of(call: Call, project: str) -> list[Line]:
    """Its lines in the order told, then those that the user struck."""
    practice = [_as_of_use_to(call, each) for each in latest_practice(call, project, _SESSIONS)]
    query = Query(project=project, include_global=False, order="highest", limit=200)
    fixes = [fix for fix in call.records.find(Fix, query) if fix.offered and fix.suits(call.author)]
    marked = call.records.find(Mark, Query(project=project))
    marks = {mark.line.id: mark.line for mark in marked if not _pins_another_machine(call, mark)}
    found: dict[Part, Iterable[Line]] = {
        "checks": _checks(practice, fixes),
        "corrections": chain(_corrections(fixes, practice), _usual_faults(practice, fixes)),
        "requests": _requests(practice, call),
        "files": _files(practice),
    }
    lines: list[Line] = []
    for part, candidates in found.items():
        lines += [line for line in marks.values() if (line.part, line.state) == (part, "pinned")]
        lines += islice((line for line in candidates if line.id not in marks), MOST[part])
    return lines + [line for line in marks.values() if line.state == "struck"]


def _as_of_use_to(call: Call, practice: Practice) -> Practice:
    """A teammate's session, without what its checks needed of their machine."""
    if practice.author == call.author:
        return practice
    forms = ((check, for_any_machine(check.text)) for check in practice.checks)
    checks = [check.model_copy(update={"text": text}) for check, text in forms if text]
    return practice.changed(checks=checks)


def _pins_another_machine(call: Call, mark: Mark) -> bool:
    """A line is pinned as it read to the person who pinned it."""
    line = mark.line
    if mark.author == call.author or line.state != "pinned":
        return False
    commands = re.sub("“.*?”", "", line.text).split("`")[1::2]
    return any(map(needs_one_machine, commands))


def _authors(records: Iterable[Practice | Fix]) -> list[str] | None:
    return sorted({record.author for record in records if record.author}) or None


def _line_id(part: Part, key: str) -> str:
    return f"pb_{short_hash(part, key)[:8]}"


def _strongest(evidence: dict[str, _Evidence[S]]) -> list[tuple[str, _Evidence[S]]]:
    ranked = sorted(evidence.items(), key=lambda pair: (-pair[1].weight, pair[0]))
    return [pair for pair in ranked if pair[1].weight >= _LEAST_WEIGHT]


def _is_habit(evidence: _Evidence[S], practice: Sequence[Practice]) -> bool:
    total = sum(0.5 ** (age / _HALF_LIFE) for age in range(len(practice)))
    return len(evidence.sessions) >= _HABIT_SESSIONS and evidence.weight >= _HABIT_SHARE * total


def _checks(practice: Sequence[Practice], fixes: Sequence[Fix]) -> list[Line]:
    """The checks in use. The same one in a second folder comes after all the different ones."""
    # An imported check may be text with no command in it.
    read = ((line, shell.steps(usual.text)) for line, usual in _usual_checks(practice))
    found = [(line, steps[-1]) for line, steps in read if steps]
    placed = {(step.action, step.folder) for _, step in found}
    # A shell that was in the folder already shows no `cd`, and that form fails from the top.
    needs_folder = {
        fix.action
        for fix in fixes
        if fix.cure and fix.cure.folder and (fix.action, fix.cure.folder) in placed
    }
    first: dict[tuple[str, str], Line] = {}
    again = []
    for line, step in found:
        if not step.folder and step.action in needs_folder:
            continue
        if (step.action, step.purpose) in first:
            again.append(line)
        else:
            first[step.action, step.purpose] = line
    return [*first.values(), *again]


def _usual_checks(practice: Sequence[Practice]) -> Iterator[tuple[Line, Check]]:
    """Each check in its usual form. A form that was seen to pass is preferred."""
    checks: dict[str, _Evidence[Check]] = defaultdict(_Evidence)
    forms: dict[str, _Evidence[Check]] = defaultdict(_Evidence)
    for age, session in enumerate(practice):
        for check in session.checks:
            checks[check.key].add(age, session, check)
            forms[check.text].add(age, session, check)
    for key, evidence in _strongest(checks):
        passed = {check.text for check in evidence.seen if check.passed}
        # A check that is piped or slow may never be seen to pass. Coming back to it vouches for it.
        times = sum(check.times for check in evidence.seen)
        if passed or len(evidence.sessions) > 1 or times >= _TIMES_IN_ONE_SESSION:
            usual = max(
                evidence.seen,
                key=lambda c: (
                    not c.narrowed,
                    c.text in passed,
                    forms[c.text].weight,
                    -len(c.text),
                ),
            )
            is_one_off = usual.narrowed and len(forms[usual.text].sessions) < _HABIT_SESSIONS
            text = _without_targets(usual.text) if is_one_off else usual.text
            yield evidence.line("checks", key, as_code(text, 200), usual), usual


def _without_targets(command: str) -> str:
    """`pytest -q tests/test_a.py` as `pytest …`: which tests to run depends on the task."""
    step = shell.steps(command)[-1]
    whole, kept = " ".join(step.typed), (*step.typed[: step.name_ends], *step.settings)
    if kept == step.typed:
        return command
    return command.removesuffix(whole) + " ".join([*kept, "…"])


def _corrections(fixes: list[Fix], practice: Sequence[Practice]) -> Iterator[Line]:
    """Each cure under the error that it has cured most often, then the checks that `tail` cuts
    short. Any room that is left goes to the other commands that those cures have mended."""
    by_cure: dict[str, list[Fix]] = defaultdict(list)
    for fix in fixes:
        if fix.cure and not (practice and practice[0].created_at - fix.last_worked_at > _CURE_LIFE):
            by_cure[fix.cure.key].append(fix)
    ages = {each.session_id: age for age, each in enumerate(practice)}

    def weight(alike: list[Fix]) -> float:
        sessions = {session for fix in alike for session in fix.session_ids}
        return sum(0.5 ** (ages.get(session, len(ages)) / _HALF_LIFE) for session in sessions)

    told: set[str] = set()
    further: dict[str, list[Fix]] = defaultdict(list)
    for key, alike in sorted(by_cure.items(), key=lambda pair: -weight(pair[1])):
        line, fix = _correction(key, alike)
        # What happened once earns a line only if that is short and could happen again.
        met_in = {session for each in alike for session in (*each.session_ids, *each.unheeded_in)}
        is_worth_it = len(met_in) > 1 or (len(line.text) <= _LONGEST_ONE_OFF and not fix.clears)
        if is_worth_it and weight(alike) >= _LEAST_WEIGHT / 4 and fix.fingerprint not in told:
            told.add(fix.fingerprint)
            yield line
            for other in alike:
                if other.action != fix.action and other.error and not other.clears:
                    further[f"{key} {other.action}"].append(other)
    yield from _cut_short(practice)
    for key, alike in sorted(further.items(), key=lambda pair: -weight(pair[1])):
        line, fix = _correction(key, alike)
        if weight(alike) >= _LEAST_WEIGHT and fix.fingerprint not in told:
            told.add(fix.fingerprint)
            yield line


def _correction(key: str, alike: Sequence[Fix]) -> tuple[Line, Fix]:
    """The line for fixes that share a cure, and the one that it quotes."""
    fix = max(alike, key=lambda each: (bool(each.error), len(each.worked_in)))
    line = Line(
        id=_line_id("corrections", key),
        part="corrections",
        text=f"If {_trouble(fix)}, {fix.rule}.",
        sessions=len({session for each in alike for session in each.session_ids}),
        last_seen_at=max(each.last_worked_at for each in alike),
        source_ids=[fix.id],
        authors=_authors(alike),
    )
    return line, fix


def _cut_short(practice: Sequence[Practice]) -> Iterator[Line]:
    checks: dict[str, _Evidence[Seen]] = defaultdict(_Evidence)
    for age, session in enumerate(practice):
        for seen in session.cut_short:
            checks[seen.text].add(age, session, seen)
    for action, evidence in _strongest(checks):
        if (sessions := len(evidence.sessions)) > 1:
            text = (
                f"{as_code(action, 80)} prints its errors above its last lines: with `| tail`,"
                f" {sessions} sessions had to run it again to see them."
            )
            yield evidence.line("corrections", f"tail {action}", text, evidence.seen[0])


def _usual_faults(practice: Sequence[Practice], fixes: Sequence[Fix]) -> Iterator[Line]:
    """What linters keep finding and no command mends. An agent that knows can avoid writing it."""
    cured = {fix.fingerprint for fix in fixes}
    faults: dict[str, _Evidence[Fault]] = defaultdict(_Evidence)
    for age, session in enumerate(practice):
        for fault in session.faults:
            if fault.fingerprint not in cured:
                faults[fault.fingerprint].add(age, session, fault)
    usual = (pair for pair in _strongest(faults) if len(pair[1].sessions) >= _HABIT_SESSIONS)
    for fingerprint, evidence in islice(usual, _MOST_FAULTS):
        latest, share = evidence.seen[0], _share(evidence, practice)
        text = f"Lint keeps finding faults like {quoted(latest.text, 140)} ({share})"
        yield evidence.line("corrections", f"fault {fingerprint}", text, latest)


def _share(evidence: _Evidence[S], practice: Sequence[Practice]) -> str:
    return f"{len(evidence.sessions)} of the last {len(practice)} sessions"


def _trouble(fix: Fix) -> str:
    if fix.clears:
        # Leftovers trip whichever check meets them, even one that a commit hook runs.
        return f"a check fails on files in {as_code(fix.clears, 100)}"
    command = as_code(fix.failed_as or fix.action, 80)
    if fix.error == UNFORMATTED:
        return f"{command} finds unformatted files"
    return f"{command} fails with {quoted(fix.error, 110)}" if fix.error else f"{command} fails"


def _requests(practice: Sequence[Practice], call: Call) -> Iterator[Line]:
    """Short follow-ups that the user types in session after session, in their commonest words."""
    analyze = shared_analyzer(call.settings.language).query_terms
    groups: dict[str, _Evidence[Seen]] = defaultdict(_Evidence)
    asked = [
        (frozenset(analyze(seen.text)), age, session, seen)
        for age, session in enumerate(practice)
        for seen in session.follow_ups
        if not _NO_REQUEST.fullmatch(seen.text)
    ]
    seeds: list[frozenset[str]] = []
    counts = Counter(terms for terms, *_ in asked)
    # The commonest wording names its group, so that the line's id stays the same.
    for terms, age, session, seen in sorted(asked, key=lambda each: -counts[each[0]]):
        seed = next((s for s in seeds if len(s & terms) >= _ALIKE * len(s | terms)), terms)
        if terms and seed not in seeds:
            seeds.append(seed)
        groups[" ".join(sorted(seed))].add(age, session, seen)
    for key, evidence in _strongest(groups):
        if key and _is_habit(evidence, practice):
            wordings = Counter(seen.text for seen in evidence.seen)
            usual = max(evidence.seen, key=lambda seen: wordings[seen.text])
            share = _share(evidence, practice)
            yield evidence.line("requests", key, f"{quoted(usual.text, 120)} ({share})", usual)


def _files(practice: Sequence[Practice]) -> Iterator[Line]:
    files: dict[str, _Evidence[Seen]] = defaultdict(_Evidence)
    for age, session in enumerate(practice):
        for path, seen in session.reads.items():
            files[path].add(age, session, seen)
    for path, evidence in _strongest(files):
        known = next((seen for seen in evidence.seen if seen.text), None)
        if known and _is_habit(evidence, practice):
            text = f"{as_code(path, 160)}: {quoted(known.text, 100)}"
            yield evidence.line("files", path, text, known)
