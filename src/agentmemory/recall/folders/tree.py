"""A project's folders, built from the paths that its records name."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

_SEGMENT = re.compile(r"^[/\\]|[^/\\]+")
_TEST_MARK = re.compile(r"^test_|_(?:test|spec)$")


@dataclass(eq=False, slots=True)
class Folder:
    path: str
    parent: "Folder | None" = None
    children: dict[str, "Folder"] = field(default_factory=dict)
    # The files directly inside, as records spell them, with how many records name each.
    files: dict[str, int] = field(default_factory=dict)
    concepts: set[str] = field(default_factory=set)
    # These two include every subfolder.
    file_count: int = 0
    mentions: int = 0

    def lineage(self) -> Iterator["Folder"]:
        """This folder, then each one above it."""
        folder: Folder | None = self
        while folder:
            yield folder
            folder = folder.parent

    def subfolders(self) -> list["Folder"]:
        """Busiest first. A folder that holds only another is skipped, as in `src/main/java`."""
        found = []
        for child in self.children.values():
            while child.only_leads_on:
                [child] = child.children.values()
            found.append(child)
        return sorted(found, key=lambda folder: (-folder.mentions, folder.path))

    @property
    def only_leads_on(self) -> bool:
        return bool(self.parent) and not self.files and len(self.children) == 1


class FolderTree:
    """Relative paths hang from the root. Absolute ones, outside the project, hang from `/`."""

    def __init__(self) -> None:
        self.root = Folder("")
        self.folders = {"": self.root}
        self._homes: dict[str, Folder] = {}

    def add_file(self, path: str, mentions: int) -> None:
        *names, file_name = [name for name in _SEGMENT.findall(path) if name != "."] or [path]
        folder = self.root
        for name in names:
            if name not in folder.children:
                joined = f"{folder.path.rstrip('/')}/{name}" if folder.path else name
                folder.children[name] = self.folders[joined] = Folder(joined, folder)
            folder = folder.children[name]
        self._homes[path] = folder
        folder.files[path] = mentions
        # `cart.py` and `test_cart.py` are about the same thing.
        self.add_concepts([path], [_TEST_MARK.sub("", file_name.partition(".")[0])])
        for holder in folder.lineage():
            holder.file_count += 1
            holder.mentions += mentions

    def add_concepts(self, paths: Iterable[str], concepts: Iterable[str]) -> None:
        names = {concept.casefold() for concept in concepts if concept}
        for path in paths:
            if folder := self._homes.get(path):
                folder.concepts |= names
