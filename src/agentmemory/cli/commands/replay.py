from collections.abc import Sequence
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import click

from agentmemory.cli.common import counted, json_option, project_option, say, say_json, section
from agentmemory.common.clock import system_clock, to_iso
from agentmemory.common.errors import NotFoundError


@section("Get started")
@click.command("replay")
@click.argument(
    "paths", nargs=-1, type=click.Path(exists=True, path_type=Path), metavar="[PATH]..."
)
@project_option
@click.option("--days", type=click.IntRange(1, 36500), help="Only the last so many days.")
@click.option(
    "--examples",
    type=click.IntRange(0, 1000),
    default=1,
    show_default=True,
    help="How many to show of each kind, the latest first.",
)
@json_option
@click.pass_context
def command(
    context: click.Context,
    paths: tuple[Path, ...],
    project: str | None,
    days: int | None,
    examples: int,
    as_json: bool,
) -> None:
    """Show what your past sessions would have been told.

    It runs every agent's transcripts on this machine, or those at PATH, through a scratch store in
    order of time. Your own memory is not opened, and nothing is sent anywhere. Exits with 1 if a
    transcript could not be read.
    """
    from agentmemory.agents.discovery import files_under
    from agentmemory.cli.importers.transcripts import local_history
    from agentmemory.cli.replay.report import show

    files = [file for path in paths for file in files_under(path)] if paths else local_history()
    since = to_iso(system_clock() - timedelta(days=days)) if days else ""
    report = _replay(list(dict.fromkeys(files)), project, since, examples)
    for problem in report["problems"]:
        say(problem, err=True)
    if not report["events"]:
        where = "at that path" if paths else "on this machine"
        remedy = (
            "Leave out --project and --days"
            if project or days
            else "Give a transcript or a folder of them"
        )
        raise NotFoundError(f"No session to replay was found {where}. {remedy}.")
    if as_json:
        say_json(report)
    else:
        show(report)
    context.exit(bool(report["problems"]))


def _replay(
    files: Sequence[Path], project: str | None, since: str, examples: int
) -> dict[str, Any]:
    from rich.console import Console
    from rich.progress import Progress

    from agentmemory.cli.replay.history import Event, History
    from agentmemory.cli.replay.report import findings
    from agentmemory.cli.replay.scratch import ScratchMemory
    from agentmemory.common.tool_calls.exclusions import excluded_paths
    from agentmemory.settings import load_settings

    def is_wanted(event: Event) -> bool:
        return project in (None, event["project"]) and event["timestamp"] >= since

    settings, console = load_settings(), Console(stderr=True)
    with (
        TemporaryDirectory(prefix="agentmemory-replay-") as folder,
        TemporaryFile() as waiting,
        closing(ScratchMemory(Path(folder), settings)) as memory,
        Progress(console=console, transient=True, disable=not console.is_terminal) as progress,
    ):
        history = History(waiting, memory.send, excluded_paths(settings.exclude_paths), is_wanted)
        for file in progress.track(files, description="Reading"):
            history.add(file)
        for moment, event, is_last in progress.track(
            history.in_order(), len(history), description="Replaying"
        ):
            memory.play(moment, event, is_last=is_last)
        problems = [f"{path}: {why}" for path, why in history.failures.items()]
        left_out = history.unreadable + memory.refused
        report = {"events": len(history), "unreadableEvents": left_out, "problems": problems}
        if left_out:
            say(f"Left out {counted(left_out, 'unreadable event')}.", err=True)
        return report | findings(memory.call(), examples)
