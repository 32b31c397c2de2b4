import json
from operator import itemgetter
from typing import BinaryIO

import click

from agentmemory.cli.common import section
from agentmemory.cli.remote import (
    Columns,
    Output,
    Remote,
    Reply,
    limit_option,
    listing,
    remote_command,
    repository_option,
)


@section("More")
@click.group("prompts")
def command() -> None:
    """Keep a ledger while tuning a prompt or skill."""


@command.command()
@click.argument("name")
@click.option("--path", help="The file that holds it.")
@click.option("--description", help="What it is for.")
@click.option("--owner", help="Who looks after it.")
@repository_option
@remote_command
def register(remote: Remote, **fields: object) -> Output:
    """Register a prompt, or update its details."""
    prompt = remote.in_project("POST /prompts", **fields)["prompt"]
    yield f"Registered {prompt['name']} as {prompt['id']}."


@command.command("eval")
@click.argument("name")
@click.argument("report", type=click.File("rb"))
@repository_option
@remote_command
def eval_(remote: Remote, name: str, report: BinaryIO) -> Output:
    """Record a round from a JSON file, or - for standard input.

    \b
    {"changes": "...", "results": [{"scenario": "rename", "success": true,
     "accuracy": 90, "toolUses": 6, "durationMs": 8000, "unclearPoints": []}]}
    """
    try:
        given = json.load(report)
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"it is not JSON: {error}.", param_hint="REPORT") from None
    given = given if isinstance(given, dict) else {"results": given}
    fields = {key: given.get(key) for key in ("results", "scenarios", "changes", "iteration")}
    reply = remote.in_project("POST /prompts/eval", name=name, **fields)
    yield f"Recorded round {reply['round']['iteration']}."
    yield from _verdict(reply["verdict"])


@command.command()
@click.argument("name")
@click.option("--window", type=int, help="How many of the last rounds to judge; default 2.")
@repository_option
@remote_command
def check(remote: Remote, **fields: object) -> Output:
    """Say whether tuning has converged, and why."""
    yield from _verdict(remote.in_project("GET /prompts/convergence", **fields))


@command.command()
@click.argument("name")
@click.argument("query")
@repository_option
@remote_command
def evidence(remote: Remote, **fields: object) -> Output:
    """Search a prompt's rounds."""
    found = remote.in_project("GET /prompts/evidence", **fields)["evidence"]
    yield from (f"Round {each['round']['iteration']}: {each['passage']}" for each in found)
    if not found:
        yield "No round mentions that."


@command.command("list")
@limit_option
@repository_option
@remote_command
def list_(remote: Remote, limit: int) -> Output:
    """List prompts with their verdicts."""
    columns: Columns = {
        "Name": itemgetter("name"),
        "Rounds": itemgetter("rounds"),
        "Verdict": lambda each: each["verdict"]["message"],
    }
    yield from listing(remote.in_project("GET /prompts", limit=limit), "prompts", columns)


def _verdict(verdict: Reply) -> Output:
    yield f"Converged. {verdict['message']}" if verdict["converged"] else "Not converged:"
    yield from (f"- {each['message']}" for each in verdict["shortfalls"])
