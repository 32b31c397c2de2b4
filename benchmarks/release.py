"""The first release's source, for a benchmark to run as its baseline with this Python."""

import argparse
import compileall
import subprocess
import zipfile
from io import BytesIO
from pathlib import Path

RELEASE = "4e7c067"
_REPOSITORY = Path(__file__).resolve().parents[1]
THIS_SOURCE = _REPOSITORY / "src"


def release_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--release", type=Path, help=f"a checkout to compare with; by default {RELEASE}, from git"
    )


def release_source(checkout: Path | None, scratch: Path) -> Path:
    """The folder to put on PYTHONPATH."""
    if checkout is None:
        checkout = scratch / "release"
        command = ["git", "archive", "--format=zip", RELEASE, "src", "benchmarks"]
        packed = subprocess.run(command, cwd=_REPOSITORY, stdout=subprocess.PIPE, check=True)
        zipfile.ZipFile(BytesIO(packed.stdout)).extractall(checkout)
    source = checkout.resolve() / "src"
    if not (source / "agentmemory").is_dir():
        raise SystemExit(f"{checkout} is no checkout of agentmemory: it lacks src/agentmemory.")
    for each in (source, THIS_SOURCE):  # As pip does when it installs.
        compileall.compile_dir(each, quiet=1)
    return source
