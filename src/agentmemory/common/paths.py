"""Paths as text, spelled by any system: the server may run on another than the agent's."""

import re

UNKNOWN_PROJECT = "unknown"


def folder_name(path: str) -> str:
    return re.split(r"[\\/]", path.rstrip("\\/"))[-1].strip() or UNKNOWN_PROJECT


def is_path(text: str) -> bool:
    return text.startswith(("/", "\\\\")) or text[1:3] in (":/", ":\\")


def normalize_path(text: str) -> str:
    """One spelling for each folder. Text that is not an absolute path is returned as it is."""
    windows = text.replace("\\", "/").removeprefix("//?/")
    if re.match(r"/?[A-Za-z]:/", windows):
        return re.sub("/+", "/", windows).strip("/").lower()
    if text.startswith("\\\\"):
        return windows.rstrip("/").lower()
    if text.startswith("/"):
        return text.rstrip("/") or "/"
    return text


def relative_path(path: str, folder: str) -> str:
    """The path as the project knows it, so that worktrees and clones agree."""
    slashed, root = path.replace("\\", "/"), folder.replace("\\", "/").rstrip("/") + "/"
    if root != "/" and slashed.lower().startswith(root.lower()):
        return slashed[len(root) :] or "."
    return path.removeprefix("./")


def is_scratch(path: str) -> bool:
    """Whether it lies in a system's folder for temporary files."""
    pattern = r"^(?:/private)?/(?:tmp|var/tmp|var/folders)/|/appdata/local/temp/"
    return re.search(pattern, normalize_path(path) + "/") is not None
