"""Words a session's summary the way one colleague would hand over to another."""

from agentmemory.capture import prose
from agentmemory.capture.excerpts import listed
from agentmemory.capture.records import Handover, Problem, Summary
from agentmemory.core.text import one_line

_TITLE = 100


def title_of(note: Handover, written: str | None, files: list[str]) -> str:
    if note.task:
        return note.task
    subjects = [commit.partition(" ")[2] for commit in note.commits]
    edited = f"Edited {listed(files, 2)}" if files else None
    failed = [f"{problem.action} failed" for problem in note.problems]
    candidates = (written, *note.asked, *subjects, note.outcome, edited, *failed, *note.notes)
    return prose.first_sentence(next(filter(None, candidates), "Looked around"), _TITLE)


def full_lines(summary: Summary, *, most: int) -> list[str]:
    """The whole note, one fact a line, with at most `most` entries in each list."""
    note = summary.handover
    if note is None:
        return [summary.narrative, *_changed(summary.files_modified, 2 * most)]
    lines = [summary.written or ""]
    if note.asked:
        lines.append("Asked: " + " Then: ".join(f"“{request}”" for request in note.asked))
    if note.outcome:
        lines.append(f"Outcome: {note.outcome}")
    if note.last_reply:
        lines.append(f"Last said: {note.last_reply}")
    lines += [f"Open: {item}" for item in open_items(note)[:most]]
    if note.last_check:
        lines.append(f"Last check: {note.last_check}")
    if note.commits:
        subjects = "; ".join(note.commits[-most:])
        earlier = f"; {len(note.commits) - most} earlier" if len(note.commits) > most else ""
        lines.append(f"Commits{' (pushed)' if note.pushed else ''}: {subjects}{earlier}")
    lines += _changed(summary.files_modified, most)
    lines += [f"Decided: {decision}" for decision in summary.key_decisions[-most:]]
    lines += [f"Noted: {item}" for item in note.notes[-most:]]
    fixed = [problem for problem in note.problems if problem.fixed]
    traps = [problem for problem in fixed if not problem.routine]
    lines += [f"Fixed: {told(problem)}" for problem in (traps or fixed)[:most]]
    return list(filter(None, lines))


def brief_lines(summary: Summary) -> list[str]:
    """How it went and what it left open, for a session that is no longer the latest."""
    note = summary.handover
    if note is None:
        return [one_line(summary.narrative, 300)]
    account = summary.written or note.outcome or " ".join(note.notes[-2:] + summary.key_decisions)
    lines = [prose.gist(account, 200)]
    if note.commits:
        count = len(note.commits)
        lines[0] += f" ({count} commit{'s' * (count > 1)}{', pushed' if note.pushed else ''})"
    lines += _changed(summary.files_modified, 3)
    lines += [f"Open: {item}" for item in open_items(note)[:3]]
    return [line.strip() for line in lines if line]


def open_items(note: Handover) -> list[str]:
    items = [f"{told(each)} Not seen to pass since." for each in note.problems if not each.fixed]
    items += note.todos
    if note.uncommitted:
        items.append(f"Edited after the last commit: {listed(note.uncommitted, 4)}")
    if note.commits and not note.pushed:
        items.append("No push was seen after the last commit.")
    return items


def told(problem: Problem) -> str:
    times = f" {problem.attempts} times" if problem.attempts > 1 else ""
    error = f" with “{problem.error.rstrip('.')}”" if problem.error else ""
    failed = f"`{problem.action}` failed{times}{error}."
    if not problem.fixed:
        return failed
    return f"{failed} Passed after: {problem.fix}." if problem.fix else f"{failed} Passed on retry."


def _changed(files: list[str], most: int) -> list[str]:
    return [f"Changed: {listed(files, most)}"] if files else []
