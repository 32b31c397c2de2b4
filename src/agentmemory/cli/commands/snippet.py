import shlex
from importlib.resources import files
from string import Template

import click

from agentmemory.cli.common import project_option_with, say, section


@section("More")
@click.command("snippet")
@click.argument("framework", type=click.Choice(["langchain", "openclaw"]))
@project_option_with("The project that it works in. Default: none is named.")
def command(framework: str, project: str | None) -> None:
    """Print what connects LangChain or OpenClaw.

    For LangChain it is Python that makes tools, and for OpenClaw a block for its AGENTS.md.
    """
    text = (files("agentmemory.cli") / "snippets" / f"{framework}.txt").read_text(encoding="utf-8")
    option = f" --project {shlex.quote(project)}" if project else ""
    say(Template(text).substitute(project=repr(project), option=option).rstrip())
