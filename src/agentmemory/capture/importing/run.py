"""One import of any number of transcripts, into a server or into a store in this process."""

import time
from collections import Counter
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from agentmemory.agents.discovery import newest_sessions_first
from agentmemory.capture.importing.api import OUTCOMES, store_past
from agentmemory.capture.importing.batches import Batch, Ending, Reading, read_batches
from agentmemory.capture.importing.marks import IMPORT_RULES
from agentmemory.capture.importing.pool import in_processes
from agentmemory.common.errors import ConflictError, InvalidInputError, NotFoundError
from agentmemory.common.json_values import well_formed
from agentmemory.common.project_identity import identify_project
from agentmemory.common.redaction import redact_json
from agentmemory.core.inputs import MAX_BATCH, ProjectInput, parse
from agentmemory.core.jobs import Worker
from agentmemory.core.workspace import Call
from agentmemory.store.record import short_hash

# Less is read sooner than another process starts.
_BYTES_FOR_A_PROCESS = 8_000_000
# One process stores what all the others prepare, and cannot keep up with more.
_MOST_PROCESSES = 6
# Some file systems keep time no finer, so a file this fresh may change again and not show it.
_TIME_STEP_SECONDS = 2

Send = Callable[[str, Mapping[str, object]], Mapping[str, Any]]


@dataclass
class _File:
    path: Path
    id: str
    size: int
    changed_at: float
    stamp: str | None
    # From its mark: how many events each batch stored, by digest, and the sessions they went to.
    stored: Mapping[str, int] = field(default_factory=dict)
    session_ids: set[str] = field(default_factory=set)


