"""Turns a summary into lines of text, in full or in brief.

Whatever a person, an agent or a tool wrote is quoted, so that it cannot pass for our own words.
"""

import re
from collections import Counter

from agentmemory.capture.records import Handover, Problem, Summary
from agentmemory.capture.summaries import closing_message
from agentmemory.common.text import listed
from agentmemory.core.budget import as_code, quoted

_TITLE = 100
_COMMIT_KIND = re.compile(r"^\S+ (?:\w+(?:\([^)]*\))?!?: )?")
_PLAIN_NAME = re.compile(r"[\w./\\@+~:()\[\]$-]{1,200}")
# In brief: the characters that a list of files may take.
_ROOM_FOR_FILES = 150


def title_of(note: Handover, written: str | None, files: list[str]) -> str:
    if note.task:
        return note.task
    subjects = [_COMMIT_KIND.sub("", commit) for commit in note.commits]
    edited = f"Edited {listed(files, 2)}" if files else None
    failed = [f"{problem.action} failed" for problem in note.problems]
    candidates = (*note.asked, written, *subjects, note.outcome, edited, *failed, *note.notes)
    return closing_message.first_sentence(next(filter(None, candidates), "Looked around"), _TITLE)


def named(text: str) -> str:
    """A path, branch or other name: bare if it is plainly one, else in backticks."""
    return text if _PLAIN_NAME.fullmatch(text) else as_code(text, 120)


