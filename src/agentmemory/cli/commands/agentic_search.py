"""`agentmemory agentic-search`."""

import click

from agentmemory.cli.common import project_option, section
from agentmemory.cli.hit_text import hit_lines
from agentmemory.cli.remote import Output, Remark, Remote, remote_command


@section("Recall")
@click.command("agentic-search")
@click.argument("query", nargs=-1, required=True)
@project_option
@click.option("--context", metavar="TEXT", help="What you are doing. It reorders the hits.")
@click.option("--max-hops", default=2, show_default=True, help="How far to follow links.")
@click.option("--file-back", is_flag=True, help="File the result on its entities' timelines.")
@click.option("--limit", "-n", default=10, show_default=True, help="The most hits to show.")
@click.option("--explain", is_flag=True, help="Show why each hit ranks where it does.")
@remote_command
def command(remote: Remote, query: tuple[str, ...], file_back: bool, **fields: object) -> Output:
    """Search for a question that takes several steps.

    \b
    agentmemory agentic-search who runs the database that billing uses
    agentmemory agentic-search how do we deploy --context "hotfix on staging"
    """
    route = "POST /agentic-search" if file_back else "GET /agentic-search"
    reply = remote.call(route, query=" ".join(query), file_back=file_back or None, **fields)
    yield "\n\n".join(map(hit_lines, reply["results"])) or "Nothing matches."
    if notice := reply.get("judge", {}).get("notice"):
        yield Remark(notice)
    if filed := reply.get("filed"):
        yield Remark(filed.get("notice") or f"Filed under {', '.join(filed['entities'])}.")
