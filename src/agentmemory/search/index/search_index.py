"""The searchable records of one store, held in memory as columns. Not thread-safe."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agentmemory.common.clock import to_millis
from agentmemory.search.index.arrays import NO_ROW, Mask, Rows, with_room
from agentmemory.search.index.lexicon import Lexicon
from agentmemory.search.index.postings import Postings
from agentmemory.search.index.vectors import StoredVectors, VectorIndex
from agentmemory.search.text import english
from agentmemory.search.text.analyzer import QUESTION_MARK
from agentmemory.store.query import GLOBAL, Query
from agentmemory.store.results import Keywords

CAPTURED_KIND = "observation"
TURN_TYPE = "conversation"
# A record's opening words are usually its title, and count twice.
_OPENING_TERMS = 12

_COLUMNS = {
    "seq": np.int64,
    # The rows in the order of their seqs, for finding one.
    "by_seq": np.intp,
    "present": np.bool_,
    "embedded": np.bool_,
    "kind": np.int32,
    "project": np.int32,
    "agent": np.int32,
    "session": np.int32,
    "type": np.int32,
    "state": np.int8,
    "time": np.int64,
    "length": np.float32,
    "fingerprint": np.int64,
    "captured": np.bool_,
    # The rest describe turns of a conversation.
    "turn": np.bool_,
    "previous": np.int32,
    "next": np.int32,
    "first_term": np.int32,
    "asks": np.bool_,
    "tells_time": np.bool_,
    "first_person": np.int8,
}
_NAMED_COLUMNS = ("kind", "project", "agent", "session", "type")
_ROW_BYTES = sum(np.dtype(each).itemsize for each in _COLUMNS.values())
_POSTING_BYTES, _NAME_BYTES, _EMPTY_BYTES = 3, 200, 4000


class SearchIndex:
    def __init__(self) -> None:
        self.size = 1
        self.postings = Postings()
        self.lexicon = Lexicon()
        self.vectors: VectorIndex | None = None
        self._columns: dict[str, NDArray[Any]] = {
            name: np.zeros(1, dtype) for name, dtype in _COLUMNS.items()
        }
        # Rows that were removed or reworded, and whose memory `compact` would free.
        self.waste = 0
        self._codes: dict[str | None, int] = {None: 0}
        self._last_turn: dict[int, int] = {}

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.size]

    def rows_of(self, seqs: Iterable[int]) -> Rows:
        """The row of each seq, or NO_ROW."""
        wanted, order = np.fromiter(seqs, np.int64), self["by_seq"]
        rows = order[self["seq"].searchsorted(wanted, sorter=order) % self.size]
        return np.where(self["seq"][rows] == wanted, rows, NO_ROW)

    @property
    def nbytes(self) -> int:
        names = len(self._codes) + len(self._last_turn)
        own = _EMPTY_BYTES + _ROW_BYTES * len(self._columns["seq"]) + _NAME_BYTES * names
        parts = (self.postings, self.lexicon, self.vectors)
        return own + sum(part.nbytes for part in parts if part)

    @staticmethod
    def least_bytes(sample: Sequence[Keywords]) -> int:
        """What a record like these takes, without its vector and the words that it brings."""
        terms = sum(len(set(record.terms.split())) for record in sample)
        return _ROW_BYTES + _POSTING_BYTES * terms // max(len(sample), 1)

    def put(self, records: Sequence[Keywords]) -> None:
        """Add records, or bring them up to date."""
        if not records:
            return
        rows = self._assign_rows([record.seq for record in records])
        fingerprints = np.array([hash(record.terms) for record in records])
        reworded = self["fingerprint"][rows] != fingerprints
        outdated = rows[reworded & self["present"][rows]]
        self.postings.remove(outdated.tolist())
        self.waste += len(outdated)
        self["fingerprint"][rows] = fingerprints
        self["present"][rows] = True
        self._describe(rows, records)
        for row, record in zip(rows.tolist(), records, strict=True):
            if _is_turn(record):
                self._append_turn(row, self._codes[record.session])
        self["embedded"][rows[reworded]] = False
        terms_by_row = self._measured(
            {int(rows[at]): records[at].terms.split() for at in np.flatnonzero(reworded).tolist()}
        )
        self.postings.add(terms_by_row)
        self.lexicon.add(chain.from_iterable(terms_by_row.values()))

    @contextmanager
    def with_guests(self, records: Sequence[Keywords]) -> Iterator[None]:
        """Hold more records for one search. Turns among them have no neighbours."""
        held = self["present"][self.rows_of(record.seq for record in records)].tolist()
        guests = [record for record, is_held in zip(records, held, strict=True) if not is_held]
        if not guests:
            yield
            return
        size = self.size
        try:
            rows = self._new_rows([record.seq for record in guests])
            self["present"][rows] = True
            self["fingerprint"][rows] = [hash(record.terms) for record in guests]
            self["turn"][rows] = list(map(_is_turn, guests))
            self._describe(rows, guests)
            self._read_vectors(rows)
            terms = (record.terms.split() for record in guests)
            terms_by_row = self._measured(dict(zip(rows.tolist(), terms, strict=True)))
            with self.postings.with_added(terms_by_row):
                yield
        finally:
            for column in self._columns.values():
                column[size : self.size] = 0
            self.size = size

    def remove(self, seqs: Iterable[int]) -> None:
        rows = self.rows_of(seqs)
        rows = rows[self["present"][rows]]
        for column in ("present", "embedded", "fingerprint"):
            self[column][rows] = 0
        self.postings.remove(rows.tolist())
        self.waste += len(rows)

    def compact(self) -> None:
        """Free the rows that are not present, with their vectors, words and names."""
        kept = np.r_[NO_ROW, np.flatnonzero(self["present"])]
        new_rows = np.zeros(self.size, np.intp)
        new_rows[kept] = np.arange(len(kept))
        self.size, self.waste = len(kept), 0
        self._columns = {name: column[kept] for name, column in self._columns.items()}
        self["by_seq"][:] = np.argsort(self["seq"], kind="stable")
        for link in ("previous", "next"):
            self[link][:] = new_rows[self[link]]
        self.postings.renumber(new_rows)
        if self.vectors:
            self.vectors.keep_only(kept)
        words, self.lexicon = self.postings.known(self.lexicon.words()), Lexicon()
        self.lexicon.add(words)
        codes = np.unique(np.concatenate([self[column] for column in _NAMED_COLUMNS]))
        for column in _NAMED_COLUMNS:
            self[column][:] = codes.searchsorted(self[column])
        names = list(self._codes)
        self._codes = {names[old]: new for new, old in enumerate(codes.tolist())}
        turns = np.flatnonzero(self["turn"])
        self._last_turn = dict(zip(self["session"][turns].tolist(), turns.tolist(), strict=True))

    def use_vectors(self, stored: StoredVectors) -> None:
        self.vectors = VectorIndex(stored)
        self["embedded"][:] = False

    def load_vectors(self, seqs: Sequence[int]) -> None:
        """Give these records their stored vectors. The others among them have none."""
        rows = self.rows_of(seqs)
        self["embedded"][rows] = False
        self._read_vectors(rows[self["present"][rows]])

    def put_vectors(self, packed: Mapping[int, bytes]) -> None:
        """Take vectors that have been read already, by seq."""
        rows = self.rows_of(packed)
        held = self["present"][rows]
        self._put_vectors(rows[held], dict(compress(packed.items(), held.tolist())))

    def select(self, kinds: Sequence[str], query: Query, agents: Sequence[str] | None) -> Mask:
        """The rows that may be ranked. The store applies the same scope when hits are read."""
        scope = self["present"].copy()
        projects = None
        if query.project is not None:
            projects = [query.project, GLOBAL] if query.include_global else [query.project]
        allowed = {
            "kind": kinds or None,
            "project": projects,
            "agent": agents,
            "session": None if query.session_id is None else [query.session_id],
            "type": query.types,
        }
        for column, names in allowed.items():
            if names is not None:
                scope &= self._is_any(column, {self._codes.get(name, -1) for name in names})
        scope &= self._is_any("state", set(map(int, query.states)))
        if query.after is not None:
            scope &= self["time"] >= to_millis(query.after)
        if query.before is not None:
            scope &= self["time"] < to_millis(query.before)
        return scope

    def is_note(self, rows: Rows) -> Mask:
        """Whether each is saved knowledge, as against captured work or a session's summary."""
        is_summary = self["kind"][rows] == self._codes.get("summary", -1)
        return np.asarray(~self["captured"][rows] & ~is_summary)

    def _is_any(self, column: str, values: set[int]) -> Mask:
        matches = np.zeros(self.size, np.bool_)
        for value in values:
            matches |= self[column] == value
        return matches

    def _read_vectors(self, rows: Rows) -> None:
        if self.vectors and len(rows):
            row_of_seq = dict(zip(self["seq"][rows].tolist(), rows.tolist(), strict=True))
            packed = self.vectors.stored.read(list(row_of_seq))
            self._put_vectors(np.array([row_of_seq[seq] for seq in packed], np.intp), packed)

    def _put_vectors(self, rows: Rows, packed: Mapping[int, bytes]) -> None:
        if self.vectors:
            self.vectors.put(rows, packed)
            self["embedded"][rows] = True

    def _assign_rows(self, seqs: list[int]) -> Rows:
        rows = self.rows_of(seqs)
        new = np.flatnonzero(rows == NO_ROW)
        added, last = np.array(seqs)[new], self["seq"][self["by_seq"][-1]]
        rows[new] = self._new_rows(added.tolist())
        if (np.diff(added, prepend=last) < 0).any():
            self["by_seq"][:] = np.argsort(self["seq"], kind="stable")
        return rows

    def _new_rows(self, seqs: list[int]) -> Rows:
        rows = np.arange(self.size, self.size + len(seqs))
        self.size += len(seqs)
        self._columns = {name: with_room(old, self.size) for name, old in self._columns.items()}
        self["seq"][rows], self["by_seq"][rows] = seqs, rows
        return rows

    def _describe(self, rows: Rows, records: Sequence[Keywords]) -> None:
        codes = self._codes
        for column in _NAMED_COLUMNS:
            names = (getattr(record, column) for record in records)
            self[column][rows] = [codes.setdefault(name, len(codes)) for name in names]
        self["state"][rows] = [record.state for record in records]
        self["time"][rows] = [record.time for record in records]
        self["captured"][rows] = [record.kind == CAPTURED_KIND for record in records]

    def _append_turn(self, row: int, session: int) -> None:
        columns = self._columns
        if columns["turn"][row]:
            return
        columns["turn"][row] = True
        if previous := self._last_turn.get(session):
            columns["previous"][row], columns["next"][previous] = previous, row
        self._last_turn[session] = row

    def _measured(self, terms_by_row: dict[int, list[str]]) -> dict[int, list[str]]:
        """Fill the columns that come from the terms, and return the terms as they are counted."""
        columns = self._columns
        for row, terms in terms_by_row.items():
            columns["length"][row] = len(terms)
            if columns["turn"][row]:
                columns["first_term"][row] = term_code(terms[0])
                columns["asks"][row] = QUESTION_MARK in terms
                columns["tells_time"][row] = not english.TIME_WORDS.isdisjoint(terms)
                mentions = sum(map(english.FIRST_PERSON.__contains__, terms))
                columns["first_person"][row] = min(mentions, 100)
            else:
                terms += terms[:_OPENING_TERMS]
        return terms_by_row


def term_code(term: str) -> int:
    """What the column `first_term` holds for a term."""
    return hash(term) % 2**31


def _is_turn(record: Keywords) -> bool:
    return record.kind == CAPTURED_KIND and record.type == TURN_TYPE and bool(record.session)