def full_lines(summary: Summary, *, most: int) -> list[str]:
    """The whole note, one topic an item, with at most `most` entries under each."""
    note = summary.handover
    if note is None:
        return [summary.narrative, _changed_by_folder(summary.files_modified, 2 * most)]
    asked = [request for request in note.asked if request.rstrip(".") != summary.title]
    fixed = [problem for problem in note.problems if problem.fixed]
    traps = [problem for problem in fixed if not problem.routine]
    commits = [f"{sha} {quoted(subject, 100)}" for sha, subject in _commits(note)[-most:]]
    if len(note.commits) > most:
        commits = [f"({len(note.commits) - most} earlier)", *commits]
    lines = [
        summary.written or "",
        _topic("Asked" if asked == note.asked else "Then asked", _quotes(asked, 240)),
        _topic("How it ended", _quotes([note.outcome], 500)),
        _topic("Last said", _quotes([note.last_reply], 240)),
        _topic("State", [_state(_commit_count(note), note.last_check)]),
        _topic("Still open", _open_items(note, 160)[:most]),
        _topic("Commits", commits),
        _changed_by_folder(summary.files_modified, most),
        _topic("Decided", _quotes(summary.key_decisions[-most:], 200)),
        _topic("Noted", _quotes(note.notes[-most:], 160)),
        _topic("Failed, then passed", [_told(p, 160) for p in (traps or fixed)[: most // 2]]),
    ]
    return list(filter(None, lines))


def brief_lines(summary: Summary, *, with_state: bool = True) -> list[str]:
    """What the next session needs of it, in about 700 characters."""
    note = summary.handover
    if note is None:
        account = _topic("Its summary", _quotes([summary.narrative], 400))
        return list(filter(None, [account, _topic("Changed", [files_in_brief(summary)])]))
    lines = [
        _topic("Asked", [request_in_brief(summary, 140)]),
        _topic("Later", _quotes([note.last_request], 100)),
        _account(summary, note, with_state=with_state),
        _topic("Changed", [files_in_brief(summary)]),
    ]
    if with_state:
        items = _open_items(note, 90)
        more = f"; and {len(items) - 3} more" if len(items) > 3 else ""
        # A failure is told once, with its error.
        is_told = "` failed" in (note.last_check or "") and not all(p.fixed for p in note.problems)
        lines += [
            _topic("State", [_state(_last_commit(note), None if is_told else note.last_check)]),
            _topic("Still open", ["; ".join(items[:3]) + more]),
        ]
    return list(filter(None, lines))


def request_in_brief(summary: Summary, limit: int) -> str:
    """What the session was asked for, quoted. Empty if no request was captured."""
    note = summary.handover
    request = note and (note.task or next(iter(note.asked), None))
    return quoted(request, limit) if request else ""


def files_in_brief(summary: Summary) -> str:
    names = list(map(named, summary.files_modified))
    shown = 1
    while shown < len(names) and len(", ".join(names[: shown + 1])) <= _ROOM_FOR_FILES:
        shown += 1
    return listed(names, shown)


def _account(summary: Summary, note: Handover, *, with_state: bool) -> str:
    if summary.written:
        return _topic("Its own summary", [quoted(summary.written, 400)])
    if note.outcome and with_state:
        return _topic("It said", _quotes([closing_message.gist(note.outcome, 170)], 170))
    return _topic("Noted", ["; ".join(_quotes([*note.notes, *summary.key_decisions][-2:], 100))])


def _open_items(note: Handover, limit: int) -> list[str]:
    # A suite and one of its tests fail with the same words.
    items = list(dict.fromkeys(_told(each, limit) for each in note.problems if not each.fixed))
    items += [f"noted to do {each}" for each in _quotes(note.todos[:1], limit)]
    items += _quotes(note.todos[1:], limit)
    if note.uncommitted:
        by_git = note.evidence.get("uncommitted") == "git"
        what = "left uncommitted" if by_git else "edited after the last commit"
        items.append(f"{what}: {listed(list(map(named, note.uncommitted)), limit // 40)}")
    return items


def _told(problem: Problem, limit: int) -> str:
    action = as_code(problem.action, 60)
    error = f" with {quoted(problem.error.rstrip('.'), limit)}" if problem.error else ""
    if problem.fixed:
        return f"{action} failed{f' {problem.attempts} times' * (problem.attempts > 1)}{error}"
    return f"the last {action} failed{error}{', before more edits' * problem.edited_since}"


def _quotes(texts: list[str] | list[str | None], limit: int) -> list[str]:
    return [quoted(text, limit) for text in texts if text]


def _topic(name: str, entries: list[str]) -> str:
    entries = list(filter(None, entries))
    if len(entries) > 1:
        return "\n- ".join([f"{name}:", *entries])
    return f"{name}: {entries[0]}" if entries else ""


def _state(commits: str, check: str | None) -> str:
    parts = list(filter(None, [commits, check and f"the last {check}"]))
    return "; ".join(parts) + "." if parts else ""


def _commits(note: Handover) -> list[tuple[str, str]]:
    return [(sha, subject) for sha, _, subject in (each.partition(" ") for each in note.commits)]


def _commit_count(note: Handover) -> str:
    count, push = len(note.commits), _push(note) or "no push seen"
    if count > 1:
        return f"{count} commits, {'the last ' * bool(_push(note))}{push}"
    return f"1 commit, {push}" if count else ""


def _last_commit(note: Handover) -> str:
    if not note.commits:
        return ""
    push = f" ({_push(note)})" if _push(note) else ""
    earlier = f" after {len(note.commits) - 1} more" if len(note.commits) > 1 else ""
    return f"committed {quoted(_commits(note)[-1][1], 80)}{push}{earlier}"


def _push(note: Handover) -> str:
    """Empty if it is not known."""
    return "pushed" if note.pushed else "not pushed by then" * ("pushed" in note.evidence)


def _changed_by_folder(files: list[str], most: int) -> str:
    """The most edited files by name, and the rest by their top folders."""
    names = list(map(named, files))
    if len(files) <= most + 1:
        return _topic("Changed", [", ".join(names)])
    folders = Counter(path.partition("/")[0] + "/" for path in files[most:] if "/" in path[1:])
    where = f" ({', '.join(named(name) for name, _ in folders.most_common(3))})" if folders else ""
    return f"Changed most: {listed(names, most)}{where}"
