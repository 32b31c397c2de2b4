"""Finds transcripts, and the reader for each."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Protocol

from agentmemory.agents.hosts.antigravity import transcripts as antigravity
from agentmemory.agents.hosts.claude_code import transcripts as claude_code
from agentmemory.agents.hosts.codex import transcripts as codex
from agentmemory.agents.hosts.copilot import transcripts as copilot
from agentmemory.agents.hosts.gemini import transcripts as gemini
from agentmemory.agents.hosts.opencode import transcripts as opencode
from agentmemory.agents.json_parts import Json, mapping, string
from agentmemory.agents.transcripts.lines import TranscriptFile, UnreadableTranscriptError
from agentmemory.common.events import Event

_SUFFIXES = (".jsonl", ".jsonl.zst")
# Claude Code may open a file with a long run of snapshots and progress lines.
_LINES_TO_RECOGNISE = 500


class Reader(Protocol):
    """What each agent's module provides."""

    @property
    def NAME(self) -> str: ...  # noqa: N802

    @property
    def PATTERNS(self) -> tuple[str, ...]: ...  # noqa: N802

    def folders(self) -> list[Path]: ...

    def recognises(self, line: Json) -> bool: ...

    def read(self, file: TranscriptFile) -> Iterator[Event]: ...


READERS: tuple[Reader, ...] = (claude_code, codex, gemini, antigravity, opencode, copilot)


def reader_for(path: Path) -> Reader | None:
    """Decided by content, so a copied or renamed transcript is still understood."""
    if opencode.is_database(path):
        return opencode
    file = TranscriptFile(path)
    if path.suffix == ".json":
        return gemini if gemini.recognises(file.document()) else None
    for line in islice(file.lines(), _LINES_TO_RECOGNISE):
        for reader in READERS:
            if reader.recognises(line):
                return reader
    return None


def files_under(path: Path) -> list[Path]:
    """The file itself, or everything in the folder that is named like a transcript."""
    if not path.is_dir():
        return [path]
    return _main_logs_first([each for each in path.rglob("*.*") if _named_like_one(each)])


def history_of(reader: Reader) -> list[Path]:
    """One agent's transcripts on this machine."""
    return _main_logs_first(
        [
            path
            for folder in reader.folders()
            for pattern in reader.PATTERNS
            for path in folder.glob(pattern)
            if path.is_file()
        ]
    )


def newest_sessions_first(changed_at: Mapping[Path, float]) -> list[list[Path]]:
    """Each session's files, its main log first. Takes the time at which each file last changed."""
    sessions: dict[object, list[Path]] = {}
    for path in _main_logs_first(list(changed_at)):
        sessions.setdefault(_session_of(path) or path, []).append(path)
    return sorted(sessions.values(), key=lambda paths: -max(changed_at[each] for each in paths))


def _session_of(path: Path) -> str:
    """For the agents that give a subagent a log of its own."""
    if path.name.endswith(_SUFFIXES):
        with suppress(UnreadableTranscriptError):  # The import meets it too, and reports it.
            for line in islice(TranscriptFile(path).lines(), _LINES_TO_RECOGNISE):
                if codex.recognises(line):
                    return codex.session_in(mapping(line["payload"]))
                if any(reader.recognises(line) for reader in READERS):
                    return string(line.get("sessionId"))
    return ""


def in_history_folder(path: Path) -> bool:
    """Whether the path, with links and `..` followed, lies where an agent keeps transcripts."""
    folders = (folder for reader in READERS for folder in reader.folders())
    return any(path.resolve().is_relative_to(folder.resolve()) for folder in folders)


def _named_like_one(path: Path) -> bool:
    if ".system_generated" in path.parts:  # Antigravity keeps a second copy beside its log.
        return path.name == "transcript.jsonl"
    old_gemini = path.suffix == ".json" and path.name.startswith("session-")
    named = old_gemini or path.name.endswith(_SUFFIXES) or opencode.is_database(path)
    return named and path.is_file()


def _main_logs_first(paths: list[Path]) -> list[Path]:
    """Subagent logs lie deeper than the log that gives their session its folder."""
    return sorted(paths, key=lambda path: (len(path.parts), path))
