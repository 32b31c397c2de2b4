"""Checks that the pins install without a compiler on every supported system.

    python scripts/check_pins.py

It asks the package index, and installs nothing. Every requirements file but the developers' is
covered. The list of packages must be whole, since start.sh installs it as it stands.
"""

import os
import re
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[1]
OLDEST, NEWEST = "3.11", "3.14"
# uv's name for the system, the macOS release, the Python, and whether the local model must install.
TARGETS = (
    *(
        (f"{machine}-{system}", "", python, system != "unknown-linux-musl")
        for machine in ("x86_64", "aarch64")
        for system in ("manylinux_2_28", "unknown-linux-musl")
        for python in (OLDEST, NEWEST)
    ),
    *(
        (f"{machine}-apple-darwin", "13.0", python, python == OLDEST)
        for machine in ("x86_64", "aarch64")
        for python in (OLDEST, NEWEST)
    ),
    ("aarch64-apple-darwin", "14.0", NEWEST, True),
    ("x86_64-pc-windows-msvc", "", OLDEST, True),
    ("x86_64-pc-windows-msvc", "", NEWEST, True),
    ("aarch64-pc-windows-msvc", "", "3.12", True),  # PyYAML's wheels for it start there.
    ("aarch64-pc-windows-msvc", "", NEWEST, True),
)


def pins() -> list[str]:
    files = [path for path in ROOT.glob("requirements*.txt") if path.stem != "requirements-dev"]
    lines = [line for path in files for line in path.read_text(encoding="utf-8").splitlines()]
    return [line for line in lines if line[:1].isalnum()]


def ranges() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return list(project["dependencies"])


def problem(system: str, macos: str, python: str, with_model: bool) -> str | None:
    pinned = pins()
    # start.sh goes on without these.
    optional = [] if with_model else ["onnxruntime"]
    optional += (
        ["tree-sitter", "tree-sitter-json"] if system == "aarch64-unknown-linux-musl" else []
    )
    wanted = [line for line in pinned + ranges() if re.split(r"[^\w-]", line)[0] not in optional]
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--quiet", "--system-certs"]
    command += ["--no-header", "--no-annotate", "--only-binary", ":all:"]
    command += ["--python-platform", system, "--python-version", python]
    # Away from the project, whose own constraints would hide a fault in the pins.
    with tempfile.TemporaryDirectory() as folder:
        result = subprocess.run(
            command,
            input="\n".join(wanted),
            cwd=folder,
            env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos or "13.0"},
            capture_output=True,
            text=True,
        )
    if result.returncode:
        return result.stderr.strip()
    unpinned = set(result.stdout.split()) - {line.split()[0] for line in pinned}
    return f"Not pinned: {', '.join(sorted(unpinned))}" if unpinned else None


def main() -> int:
    failures = 0
    # The time goes on waiting for the index.
    with ThreadPoolExecutor(6) as pool:
        problems = list(pool.map(lambda target: problem(*target), TARGETS))
    for target, found in zip(TARGETS, problems, strict=True):
        print(f"{' '.join(filter(None, target[:2]))}, Python {target[2]}: {found or 'resolves'}")
        failures += found is not None
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
