import click

from agentmemory.cli.common import say, section, working

_LOCK_WAIT_SECONDS = 3


@section("More")
@click.command("move")
@click.argument("target", type=click.Choice(["postgres", "sqlite"]))
@click.option("--replace", is_flag=True, help="For sqlite: set the folder's old files aside.")
def command(target: str, replace: bool) -> None:
    """Copy the data folder into PostgreSQL, or back.

    Stop the servers first. AGENTMEMORY_DATABASE_URL names the database. Every tenant is copied with
    its history, tombstones and tokens, and is compared with the source before it is kept.
    """
    from agentmemory.server.features import load_features
    from agentmemory.server.lock import data_lock
    from agentmemory.settings import load_settings
    from agentmemory.transfer.moving import move_to_folder, move_to_postgres

    if replace and target == "postgres":
        raise click.UsageError("--replace goes with sqlite. PostgreSQL must be empty.")
    settings = load_settings()
    load_features()
    with working("Copying"), data_lock(settings.home, _LOCK_WAIT_SECONDS):
        for moved in (
            move_to_postgres(settings)
            if target == "postgres"
            else move_to_folder(settings, replace=replace)
        ):
            counts = ", ".join(f"{name} {count:,}" for name, count in moved.counts.items())
            say(f"Copied and checked the tenant {moved.tenant}: {counts or 'empty'}.")
            if moved.set_aside:
                say(f"Its old file is kept as {moved.set_aside}.")
            if moved.left:
                say(f"{moved.left:,} rows of its file are no records of ours, and were not copied.")
    if target == "postgres":
        say("Start the servers with AGENTMEMORY_DATABASE_URL set.")
        say(f"A later forget will not reach the files in {settings.home}. Delete them when ready.")
    else:
        say("Unset AGENTMEMORY_DATABASE_URL, then start the server.")
        say("A later forget will not reach PostgreSQL. Drop its database when ready.")
