"""What another tool's folder holds, as our own records, and what it holds that stays behind."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from agentmemory.common.clock import EPOCH, normalized
from agentmemory.common.errors import InvalidInputError
from agentmemory.common.json_values import well_formed
from agentmemory.common.redaction import redact_json
from agentmemory.store.peer_databases import read_table
from agentmemory.store.record import Record, new_id, short_hash
from agentmemory.transfer.markdown.page import Page
from agentmemory.transfer.markdown.sources import Found

Row = dict[str, Any]
Items = Iterable[Page | Record]

_DATE = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?")
_SYSTEM_FILE = re.compile(r"\..*|Thumbs\.db|desktop\.ini|.*(?:\.lock|-wal|-shm)")


def moment(text: object, *, local: bool = False) -> datetime | None:
    """A time, a day, or the start of a month or year. None for anything else: these tools store
    whatever they are told. A clock time with no zone is UTC, or this machine's if `local`."""
    text = str(text or "").strip()
    with suppress(ValueError, OverflowError, OSError):
        if date := _DATE.fullmatch(text):
            found = datetime(int(date[1]), int(date[2] or 1), int(date[3] or 1), tzinfo=UTC)
        else:
            found = datetime.fromisoformat(text)
        if 1000 < found.year < 9000:
            return normalized(found.astimezone() if local else found)
    return None


def changed_at(path: Path) -> datetime:
    return normalized(datetime.fromtimestamp(path.stat().st_mtime, UTC))


def as_list(value: object) -> list[str]:
    parts = value if isinstance(value, list) else str(value or "").split(",")
    return [text for each in parts if (text := str(each).strip())]


@dataclass(slots=True, kw_only=True)
class PeerStore(Found):
    root: Path
    project: str | None
    # How many of each thing were left out on purpose.
    skipped: Counter[str] = field(default_factory=Counter)
    _taken: set[Path] = field(default_factory=set)

    def id(self, prefix: str, *parts: object) -> str:
        """The same on every run, so that a repeat adds nothing and revives nothing."""
        return new_id(prefix, EPOCH, short_hash(self.project, *map(str, parts))[:12])

    def take(self, *patterns: str) -> list[Path]:
        """The files that match and that nothing has taken yet."""
        found = [
            path
            for pattern in patterns
            for path in sorted(self.root.glob(pattern))
            if path not in self._taken and path.is_file() and not _SYSTEM_FILE.fullmatch(path.name)
        ]
        self._taken.update(found)
        return list(dict.fromkeys(found))

    def leave(self, what: str, *patterns: str) -> None:
        if paths := self.take(*patterns):
            self.skipped[what] += len(paths)

    def finish(self) -> None:
        """Name all that did not come, down to files that no reader knows."""
        self.left += [f"{what}: {count:,}" for what, count in self.skipped.items() if count]
        unknown: dict[str, list[str]] = {}
        for path in self.take("**/*"):
            name = path.relative_to(self.root)
            if path.stat().st_size and ".git" not in name.parts:
                depth = 2 if name.parts[0].startswith(".") else 1
                unknown.setdefault("/".join(name.parts[:depth]), []).append(name.as_posix())
        self.left += [
            names[0] if len(names) == 1 else f"{folder}/ ({len(names):,} files)"
            for folder, names in unknown.items()
        ]

    def json_lines(self, path: Path) -> list[tuple[str, Row]]:
        """Each object with its place. A broken line is a failure, and costs no other line."""
        rows = []
        for number, line in enumerate((self.text_of(path) or "").split("\n"), 1):
            place = f"{path}, line {number}"
            if line.strip() and (row := self._object(place, line)) is not None:
                rows.append((place, row))
        return rows

    def json_file(self, path: Path) -> list[tuple[str, Row]]:
        text = self.text_of(path)
        row = None if text is None else self._object(str(path), text)
        return [] if row is None else [(str(path), row)]

    def table(self, path: Path, name: str, *, optional: bool = False) -> list[tuple[str, Row]]:
        with self.attempt(str(path)):
            rows = read_table(path, name)
            if rows is None and not optional:
                raise InvalidInputError(f"it has no table {name}.")
            return [
                (f"{path}, row {number} of {name}", redact_json(row))
                for number, row in enumerate(rows or (), 1)
            ]
        return []

    def each(self, rows: Iterable[tuple[str, Row]], reader: Callable[[Row], Items]) -> None:
        for place, row in rows:
            with self.attempt(place):
                try:
                    self.add(
                        reader({key: value for key, value in row.items() if value is not None})
                    )
                except KeyError as error:
                    raise InvalidInputError(f"it has no {error.args[0]}.") from None

    def _object(self, place: str, text: str) -> Row | None:
        with self.attempt(place):
            try:
                value = json.loads(text)
            except (json.JSONDecodeError, RecursionError) as error:
                raise InvalidInputError(f"it is not JSON ({error}).") from None
            if not isinstance(value, dict):
                raise InvalidInputError("it is not a JSON object.")
            row: Row = redact_json(well_formed(value))
            return row
        return None


def objects(value: object) -> Iterator[Row]:
    for each in value if isinstance(value, list) else ():
        if not isinstance(each, dict):
            raise InvalidInputError(f"{str(each)[:40]!r} stands where a JSON object should.")
        yield each
