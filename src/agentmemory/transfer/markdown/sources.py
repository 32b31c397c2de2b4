"""What a file or a folder of notes holds, ready to import."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from agentmemory.common.errors import InvalidInputError
from agentmemory.common.files import read_text
from agentmemory.common.redaction import redact
from agentmemory.common.text import one_line
from agentmemory.transfer.markdown.digest_block import without_block
from agentmemory.transfer.markdown.front_matter import split_front_matter
from agentmemory.transfer.markdown.notes import Note, split_notes
from agentmemory.transfer.markdown.page import Page

_ENCODING_ADVICE = "Save it as UTF-8, or import it by itself with --encoding NAME."
_UNTICKED = "[ ] "
_LINK_MARKS = re.compile(r"\[\[(?=\w)|(?<=\w)\]\]")
_FIELD_NAME = re.compile(r"[\w-]+")
_TYPES_BY_HEADING = {
    "preference": re.compile(r"\b(?:prefer|style|convention)", re.IGNORECASE),
    "bug": re.compile(r"\b(?:bug|gotcha|pitfall|known issue|troubleshoot)", re.IGNORECASE),
    "architecture": re.compile(r"\b(?:architect|decision)", re.IGNORECASE),
    "workflow": re.compile(r"\b(?:workflow|command|how to)", re.IGNORECASE),
}


@dataclass(frozen=True, slots=True)
class Statement:
    """A fact, with times as the other tool wrote them."""

    subject: str
    predicate: str
    object: str
    valid_from: datetime
    valid_to: datetime | None
    many: bool


@dataclass(slots=True)
class Found:
    notes: list[Page] = field(default_factory=list)
    facts: list[Statement] = field(default_factory=list)
    files: int = 0
    encoding: str | None = None
    failures: list[str] = field(default_factory=list)
    # What the folder also holds, and is not imported.
    left: list[str] = field(default_factory=list)

    def read(self, path: Path, reader: Callable[[str], Iterable[Page | Statement]]) -> None:
        """Add what one file holds: all of it, or nothing and a failure."""
        try:
            text = read_text(path, self.encoding, advice=_ENCODING_ADVICE)
            if "\0" in text:
                raise InvalidInputError("it is not a text file.")
            # Before splitting, since a private span or a key may run over several notes.
            items = list(reader(redact(text)))
        except ValidationError as error:
            problem = error.errors()[0]
            self.failures.append(f"{path}: {problem['loc'][0]}: {problem['msg']}.")
        except (InvalidInputError, ValueError) as error:
            self.failures.append(str(error) if str(path) in str(error) else f"{path}: {error}")
        else:
            self.files += 1
            self.notes += [item for item in items if isinstance(item, Page)]
            self.facts += [item for item in items if isinstance(item, Statement)]

    def distinct_notes(self) -> list[Page]:
        """A text that stands in several places is one memory, found by each of its headings."""
        merged: dict[str, Page] = {}
        for note in self.notes:
            first = merged.setdefault(" ".join(_LINK_MARKS.sub("", note.content).split()), note)
            first.concepts = list(dict.fromkeys([*first.concepts, *note.concepts]))
        return list(merged.values())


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
    return text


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
