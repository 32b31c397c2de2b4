"""Importing transcripts, against the first release. `python -m benchmarks.importing FOLDER...`."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from agentmemory.agents.discovery import files_under
from benchmarks.harness import environment_for, machine, print_table, progress, serve
from benchmarks.release import RELEASE, THIS_SOURCE, release_option, release_source

_IMPORT = ("agentmemory", "import", "--json")
_BARE = ("benchmarks.bare_import",)
_SAMPLE_SECONDS = 0.1
_UUID_START = re.compile(rb"[0-9a-f]{4}(?=[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-)")


class Run(NamedTuple):
    wall: float
    # Of the command and its processes. Windows does not report it.
    processor: float
    peak_mb: float
    added: int


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="of agents' transcripts")
    release_option(parser)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--copies", type=int, default=5, help="of the history, for the last rows")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        history = scratch / "history"
        for number, given in enumerate(arguments.folders):
            shutil.copytree(given, history / str(number))
        release = release_source(arguments.release, scratch)
        rounds = [_round(history, release, scratch / "homes") for _ in range(arguments.rounds)]
        runs = {
            name: Run(*map(median, zip(*(each[name] for each in rounds), strict=True)))
            for name in rounds[0]
        }
        rows = [
            *_time_rows("First import", runs["first"], runs["release"]),
            *_time_rows("With no summaries or advice", runs["stored"], runs["release"]),
            *_time_rows("With nothing stored", runs["prepared"], runs["release"]),
            *_time_rows("The same import again", runs["again"], runs["release"]),
            *_time_rows("Through a running server", runs["served"], runs["release served"]),
        ]
        if arguments.copies > 1:
            rows += _growth_rows(history, scratch, arguments.copies, runs["first"])
        megabytes = sum(path.stat().st_size for path in files_under(history)) / 1e6
    print_table([f"{megabytes:.0f} MB of transcripts", "agentmemory", "Baseline", "Ratio"], rows)
    print(f"\nObservations: {runs['first'].added:,}; from {RELEASE}, {runs['release'].added:,}.")
    print(machine())


def _round(history: Path, release: Path, homes: Path) -> dict[str, Run]:
    progress("Importing")
    runs = {
        "release": _import(release, history, homes / "release"),
        "first": _import(THIS_SOURCE, history, homes / "ours"),
        "again": _import(THIS_SOURCE, history, homes / "ours"),
        "prepared": _import(THIS_SOURCE, history, homes / "prepared", _BARE),
        "stored": _import(THIS_SOURCE, history, homes / "stored", (*_BARE, "--store")),
        "release served": _served(release, history, homes / "release-served"),
        "served": _served(THIS_SOURCE, history, homes / "served"),
    }
    assert runs["first"].added == runs["served"].added > runs["again"].added == 0
    assert runs["prepared"].added >= runs["stored"].added == runs["first"].added
    shutil.rmtree(homes)
    return runs


def _served(source: Path, history: Path, home: Path) -> Run:
    """Until the server has also done the work that the import left it."""
    with serve(home, PYTHONPATH=str(source), AGENTMEMORY_EMBEDDINGS="off") as server:
        server.wait_until_idle()
        began, used = time.perf_counter(), server.processor_seconds()
        run = _import(source, history, home)
        server.wait_until_idle()
        used = server.processor_seconds() - used
        return run._replace(wall=time.perf_counter() - began, processor=run.processor + used)


def _import(source: Path, history: Path, home: Path, program: Sequence[str] = _IMPORT) -> Run:
    command = [sys.executable, "-m", *program, str(history)]
    variables = environment_for(home, PYTHONPATH=str(source), AGENTMEMORY_EMBEDDINGS="off")
    began, used, peak, output = time.perf_counter(), _children_seconds(), 0, None
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE) as process:
        while output is None:
            with suppress(subprocess.TimeoutExpired):
                output, _ = process.communicate(timeout=_SAMPLE_SECONDS)
            with suppress(psutil.Error):  # It ended meanwhile.
                top = psutil.Process(process.pid)
                peak = max(peak, sum(each.memory_info().rss for each in (top, *top.children())))
    wall = time.perf_counter() - began
    if process.returncode:
        raise RuntimeError(f"The import from {source} exited with {process.returncode}.")
    return Run(wall, _children_seconds() - used, peak / 1e6, json.loads(output)["observations"])


def _children_seconds() -> float:
    return os.times().children_user + os.times().children_system


def _time_rows(name: str, ours: Run, baseline: Run) -> list[Sequence[str]]:
    pairs = {"": (ours.wall, baseline.wall), ", processor": (ours.processor, baseline.processor)}
    return [
        (name + clock, f"{own:.2f} s", f"{other:.2f} s", f"{other / own:.1f}× as fast")
        for clock, (own, other) in pairs.items()
        if own
    ]


def _growth_rows(history: Path, scratch: Path, copies: int, once: Run) -> list[Sequence[str]]:
    """Each copy has other ids, and so is other sessions."""
    progress(f"Importing {copies} copies")
    for number in range(copies):
        for path in files_under(history):
            copy = scratch / "copies" / str(number) / path.relative_to(history)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(_UUID_START.sub(b"%04x" % number, path.read_bytes()))
    many = _import(THIS_SOURCE, scratch / "copies", scratch / "grown")
    measures = (
        ("peak memory", "MB", many.peak_mb, once.peak_mb),
        ("time for 1,000 observations", "ms", *(1e6 * r.wall / r.added for r in (many, once))),
    )
    return [
        (
            f"{copies} times the history: {name}",
            *(f"{figure:.0f} {unit}" for figure in (ours, baseline)),
            f"{ours / baseline:.2f}×",
        )
        for name, unit, ours, baseline in measures
    ]


if __name__ == "__main__":
    main()
