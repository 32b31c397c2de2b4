"""Takes in the events that hooks left in the spool while the server was away."""

import time
from datetime import timedelta

from agentmemory.agents import autostart
from agentmemory.agents.spool import Spool
from agentmemory.common.errors import ConflictError, InvalidInputError, StorageError
from agentmemory.core.extension_points import health_section
from agentmemory.core.health import HealthProblem, HealthSection
from agentmemory.core.jobs import Worker, job
from agentmemory.core.operations import OPERATIONS
from agentmemory.core.workspace import Call, Service
from agentmemory.recall.hook.api import hook

_EVERY = timedelta(minutes=1)


@job(every=_EVERY)
def take_spooled_events(call: Call, _key: str) -> None:
    """Record what waits in the spool. Hooks send it too, but no hook follows a day's last event."""
    spool = Spool(call.settings.home, call.workspace.tenant)
    fault = None
    for path, event in spool.events():
        if call.workspace.service(Worker).stopping.is_set():
            return
        try:
            OPERATIONS[hook.__name__].run(call.workspace, event)
        except (InvalidInputError, ConflictError) as error:
            spool.reject(path, f"The server rejected an event. {error}")
        except StorageError:
            raise
        except Exception as error:
            fault = error  # One event that trips the server must not hold up the rest.
        else:
            path.unlink(missing_ok=True)
    if fault:
        raise fault


class HookIntake(Service):
    _due_at = 0.0

    def start(self) -> None:
        workspace = self.workspace
        autostart.note_started(workspace.settings.home)
        if workspace.store.is_shared:
            # Another server may take the job, and it cannot read this machine's spool.
            workspace.service(Worker).chores["main"].append(self._take_when_due)
        elif Spool(workspace.settings.home, workspace.tenant).state().waiting:
            with workspace.system_call(take_spooled_events.__name__).write() as transaction:
                transaction.enqueue(take_spooled_events.__name__)

    def _take_when_due(self) -> None:
        if time.monotonic() >= self._due_at:
            self._due_at = time.monotonic() + _EVERY.total_seconds()
            take_spooled_events(self.workspace.system_call(take_spooled_events.__name__), "")


@health_section("spool")
def _spool(call: Call) -> HealthSection:
    state = Spool(call.settings.home, call.workspace.tenant).state()
    data = {"waiting": state.waiting, "dropped": state.dropped}
    if not state.dropped:
        return HealthSection(data)
    message = f"The hook could not keep {state.dropped} events."
    return HealthSection(data, [HealthProblem(message, "`agentmemory doctor` says why.", "notice")])
