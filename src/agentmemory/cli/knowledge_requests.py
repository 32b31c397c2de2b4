"""What the commands on facts, history and upkeep share."""

from collections.abc import Callable, Mapping
from typing import Any

from agentmemory.cli.common import say_json

Reply = dict[str, Any]


def request(
    route: str,
    fields: Mapping[str, object],
    show: Callable[[Reply], None],
    *,
    tenant: str | None,
    as_json: bool,
) -> None:
    """Make one call and print its reply."""
    from agentmemory.cli.connection import connect

    with connect(tenant) as connection:
        reply = connection.call(route, fields)
    (say_json if as_json else show)(reply)


def period(fact: Reply) -> str:
    start = fact["validFrom"][:10]
    return f"{start} to {fact['validTo'][:10]}" if "validTo" in fact else f"since {start}"


def statement(fact: Reply) -> str:
    return f"{fact['subject']} {fact['predicate']} {fact['object']} ({period(fact)})"
