from pathlib import Path

import click

from agentmemory.cli.common import (
    json_option,
    project_option,
    say,
    say_json,
    section,
    tenant_option,
)


@section("Recall")
@click.command("context")
@project_option
@click.option("--budget", type=click.IntRange(min=1), help="The most tokens to use.")
@click.option("--as-of", metavar="TIME", help="Show it as it was then, such as 2026-03-01.")
@tenant_option
@json_option
def command(
    project: str | None, budget: int | None, as_of: str | None, tenant: str | None, as_json: bool
) -> None:
    """Show what the next session will be told.

    The project defaults to the working directory's.
    """
    from agentmemory.cli.connection import connect
    from agentmemory.cli.scope import project_of

    with connect(tenant) as connection:
        project = project or project_of(connection, Path.cwd())
        reply = connection.call(
            "POST /context", {"project": project, "budget": budget, "asOf": as_of}
        )
    if as_json:
        say_json(reply)
    elif reply["context"]:
        say(reply["context"])
    elif reply["omitted"]:
        say(f"Nothing fits in {reply['budget']} tokens. Raise --budget.", err=True)
    else:
        say(
            f"Nothing is known about {project} yet. `agentmemory projects` lists the others.",
            err=True,
        )
