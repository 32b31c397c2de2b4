import sys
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


@section("Save and forget")
@click.command("remember")
@click.argument("text", nargs=-1, required=True)
@project_option
@click.option("--global", "everywhere", is_flag=True, help="Save it for every project.")
@click.option(
    "--type",
    "kind",
    type=click.Choice(["fact", "preference", "pattern", "architecture", "bug", "workflow"]),
    default="fact",
    show_default=True,
    help="What sort of memory it is.",
)
@click.option("--concept", "concepts", multiple=True, help="A term to find it by; repeatable.")
@click.option("--file", "files", multiple=True, help="A path it concerns; repeatable.")
@tenant_option
@json_option
def command(
    text: tuple[str, ...],
    project: str | None,
    everywhere: bool,
    kind: str,
    concepts: tuple[str, ...],
    files: tuple[str, ...],
    tenant: str | None,
    as_json: bool,
) -> None:
    """Save a memory.

    Inside a git repository it belongs to that project, and elsewhere to all. A TEXT of - reads
    standard input.
    """
    from agentmemory.cli.connection import connect
    from agentmemory.cli.scope import repository_project

    if project and everywhere:
        raise click.UsageError("Give --project or --global, not both.")
    content = " ".join(text)
    if content == "-":
        content = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace").strip()
    with connect(tenant) as connection:
        if not (project or everywhere):
            project = repository_project(connection, Path.cwd(), register=True)
        fields = {"content": content, "type": kind, "concepts": concepts, "files": files}
        reply = connection.call("POST /remember", {**fields, "project": project})
    if as_json:
        say_json(reply)
        return
    memory = reply["memory"]
    verb = "Reinforced" if reply.get("reinforced") else "Saved"
    say(f"{verb} {memory['id']} for {memory.get('project', 'every project')}.")
    if similar := reply.get("similarTo"):
        say(f"It resembles {similar['id']}: {similar['title']}")
