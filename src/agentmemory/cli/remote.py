"""The shape of a command that calls a route or two and prints the reply."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentmemory.cli.common import json_option, say, say_json, say_table, tenant_option
from agentmemory.common.project_identity import EVERY_PROJECT

if TYPE_CHECKING:
    from agentmemory.cli.connection import Connection

Reply = dict[str, Any]

# For a command that calls `Remote.in_project`.
repository_option = click.option(
    "--project",
    "-p",
    "named_project",
    metavar="NAME",
    help="Default: the current repository's; * for all.",
)
limit_option = click.option(
    "--limit", type=click.IntRange(1, 5000), default=50, show_default=True, help="The most to list."
)


@dataclass(frozen=True, slots=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True, slots=True)
class Remark:
    """A line about the output, which stays out of a pipe."""

    text: str


Output = Iterator[str | Table | Remark]
Columns = dict[str, Callable[[Reply], object]]


@dataclass(slots=True)
class Remote:
    connection: "Connection"
    named_project: str | None
    last_reply: Reply | None = None

    def call(self, route: str, **fields: object) -> Reply:
        self.last_reply = self.connection.call(route, fields)
        return self.last_reply

    def in_project(self, route: str, **fields: object) -> Reply:
        """Call for the named project, else the current repository's, else for all."""
        from agentmemory.cli.scope import repository_project

        writes = route.startswith("POST")
        project = self.named_project or repository_project(
            self.connection, Path.cwd(), register=writes
        )
        return self.call(route, project=None if project == EVERY_PROJECT else project, **fields)


def remote_command(run: Callable[..., Output]) -> Callable[..., None]:
    """Connect, and print the lines and tables that `run` yields, or with --json its last reply."""

    @tenant_option
    @json_option
    @functools.wraps(run)
    def command(
        tenant: str | None, as_json: bool, named_project: str | None = None, **options: Any
    ) -> None:
        from agentmemory.cli.connection import connect

        with connect(tenant) as connection:
            remote = Remote(connection, named_project)
            output = list(run(remote, **options))
        if as_json:
            say_json(remote.last_reply)
            return
        for part in output:
            if isinstance(part, Table):
                say_table(part.headings, part.rows)
            elif isinstance(part, Remark):
                say(part.text, err=True)
            else:
                say(part)

    return command


def listing(reply: Reply, name: str, columns: Columns) -> Output:
    """A page of records as a table, saying so if there are none or more."""
    records = reply[name]
    if not records:
        yield f"No {name}."
        return
    yield Table(list(columns), [[cell(each) for cell in columns.values()] for each in records])
    if reply["total"] > len(records):
        yield f"{reply['total'] - len(records)} more; raise --limit to see them."
