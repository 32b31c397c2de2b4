import os
import signal

import click

from agentmemory.cli.common import say, section

_WAIT_SECONDS = 60


@section("Get started")
@click.command("stop")
def command() -> None:
    """Stop the server that uses this data folder.

    A hook or a login service may start it again.
    """
    from agentmemory.common.errors import BusyError
    from agentmemory.common.home import SERVER_PID_NAME, data_home
    from agentmemory.server.lock import data_lock

    home = data_home()
    try:
        with data_lock(home):
            say("No server is running.")
            return
    except BusyError:
        # Whoever takes the lock removes an old id, so one found now is the holder's.
        if not (home / SERVER_PID_NAME).exists():
            raise
    os.kill(int((home / SERVER_PID_NAME).read_text()), signal.SIGTERM)
    with data_lock(home, _WAIT_SECONDS):
        say("Stopped the server.")
