"""Writes and deletes a file that is wholly ours, in a folder that is the agent's."""

from pathlib import Path

from agentmemory.agents.setup import made
from agentmemory.agents.setup.programs import names_our_hook
from agentmemory.common.errors import InvalidInputError
from agentmemory.common.files import read_text

HEADING = "# Written by `agentmemory setup`, which replaces and removes this file.\n"


class OwnFile:
    """Read on creation. `wanted` is its new text, or None to delete it.

    A file is ours if it names our hook or starts with `HEADING`.
    """

    def __init__(self, path: Path, wanted: str | None) -> None:
        self.path, self._wanted = path, wanted
        text = read_text(path) if path.exists() else None
        is_theirs = bool(
            text and text.strip() and not (names_our_hook(text) or text.startswith(HEADING))
        )
        if is_theirs and wanted is not None:
            raise InvalidInputError(
                f"{path} was left alone: setup did not write it. Rename it and run setup again."
            )
        self.text = None if is_theirs else text

    @property
    def changed(self) -> bool:
        return self.text != self._wanted

    def save(self) -> None:
        if self._wanted is None:
            made.delete_file(self.path)
        else:
            made.write_file(self.path, self._wanted)
