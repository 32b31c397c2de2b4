"""Options and output that commands share, so that they look alike."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import click

from agentmemory.common.project_identity import EVERY_PROJECT

C = TypeVar("C", bound=click.Command)

F = TypeVar("F", bound=Callable[..., Any])

# The last lists only names, so that the help fits a screen.
SECTIONS = ("Get started", "Recall", "Work", "Look after the data", "More")

# Stored text is untrusted, and a terminal obeys the escape codes in it.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
tenant_option = click.option("--tenant", metavar="NAME", help="Use this tenant's data.")


def _no_limit_if_every(_context: object, _option: object, name: str | None) -> str | None:
    return None if name == EVERY_PROJECT else name


def _refuse_every(_context: object, _option: object, name: str | None) -> str | None:
    if name == EVERY_PROJECT:
        raise click.BadParameter("name one project.")
    return name


def project_option_with(description: str) -> Callable[[F], F]:
    """`--project`, where none or `*` gives the command None."""
    return click.option(
        "--project", "-p", metavar="NAME", callback=_no_limit_if_every, help=description
    )


project_option = project_option_with("Only this project. Default: all.")
one_project_option = click.option(
    "--project", "-p", metavar="NAME", callback=_refuse_every, help="Default: this folder's."
)


def section(title: str) -> Callable[[C], C]:
    """Place a command under one of `SECTIONS` in `agentmemory --help`."""

    def place(command: C) -> C:
        vars(command)["section"] = SECTIONS[SECTIONS.index(title)]
        return command

    return place


def say(text: str = "", *, err: bool = False) -> None:
    click.echo(_CONTROL_CHARACTERS.sub("", text), err=err)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def working(label: str) -> AbstractContextManager[object]:
    """Show a spinner, in a terminal only."""
    from rich.console import Console

    return Console(stderr=True).status(label)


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
