from pathlib import Path

import click

from agentmemory.cli.common import counted, one_project_option, section
from agentmemory.cli.remote import Output, Remark, Remote, remote_command

_HEADINGS = {
    "checks": "Checks in use",
    "corrections": "Corrections",
    "requests": "What the user keeps asking for",
    "files": "Files that sessions keep reading",
}


@section("Recall")
@click.command("playbook")
@one_project_option
@click.option("--strike", "struck", metavar="ID", multiple=True, help="Never tell this line.")
@click.option("--pin", "pinned", metavar="ID", multiple=True, help="Keep this line from fading.")
@click.option("--unmark", "unmarked", metavar="ID", multiple=True, help="Undo a strike or a pin.")
@remote_command
def command(remote: Remote, project: str | None, **marks: tuple[str, ...]) -> Output:
    """Show how work is done in a project, as each session is told.

    `agentmemory digest AGENTS.md` writes it into a file, with the rest of the context.
    """
    from agentmemory.cli.scope import project_of

    project = project or project_of(remote.connection, Path.cwd())
    for state, ids in marks.items():
        for line_id in ids:
            remote.call("POST /playbook/mark", project=project, id=line_id, state=state)
    lines = remote.call("GET /playbook", project=project)["lines"]
    if not lines:
        yield Remark(f"{project} has no playbook yet. It is made from sessions that have ended.")
    for part, heading in _HEADINGS.items():
        if own := [line for line in lines if line["part"] == part]:
            yield f"{heading}:"
            for line in own:
                notes = filter(None, (line.get("state"), counted(line["sessions"], "session")))
                yield f"  {line['id']}  {line['text'] or '(forgotten)'}  [{', '.join(notes)}]"
