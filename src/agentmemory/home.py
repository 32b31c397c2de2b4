"""The data folder and its `.env` file. Standard library only: the hook reads them too."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from agentmemory.errors import SettingsError
from agentmemory.files import read_text

DATABASE_NAME = "agentmemory.db"
DEFAULT_URL = "http://localhost:3111"

_ENV_LINE = re.compile(
    r"""(?:export\s+)?(?P<name>[A-Za-z_]\w*)\s*=\s*
    (?: "(?P<double>.*?)"\s*(?:\#.*)? | '(?P<single>.*?)'\s*(?:\#.*)? | (?!["'])(?P<bare>.*) )""",
    re.VERBOSE,
)
_TRAILING_COMMENT = re.compile(r"\s#")


def data_home(variables: Mapping[str, str] = os.environ) -> Path:
    return Path(variables.get("AGENTMEMORY_HOME") or "~/.agentmemory").expanduser().absolute()


def read_env_file(path: Path) -> dict[str, str]:
    """Parse `NAME=value` lines. Quotes are removed; nothing inside a value is expanded."""
    if not path.is_file():
        return {}
    values = {}
    for number, raw_line in enumerate(read_text(path).split("\n"), start=1):
        line = raw_line.strip()
        if not line or line.startswith("#"):
            continue
        match = _ENV_LINE.fullmatch(line)
        if match is None:
            # The line itself stays out of the message: it may hold a key.
            raise SettingsError(f"{path}, line {number}: write NAME=value, and close any quote.")
        if match["bare"] is None:
            values[match["name"]] = match["double"] or match["single"] or ""
        else:
            values[match["name"]] = _TRAILING_COMMENT.split(line.partition("=")[2])[0].strip()
    return values


def environment(variables: Mapping[str, str] = os.environ) -> dict[str, str]:
    """Return every setting that is set; the process environment wins over `.env`.

    A blank value counts as unset, and so does a `${NAME}` that an MCP host failed to expand.
    """
    layers = (read_env_file(data_home(variables) / ".env"), variables)
    return {
        name: value
        for layer in layers
        for name, value in layer.items()
        if value.strip() and not (value.startswith("${") and value.endswith("}"))
    }
