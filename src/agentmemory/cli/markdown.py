"""Moving Markdown between the disk and the store, for `export` and `import`."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentmemory.cli.common import counted, say
from agentmemory.cli.connection import Connection, connect
from agentmemory.cli.importing import ImportReport
from agentmemory.common.errors import BusyError, ConflictError, InvalidInputError, UnavailableError
from agentmemory.transfer.markdown.folder import Changes, VaultFolder, vault_files
from agentmemory.transfer.markdown.page import Page
from agentmemory.transfer.markdown.sources import Found

_BATCH = 100
_WATCH_SECONDS = 1.0
# A large vault is polled more slowly, so that watching takes a small share of a core.
_REST_PER_WORK = 10


def export_vault(folder: Path, *, project: str | None, tenant: str | None, watch: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise InvalidInputError(f"{folder} is a file. Name a folder for the vault.")
    if watch:
        say(f"Keeping {folder} and memory in step. Stop with Ctrl+C.")
        with suppress(KeyboardInterrupt):
            _watch(folder, project, tenant)
        return
    with connect(tenant) as connection:
        changes = _export(connection, folder, project)
    say(_describe(changes, folder))
    for path in changes.kept:
        say(f"Kept {path}, which holds your edits. `agentmemory import {folder}` applies them.")


def import_vault(
    connection: Connection, folder: Path, project: str | None, only: Path | None = None
) -> ImportReport:
    """Apply a vault's edits. Each applied page is rewritten, to name the version it now shows."""
    vault = VaultFolder(folder)
    paths = [path for path in vault.pages if only in (None, folder / path)]
    problems = {
        path: text for path, text in vault.problems.items() if only in (None, folder / path)
    }
    outcomes = _send(connection, [vault.pages[path] for path in paths], project)
    for path, outcome in zip(paths, outcomes, strict=True):
        if outcome["result"] == "refused":
            problems[path] = outcome["problem"]
        elif vault.pages[path].is_edited and outcome["result"] == "forgotten":
            problems[path] = "this memory was forgotten. Delete the page, or reword it with no id."
        elif vault.pages[path].is_edited and "text" in outcome:
            vault.replace(path, outcome["text"])
    counts = _counts(outcomes)
    failures = [f"{folder / path}: {problem}" for path, problem in sorted(problems.items())]
    return ImportReport(
        [f"Read {counted(len(paths), 'page')}: {_in_words(counts)}."], counts, failures
    )


def import_found(connection: Connection, found: Found, project: str | None) -> ImportReport:
    notes = found.distinct_notes()
    outcomes = _send(connection, notes, project)
    counts = _counts(outcomes)
    counts["unchanged"] += len(found.notes) - len(notes)
    failures = [*found.failures, *(each["problem"] for each in outcomes if "problem" in each)]
    files = counted(found.files, "file")
    lines = [
        f"Read {counted(len(found.notes), 'note')} from {files} for {project or 'every project'}: "
        f"{_in_words(counts)}.",
        *([f"Not imported: {', '.join(found.left)}."] if found.left else []),
    ]
    data = {"notes": len(found.notes), **counts, "facts": 0, "project": project}
    return ImportReport(lines, {**data, "notImported": found.left}, failures)


def _export(connection: Connection, folder: Path, project: str | None) -> Changes:
    vault = VaultFolder(folder)
    paths = vault.paths_by_id()
    reply = connection.call("POST /markdown/export", {"project": project, "pages": paths})
    if unknown := reply["unknownIds"]:
        raise ConflictError(
            f"{folder} holds {len(unknown)} memories that this store does not know, such as "
            f"{paths[unknown[0]]}. Import the folder first, or export to another."
        )
    return vault.update({file["path"]: file["text"] for file in reply["files"]})


def _watch(folder: Path, project: str | None, tenant: str | None) -> None:
    """Connects anew each time, so that a server can start or stop meanwhile."""
    synced: tuple[object, object] | None = None
    told: set[str] = set()
    while True:
        started = time.monotonic()
        try:
            with connect(tenant) as connection:
                # Taken first: a change during this round, even our own, causes another.
                state = (_disk_state(folder), connection.call("GET /audit", {"limit": 1}))
                started = time.monotonic()
                if state != synced:
                    told = _tell(_sync(connection, folder, project), told)
                    synced = state
        except (UnavailableError, BusyError, FileNotFoundError) as error:
            # A server restarts, and an editor replaces a file while it is being read.
            told = _tell([f"Will try again: {error}"], told)
            started = time.monotonic()
        time.sleep(max(_WATCH_SECONDS, _REST_PER_WORK * (time.monotonic() - started)))


def _sync(connection: Connection, folder: Path, project: str | None) -> Sequence[str]:
    report = import_vault(connection, folder, project)
    if report.data["created"] or report.data["updated"]:
        say(report.lines[0])
    try:
        changes = _export(connection, folder, project)
    except ConflictError as error:
        return [*report.failures, str(error)]
    if changes.written or changes.removed:
        say(_describe(changes, folder))
    return report.failures


def _tell(problems: Sequence[str], told: set[str]) -> set[str]:
    for problem in problems:
        if problem not in told:
            say(problem)
    return set(problems)


def _disk_state(folder: Path) -> list[tuple[Path, int, int]]:
    return [(path, (stat := path.stat()).st_mtime_ns, stat.st_size) for path in vault_files(folder)]


def _describe(changes: Changes, folder: Path) -> str:
    return (
        f"Exported to {folder}: {counted(changes.written, 'file')} written, "
        f"{changes.removed} removed, {changes.unchanged} unchanged."
    )


def _send(connection: Connection, pages: Sequence[Page], project: str | None) -> list[Any]:
    outcomes = []
    for start in range(0, len(pages), _BATCH):
        batch = [page.to_json() for page in pages[start : start + _BATCH]]
        reply = connection.call("POST /markdown/import", {"pages": batch, "project": project})
        outcomes += reply["outcomes"]
    return outcomes


def _counts(outcomes: Sequence[Any]) -> dict[str, int]:
    results = Counter(outcome["result"] for outcome in outcomes)
    return {name: results[name] for name in ("created", "updated", "unchanged", "forgotten")}


def _in_words(counts: dict[str, int]) -> str:
    words = {"updated": "edited", "unchanged": "already known", "forgotten": "forgotten earlier"}
    others = (f"{counts[name]} {label}" for name, label in words.items() if counts[name])
    return ", ".join([f"{counts['created']} new", *others])
