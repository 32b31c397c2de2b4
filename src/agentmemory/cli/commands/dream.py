import click

from agentmemory.cli.common import project_option, section
from agentmemory.cli.remote import Output, Remote, Reply, remote_command

_TITLES = {
    "conflicts": "Likely conflicts",
    "stale": "Possibly stale",
    "duplicates": "Duplicates",
    "faded": "Faded from disuse",
    "sourceless": "Without a source",
    "openLoops": "Open loops",
}
_EXAMPLES = 3


@section("Look after the data")
@click.command("dream")
@project_option
@click.option("--dry-run", is_flag=True, help="Report, and change nothing.")
@click.option(
    "--undo",
    metavar="[RUN]",
    is_flag=False,
    flag_value="",
    help="Undo a run; by default, the latest.",
)
@remote_command
def command(remote: Remote, undo: str | None, **fields: object) -> Output:
    """Grade memory's health, and tidy what needs no judgement.

    Merges exact copies and archives faded memories. The server does the same once a day.
    """
    if undo is None:
        yield from _report(remote.call("POST /dream", **fields))
    elif any(fields.values()):
        raise click.UsageError("--undo takes neither --project nor --dry-run.")
    else:
        yield from _undone(remote.call("POST /dream/undo", id=undo))


def _report(reply: Reply) -> Output:
    yield f"Grade {reply['grade']} ({reply['score']} of 100). Memories: {reply['memories']}.\n"
    for check in reply["checks"]:
        yield f"{_TITLES[check['name']]}: {check['count']}"
        for example in check["examples"][:_EXAMPLES]:
            yield f"  {example['text']} [{' '.join(example['ids'])}]"
        if check["count"]:
            yield f"  > {check['remedy']}"
    actions = [change["action"] for change in reply["changes"]]
    merged, archived = actions.count("merged"), actions.count("archived")
    if not actions:
        yield "\nNothing to change."
    elif reply["dryRun"]:
        yield f"\nWould merge {merged} and archive {archived}."
    else:
        yield f"\nMerged {merged} and archived {archived}."
        yield f"To take that back: agentmemory dream --undo {reply['dreamId']}"


def _undone(reply: Reply) -> Output:
    yield f"Undid {reply['dreamId']}. Memories put back: {len(reply['undone'])}."
    if reply["skipped"]:
        yield f"Left alone, as changed or forgotten since: {reply['skipped']}."
