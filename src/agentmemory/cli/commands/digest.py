from pathlib import Path

import click

from agentmemory.cli.common import counted, project_option_with, say, section, tenant_option


@section("More")
@click.command("digest")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@project_option_with("Default: the project that FILE is in.")
@click.option(
    "--max-chars",
    type=click.IntRange(500, 1_000_000),
    default=6000,
    show_default=True,
    help="The most characters in the block, markers included.",
)
@tenant_option
def command(file: Path, project: str | None, max_chars: int, tenant: str | None) -> None:
    """Keep a project's context in a file such as AGENTS.md.

    Writes one block between its own markers, for agents that read files and have no hooks. Text
    outside the markers is never changed.
    """
    from agentmemory.cli.connection import connect
    from agentmemory.cli.scope import project_of
    from agentmemory.transfer.markdown.digest_block import FRAME_LENGTH, write_block

    with connect(tenant) as connection:
        project = project or project_of(connection, file.absolute().parent)
        limits = {"budget": max_chars, "maxChars": max_chars - FRAME_LENGTH}
        reply = connection.call("POST /context", {"project": project, **limits})
    changed = write_block(file, reply["context"] or "Nothing is remembered about this project yet.")
    verb = "Wrote" if changed else "Already up to date:"
    say(f"{verb} {counted(reply['blocks'], 'record')} of {project} in {file}.")
