"""Shrinks a database from an earlier release, in the background. Its migration queues the job."""

import time
from datetime import timedelta

from agentmemory.core.jobs import job
from agentmemory.core.scrubbing import QUIET, is_quiet
from agentmemory.core.workspace import Call

# The job works this long, and then rests, so that other jobs get their turn.
_WORK_SECONDS, _REST = 0.5, timedelta(milliseconds=100)


@job()
def pack_older_records(call: Call, key: str) -> timedelta | None:
    store, deadline = call.workspace.store, time.monotonic() + _WORK_SECONDS
    while store.pack_older_rows():
        if time.monotonic() >= deadline:
            return _REST
    # New records use the freed pages meanwhile, so this can wait for as long as it has to.
    is_shrunk = is_quiet(call) and store.clear_traces() and store.rewrite(give_way=True)
    return None if is_shrunk else QUIET
