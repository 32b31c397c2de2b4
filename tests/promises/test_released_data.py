"""What a release stored must open in every later one. Add a pair of files for each new format."""

import gzip
import json
from pathlib import Path

import pytest

RELEASED = Path(__file__).parent / "released"
VERSIONS = [path.stem for path in RELEASED.glob("*.json")]
ABOUT_THE_FILE = ("version", "formatVersion", "exportedAt")


def holds(now, then):
    """A later release may add fields, and nothing else."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(any(holds(n, t) for n in now) for t in then)
    return now == then


def assert_whole(api, version):
    then = json.loads((RELEASED / f"{version}.json").read_text())
    now = api.get("/export")
    assert [
        key for key in then if key not in ABOUT_THE_FILE and not holds(now[key], then[key])
    ] == []
    assert api.search("wombat9", project="shop", type="memory")


@pytest.mark.parametrize("version", VERSIONS)
def test_a_released_database_opens_whole(make_api, data_home, version):
    data_home.mkdir()
    database = gzip.decompress((RELEASED / f"{version}.db.gz").read_bytes())
    (data_home / "agentmemory.db").write_bytes(database)
    assert_whole(make_api(), version)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_released_export_imports_whole(api, version):
    api.post("/import", exportData=json.loads((RELEASED / f"{version}.json").read_text()))
    assert_whole(api, version)
