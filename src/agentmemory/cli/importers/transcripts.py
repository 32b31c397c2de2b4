"""Coding agents' transcripts."""

from collections.abc import Sequence
from pathlib import Path

from agentmemory.agents.discovery import READERS, files_under, history_of, reader_for
from agentmemory.agents.transcripts.lines import UnreadableTranscriptError
from agentmemory.cli.common import counted
from agentmemory.cli.connection import Connection, local_call
from agentmemory.cli.importing import ImportFormat, ImportReport
from agentmemory.common.home import environment
from agentmemory.common.tool_calls.exclusions import excluded_paths

_LEFT_OUT = {
    "known": "already stored",
    "forgotten": "forgotten earlier",
    "ignored": "not to be captured",
    "invalid": "unreadable",
}


def local_history() -> list[Path]:
    """Every transcript that a supported agent keeps on this machine."""
    return [path for reader in READERS for path in history_of(reader)]


def import_transcripts(
    connection: Connection, paths: Sequence[Path], project: str | None
) -> ImportReport:
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    from agentmemory.capture.importing.pool import collect_seldom, usable_cores
    from agentmemory.capture.importing.run import TranscriptImport

    collect_seldom()
    # As the hook does: a server elsewhere does not know this machine's patterns.
    patterns = excluded_paths(environment().get("AGENTMEMORY_EXCLUDE_PATHS", ""))
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), DownloadColumn())
    with (
        local_call(connection, "import_events") as local,
        Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar,
    ):
        task = bar.add_task("Importing", total=None)
        run = TranscriptImport(connection.call, project, patterns, local, usable_cores())
        run.on_progress = lambda done, total: bar.update(task, completed=done, total=total)
        run.run(paths)
    projects = sorted(set(filter(None, run.sessions.values())))
    added, read = counted(run.counts["added"], "observation"), counted(run.files, "transcript")
    lines = [f"Added {added} from {read}."]
    if run.sessions:
        lines.append(
            f"They belong to {counted(len(run.sessions), 'session')} in {', '.join(projects)}."
        )
    if len(projects) > 1:
        lines.append("`agentmemory projects merge` joins any of these that are really one.")
    left_out = [f"{run.counts[key]} {why}" for key, why in _LEFT_OUT.items() if run.counts[key]]
    if left_out:
        lines.append(f"Events left out: {', '.join(left_out)}.")
    if run.not_transcripts:
        lines.append(
            f"Passed over {counted(len(run.not_transcripts), 'file')} with no conversation."
        )
    data = {
        "transcripts": run.files,
        "observations": run.counts["added"],
        "sessionIds": list(run.sessions),
        "projects": projects,
        "leftOut": {key: run.counts[key] for key in _LEFT_OUT},
        "passedOver": list(map(str, run.not_transcripts)),
    }
    return ImportReport(lines, data, [f"{path}: {why}" for path, why in run.failures.items()])


def _is_transcript(path: Path) -> bool:
    try:
        return reader_for(path) is not None
    except UnreadableTranscriptError:
        return path.name.endswith(".jsonl.zst")  # The import then says what is wrong with it.


FORMAT = ImportFormat(
    "a transcript from Claude Code, Codex, Gemini CLI, Copilot CLI or Antigravity, OpenCode's "
    "opencode.db, or a folder of them",
    detect=lambda path: any(map(_is_transcript, files_under(path))),
    run=lambda asked: import_transcripts(asked.connection, files_under(asked.path), asked.project),
)
