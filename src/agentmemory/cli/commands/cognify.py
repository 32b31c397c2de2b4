import click

from agentmemory.cli.common import counted, section
from agentmemory.cli.remote import Output, Remark, Remote, remote_command, repository_option
from agentmemory.common.text import one_line


@section("More")
@click.command("cognify")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--apply", is_flag=True, help="File the notes.")
@click.option(
    "--to",
    type=click.Choice(["memory", "action", "decision", "lesson", "event"]),
    help="File the named notes there, whatever is proposed.",
)
@repository_option
@remote_command
def command(remote: Remote, ids: tuple[str, ...], **fields: object) -> Output:
    """Propose where each note in the inbox belongs."""
    reply = remote.in_project("POST /cognify", ids=ids or None, **fields)
    for note in reply["notes"]:
        proposal = note["proposal"]
        yield f"{one_line(note['text'], 100)} [{note['id']}]"
        if filed := note.get("filedAs"):
            yield f"  Filed as the {filed['kind']} {filed['id']}."
        else:
            yield f"  To {proposal['to']}. {proposal['reason']}"
    if not reply["notes"]:
        yield "The inbox is empty."
    elif not reply["applied"]:
        yield Remark("Nothing was changed. Add --apply to file them.")
    elif reply["waiting"]:
        yield Remark(f"Still in the inbox: {counted(reply['waiting'], 'note')}.")
