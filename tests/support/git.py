"""Real git repositories for tests."""

import os
import subprocess
import time

from agentmemory.common.clock import system_clock
from tests.support.hook import AgentSession, claude_event

IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Test"), ("EMAIL", "test@example.invalid"))
}


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    environment = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(
        ["git", *identity, *map(str, arguments)],
        cwd=folder,
        env=environment,
        check=True,
        capture_output=True,
        text=True,
    ).stdout


def make_repository(folder, remote=None):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def make_shop(folder):
    """A repository on `main` with three files, pushed to a remote beside it."""
    folder.mkdir(parents=True)
    for name in ("cart.py", "tax.py", "README.md"):
        (folder / name).write_text(f"# {name}\n")
    git(folder.parent, "init", "--bare", "-b", "main", "origin.git")
    shell(folder, "git init -b main && git add . && git commit -m Start")
    shell(folder, "git remote add origin ../origin.git && git push -u origin main")
    return folder


def shell(folder, command):
    """Run a command line as a person would, a clear moment apart from what is done next."""
    environment = {**os.environ, **IDENTITY, "GIT_CONFIG_GLOBAL": os.devnull}
    time.sleep(0.015)
    done = subprocess.run(
        ["sh", "-c", command], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    time.sleep(0.015)
    return done.stdout


class SessionInCheckout(AgentSession):
    """Really runs its commands. Git dates changes by the real clock, so the events follow it."""

    def __init__(self, api, folder, session="s1", **settings):
        super().__init__(api, folder, session, AGENTMEMORY_HOOK_TIMEOUT="45", **settings)

    def send(self, payload, **overrides):
        self.api.time = system_clock()
        return super().send(payload, timestamp=self.api.time.isoformat(), **overrides)

    def does(self, command):
        return self.run(command, shell(self.folder, command))

    def writes(self, name, text="changed\n"):
        path = self.folder / name
        path.write_text(text)
        call = {"tool_name": "Write", "tool_input": {"file_path": str(path), "content": text}}
        self.send(claude_event("PostToolUse", self.folder, self.session, **call))

    def replies(self, message="That is finished."):
        self.send(claude_event("Stop", self.folder, self.session, last_assistant_message=message))

    def turn(self, prompt, *commands):
        self.prompt(prompt)
        for command in commands:
            self.does(command)
        self.replies()
