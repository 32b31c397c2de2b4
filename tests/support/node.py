"""The Node project's bridge and hook scripts, run as their users run them."""

import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.support.needs import need

PACKAGES = Path(__file__).parents[1] / "node_clients" / "node_modules" / "@agentmemory"


def node_command(script):
    need(shutil.which("node"), "Node is not installed")
    need(PACKAGES.is_dir(), "the Node clients are not installed; run scripts/install")
    return [shutil.which("node"), str(PACKAGES / script)]


def run_node_hook(name, event, url, cwd=None, **variables):
    result = subprocess.run(
        node_command(f"agentmemory/plugin/scripts/{name}.mjs"),
        input=json.dumps(event),
        env={**os.environ, "AGENTMEMORY_URL": url, **variables},
        cwd=cwd,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        check=True,
    )
    return result.stdout


class Bridge:
    def __init__(self, url, folder, **variables):
        self.fallback_file = folder / "standalone.json"
        self.log = folder / "bridge.log"
        self._ids = itertools.count(1)
        variables |= {
            "AGENTMEMORY_URL": url,
            "AGENTMEMORY_PROBE_TIMEOUT_MS": "30000",
            "STANDALONE_PERSIST_PATH": str(self.fallback_file),
        }
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                node_command("mcp/bin.mjs"),
                env={**os.environ, **variables},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
            )
        client = {"name": "test", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)

    def request(self, method, **params):
        message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        self.process.stdin.write(json.dumps(message) + "\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())["result"]

    def text(self, name, /, **arguments):
        result = self.request("tools/call", name=name, arguments=arguments)
        assert not result.get("isError"), result
        # A failed read falls back too, and leaves no file; only the log shows it.
        assert not self.fallback_file.exists()
        assert "fall" not in self.log.read_text().lower(), self.log.read_text()
        return result["content"][0]["text"]

    def call(self, name, /, **arguments):
        text = self.text(name, **arguments)
        assert not text.startswith("Error"), f"{name}: {text}"
        return json.loads(text)

    def close(self):
        self.process.kill()
        self.process.communicate()
