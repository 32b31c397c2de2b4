"""What a file or a folder of notes holds, ready to import."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from agentmemory.common.errors import InvalidInputError
from agentmemory.common.files import read_text
from agentmemory.common.redaction import redact
from agentmemory.common.text import one_line
from agentmemory.store.record import Record
from agentmemory.transfer.markdown.digest_block import without_block
from agentmemory.transfer.markdown.front_matter import split_front_matter
from agentmemory.transfer.markdown.notes import Note, split_notes
from agentmemory.transfer.markdown.page import Page

_ENCODING_ADVICE = "Save it as UTF-8, or import it by itself with --encoding NAME."
_UNTICKED = "[ ] "
_LINK_MARKS = re.compile(r"\[\[(?=\w)|(?<=\w)\]\]")
_FIELD_NAME = re.compile(r"[\w-]+")
# Cursor's rules and agents' skills have fields that are not YAML, such as `globs: *.ts`.
_LOOSE_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n(?:[a-z][\w-]*:.*\n(?:[ \t].*\n)*)+---[ \t]*(?:\n|\Z)"
)
_TYPES_BY_HEADING = {
    "preference": re.compile(r"\b(?:prefer|style|convention)", re.IGNORECASE),
    "bug": re.compile(r"\b(?:bug|gotcha|pitfall|known issue|troubleshoot)", re.IGNORECASE),
    "architecture": re.compile(r"\b(?:architect|decision)", re.IGNORECASE),
    "workflow": re.compile(r"\b(?:workflow|command|how to)", re.IGNORECASE),
}


@dataclass(slots=True)
class Found:
    notes: list[Page] = field(default_factory=list)
    # What another tool's folder holds besides notes.
    records: list[Record] = field(default_factory=list)
    files: int = 0
    encoding: str | None = None
    failures: list[str] = field(default_factory=list)
    # What the folder also holds, and is not imported.
    left: list[str] = field(default_factory=list)

    def read(self, path: Path, reader: Callable[[str], Iterable[Page | Record]]) -> None:
        """Add what one file holds: all of it, or nothing and a failure."""
        if (text := self.text_of(path)) is not None:
            with self.attempt(str(path)):
                # Before splitting, since a private span or a key may run over several notes.
                self.add(reader(redact(text)))

    def text_of(self, path: Path) -> str | None:
        with self.attempt(str(path)):
            text = read_text(path, self.encoding, advice=_ENCODING_ADVICE)
            if "\0" in text:
                raise InvalidInputError("it is not a text file.")
            self.files += 1
            return text
        return None

    def add(self, items: Iterable[Page | Record]) -> None:
        items = list(items)
        self.notes += [item for item in items if isinstance(item, Page)]
        self.records += [item for item in items if isinstance(item, Record)]

    def attempt(self, place: str) -> "_Attempt":
        """Bad input inside this block becomes a failure that names the place."""
        return _Attempt(place, self.failures)

    def distinct_notes(self) -> list[Page]:
        """A text that stands in several places is one memory, found by each of its headings."""
        merged: dict[str, Page] = {}
        for note in self.notes:
            first = merged.setdefault(" ".join(_LINK_MARKS.sub("", note.content).split()), note)
            first.concepts = list(dict.fromkeys([*first.concepts, *note.concepts]))
            for name in ("confidence", "when", "when_not"):
                setattr(first, name, getattr(first, name) or getattr(note, name))
        return list(merged.values())


@dataclass(frozen=True, slots=True)
class _Attempt:
    place: str
    failures: list[str]

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        if isinstance(error, ValidationError):
            problem = error.errors()[0]
            message = f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}."
        elif isinstance(error, InvalidInputError | ValueError | OSError):
            message = str(error)
        else:
            return False
        self.failures.append(message if self.place in message else f"{self.place}: {message}")
        return True


def read_notes(paths: Iterable[Path], encoding: str | None = None) -> Found:
    found = Found(encoding=encoding)
    for path in paths:
        found.read(path, partial(_pages, path.name))
    return found


def body_of(text: str) -> str:
    """A file's own text: without front matter, and without a digest, which came from us."""
    text = without_block(text)
    # What does not read as front matter is a note between two rules.
    with suppress(InvalidInputError):
        fields, body = split_front_matter(text)
        if fields and all(_FIELD_NAME.fullmatch(name) for name in fields):
            return body
    return text[loose.end() :] if (loose := _LOOSE_FRONT_MATTER.match(text)) else text


def note_page(note: Note, source: str) -> Page:
    text = replace(note, text=note.text.removeprefix(_UNTICKED)).standing_alone()
    by_heading = (
        name
        for heading in reversed(note.headings)
        for name, words in _TYPES_BY_HEADING.items()
        if words.search(heading)
    )
    return Page(
        content=text,
        type="task" if note.text.startswith(_UNTICKED) else next(by_heading, "fact"),
        concepts=list(note.headings),
        source=one_line(", ".join([source, *note.headings[-1:]]), 120),
    )


def _pages(name: str, text: str) -> list[Page]:
    return [note_page(note, name) for note in split_notes(body_of(text))]
