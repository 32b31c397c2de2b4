import click

from agentmemory.cli.common import counted, section
from agentmemory.cli.remote import Output, Remark, Remote, remote_command, repository_option
from agentmemory.cli.text_argument import text_argument


@section("More")
@click.command("extract")
@text_argument("text")
@click.option("--source", help="Who said it, or where it was seen.")
@click.option("--dry-run", is_flag=True, help="Report, and store nothing.")
@click.option("--confidence", type=click.Choice(["verified", "experimental", "hypothesis"]))
@click.option("--when", help="When it applies.")
@click.option("--when-not", help="When it does not apply.")
@click.option("--tier", type=click.Choice(["core", "recall", "archival"]))
@repository_option
@remote_command
def command(remote: Remote, **fields: object) -> Output:
    """Find people, organizations, places and figures in prose.

    Each sentence that has one is kept as a memory, by default archival and experimental. A TEXT
    of - reads standard input.
    """
    reply = remote.in_project("POST /extract", **fields)
    parts = {
        "Names": [f"{each['name']} ({each['type']})" for each in reply["entities"]],
        "Facts": ["{subject}, {predicate}: {object}".format(**each) for each in reply["facts"]],
        "Figures": [f"{each['text']} ({each['type']})" for each in reply["figures"]],
        "Conflicts": [each["reason"] for each in reply["conflicts"]],
    }
    for title, lines in parts.items():
        if lines:
            yield f"{title}\n" + "\n".join(f"  {line}" for line in lines)
    new = sum(each["new"] for each in reply["memories"])
    yield (
        f"{'Would keep' if reply['dryRun'] else 'Kept'} {counted(new, 'passage')}. "
        f"Already known: {len(reply['memories']) - new}. "
        f"Left out, with no name or figure: {reply['skipped']}."
    )
    if reply["conflicts"] and not reply["dryRun"]:
        yield Remark("Both sides are kept. Settle them with `agentmemory review`.")
