"""Runs git to read, and only to read: briefly, with no lock, no network and no other program."""

import os
import subprocess
import threading
import time
from pathlib import Path
from typing import IO, NamedTuple

_MOST_BYTES = 256 * 1024
_PROGRAM = "git.exe" if os.name == "nt" else "git"
# Any other, such as GIT_DIR or GIT_INDEX_FILE, could point git away from this checkout.
_KEPT_VARIABLES = ("GIT_CONFIG_", "GIT_EXEC_PATH")
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    # A partial clone fetches what it lacks, through a program that its configuration names.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "LC_ALL": "C",
}
_SETTINGS = (
    # Empty, because an older git would run a program named "false".
    "core.fsmonitor=",
    f"core.hooksPath={os.devnull}",
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
    "color.ui=never",
)


class Output(NamedTuple):
    """The whole items that git printed. `complete` is False if more would have followed."""

    items: list[bytes]
    complete: bool
    status: int | None = None


class Git:
    def __init__(self, checkout: Path, deadline: float) -> None:
        self.deadline = deadline
        self._checkout = checkout
        self._program = _installed_git()
        self._environment = _VARIABLES | {
            name: value
            for name, value in os.environ.items()
            if name not in _VARIABLES
            and (not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES))
        }

    def read(self, *arguments: str, separator: bytes = b"\0", share: float = 1.0) -> Output:
        """Run one command for at most `share` of the time that is left."""
        seconds = (self.deadline - time.monotonic()) * share
        if self._program is None or seconds <= 0:
            return Output([], complete=False)
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        try:
            process = subprocess.Popen(
                [self._program, "--no-pager", *settings, *arguments],
                cwd=self._checkout,
                env=self._environment,
                bufsize=0,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError:
            return Output([], complete=False)
        data, status = _finish(process, seconds)
        return Output(data.split(separator)[:-1], status == 0, status)

    def without_filters(self) -> list[str] | None:
        """Options that switch off the programs through which `git status` would pass a file's
        text. None if they cannot all be named."""
        keys = self.read("config", "-z", "--name-only", "--get-regexp", r"^filter\.")
        if keys.status not in (0, 1) or any(b"=" in key for key in keys.items):
            return None
        drivers = {os.fsdecode(key).rpartition(".")[0] for key in keys.items}
        return [
            word
            for driver in drivers
            for setting in ("clean=", "process=", "required=false")
            for word in ("-c", f"{driver}.{setting}")
        ]


def _installed_git() -> str | None:
    """Not `shutil.which`, which on Windows looks first in the checkout itself."""
    programs = (Path(folder, _PROGRAM) for folder in os.get_exec_path())
    return next((str(p) for p in programs if p.is_absolute() and os.access(p, os.X_OK)), None)


def _finish(process: "subprocess.Popen[bytes]", seconds: float) -> tuple[bytes, int | None]:
    """The output and the exit status, which is None if the process had to be stopped."""
    data = bytearray()

    def collect(pipe: IO[bytes]) -> None:
        with pipe:
            while len(data) <= _MOST_BYTES and (chunk := pipe.read(65536)):
                data.extend(chunk)
        if len(data) <= _MOST_BYTES:
            process.wait()

    # A thread, because Windows has no way to wait for a pipe with a time limit.
    reader = threading.Thread(target=collect, args=(process.stdout,), daemon=True)
    reader.start()
    reader.join(seconds)
    status = None if reader.is_alive() else process.returncode
    if status is None:
        process.kill()
        # Collected in the background: a process stuck on a network drive is slow to die.
        threading.Thread(target=process.wait, daemon=True).start()
    return bytes(data), status
