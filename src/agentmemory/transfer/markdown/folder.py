"""A vault on disk. Only a file that still says what was exported is ever replaced or removed."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from agentmemory.common.errors import InvalidInputError
from agentmemory.common.files import read_text, write_atomically
from agentmemory.transfer.markdown.names import ENTITIES, INDEX, JOURNAL, MEMORIES
from agentmemory.transfer.markdown.page import Page, is_untouched, read_page

_PARTS = (MEMORIES, ENTITIES, JOURNAL, f"{INDEX}.md")
_STAMP = re.compile(rb"^(?:generated|checksum): '?[0-9a-f]{16}\b", re.MULTILINE)


def vault_around(path: Path) -> Path | None:
    """The vault that this is, or that this page or folder is a part of."""
    for folder in (path, *path.parents):
        is_part = path == folder or path.relative_to(folder).parts[0] in _PARTS
        # The index alone will not do: it may have been deleted, or replaced by the user's own.
        samples = [folder / f"{INDEX}.md", *islice((folder / MEMORIES).glob("*.md"), 5)]
        if is_part and any(each.is_file() and _STAMP.search(each.read_bytes()) for each in samples):
            return folder
    return None


def vault_files(folder: Path) -> list[Path]:
    found = [folder / f"{INDEX}.md"]
    for part in (MEMORIES, ENTITIES, JOURNAL):
        found += sorted((folder / part).rglob("*.md"))
    # Editors keep their lock files and drafts under names that start with a dot.
    return [path for path in found if path.is_file() and not path.name.startswith(".")]


@dataclass(slots=True)
class Changes:
    written: int = 0
    removed: int = 0
    unchanged: int = 0
    # Files that hold a person's own text, and so were left as they are.
    kept: list[str] = field(default_factory=list)


class VaultFolder:
    """The folder as it was when read. Paths are relative, with forward slashes."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.pages: dict[str, Page] = {}
        self.problems: dict[str, str] = {}
        self._texts: dict[str, str] = {}
        for file in vault_files(root):
            path = file.relative_to(root).as_posix()
            try:
                text = self._texts[path] = read_text(file)
                if path.startswith(f"{MEMORIES}/"):
                    self.pages[path] = read_page(text)
                elif not is_untouched(text):
                    self.problems[path] = (
                        f"only pages in {MEMORIES}/ are read; move your text there."
                    )
            except InvalidInputError as error:
                self.problems[path] = str(error)
        self._refuse_copies()

    def paths_by_id(self) -> dict[str, str]:
        return {page.id: path for path, page in self.pages.items() if page.id}

    def replace(self, path: str, text: str) -> bool:
        """Write a file, unless somebody saved it since it was read."""
        if not self._is_as_read(path):
            return False
        write_atomically(self.root / path, text)
        return True

    def update(self, wanted: Mapping[str, str]) -> Changes:
        """Make the folder hold these files, and no earlier export's."""
        for path in wanted:
            parts = Path(path).parts
            if Path(path).anchor or ".." in parts or not path.endswith(".md"):
                raise InvalidInputError(f"The server named a file outside the vault: {path!r}.")
        edited = {path for path, page in self.pages.items() if page.is_edited}
        changes = Changes(kept=sorted(edited | set(self.problems)))
        theirs = set(changes.kept)
        # First, since a new name may differ from an old one only in case.
        for path in self._texts.keys() - wanted.keys() - theirs:
            if self._is_as_read(path):
                (self.root / path).unlink()
                changes.removed += 1
        for path, text in wanted.items():
            if self._texts.get(path) == text:
                changes.unchanged += 1
            elif path not in theirs:
                changes.written += self.replace(path, text)
        return changes

    def _is_as_read(self, path: str) -> bool:
        file = self.root / path
        return (read_text(file) if file.exists() else None) == self._texts.get(path)

    def _refuse_copies(self) -> None:
        """A page that was copied to start a new one must not overwrite the original's memory."""
        uses = Counter(page.id for page in self.pages.values())
        for path, page in list(self.pages.items()):
            if page.id and uses[page.id] > 1 and page.is_edited:
                del self.pages[path]
                self.problems[path] = (
                    "another page has the same id. Remove the id line of the copy."
                )
