import os
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

from tests.support.server import ServerProcess

ROOT = Path(__file__).parents[1]


def test_the_wheel_serves_the_api_and_the_viewer_outside_the_checkout(tmp_path, data_home):
    # Building the sdist first shows that it holds all that the wheel needs.
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    variables = {"PYTHONPATH": str(tmp_path / "site")}
    where = [sys.executable, "-c", "import agentmemory; print(agentmemory.__file__)"]
    assert str(tmp_path) in subprocess.check_output(where, env=os.environ | variables, text=True)

    with closing(ServerProcess(data_home, variables)) as server:
        server.remember("from the wheel")
        assert server.search("wheel")
        assert "registerView" in server.http.get("/viewer").text
