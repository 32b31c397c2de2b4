"""Edits another program's JSON or TOML settings without disturbing the rest of the file."""

import json
import tomllib
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from agentmemory.agents.setup import jsonc, made
from agentmemory.common.errors import InvalidInputError
from agentmemory.common.files import read_text, write_atomically

BACKUP_SUFFIX = ".agentmemory.bak"
# What is left, spaces aside, of a file that held only our entries.
_EMPTY = ("", "{}", '{"version":1}')

Table = MutableMapping[str, Any]


class SettingsFile:
    """Parsed on creation. Change `document`, then `save`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._backup = path.with_name(path.name + BACKUP_SUFFIX)
        self._original = path.read_bytes() if path.exists() else None
        self._text = "" if self._original is None else read_text(path)
        self.document = self._parse()

    @property
    def changed(self) -> bool:
        return self.document != self._parse()

    @property
    def is_ours(self) -> bool:
        """Whether setup made the file. Meant for one that holds our entries."""
        # Version 0.1 kept no list of what it made, but copied every file that it found.
        return not self.path.is_symlink() and (
            made.was_made(self.path) or not self._backup.exists()
        )

    @property
    def is_plain_json(self) -> bool:
        """Whether an agent that takes neither comments nor trailing commas can read it."""
        try:
            json.loads(self._text.strip() or "{}")
        except ValueError:
            return False
        return True

    def get(self, *keys: str) -> Any:
        """The value at this path of keys, or None."""
        value: Any = self.document
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def table(self, *keys: str) -> Table:
        """The object at this path of keys, or a new one that is not yet in the document."""
        value = self.get(*keys)
        if value is None:
            return {}
        if not isinstance(value, dict):
            raise self.refusal(f"`{'.'.join(keys)}` should be an object")
        return value

    def put(self, keys: tuple[str, ...], value: Any) -> None:
        """Store a value. An empty one is removed, and so is each object that this leaves empty."""
        *above, key = keys
        holder = self.table(*above) if above else self.document
        if not value:
            holder.pop(key, None)
        elif holder.get(key) is not value:
            holder[key] = value
        if above:
            self.put(tuple(above), holder)

    def refusal(self, reason: str) -> InvalidInputError:
        return InvalidInputError(
            f"{self.path} was left alone: {reason}. Correct it and run setup again, or add by "
            "hand what `agentmemory setup --print` shows."
        )

    def save(self) -> Path | None:
        """Write the file, and return where its earlier contents were copied.

        One that setup made is deleted once it is empty.
        """
        if (self.path.read_bytes() if self.path.exists() else None) != self._original:
            raise InvalidInputError(f"{self.path} changed during setup. Run setup again.")
        text = self.render()
        if self._original is None:
            made.write_file(self.path, text)
            return None
        if self.is_ours and "".join(text.split()) in _EMPTY:
            self._backup.unlink(missing_ok=True)
            made.delete_file(self.path)
            return None
        write_atomically(self._backup, self._original)
        write_atomically(self.path, text.replace("\n", "\r\n") if b"\r" in self._original else text)
        return self._backup

    def render(self) -> str:
        """The new text, which is read again to be sure that it means what it should."""
        if self.path.suffix == ".toml":
            # The file keeps its ending, or the blank line before a table would outlast the table.
            ending = self._text[len(self._text.rstrip("\n")) :] if self._text else "\n"
            text = tomlkit.dumps(self.document).rstrip("\n") + ending
            # With dotted keys, a new table can swallow the lines after it.
            with suppress(tomllib.TOMLDecodeError):
                if tomllib.loads(text) == self.document:
                    return text
            raise self.refusal("its servers are not written as [mcp_servers.NAME] tables")
        with suppress(ValueError, RecursionError):
            text = jsonc.rewrite(self._text, self.document)
            if jsonc.loads(text) == self.document:
                return text
        raise self.refusal("its layout cannot be kept")

    def _parse(self) -> Table:
        try:
            if self.path.suffix == ".toml":
                return tomlkit.parse(self._text)
            document = jsonc.loads(self._text)
        except TOMLKitError as error:
            raise self.refusal(f"it is not valid TOML ({error})") from error
        except json.JSONDecodeError as error:
            raise self.refusal(
                f"it is not valid JSON (line {error.lineno}: {error.msg})"
            ) from error
        except RecursionError as error:
            raise self.refusal("it is nested too deeply") from error
        if not isinstance(document, dict):
            raise self.refusal("it should hold a JSON object")
        return document
