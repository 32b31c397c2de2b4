"""The loop that keeps a backup current."""

import logging
import signal
import time
from pathlib import Path

from agentmemory.common.errors import AgentMemoryError
from agentmemory.transfer.backup.save import back_up
from agentmemory.transfer.backup.target import Target

log = logging.getLogger(__name__)

_LONGEST_PAUSE = 3600
_SIGNAL_CHECK_SECONDS = 0.1


def watch(home: Path, target: Target, interval: float) -> None:
    """Back up every `interval` seconds. SIGTERM or Ctrl+C ends it, after one last backup."""
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _: signals.append(received))
    log.info("Backing up %s to %s every %g s.", home, target.name, interval)
    failures = 0
    while not signals:
        pause = interval
        try:
            result = back_up(home, target)
        except AgentMemoryError as error:
            failures += 1
            pause = pause_after(error, failures, interval)
            log.error("%s Next try in %g s.", error, pause)
        else:
            failures = 0
            log.log(logging.INFO if result.sizes else logging.DEBUG, "%s", result)
        resume_at = time.monotonic() + pause
        while not signals and time.monotonic() < resume_at:
            time.sleep(_SIGNAL_CHECK_SECONDS)
    # A second Ctrl+C gives up on it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    log.info("%s", back_up(home, target))


def pause_after(error: AgentMemoryError, failures: int, interval: float) -> float:
    """Only being told to slow down lengthens the pause: any other widens the window of loss."""
    asked = error.details.get("retryAfter")
    if not isinstance(asked, int):
        return interval
    return max(interval, min(max(interval * 2.0 ** min(failures, 20), asked), _LONGEST_PAUSE))
