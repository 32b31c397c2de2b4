from datetime import datetime, timedelta

import click

from agentmemory.cli.common import counted, section
from agentmemory.cli.remote import Output, Remote, Reply, remote_command, repository_option

_PARTS = {"wentWell": "Went well", "wentBadly": "Went badly", "decisions": "Decided"}
_MOST_LOOPS = 500


@section("Work")
@click.command("retro")
@click.option("--week", is_flag=True, help="The 7 days up to the date.")
@click.option("--date", type=click.DateTime(["%Y-%m-%d"]), help="Default: today, in local time.")
@click.option("--open-loops", is_flag=True, help="List all that is unfinished, and nothing else.")
@repository_option
@remote_command
def command(remote: Remote, week: bool, date: datetime | None, open_loops: bool) -> Output:
    """Review a day or a week, and see what is next."""
    if open_loops:
        reply = remote.in_project("GET /open-loops", limit=_MOST_LOOPS)
        yield from _points(reply["loops"])
        if reply["truncated"]:
            yield f"These are the first {_MOST_LOOPS}."
        return
    if date and not 1971 <= date.year < 3000:
        raise click.BadParameter("use a year from 1971 to 2999.", param_hint="--date")
    noon = (date + timedelta(hours=12) if date else datetime.now()).astimezone()  # noqa: DTZ005
    reply = remote.in_project(
        "GET /retro",
        period="week" if week else "day",
        date=noon.date().isoformat(),
        utcOffset=(noon.utcoffset() or timedelta()) // timedelta(minutes=1),
    )
    days = " to ".join(dict.fromkeys([reply["firstDay"], reply["lastDay"]]))
    yield f"{days}, {counted(reply['sessions'], 'session')}"
    for name, title in _PARTS.items():
        yield f"\n{title}"
        yield from _points(reply[name])
        if more := reply["notShown"][name]:
            yield f"  and {more} more"
    yield "\nNext"
    yield from _points(reply["next"])


def _points(points: list[Reply]) -> list[str]:
    return [f"- {each['text']} [{each['id']}]" for each in points] or ["  Nothing."]
