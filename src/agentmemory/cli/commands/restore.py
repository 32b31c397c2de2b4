from pathlib import Path

import click

from agentmemory.cli.common import say, section, working

_LOCK_WAIT_SECONDS = 3


@section("Look after the data")
@click.command("restore")
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace local data, and keep a copy of it.")
def command(folder: Path | None, force: bool) -> None:
    """Restore every tenant from a dataset or a folder.

    Run `agentmemory stop` first. Without FOLDER it reads AGENTMEMORY_DATASET_REPO or
    AGENTMEMORY_BACKUP_DIR. A tenant that has local data is left alone unless you pass --force.
    """
    from agentmemory.server.lock import data_lock
    from agentmemory.settings import load_settings
    from agentmemory.transfer.backup.attempt import choose_target
    from agentmemory.transfer.backup.restore import restore

    settings = load_settings()
    target = choose_target(settings, folder)
    with working("Restoring"), data_lock(settings.home, _LOCK_WAIT_SECONDS):
        result = restore(settings.home, target, force=force)
    # A configured target is empty at the first start. A named one that is empty is a mistake.
    if folder and not (result.restored or result.up_to_date):
        raise click.ClickException(f"{folder} holds no backup: it has no backup.json.")
    say(str(result))
