"""Asks the address that the user chose for the latest version. Only `doctor` calls it, if asked."""

import json

import httpx2
from packaging.version import InvalidVersion, Version

from agentmemory import __version__
from agentmemory.cli.checks import Finding

_LONGEST_REPLY = 2_000_000
_SECONDS = 10
_SET_IT = "Set AGENTMEMORY_UPDATE_URL to where the latest version is published as JSON."


def check_updates(url: str | None) -> Finding:
    if not url:
        return Finding("updates", "warn", "Not checked: no address is set.", _SET_IT)
    try:
        latest = _version_in(json.loads(_fetch(url)))
    except httpx2.HTTPStatusError as error:
        message = f"Not checked: the address answered {error.response.status_code}."
        return Finding("updates", "warn", message, _SET_IT)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return Finding("updates", "warn", f"Not checked: {error or 'no answer'}", _SET_IT)
    except (ValueError, RecursionError):
        return Finding("updates", "warn", "Not checked: the reply names no version.", _SET_IT)
    if latest > Version(__version__):
        remedy = "Upgrade with the tool that you installed with, then run `agentmemory stop`."
        return Finding("updates", "warn", f"{latest} is out. This is {__version__}.", remedy)
    return Finding("updates", "ok", f"{__version__} is up to date.")


def _fetch(url: str) -> bytes:
    body = b""
    with httpx2.stream("GET", url, timeout=_SECONDS, follow_redirects=True) as response:
        response.raise_for_status()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > _LONGEST_REPLY:
                raise ValueError("too long to be a version")
    return body


def _version_in(reply: object) -> Version:
    """From a plain `version`, a forge's latest release, or a package index's entry."""
    match reply:
        case {"version": str(text)} | {"tag_name": str(text)} | {"info": {"version": str(text)}}:
            return Version(text)
    raise InvalidVersion("no version")
