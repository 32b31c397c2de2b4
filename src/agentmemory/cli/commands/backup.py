import logging
from pathlib import Path

import click

from agentmemory.cli.common import say, section, working


@section("Look after the data")
@click.command("backup")
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--watch", is_flag=True, help="Keep backing up, and once more when stopped.")
@click.option("--force", is_flag=True, help="Replace a backup that holds writes this store lacks.")
def command(folder: Path | None, watch: bool, force: bool) -> None:
    """Back up every tenant to a dataset or a folder.

    Takes a verified snapshot of this machine's data folder, whether or not the server is running.
    Without FOLDER it goes to AGENTMEMORY_DATASET_REPO or AGENTMEMORY_BACKUP_DIR.

    \b
    Examples:
      agentmemory backup /mnt/backups/agentmemory
      agentmemory backup --watch
    """
    from agentmemory.client.transport import is_loopback_url
    from agentmemory.common.home import environment
    from agentmemory.settings import load_settings
    from agentmemory.transfer.backup import sidecar
    from agentmemory.transfer.backup.attempt import choose_target
    from agentmemory.transfer.backup.save import back_up

    if watch and force:
        raise click.UsageError("--force is for one backup. Run it once, then --watch.")
    settings = load_settings()
    target = choose_target(settings, folder)
    if (url := environment().get("AGENTMEMORY_URL")) and not is_loopback_url(url):
        note = f"This backs up {settings.home}, not the server at {url}."
        say(f"{note} `agentmemory export FILE` copies that one.", err=True)
    if watch:
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
        logging.getLogger("agentmemory").setLevel(settings.log_level.upper())
        sidecar.watch(settings.home, target, settings.sync_interval)
    else:
        with working("Backing up"):
            result = back_up(settings.home, target, force=force)
        say(str(result))
