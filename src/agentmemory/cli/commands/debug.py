import textwrap
from operator import itemgetter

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

_investigation = click.option(
    "--id", "given_id", metavar="ID", help="The investigation. Default: the only open one."
)
_hypothesis = click.option(
    "--hypothesis", "hypothesis_id", metavar="H1", help="Default: the only one being tested."
)


@section("Work")
@click.group("debug")
def command() -> None:
    """Track the hunt for a bug, and see what was tried before."""


@command.command()
@click.argument("symptom")
@repository_option
@remote_command
def start(remote: Remote, symptom: str) -> Output:
    """Open an investigation."""
    reply = remote.in_project("POST /debug/start", symptom=symptom)
    yield f"Started {reply['investigation']['id']}."
    for earlier in reply["related"]:
        yield f"\nSimilar, {earlier['status']}: {earlier['symptom']} [{earlier['id']}]"
        yield from (f"  {k.title()}: {earlier[k]}" for k in ("cause", "resolution") if k in earlier)
        yield from (f"  Ruled out: {_with_reason(each)}" for each in earlier["ruledOut"])


@command.command()
@click.argument("text")
@_investigation
@repository_option
@remote_command
def hypothesis(remote: Remote, text: str, given_id: str | None) -> Output:
    """Add a suspected cause."""
    reply = _step(remote, "POST /debug/hypothesis", given_id, text=text)
    yield _state(reply["hypothesis"])
    yield from (f"Ruled out before: {_with_reason(each)}" for each in reply["ruledOutBefore"])


@command.command()
@click.argument("text")
@click.option(
    "--result",
    type=click.Choice(["supports", "contradicts", "neutral"]),
    help="What it says about the hypothesis. Default: neutral.",
)
@_hypothesis
@_investigation
@repository_option
@remote_command
def evidence(remote: Remote, given_id: str | None, **fields: object) -> Output:
    """Record an observation."""
    yield _evidence(_step(remote, "POST /debug/evidence", given_id, **fields)["evidence"])


@command.command()
@click.argument("reason")
@_hypothesis
@_investigation
@repository_option
@remote_command
def reject(remote: Remote, given_id: str | None, **fields: object) -> Output:
    """Rule a hypothesis out."""
    reply = _step(remote, "POST /debug/reject", given_id, **fields)
    yield from filter(None, [_state(reply["hypothesis"]), reply.get("advice")])


@command.command()
@_hypothesis
@_investigation
@repository_option
@remote_command
def confirm(remote: Remote, given_id: str | None, **fields: object) -> Output:
    """Mark a hypothesis as the cause."""
    yield _state(_step(remote, "POST /debug/confirm", given_id, **fields)["hypothesis"])


@command.command()
@click.argument("resolution")
@click.option("--abandoned", is_flag=True, help="End it unsolved, and save no bug memory.")
@_investigation
@repository_option
@remote_command
def end(remote: Remote, given_id: str | None, **fields: object) -> Output:
    """Close an investigation, and save it as a bug memory."""
    memory = _step(remote, "POST /debug/end", given_id, **fields).get("memory")
    yield f"Saved the bug memory {memory['id']}." if memory else "Closed it unsolved."


@command.command()
@click.argument("given_id", metavar="[ID]", required=False)
@repository_option
@remote_command
def show(remote: Remote, given_id: str | None) -> Output:
    """Print an investigation."""
    found = _step(remote, "GET /debug/get", given_id)["investigation"]
    yield f"{found['id']} ({found['status']}): {found['symptom']}"
    yield from map(_state, found["hypotheses"])
    yield from map(_evidence, found["evidence"])
    if "resolution" in found:
        yield f"Resolution: {found['resolution']}"


@command.command("list")
@click.argument("query", required=False)
@limit_option
@repository_option
@remote_command
def list_(remote: Remote, **fields: object) -> Output:
    """List investigations, or search them."""
    columns: Columns = {
        "Id": itemgetter("id"),
        "Status": itemgetter("status"),
        "Changed": lambda each: each["updatedAt"][:10],
        "Symptom": lambda each: textwrap.shorten(each["symptom"], 200, placeholder="…"),
    }
    yield from listing(remote.in_project("GET /debug", **fields), "investigations", columns)


def _step(remote: Remote, route: str, given_id: str | None, **fields: object) -> Reply:
    if given_id is None:
        running = remote.in_project("GET /debug", status="open")["investigations"]
        if not running:
            raise click.UsageError("No investigation is open. Run `agentmemory debug start`.")
        if len(running) > 1:
            ids = ", ".join(each["id"] for each in running)
            raise click.UsageError(f"Several investigations are open. Name one of {ids}.")
        given_id = running[0]["id"]
    return remote.call(route, investigationId=given_id, **fields)


def _with_reason(found: Reply) -> str:
    return f"{found['text']} ({found['reason']})" if "reason" in found else str(found["text"])


def _state(found: Reply) -> str:
    return f"{found['id']} {found['status']}: {_with_reason(found)}"


def _evidence(found: Reply) -> str:
    about = " ".join(filter(None, [found["result"], found.get("hypothesisId")]))
    return f"Evidence ({about}): {found['text']}"
