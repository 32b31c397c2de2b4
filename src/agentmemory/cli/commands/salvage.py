import click

from agentmemory.cli.common import say, section, tenant_option, working

_LOCK_WAIT_SECONDS = 3
_HELD_BY_TABLE = {
    "history": "Some earlier versions of records could not be read.",
    "audit_log": "Part of the audit log could not be read.",
    "tombstones": "Some ids of forgotten records could not be read, so an import may revive them.",
    "erasures": "A forget that was under way could not be read. Run it again.",
}


@section("More")
@click.command("salvage")
@click.option("--dry-run", is_flag=True, help="Say what can be read, and change nothing.")
@tenant_option
def command(dry_run: bool, tenant: str | None) -> None:
    """Rescue what can be read of a damaged database.

    Run `agentmemory stop` first. The readable records go into a new file, and the damaged one is
    kept beside it. A file with no damage is left alone.
    """
    from agentmemory.common.home import DEFAULT_TENANT
    from agentmemory.server.features import load_features
    from agentmemory.server.lock import data_lock
    from agentmemory.settings import load_settings
    from agentmemory.transfer.salvage import salvage

    settings = load_settings()
    load_features()
    with working("Salvaging"), data_lock(settings.home, _LOCK_WAIT_SECONDS):
        report = salvage(settings, tenant or settings.tenant or DEFAULT_TENANT, dry_run=dry_run)
    found = report.found
    if not found.damaged:
        say(f"Found no damage in {found.records:,} records, so nothing was changed.")
        return
    say(f"{'Would save' if dry_run else 'Saved'} {found.records:,} records.")
    if lost := ", ".join(f"{kind.replace('_', ' ')} × {n}" for kind, n in found.lost.items()):
        say(f"Could not read: {lost}.")
        say("If you have a backup, copy it now: it may hold them, and the next one replaces it.")
    if {"kv_store", "catalog"} <= found.damaged:
        say("The list of records is damaged too, so more may be lost than it could name.")
    elif not lost:
        say("No record is lost.")
    for table in sorted(found.damaged & _HELD_BY_TABLE.keys()):
        say(_HELD_BY_TABLE[table])
    if report.set_aside:
        say(f"The damaged file is kept as {report.set_aside}.")
