"""Runs the tutorial's `sh` blocks in one shell, and compares what they print with its `text`."""

import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from tests.support.needs import need
from tests.support.server import run_cli

ROOT = Path(__file__).parents[2]
STEP = re.compile(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
END_OF_STEP = "<end of step>\n"
# A reader takes longer to reach the next step than the server takes over its background jobs.
PAUSE = """
while curl -s localhost:3120/agentmemory/health | grep -q '"pending": *[1-9]'; do sleep 0.1; done
"""


def steps():
    return STEP.findall((ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8"))


def timeless(text):
    text = re.sub(r"\d{4}-\d\d-\d\d( \d\d:\d\d)?", "DATE", text)
    return re.sub(r"\b([a-z]+)_(?:[0-9a-z]{8}_)?[0-9a-f]{12,16}\b", r"\1_ID", text)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def test_the_tutorial_prints_what_it_shows(user_home):
    need(all(map(shutil.which, ("bash", "curl", "git"))), "bash, curl or git is missing")
    script = "".join(f"{commands}{PAUSE}echo '{END_OF_STEP.strip()}'\n" for commands, _ in steps())
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    memory = user_home / "agentmemory-tutorial" / "memory"
    try:
        result = subprocess.run(
            ["bash", "-ec", script.replace("3120", str(free_port()))],
            cwd=user_home,
            env={**os.environ, "PATH": path, "PYTHONUTF8": "1"},
            input="",
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
    finally:
        if memory.exists():
            run_cli("stop", AGENTMEMORY_HOME=memory)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    started, *printed, stopped, _ = result.stdout.split(END_OF_STEP)
    assert '"status":"ok"' in started
    assert list(map(timeless, printed)) == [timeless(shown) for _, shown in steps()[1:-1]]
    assert stopped == "Stopped the server.\n"
    assert not memory.parent.exists()
    assert not (user_home / ".agentmemory").exists()


def test_the_readme_quotes_what_the_tutorial_prints():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    briefing, cure = re.findall(r"```text\n(.*?)\n```", readme, re.DOTALL)
    shown = "".join(text for _, text in steps())
    assert briefing in shown
    assert cure in shown
