"""Real `agentmemory` processes."""

import os
import subprocess
import sys

import httpx2
import psutil

from agentmemory.common.home import SERVER_ADDRESS_NAME, running_server_url
from tests.support.api import Api, bearer
from tests.support.needs import eventually

AGENTMEMORY = [sys.executable, "-m", "agentmemory"]


def run_cli(*arguments, expect=0, cwd=None, stdin=None, **variables):
    """Run the command in the test's home, and assert its exit code and a lack of tracebacks."""
    result = subprocess.run(
        [*AGENTMEMORY, *map(str, arguments)],
        env={**os.environ, "PYTHONUTF8": "1", **{k: str(v) for k, v in variables.items()}},
        cwd=cwd or os.environ["HOME"],
        input=stdin or "",
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert result.returncode == expect, result.stdout + result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return result


def has_ended(process):
    try:
        # A container may have no init process to collect an orphan. Its files close with its
        # last thread.
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    except psutil.NoSuchProcess:
        return True


class ServerProcess(Api):
    def __init__(self, home, variables, command=(*AGENTMEMORY, "serve")):
        self.home = home
        home.mkdir(parents=True, exist_ok=True)
        (home / SERVER_ADDRESS_NAME).unlink(missing_ok=True)
        self.log = home / "test-server.log"
        given = {name: str(value) for name, value in variables.items()}
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command,
                env={**os.environ, "AGENTMEMORY_HOME": str(home), "III_REST_PORT": "0", **given},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            eventually(lambda: running_server_url(home) or self.process.poll() is not None, 180)
            assert self.process.poll() is None, self.log.read_text()
        except BaseException:
            self.kill()
            raise
        self.url = running_server_url(home)
        self.stream_url = self.url.replace("http", "ws", 1) + "/stream/mem-live/viewer"
        headers = bearer(given.get("AGENTMEMORY_SECRET"))
        self.http = httpx2.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def wait_for_jobs(self):
        eventually(lambda: self.get("/health")["jobs"]["pending"] == 0, 180)

    @property
    def worker(self):
        """The process that serves requests: gunicorn's one worker, or on Windows the server."""
        server = psutil.Process(self.process.pid)
        return next(iter(server.children()), server)

    def kill(self):
        """Kill the process that was started, and see its worker end by itself."""
        if self.process.poll() is None:
            worker = self.worker
            self.process.kill()
            self.process.wait()
            eventually(lambda: has_ended(worker))

    def close(self):
        self.http.close()
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.kill()
