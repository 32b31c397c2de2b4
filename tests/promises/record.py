"""Records this checkout as a release: `python -m tests.promises.record NAME`.

It writes the interface, a data folder with every kind of record, and that folder's exports.
"""

import json
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from agentmemory.agents.spool import Spool
from agentmemory.store.record import KINDS
from tests.promises.interface import as_json_lines, describe_interface
from tests.support.agent_work import Agent
from tests.support.api import InProcessApi
from tests.support.every_kind import store_every_kind
from tests.support.everything import write_everywhere

RELEASED = Path(__file__).parent / "released"


def fill(api):
    """Ordinary use first, then two records of each kind with every field set."""
    write_everywhere(api, "wombat9", "s1", project="shop")
    agent = Agent(api, "s2")
    agent.asked("Deploy the shop to the staging server")
    agent.fails("./deploy.sh", "Exit code 3\napp.ini is missing")
    agent.runs("cp app.ini.example app.ini")
    agent.runs("./deploy.sh", "deployed")
    agent.ends()
    api.post("/forget", ids=[api.remember("to be forgotten", project="shop")["id"]])
    api.remember("kept by a second tenant", tenant_id="team")
    store_every_kind(api)
    event = {"hookType": "prompt_submit", "sessionId": "s3", "project": "shop"}
    Spool(api.home).add(event | {"data": {"prompt": "waiting in the spool"}})
    (api.home / ".env").write_text("TOKEN_BUDGET=1234\n")
    return api.post("/tokens", tenant="team")["token"]


def record(folder, scratch):
    folder.mkdir()
    with ExitStack() as stack:

        def start(**variables):
            home = Path(tempfile.mkdtemp(dir=scratch))
            return stack.enter_context(closing(InProcessApi(home, variables)))

        (folder / "interface.json").write_text(as_json_lines(describe_interface(start)))
        api = start()
        token = fill(api)
        exports = {name: api.get("/export", tenant_id=name) for name in ("default", "team")}
    contents = {"kinds": sorted(KINDS), "token": token, "exports": exports}
    (folder / "contents.json").write_text(json.dumps(contents, indent=1) + "\n")
    shutil.make_archive(str(folder / "data-folder"), "zip", api.home)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.clear()
        os.environ.update(HOME=scratch, USERPROFILE=scratch, AGENTMEMORY_EMBEDDINGS="off")
        record(RELEASED / sys.argv[1], scratch)
