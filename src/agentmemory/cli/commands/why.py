"""`agentmemory why`."""

from pathlib import Path

import click

from agentmemory.cli.common import counted, section
from agentmemory.cli.hit_text import story_lines
from agentmemory.cli.remote import Output, Remark, Remote, Reply, remote_command, repository_option
from agentmemory.core.budget import quoted

_LONGEST = 800


@section("Recall")
@click.command("why")
@click.argument("path")
@repository_option
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(1, 100),
    default=8,
    show_default=True,
    help="The most requests and commits to show.",
)
@remote_command
def command(remote: Remote, path: str, limit: int) -> Output:
    """Show the requests, commits and decisions behind a file.

    \b
    agentmemory why src/auth/tokens.py
    agentmemory why tokens.py:42 --project shop
    """
    reply = remote.in_project("GET /why", path=_from_the_top(path), limit=limit)
    if candidates := reply.get("candidates"):
        names = "".join(f"\n  {each['path']} ({each['project']})" for each in candidates)
        raise click.ClickException(f"Several files fit {path}. Name one, with its project:{names}")
    parts = {
        "Decisions": list(map(_saved, reply["decisions"])),
        "Memories": list(map(_saved, reply["memories"])),
        f"Changed in {counted(reply['sessions'], 'session')}": [
            "\n    ".join([_heading(each), *story_lines(each)]) for each in reply["changes"]
        ],
        "Other commits": [quoted(each, _LONGEST) for each in reply["otherCommits"]],
    }
    if notice := reply.get("notice"):
        yield Remark(notice)
        if similar := reply.get("similarPaths"):
            yield Remark(f"Similar names: {', '.join(similar)}")
        return
    yield reply["path"] + (f" in {reply['project']}" if reply.get("project") else "")
    for title, lines in parts.items():
        if lines:
            yield f"\n{title}\n" + "\n".join(f"  {line}" for line in lines)


def _heading(change: Reply) -> str:
    whose = f", by {change['author']}" if "author" in change else ""
    return f"{change['timestamp'][:10]} {change['sessionId']}{whose}"


def _saved(item: Reply) -> str:
    mark = "(superseded) " if "supersededBy" in item else ""
    return f"{item['timestamp'][:10]} {mark}{quoted(item['text'], _LONGEST)} [{item['id']}]"


def _from_the_top(typed: str) -> str:
    """Only this machine knows its links and the current folder. The server reads the rest."""
    name, colon, position = typed.partition(":") if typed[1:2] != ":" else (typed, "", "")
    path = Path(name).expanduser() if name.startswith("~/") else Path(name)
    if not (name.startswith(("../", "..\\", "./", ".\\")) or path.exists()):
        return typed
    path = path.parent.resolve() / path.name if path.is_file() else path.resolve()
    top = next((folder for folder in path.parents if (folder / ".git").exists()), None)
    return f"{path.relative_to(top).as_posix()}{colon}{position}" if top else typed
