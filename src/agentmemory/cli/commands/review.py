import click

from agentmemory.cli.common import project_option, section
from agentmemory.cli.remote import Output, Remark, Remote, Reply, remote_command
from agentmemory.common.text import one_line


@section("Look after the data")
@click.group("review")
def command() -> None:
    """Settle conflicts, confirm, pin and consolidate memories."""


@command.command("list")
@project_option
@remote_command
def list_queue(remote: Remote, **fields: object) -> Output:
    """List conflicts, stale memories and advised tiers. Changes nothing."""
    reply = remote.call("GET /review", **fields)
    for conflict in reply["conflicts"]:
        yield from _finding(f"Conflict. {conflict['reason']}", *conflict["memories"])
    for memory in reply["stale"]:
        files, day = ", ".join(memory["stale"]["files"]), memory["stale"]["since"][:10]
        yield from _finding(f"Possibly stale: {files} edited {day}.", memory)
    for move in reply["tiers"]:
        yield from _finding(f"Move to {move['tier']}? {move['reason']}", move["memory"])
    yield Remark(f"To review: {sum(reply['totals'].values())}.")


@command.command()
@click.argument("ids", nargs=2, metavar="ID ID")
@click.option(
    "--strategy", type=click.Choice(["newest", "confidence", "keep-both"]), help="How to choose."
)
@click.option("--keep", metavar="ID", help="Instead of a strategy, the one that is right.")
@remote_command
def resolve(remote: Remote, **fields: object) -> Output:
    """Settle a conflict between two memories."""
    reply = remote.call("POST /conflicts/resolve", **fields)
    yield f"Kept {' and '.join(reply['kept'])}."
    for memory_id in reply["retired"]:
        yield f"To bring the other back: agentmemory history restore {memory_id}"


@command.command("set")
@click.argument("id")
@click.option(
    "--tier",
    type=click.Choice(["core", "recall", "archival"]),
    help="core pins it in every context; archival leaves it to search.",
)
@click.option(
    "--confidence",
    type=click.Choice(["verified", "experimental", "hypothesis"]),
    help="How sure it is.",
)
@click.option("--confirm", is_flag=True, help="It is still true: clear the stale mark.")
@click.option("--source", help="Who said it, or where it was seen.")
@click.option("--when", help="When it applies.")
@click.option("--when-not", help="When it does not apply.")
@remote_command
def set_fields(remote: Remote, **fields: object) -> Output:
    """Change a memory's tier, confidence, source or conditions."""
    reply = remote.call("POST /memories/update", **fields)
    yield from _finding(f"Updated; its tier is {reply['memory']['tier']}.", reply["memory"])


@command.command()
@project_option
@remote_command
def consolidate(remote: Remote, **fields: object) -> Output:
    """Find what recurs across sessions now, not on schedule."""
    reply = remote.call("POST /consolidate", **fields)
    for record in reply["records"]:
        yield f"{record['project']}: {record['text']} [{record['id']}]"
    if not reply["records"]:
        yield Remark("Nothing new recurs across sessions. --project shows all of one.")
    if reply["llmQueued"]:
        yield Remark("The server will ask the LLM for more in the background.")


def _finding(title: str, *memories: Reply) -> Output:
    yield title
    for memory in memories:
        yield f"  {memory['id']}  {memory['createdAt'][:10]}  {one_line(memory['content'], 160)}"