@dataclass
class TranscriptImport:
    """`send` calls a route, such as "POST /summarize"."""

    send: Send
    project: str | None = None
    excluded: Sequence[str] = ()
    # A call into a store that this process has open. Events then go to it prepared.
    local: Call | None = None
    cores: int = 1
    # For transcripts that do not say where they ran.
    default_folder: str = ""
    # Gets the bytes read so far, and all that there are to read.
    on_progress: Callable[[int, int], object] = lambda _done, _total: None
    files: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    # The project of each session that gained observations.
    sessions: dict[str, str | None] = field(default_factory=dict)
    not_transcripts: list[Path] = field(default_factory=list)
    failures: dict[Path, str] = field(default_factory=dict)
    _keeps_marks: bool = True
    _unsummarised: set[str] = field(default_factory=set)
    _projects: dict[tuple[str, str | None], str] = field(default_factory=dict)

    def run(self, paths: Sequence[Path]) -> None:
        """A file that cannot be read is noted, and does not stop the run."""
        changed = self._changed(paths)
        sessions = newest_sessions_first({path: each.changed_at for path, each in changed.items()})
        files = [changed[path] for session in sessions for path in session]
        last_of_sessions = {session[-1] for session in sessions}
        done, total = 0, sum(file.size for file in files)
        with closing(self._read(files)) as results:
            for path, parts in groupby(results, key=lambda result: result[0].path):
                file, batches = changed[path], dict[str, int]()
                for _, part in parts:
                    if isinstance(part, Ending):
                        self._end(file, batches, part)
                    elif path not in self.failures:
                        self._take(file, batches, part)
                        self.on_progress(done + part.position, total)
                done += file.size
                self.on_progress(done, total)
                if path in last_of_sessions:
                    self._summarize()

    def _changed(self, paths: Sequence[Path]) -> dict[Path, _File]:
        files: dict[str, _File] = {}
        for path in paths:
            try:
                file = _as_found(path)
                files[file.id] = file
            except OSError as error:
                self.failures[path] = str(error)
        ids = list(files)
        for start in range(0, len(ids), MAX_BATCH):
            for file_id, mark in self._marks(ids[start : start + MAX_BATCH]).items():
                file = files[file_id]
                file.stored, file.session_ids = mark["batches"], set(mark["sessionIds"])
                if file.stamp and file.stamp == mark.get("stamp"):
                    self.files += 1
                    self.counts["known"] += sum(files.pop(file_id).stored.values())
        return {file.path: file for file in files.values()}

    def _marks(self, file_ids: list[str]) -> Mapping[str, Any]:
        try:
            return dict(self.send("POST /replay/import-marks", {"fileIds": file_ids})["marks"])
        except NotFoundError:  # A server of the first release.
            self._keeps_marks = False
            return {}

    def _read(self, files: list[_File]) -> Generator[tuple[Reading, Batch | Ending], None, None]:
        language = self.local.settings.language if self.local else None
        readings = [Reading(each.path, self.excluded, each.stored, language) for each in files]
        sizes = [file.size for file in files]
        # Storing takes as long as all the reading, so it must not share its core.
        processes = min(self.cores - 1, _MOST_PROCESSES, sum(sizes) // _BYTES_FOR_A_PROCESS)
        if processes > 0:
            return in_processes(read_batches, readings, sizes, processes)
        return ((reading, part) for reading in readings for part in read_batches(reading))

    def _take(self, file: _File, batches: dict[str, int], batch: Batch) -> None:
        """Store the batch, and list it in `batches` if a later import may pass over it."""
        self.counts["invalid"] += batch.invalid
        if batch.digest in file.stored:
            batches[batch.digest] = file.stored[batch.digest]
            self.counts["known"] += batches[batch.digest]
        elif batch.events or batch.prepared:
            try:
                reply = self._store(batch)
            except (ConflictError, InvalidInputError) as error:
                self.failures[file.path] = str(error)
                return
            self.counts.update({outcome: reply[outcome] for outcome in OUTCOMES})
            self.sessions.update(reply["sessions"])
            self._unsummarised.update(reply["sessions"])
            if reply.get("captureOff"):
                file.stamp = None
            else:
                batches[batch.digest] = stored = reply["added"] + reply["known"]
                file.session_ids.update(reply.get("sessionIds", ()) if stored else ())

    def _store(self, batch: Batch) -> Mapping[str, Any]:
        project = self.project or self._project_at(*batch.place)
        if self.local:
            project = (
                parse(ProjectInput, redact_json(well_formed({"project": project}))).project or ""
            )
            call = replace(self.local, now=self.local.workspace.clock())
            return store_past(call, [(each.event, each) for each in batch.prepared], project)
        return self.send("POST /replay/import-events", {"project": project, "events": batch.events})

    def _end(self, file: _File, batches: dict[str, int], ending: Ending) -> None:
        if not ending.is_transcript:
            self.not_transcripts.append(file.path)
            return
        if ending.failure:
            self.failures.setdefault(file.path, ending.failure)
        is_whole = file.path not in self.failures
        self.files += is_whole
        self.counts["invalid"] += ending.broken_lines
        if self._keeps_marks and (batches or is_whole):
            mark = {"fileId": file.id, "batches": batches, "sessionIds": sorted(file.session_ids)}
            stamp = file.stamp if is_whole else None
            self.send("POST /replay/mark-imported", {**mark, "stamp": stamp})

    def _summarize(self) -> None:
        """Write the summaries now, so that the very next context has them."""
        for session_id in sorted(self._unsummarised):
            self.send("POST /summarize", {"sessionId": session_id})
        self._unsummarised.clear()
        worker = self.local and self.local.workspace.service(Worker)
        if worker and not worker.is_running:
            # Now, while other processes read, and not alone at the command's end.
            worker.run_due("main", scheduled=False)

    def _project_at(self, folder: str, name: str | None) -> str:
        place = folder or self.default_folder, name
        if place not in self._projects:
            self._projects[place] = project_at(self.send, *place)
        return self._projects[place]


def project_at(send: Send, folder: str, name: str | None) -> str:
    """The project of a transcript that ran in this folder, and may give a name."""
    identity = identify_project(folder)
    if name and not identity.remote:
        identity = identify_project(name)
    return str(send("POST /projects/resolve", identity._asdict())["project"])


def _as_found(path: Path) -> _File:
    """Its stamp is taken before it is read, so that a change meanwhile shows the next time."""
    states = [path.stat()]
    if path.suffix == ".db":
        with suppress(FileNotFoundError):  # A database's latest changes lie in its log.
            if (log := path.with_name(f"{path.name}-wal").stat()).st_size:
                states.append(log)
    marks = [(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in states]
    is_fresh = any(abs(time.time() - each.st_mtime) < _TIME_STEP_SECONDS for each in states)
    file_id = short_hash(IMPORT_RULES, ascii(str(path.absolute())))
    stamp = None if is_fresh else short_hash(str(marks))
    return _File(path, file_id, states[0].st_size, max(each.st_mtime for each in states), stamp)
