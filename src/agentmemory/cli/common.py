"""Options and output that commands share, so that they look alike."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import click

C = TypeVar("C", bound=click.Command)

SECTIONS = ("Get started", "Recall", "Save and forget", "Work", "Look after the data")

# Stored text is untrusted, and a terminal obeys the escape codes in it.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
project_option = click.option("--project", "-p", metavar="NAME", help="The project's name.")
tenant_option = click.option("--tenant", metavar="NAME", help="Use this tenant's data.")


def section(title: str) -> Callable[[C], C]:
    """Place a command under one of `SECTIONS` in `agentmemory --help`."""

    def place(command: C) -> C:
        vars(command)["section"] = SECTIONS[SECTIONS.index(title)]
        return command

    return place


def say(text: str = "", *, err: bool = False) -> None:
    click.echo(_CONTROL_CHARACTERS.sub("", text), err=err)


def say_json(data: Any) -> None:
    click.echo(json.dumps(data, indent=2))


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*(Text(_CONTROL_CHARACTERS.sub("", str(cell))) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 10_000  # A pipe gets one line for each row.
    console.print(table)
