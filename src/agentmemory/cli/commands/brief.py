import click

from agentmemory.cli.common import project_option, section
from agentmemory.cli.fact_text import statement
from agentmemory.cli.remote import Output, Remark, Remote, remote_command


@section("Recall")
@click.command("brief")
@click.argument("entity")
@project_option
@remote_command
def command(remote: Remote, **fields: object) -> Output:
    """Show one page on a file, symbol, package, person or topic."""
    reply = remote.call("GET /brief", **fields)
    parts = {
        "Facts": list(map(statement, reply["facts"])),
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
