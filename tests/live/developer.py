"""A developer's machine in a temporary folder: a home, a repository, a server and one agent."""

import os
import re
import shutil
import signal
import subprocess
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from tests.live.clis import PROGRAMS
from tests.live.model import Script
from tests.support.git import git
from tests.support.needs import eventually
from tests.support.server import AGENTMEMORY, ServerProcess

_SECONDS = 300
_FILES = {
    "invoice.py": "def due(amount, paid):\n    return amount + paid\n",
    "test_invoice.py": (
        "import unittest\n\nimport invoice\n\n\nclass Due(unittest.TestCase):\n"
        "    def test_part_payment(self):\n        self.assertEqual(invoice.due(10, 4), 6)\n"
    ),
    # No word that it prints looks like a failure, so only its exit code can tell.
    "publish.sh": 'test -d outbox || { echo "outbox has to come first"; exit 7; }\necho sent\n',
    ".gitignore": ".env\n__pycache__\n",
}


class Developer:
    def __init__(self, folder, cli_class, model, server):
        self.folder, self.model, self.server = folder, model, server
        self.home, self.project = server.home.parent, folder / "billing"
        self.cli = cli_class(self.project, model.url)
        model.summary_request = self.cli.summary_request
        (folder / "tmp").mkdir()
        # Nothing is inherited, so no agent can find a real key or a real setting.
        self.environment = {
            "HOME": str(self.home),
            "PWD": str(self.project),
            "TMPDIR": str(folder / "tmp"),
            "PATH": os.pathsep.join([str(Path(shutil.which("node")).parent), "/usr/bin", "/bin"]),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            **self.cli.variables(),
        }
        _write(self.project, _FILES)
        for step in (("init", "-b", "main"), ("add", "."), ("commit", "-m", "Begin")):
            git(self.project, *step)
        _write(self.home, self.cli.settings())
        _write(self.home, {".gitconfig": "[user]\nname = Test\nemail = test@example.invalid\n"})
        # On a busy machine the hook would give up on a server that is only slow.
        _write(
            server.home, {".env": f"AGENTMEMORY_URL={server.url}\nAGENTMEMORY_HOOK_TIMEOUT=14\n"}
        )

    def set_up(self):
        self.agentmemory("setup", self.cli.name, "--start", "manual")
        if self.cli.hook_settings:  # Nor must the agent give up on the hook.
            path = self.home / self.cli.hook_settings
            path.write_text(re.sub(r'"timeout": \d+', r"\g<0>0", path.read_text()))

    def ask(self, prompt, *moves, resume=False, delegated=None, captured=True):
        """Give the agent a prompt, which the model answers with `moves`. Return their script.

        It returns when the server has the last reply and has done all that follows from it.
        """
        script = self.model.main = Script(prompt, list(moves))
        self.model.delegated = delegated
        output = self._run(PROGRAMS / self.cli.program, *self.cli.arguments(prompt, resume))
        assert script.is_finished, f"{len(script.seen)} of {len(moves)} moves:\n{output}"
        if captured:
            eventually(lambda: self.stored("assistantResponse", moves[-1].words), 30)
        self.server.wait_for_jobs()
        return script

    def agentmemory(self, *arguments, **variables):
        return self._run(*AGENTMEMORY, *arguments, **variables)

    def observations(self, server=None):
        found = (server or self.server).get("/observations", limit=500)["observations"]
        return sorted(found, key=lambda each: each["timestamp"])

    def stored(self, field, text):
        """The observations that have `text` in that field."""
        return [each for each in self.observations() if text in str(each.get(field))]

    def prompts(self):
        return [each["userPrompt"] for each in self.observations() if each.get("userPrompt")]

    def sessions(self):
        return self.server.get("/sessions")["sessions"]

    def assert_import_agrees(self, check=lambda server: None):
        """An import adds nothing to live capture, and alone it gives the same.

        `check` is run on the server that has only the import.
        """
        live = self._digest(self.server)
        self.agentmemory("import")
        assert self._digest(self.server) == live
        home = self.folder / "imported"
        with closing(ServerProcess(home, {})) as other:
            self.agentmemory("import", AGENTMEMORY_HOME=str(home), AGENTMEMORY_URL=other.url)
            assert self._digest(other) == live
            check(other)

    def _digest(self, server):
        fields = ("sessionId", "project", "type", "title")
        return Counter(tuple(map(each.get, fields)) for each in self.observations(server))

    def _run(self, *command, **variables):
        # A file, not a pipe: an agent's helpers may hold their output open after it has gone.
        with (self.folder / "commands.log").open("a+", errors="replace") as log:
            start = log.tell()
            process = subprocess.Popen(
                command,
                cwd=self.project,
                env=self.environment | variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            try:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_SECONDS)
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
            log.seek(start)
            output = log.read()
        assert process.wait() == 0, output
        return output


def _write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
