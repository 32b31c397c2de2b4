"""The data folder and its `.env` file. Standard library only: the hook reads them too."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from agentmemory.common.errors import InvalidInputError, SettingsError
from agentmemory.common.files import read_text

DATABASE_NAME = "agentmemory.db"
DEFAULT_URL = "http://localhost:3111"
DEFAULT_TENANT = "default"
# A running server writes its URL here, for clients that share its data folder.
SERVER_ADDRESS_NAME = "server.url"
SERVER_PID_NAME = "server.pid"

# Lower case only, because folder names ignore case on macOS and Windows.
_TENANT_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,63}")

_SECOND_NAMES = {"III_REST_PORT": "PORT", "GEMINI_API_KEY": "GOOGLE_API_KEY"}
_ENV_LINE = re.compile(
    r"""(?:export\s+)?(?P<name>[A-Za-z_]\w*)\s*=\s*
    (?: "(?P<double>.*?)"\s*(?:\#.*)? | '(?P<single>.*?)'\s*(?:\#.*)? | (?!["'])(?P<bare>.*) )""",
    re.VERBOSE,
)
_MISTYPED_LINE = r"(?:export\s+|set\s+|\$env:)?([A-Z][A-Z0-9_]*)\s*[=:\s](.*)"
_TRAILING_COMMENT = re.compile(r"\s#")


def data_home(variables: Mapping[str, str] = os.environ) -> Path:
    return Path(variables.get("AGENTMEMORY_HOME") or "~/.agentmemory").expanduser().absolute()


def check_tenant_name(tenant: str) -> None:
    if not _TENANT_NAME.fullmatch(tenant):
        raise InvalidInputError(
            "tenant: use up to 64 lower-case letters, digits, hyphens and underscores."
        )


def database_path(home: Path, tenant: str = DEFAULT_TENANT) -> Path:
    check_tenant_name(tenant)
    folder = home if tenant == DEFAULT_TENANT else home / "tenants" / tenant
    return folder / DATABASE_NAME


def stored_tenants(home: Path) -> list[str]:
    """Name the tenants that have a database, the default one first."""
    others = sorted(path.parent.name for path in home.glob(f"tenants/*/{DATABASE_NAME}"))
    names = [DEFAULT_TENANT, *filter(_TENANT_NAME.fullmatch, others)]
    return [name for name in names if database_path(home, name).exists()]


def running_server_url(home: Path) -> str | None:
    try:
        return (home / SERVER_ADDRESS_NAME).read_text(encoding="utf-8").strip()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_env_file(path: Path, problems: list[str] | None = None) -> dict[str, str]:
    """Parse `NAME=value` lines. Quotes are removed; nothing inside a value is expanded.

    A fault is an error, unless there is a list of `problems` to note it in. Then a bad line is read
    as it was likely meant: to skip it could send events elsewhere, or capture an excluded file.
    """
    if not path.is_file():
        return {}
    try:
        text = read_text(path)
    except InvalidInputError as error:
        if problems is None:
            raise
        problems.append(str(error))
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    values = {}
    for number, raw_line in enumerate(text.split("\n"), start=1):
        line = raw_line.strip()
        if not line or line.startswith("#"):
            continue
        match = _ENV_LINE.fullmatch(line)
        if match is None:
            # The line itself stays out of the message: it may hold a key.
            problem = f"{path}, line {number}: write NAME=value, and close any quote."
            if problems is None:
                raise SettingsError(problem)
            problems.append(problem)
            if meant := re.fullmatch(_MISTYPED_LINE, _TRAILING_COMMENT.split(line)[0]):
                values[meant[1]] = meant[2].strip(" \t'\"")
        elif match["bare"] is None:
            values[match["name"]] = match["double"] or match["single"] or ""
        else:
            values[match["name"]] = _TRAILING_COMMENT.split(line.partition("=")[2])[0].strip()
    return values


def environment(
    variables: Mapping[str, str] = os.environ, problems: list[str] | None = None
) -> dict[str, str]:
    """Return every setting that is set; the process environment wins over `.env`.

    A blank value counts as unset, and so does a `${NAME}` that an MCP host failed to expand.
    """
    saved, given = (
        {
            name: value
            for name, value in layer.items()
            if value.strip() and not (value.startswith("${") and value.endswith("}"))
        }
        for layer in (read_env_file(data_home(variables) / ".env", problems), variables)
    )
    for preferred, other in _SECOND_NAMES.items():
        if other in given:
            saved.pop(preferred, None)
    return saved | given


HEADER_LINE = r"([A-Za-z0-9-]+): *([ -~]+)"
