"""start.sh and sync.py as real processes. Only pip is stood in for; see image_steps.py."""

import os
import shlex
import shutil
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from agentmemory.settings import load_settings
from agentmemory.transfer.backup.attempt import configured_target
from agentmemory.transfer.backup.restore import restore
from agentmemory.transfer.backup.save import back_up
from tests.support.needs import eventually
from tests.support.server import ServerProcess

ROOT = Path(__file__).parents[2]

pytestmark = [
    pytest.mark.sqlite_only,
    pytest.mark.skipif(sys.platform == "win32", reason="needs bash and POSIX signals"),
]


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "my checkout"
    (folder / ".venv" / "bin").mkdir(parents=True)
    (folder / "src").symlink_to(ROOT / "src")
    for name in ("start.sh", "sync.py", "requirements.txt"):
        shutil.copy(ROOT / name, folder)
    python = folder / ".venv" / "bin" / "python"
    python.write_text(
        '#!/bin/sh\nif [ "$2" = pip ]; then exec sh "$0.pip" "$@"; fi\n'
        f'exec {shlex.quote(sys.executable)} "$@"\n'
    )
    python.chmod(0o755)
    python.with_suffix(".pip").write_text('echo "$*" >>"$0.log"')
    return folder


def contents(api):
    return sorted(memory["content"] for memory in api.get("/export")["memories"])


def test_it_installs_again_only_when_the_requirements_change(checkout):
    def installs_after_a_run():
        subprocess.run([checkout / "start.sh", "--install-only"], check=True)
        return (checkout / ".venv" / "bin" / "python.pip.log").read_text().count("--editable")

    assert [installs_after_a_run(), installs_after_a_run()] == [1, 1]
    (checkout / "requirements.txt").write_text("flask\n")
    assert installs_after_a_run() == 2


def test_it_installs_the_rest_where_onnxruntime_has_no_wheel(checkout):
    (checkout / ".venv" / "bin" / "python.pip").write_text(
        'for argument; do\n  [ "$argument" != onnxruntime ] || exit 1\n'
        '  [ "$last" != --requirement ] || ! grep ^onnxruntime "$argument" || exit 1\n'
        "  last=$argument\ndone\n"
    )
    result = subprocess.run(
        [checkout / "start.sh", "--install-only"], capture_output=True, text=True
    )

    assert result.returncode == 0
    assert "keywords alone" in result.stderr


def test_it_passes_on_its_arguments_and_the_servers_failure(checkout):
    result = subprocess.run([checkout / "start.sh", "--port", "x"], capture_output=True, text=True)

    assert result.returncode == 2
    assert "--port" in result.stderr


def test_a_space_keeps_its_memory_across_a_restart_that_wipes_the_disk(checkout, hub, tmp_path):
    command = [checkout / "start.sh"]
    with closing(ServerProcess(tmp_path / "first", {}, command)) as first:
        eventually(lambda: first.get("/health")["backup"].get("lastCheckedAt"))
        first.remember("saved just before the stop")
    assert first.process.returncode == 0, first.log.read_text()

    often = {"AGENTMEMORY_SYNC_INTERVAL": 0.2}
    with closing(ServerProcess(tmp_path / "second", often, command)) as second:
        assert contents(second) == ["saved just before the stop"]
        second.remember("saved while serving")
        eventually(lambda: hub.ever_held("saved while serving"))


@pytest.mark.parametrize("moment", ["upload", "accept_commit"])
def test_a_kill_during_a_backup_loses_nothing(server, hub, make_api, tmp_path, moment):
    target = configured_target(load_settings())
    server.remember("first")
    back_up(server.home, target)
    server.remember("second")
    reached, killed = threading.Event(), threading.Event()

    def stall():
        reached.set()
        killed.wait(120)

    hub.before[moment] = stall
    sidecar = subprocess.Popen([sys.executable, ROOT / "sync.py", "watch"], env=os.environ)
    try:
        assert reached.wait(120)
        server.remember("third")
    finally:
        sidecar.kill()
        sidecar.wait()
        server.kill()
        commits = len(hub.commits)
        killed.set()
    # A commit that was already on its way still lands, and the sidecar never heard so.
    eventually(lambda: len(hub.commits) == commits + (moment == "accept_commit"))

    restore(tmp_path / "meanwhile", target)
    assert "first" in contents(make_api(tmp_path / "meanwhile"))
    back_up(server.home, target)
    restore(tmp_path / "after", target)
    assert contents(make_api(tmp_path / "after")) == ["first", "second", "third"]
    assert not (server.home / "backup-scratch").exists()
