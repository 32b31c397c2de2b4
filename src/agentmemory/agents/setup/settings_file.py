"""Edits another program's JSON or TOML settings without disturbing the rest of the file."""

import json
import re
import tomllib
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from agentmemory.common.errors import InvalidInputError
from agentmemory.common.files import read_text, write_atomically

BACKUP_SUFFIX = ".agentmemory.bak"

Table = MutableMapping[str, Any]


class SettingsFile:
    """Parsed on creation. Change `document`, then `save`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._original = path.read_bytes() if path.exists() else None
        self._text = "" if self._original is None else read_text(path)
        self.document = self._parse()

    @property
    def changed(self) -> bool:
        return self.document != self._parse()

    def table(self, key: str) -> Table:
        """The top-level object under `key`, or a new one that is not yet in the document."""
        value = self.document.get(key)
        if value is None:
            return {}
        if not isinstance(value, dict):
            raise self.refusal(f"`{key}` should be an object")
        return value

    def put(self, key: str, table: Table) -> None:
        """Store a table from `table()`. One that is left empty is removed."""
        if not table:
            self.document.pop(key, None)
        elif self.document.get(key) is not table:
            self.document[key] = table

    def refusal(self, reason: str) -> InvalidInputError:
        return InvalidInputError(
            f"{self.path} was left alone: {reason}. Correct it and run setup again, or add by "
            "hand what `agentmemory setup --print` shows."
        )

    def save(self) -> Path | None:
        """Write the file, and return where its earlier contents were copied."""
        if (self.path.read_bytes() if self.path.exists() else None) != self._original:
            raise InvalidInputError(f"{self.path} changed during setup. Run setup again.")
        text, backup = self._render(), None
        if self._original is not None:
            backup = self.path.with_name(self.path.name + BACKUP_SUFFIX)
            write_atomically(backup, self._original)
            if b"\r" in self._original:
                text = text.replace("\n", "\r\n")
        # Half of a surrogate pair, which JSON allows as an escape, is written back as one.
        write_atomically(self.path, text.encode(errors="backslashreplace"))
        return backup

    def _parse(self) -> Table:
        try:
            if self.path.suffix == ".toml":
                return tomlkit.parse(self._text)
            document = json.loads(self._text) if self._text.strip() else {}
        except TOMLKitError as error:
            raise self.refusal(f"it is not valid TOML ({error})") from error
        except json.JSONDecodeError as error:
            raise self.refusal(
                f"it is not plain JSON (line {error.lineno}: {error.msg}; comments and trailing "
                "commas would be lost)"
            ) from error
        if not isinstance(document, dict):
            raise self.refusal("it should hold a JSON object")
        return document

    def _render(self) -> str:
        if self.path.suffix == ".toml":
            # With dotted keys, a new table can swallow the lines after it: check the meaning.
            text = tomlkit.dumps(self.document)
            with suppress(tomllib.TOMLDecodeError):
                if tomllib.loads(text) == self.document:
                    return text
            raise self.refusal("its servers are not written as [mcp_servers.NAME] tables")
        indent = re.search(r'\n([ \t]+)"', self._text)
        layout = indent[1] if indent else "  "
        return json.dumps(self.document, indent=layout, ensure_ascii=False) + "\n"
