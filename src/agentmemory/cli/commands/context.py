from pathlib import Path

import click

from agentmemory.cli.common import one_project_option, section
from agentmemory.cli.remote import Output, Remark, Remote, remote_command
from agentmemory.cli.scope import project_of


@section("Recall")
@click.command("context")
@one_project_option
@click.option("--budget", type=click.IntRange(min=1), help="The most tokens to use.")
@click.option("--as-of", metavar="TIME", help="Show it as it was then, such as 2026-03-01.")
@remote_command
def command(remote: Remote, project: str | None, **fields: object) -> Output:
    """Show what the next session will be told."""
    project = project or project_of(remote.connection, Path.cwd())
    reply = remote.call("POST /context", project=project, **fields)
    if reply["context"]:
        yield reply["context"]
    elif reply["omitted"]:
        yield Remark(f"Nothing fits in {reply['budget']} tokens. Raise --budget.")
    else:
        yield Remark(
            f"Nothing is known about {project} yet. `agentmemory projects` lists the others."
        )
