import click

from agentmemory.cli.common import project_option, project_option_with, section
from agentmemory.cli.fact_text import period, statement
from agentmemory.cli.remote import Output, Remark, Remote, Table, remote_command


@section("Recall")
@click.group("facts")
def command() -> None:
    """List, add and end facts that change over time."""


@command.command("list")
@click.argument("subject", required=False)
@project_option
@click.option("--as-of", metavar="TIME", help="What was true then, such as 2026-03-01.")
@click.option("--known-at", metavar="TIME", help="Use only what had been recorded by then.")
@click.option("--history", is_flag=True, help="Every period, oldest first.")
@remote_command
def list_facts(remote: Remote, **fields: object) -> Output:
    """List the facts that hold now, or those about SUBJECT."""
    reply = remote.call("GET /facts", **fields)
    rows = [
        (f["subject"], f["predicate"], f["object"], period(f), f.get("project", ""), f["id"])
        for f in reply["facts"]
    ]
    if rows:
        yield Table(("Subject", "Predicate", "Object", "Valid", "Project", "Id"), rows)
    if not rows or reply["total"] > len(rows):
        yield Remark(f"Showing {len(rows)} of {reply['total']} facts.")


@command.command()
@click.argument("subject")
@click.argument("predicate")
@click.argument("object")
@project_option_with("The project it holds for. Default: all.")
@click.option("--from", "valid_from", metavar="TIME", help="When it became true; by default, now.")
@click.option("--to", "valid_to", metavar="TIME", help="When it stopped being true.")
@click.option("--many", is_flag=True, help="The predicate can have several values at once.")
@click.option("--source", help="Who said it, or where it was seen.")
@remote_command
def add(remote: Remote, **fields: object) -> Output:
    """State a fact, such as `staging port 9090`."""
    reply = remote.call("POST /facts", **fields)
    yield f"Recorded {reply['fact']['id']}: {statement(reply['fact'])}"
    for fact in reply["closed"]:
        yield f"Closed {statement(fact)}"


@command.command()
@click.argument("id")
@click.option("--at", "valid_to", metavar="TIME", help="When it stopped; by default, now.")
@remote_command
def end(remote: Remote, **fields: object) -> Output:
    """End a fact that has no new value."""
    reply = remote.call("POST /facts/end", **fields)
    yield f"Ended {statement(reply['facts'][0])}"
