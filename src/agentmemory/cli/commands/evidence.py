import click

from agentmemory.cli.common import section
from agentmemory.cli.remote import Output, Remote, remote_command, repository_option
from agentmemory.cli.text_argument import text_argument
from agentmemory.common.text import one_line


@section("More")
@click.command("evidence")
@text_argument("query")
@click.option("--limit", "-n", default=10, show_default=True, help="The most results to show.")
@repository_option
@remote_command
def command(remote: Remote, **fields: object) -> Output:
    """Gather what bears on a plan, before acting on it."""
    results = remote.in_project("POST /evidence", **fields)["results"]
    for each in results:
        yield f"{each['from']}, {each['timestamp'][:10]}: {each['title']} [{each['id']}]"
        details = [
            ("Why", each.get("rationale")),
            *(("Turned down", other["option"]) for other in each.get("alternatives", ())),
            ("Cause", each.get("cause")),
            *(("Ruled out", other["text"]) for other in each.get("ruledOut", ())),
        ]
        lines = [f"{label}: {text}" for label, text in details if text] or [each["passage"]]
        yield from (f"  {one_line(line, 300)}" for line in lines if line != each["title"])
    if not results:
        yield "Nothing bears on it."
