import click

from agentmemory.cli.common import project_option, section
from agentmemory.cli.fact_text import statement
from agentmemory.cli.remote import Output, Remark, Remote, remote_command


@section("Recall")
@click.command("brief")
@click.argument("entity")
@click.option("--meeting", is_flag=True, help="Add a timeline, open threads and a checklist.")
@click.option("--save", is_flag=True, help="Keep the meeting brief as an archival memory.")
@click.option("--file-back", is_flag=True, help="Note the meeting brief on the timeline.")
@project_option
@remote_command
def command(remote: Remote, meeting: bool, save: bool, file_back: bool, **fields: object) -> Output:
    """Show one page on a file, symbol, package, person or topic."""
    if meeting or save or file_back:
        route = f"{'POST' if save or file_back else 'GET'} /brief/meeting"
        reply = remote.call(route, save=save, fileBack=file_back, **fields)
        yield reply["text"]
        if save:
            yield Remark(f"Saved as {reply['memoryId']}.")
        return
    reply = remote.call("GET /brief", **fields)
    parts = {
        "In short": reply["summary"]["text"].splitlines() if "summary" in reply else [],
        "Facts": list(map(statement, reply["facts"])),
        "Read from prose": [
            "{subject}, {predicate}: {object} [{id}]".format(**each) for each in reply["stated"]
        ],
        "At other times": list(map(statement, reply["history"])),
        "Mentioned in": [f"{each['text']} [{each['id']}]" for each in reply["backlinks"]],
        "Linked to": [f"{each['name']} ({each['type']})" for each in reply["related"]],
        "Latest edits": [f"{each['timestamp'][:10]} {each['title']}" for each in reply["edits"]],
        "Filed searches": [
            f"{each['createdAt'][:10]} {each['query']} [{', '.join(each['foundIds'])}]"
            for each in reply["searches"]
        ],
    }
    entity = reply["entity"]
    if not any(parts.values()):
        yield Remark(f"Nothing names {entity['name']}. Try `agentmemory search`.")
        return
    yield f"{entity['name']} ({entity['type']})"
    for title, lines in parts.items():
        if lines:
            yield f"\n{title}\n" + "\n".join(f"  {line}" for line in lines)
