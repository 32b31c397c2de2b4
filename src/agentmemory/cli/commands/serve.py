import os

import click

from agentmemory.cli.common import section


@section("Get started")
@click.command("serve")
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=click.IntRange(0, 65535), help="The port.  [default: 3111]")
def command(host: str | None, port: int | None) -> None:
    """Run the memory server."""
    from agentmemory.server.serve import serve
    from agentmemory.settings import load_settings

    flags = {"AGENTMEMORY_HOST": host, "III_REST_PORT": port}
    given = {name: str(value) for name, value in flags.items() if value is not None}
    serve(load_settings({**os.environ, **given}))
