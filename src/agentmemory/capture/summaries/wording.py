"""Turns a summary into lines of text, in full or in brief."""

import re
from collections import Counter

from agentmemory.capture.records import Handover, Problem, Summary
from agentmemory.capture.summaries import closing_message
from agentmemory.common.text import listed, one_line

_TITLE = 100
_COMMIT_KIND = re.compile(r"^\S+ (?:\w+(?:\([^)]*\))?!?: )?")


def title_of(note: Handover, written: str | None, files: list[str]) -> str:
    if note.task:
        return note.task
    subjects = [_COMMIT_KIND.sub("", commit) for commit in note.commits]
    edited = f"Edited {listed(files, 2)}" if files else None
    failed = [f"{problem.action} failed" for problem in note.problems]
    candidates = (*note.asked, written, *subjects, note.outcome, edited, *failed, *note.notes)
    return closing_message.first_sentence(next(filter(None, candidates), "Looked around"), _TITLE)


def full_lines(summary: Summary, *, most: int) -> list[str]:
    """The whole note, one topic an item, with at most `most` entries under each."""
    note = summary.handover
    if note is None:
        return [summary.narrative, *_changed(summary.files_modified, 2 * most)]
    asked = [request for request in note.asked if request.rstrip(".") != summary.title]
    fixed = [problem for problem in note.problems if problem.fixed]
    traps = [problem for problem in fixed if not problem.routine]
    commits = note.commits[-most:]
    if len(note.commits) > most:
        commits = [f"({len(note.commits) - most} earlier)", *commits]
    lines = [
        summary.written or "",
        _topic("Asked" if asked == note.asked else "Then asked", [f"“{each}”" for each in asked]),
        _topic("How it ended", [note.outcome or ""]),
        _topic("Last said", [note.last_reply or ""]),
        _topic("State", [_state(note)]),
        _topic("Still open", open_items(note)[:most]),
        _topic("Commits", commits),
        *_changed(summary.files_modified, most),
        _topic("Decided", summary.key_decisions[-most:]),
        _topic("Noted", note.notes[-most:]),
        _topic("Failed, then fixed", [told(each) for each in (traps or fixed)[: most // 2]]),
    ]
    return list(filter(None, lines))


def brief_lines(summary: Summary) -> list[str]:
    """How it went and what it left open, for a session that is no longer the latest."""
    note = summary.handover
    if note is None:
        return [one_line(summary.narrative, 300)]
    account = summary.written or note.outcome or " ".join(summary.key_decisions + note.notes[-2:])
    lines = [closing_message.gist(account, 200)]
    if note.commits:
        subjects = [_COMMIT_KIND.sub("", commit) for commit in note.commits]
        lines.append(f"{_commit_count(note)}: {one_line('; '.join(subjects), 260)}")
    lines += _changed(summary.files_modified, 3)
    lines += [f"Left open: {item}" for item in open_items(note)[:3]]
    return list(filter(None, lines))


def open_items(note: Handover) -> list[str]:
    items = [told(problem) for problem in note.problems if not problem.fixed] + note.todos
    if note.uncommitted:
        items.append(f"Edited after the last commit: {listed(note.uncommitted, 4)}")
    return items


def told(problem: Problem) -> str:
    times = f" {problem.attempts} times" if problem.attempts > 1 else ""
    error = f" with “{problem.error.rstrip('.')}”" if problem.error else ""
    failed = f"`{problem.action}` failed{times}{error}"
    if not problem.fixed:
        return f"{failed}, and was not seen to pass again."
    return f"{failed}. Fix: {problem.fix}." if problem.fix else f"{failed}, then passed."


def _topic(name: str, entries: list[str]) -> str:
    entries = list(filter(None, entries))
    if len(entries) > 1:
        return "\n- ".join([f"{name}:", *entries])
    return f"{name}: {entries[0]}" if entries else ""


def _state(note: Handover) -> str:
    parts = [_commit_count(note) if note.commits else None]
    parts.append(note.last_check and f"the last {note.last_check}")
    return "; ".join(filter(None, parts)) + "." if any(parts) else ""


def _commit_count(note: Handover) -> str:
    count = len(note.commits)
    return f"{count} commit{'s' * (count > 1)}, {'pushed' if note.pushed else 'no push seen'}"


def _changed(files: list[str], most: int) -> list[str]:
    """The most edited files by name, and the rest by their top folders."""
    if len(files) <= most + 1:
        return [f"Changed: {', '.join(files)}"] if files else []
    folders = Counter(path.partition("/")[0] + "/" for path in files[most:] if "/" in path[1:])
    where = f" ({', '.join(name for name, _ in folders.most_common(3))})" if folders else ""
    return [f"Changed most: {listed(files, most)}{where}"]
