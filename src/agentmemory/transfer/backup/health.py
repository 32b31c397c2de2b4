"""The `backup` section of health."""

from datetime import timedelta

from agentmemory.common.clock import system_clock, to_iso
from agentmemory.common.home import DEFAULT_TENANT
from agentmemory.core.extension_points import health_section
from agentmemory.core.health import HealthProblem, HealthSection
from agentmemory.core.operations import Body
from agentmemory.core.workspace import Call
from agentmemory.transfer.backup.attempt import POSTGRESQL_BACKUP, configured_target
from agentmemory.transfer.backup.status import Status, read_statuses

_STARTED = system_clock()
_GRACE = timedelta(minutes=1)


@health_section("backup")
def _backup(call: Call) -> HealthSection:
    target = configured_target(call.settings)
    if call.settings.database_url:
        message = "The configured backup is not used: it copies only the data folder's files."
        problems = [HealthProblem(message, POSTGRESQL_BACKUP)] if target else []
        return HealthSection({"configured": False, "instead": POSTGRESQL_BACKUP}, problems)
    statuses = read_statuses(call.settings.home)
    # With nothing configured, a backup made by hand is still worth showing.
    name = target.name if target else next(reversed(statuses), None)
    if target is None and call.settings.space_host:
        message = "This Space has no backup, and loses its disk at every restart."
        remedy = "Set AGENTMEMORY_DATASET_REPO and HF_TOKEN."
        return HealthSection({"configured": False}, [HealthProblem(message, remedy)])
    if name is None:
        return HealthSection({"configured": False})
    status = statuses.get(name, Status())
    position = status.positions.get(call.workspace.tenant)
    pending = max(
        call.workspace.store.audit.write_count() - (position.writes if position else 0), 0
    )
    data: Body = {"configured": target is not None, "pendingWrites": pending}
    if status.last_backup_at:
        data["lastBackupAt"] = to_iso(status.last_backup_at)
    if status.last_checked_at:
        data["lastCheckedAt"] = to_iso(status.last_checked_at)
    # The target and its errors name other tenants and the operator's account.
    is_operator = call.workspace.tenant == DEFAULT_TENANT
    if is_operator:
        data["target"] = name
    if status.last_error:
        data["lastError"] = status.last_error if is_operator else "The last backup failed."
    if target is None:
        return HealthSection(data)
    if status.last_error:
        remedy = "New writes are not backed up until this is fixed."
        return HealthSection(data, [HealthProblem(data["lastError"], remedy)])
    patience = timedelta(seconds=3 * call.settings.sync_interval) + _GRACE
    if pending and call.now - (status.last_checked_at or _STARTED) > patience:
        message = f"A backup is configured but is not running, and {pending} writes wait for it."
        remedy = "Start the server with ./start.sh, or run `agentmemory backup --watch` beside it."
        return HealthSection(data, [HealthProblem(message, remedy)])
    return HealthSection(data)
