import tempfile
from contextlib import closing

import click

from agentmemory.cli import demo_story
from agentmemory.cli.common import say, section
from agentmemory.cli.connection import LocalConnection
from agentmemory.common.clock import system_clock
from agentmemory.common.home import DEFAULT_TENANT


@section("Get started")
@click.command("demo")
@click.option("--serve", "serving", is_flag=True, help="Then serve it, to try the viewer.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=3119, show_default=True, help="For --serve."
)
def command(serving: bool, port: int) -> None:
    """See it work on a made-up project.

    The demo has a temporary store of its own, which is removed when it ends.
    """
    from agentmemory.server.tenants import Caller, Tenants
    from agentmemory.settings import load_settings

    with tempfile.TemporaryDirectory(prefix="agentmemory-demo-") as home:
        # None of the user's settings: they could back the demo up over the real thing.
        settings = load_settings(
            {"AGENTMEMORY_HOME": home, "AGENTMEMORY_EMBEDDINGS": "off", "III_REST_PORT": str(port)}
        )
        with closing(Tenants(settings)) as tenants:
            connection = LocalConnection(Caller(tenants, DEFAULT_TENANT))
            _fill(connection)
            _show(connection)
        if serving:
            from agentmemory.server.serve import serve

            serve(settings)
        else:
            say("Browse it with `agentmemory demo --serve`, or start with `agentmemory setup`.")


def _fill(connection: LocalConnection) -> None:
    project = {"project": demo_story.PROJECT}
    for events in demo_story.sessions(system_clock()):
        connection.call("POST /replay/import-events", {**project, "events": events})
        connection.call("POST /summarize", {"sessionId": events[0]["sessionId"]})
    connection.call("POST /consolidate", project)
    for route, fields in demo_story.SAVED:
        connection.call(route, {**project, **fields})


def _show(connection: LocalConnection) -> None:
    project = {"project": demo_story.PROJECT}
    say("Two agents worked on a web shop for three days. The next session is told:\n")
    say(connection.call("POST /context", project)["context"])
    say(f"\nA search for “{demo_story.QUESTION}” finds:\n")
    found = connection.call("POST /search", {**project, "query": demo_story.QUESTION, "limit": 3})
    for hit in found["results"]:
        say(f"  {hit['observation']['title']}")
    say()
