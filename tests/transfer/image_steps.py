"""Runs the Dockerfile's steps without Docker: as uid 1000 when root, else as the present user.

It installs every dependency, so it runs only when named: `pytest tests/transfer/image_steps.py`.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import httpx2
import pytest
from huggingface_hub import try_to_load_from_cache

from agentmemory.common.home import running_server_url
from agentmemory.providers.local import DEFAULT_MODEL
from tests.conftest import MODEL_CACHE
from tests.support.api import Api, bearer
from tests.support.needs import eventually, need

ROOT = Path(__file__).parents[2]
# What pip needs to reach its index, and the Hub client to reach only the fake.
INHERITED = re.compile(r"PIP_.*|SSL_CERT_FILE|.*_PROXY|HF_HUB_DISABLE_.*|HF_ENDPOINT", re.I)


class Image:
    def __init__(self, home):
        self.folder = self.home = home
        self.user = {}
        self.commands = {}
        self.variables = {
            name: os.environ[name] for name in filter(INHERITED.fullmatch, os.environ)
        }
        self.variables["PATH"] = os.environ["PATH"]
        text = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
        for line in text.replace("/home/user", str(home)).splitlines():
            if line and not line.startswith(("#", "FROM", "EXPOSE", "RUN useradd")):
                self.apply(*line.split(maxsplit=1))

    def apply(self, instruction, rest):
        if instruction == "USER" and os.getuid() == 0:
            self.user = {"user": int(rest), "group": int(rest), "extra_groups": []}
            self.hand_over()
        elif instruction == "ENV":
            pairs = shlex.split(rest.replace("$PATH", self.variables["PATH"]))
            self.variables |= dict(pair.split("=", 1) for pair in pairs)
        elif instruction == "WORKDIR":
            self.folder = Path(rest)
        elif instruction == "COPY":
            _, *sources, destination = rest.split()
            for source in sources:
                copy = shutil.copytree if (ROOT / source).is_dir() else shutil.copy
                copy(ROOT / source, self.folder / destination)
            self.hand_over()
        elif instruction == "RUN":
            assert self.start(["sh", "-c", rest]).wait(1200) == 0, rest
        elif instruction in ("CMD", "HEALTHCHECK"):
            self.commands[instruction] = json.loads(rest[rest.index("[") :])

    def hand_over(self):
        for path in (self.home, *self.home.rglob("*")) if self.user else ():
            os.lchown(path, self.user["user"], self.user["group"])

    def start(self, command, **variables):
        environment = {**self.variables, **variables}
        return subprocess.Popen(command, cwd=self.folder, env=environment, **self.user)


@pytest.fixture
def image(hub):
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        cached = try_to_load_from_cache(DEFAULT_MODEL, name, Path(MODEL_CACHE) / "hub")
        need(isinstance(cached, str), "the embedding model has not been downloaded")
        hub.public_models[f"{DEFAULT_MODEL}/{name}"] = Path(cached).read_bytes()
    with tempfile.TemporaryDirectory() as home:  # pytest's own folder is closed to other users.
        yield Image(Path(home))


def test_the_steps_give_a_server_that_is_healthy_searches_by_meaning_and_backs_up(image, hub):
    data = image.home / ".agentmemory"
    hub.public_models.clear()
    assert image.start(image.commands["CMD"], III_REST_PORT="0").wait(300) != 0, "needs a secret"
    assert image.start(image.commands["HEALTHCHECK"]).wait(60) == 1

    settings = {"AGENTMEMORY_SECRET": "made-up", "SPACE_HOST": "someone-memory.hf.space"}
    settings |= {"AGENTMEMORY_HOST": "127.0.0.1", "III_REST_PORT": "0", **hub.settings}
    with image.start(image.commands["CMD"], **settings) as container:
        try:
            api, url = Api(), eventually(lambda: running_server_url(data), 300)
            headers = {"Host": settings["SPACE_HOST"], **bearer("made-up")}
            with httpx2.Client(base_url=url, headers=headers, trust_env=False) as api.http:
                assert image.start(image.commands["HEALTHCHECK"]).wait(60) == 0
                assert "<html" in api.http.get("/viewer").text
                api.remember("the last words")
                eventually(lambda: api.get("/health")["search"]["mode"] == "hybrid")
        finally:
            container.terminate()

    assert container.returncode == 0
    assert hub.ever_held("the last words")
    assert (data / "agentmemory.db").stat().st_uid == (os.getuid() or 1000)
