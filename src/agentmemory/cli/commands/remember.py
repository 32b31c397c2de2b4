from pathlib import Path

import click

from agentmemory.cli.common import section
from agentmemory.cli.remote import Output, Remote, remote_command, repository_option
from agentmemory.cli.text_argument import text_argument
from agentmemory.common.project_identity import EVERY_PROJECT, find_checkout


@section("Get started")
@click.command("remember")
@text_argument("content")
@repository_option
@click.option("--global", "everywhere", is_flag=True, help="Save it for every project.")
@click.option(
    "--type",
    type=click.Choice(["fact", "preference", "pattern", "architecture", "bug", "workflow"]),
    help="What sort of memory it is. Default: told from the wording.",
)
@click.option("--category", metavar="NAME", help="A category of your own.")
@click.option("--concept", "concepts", multiple=True, help="A term to find it by; repeatable.")
@click.option("--file", "files", multiple=True, help="A path it concerns; repeatable.")
@remote_command
def command(remote: Remote, everywhere: bool, **fields: object) -> Output:
    """Save a memory.

    Inside a git repository it belongs to that project, and elsewhere to all. A TEXT of - reads
    standard input.
    """
    if everywhere:
        if remote.named_project:
            raise click.UsageError("Give --project or --global, not both.")
        remote.named_project = EVERY_PROJECT
    checkout = None if remote.named_project else find_checkout(str(Path.cwd()))
    reply = remote.in_project("POST /remember", branch=checkout and checkout.branch, **fields)
    memory = reply["memory"]
    verb = "Reinforced" if reply.get("reinforced") else "Saved"
    yield f"{verb} {memory['id']} for {memory.get('project', 'every project')}."
    yield from filter(None, (reply.get("rule"), reply.get("noRule")))
    if similar := reply.get("similarTo"):
        yield f"It resembles {similar['id']}: {similar['title']}"
