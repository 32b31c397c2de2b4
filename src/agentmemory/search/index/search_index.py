"""The searchable records of one store, held in memory as columns. Not thread-safe."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agentmemory.common.clock import to_millis
from agentmemory.search.index.arrays import Mask, Rows, with_room
from agentmemory.search.index.lexicon import Lexicon
from agentmemory.search.index.postings import Postings
from agentmemory.search.index.vectors import VectorIndex
from agentmemory.search.text import english
from agentmemory.search.text.analyzer import QUESTION_MARK
from agentmemory.store.query import GLOBAL, Query
from agentmemory.store.results import Keywords

# Row 0 holds no record and is never in scope, so it can stand for "none" in arrays of rows.
NO_ROW = 0
CAPTURED_KIND = "observation"
_TURN_TYPE = "conversation"
# A record's opening words are usually its title, and count twice.
_OPENING_TERMS = 12

_COLUMNS = {
    "seq": np.int64,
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
    "first_term": np.int64,
    "asks": np.bool_,
    "tells_time": np.bool_,
    "first_person": np.int8,
}


class SearchIndex:
    def __init__(self) -> None:
        self.size = 1
        self.postings = Postings()
        self.lexicon = Lexicon()
        self.vectors: VectorIndex | None = None
        self._columns: dict[str, NDArray[Any]] = {
            name: np.zeros(1, dtype) for name, dtype in _COLUMNS.items()
        }
        self._row_of_seq = np.zeros(1, np.int32)
        self._codes: dict[str | None, int] = {None: 0}
        self._last_turn: dict[int, int] = {}

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.size]

    def rows_of(self, seqs: Iterable[int]) -> Rows:
        """The row of each seq, or NO_ROW."""
        wanted = np.fromiter(seqs, np.intp)
        known = np.where(wanted < len(self._row_of_seq), wanted, 0)
        return self._row_of_seq[known].astype(np.intp)

    def put(self, records: Sequence[Keywords]) -> None:
        """Add records, or bring them up to date."""
        if not records:
            return
        rows = self._assign_rows([record.seq for record in records])
        fingerprints = np.array([hash(record.terms) for record in records])
        reworded = self["fingerprint"][rows] != fingerprints
        self.postings.remove(rows[reworded & self["present"][rows]].tolist())
        self["fingerprint"][rows] = fingerprints
        self["present"][rows] = True
        self._describe(rows, records)
        self["embedded"][rows[reworded]] = False
        self._add_terms(
            {int(rows[at]): records[at].terms.split() for at in np.flatnonzero(reworded).tolist()}
        )

    def remove(self, seqs: Iterable[int]) -> None:
        rows = self.rows_of(seqs)
        rows = rows[self["present"][rows]]
        for column in ("present", "embedded", "fingerprint"):
            self[column][rows] = 0
        self.postings.remove(rows.tolist())

    def use_vectors(self, model: str, dimensions: int) -> None:
        # Untouched rows cost no memory, and the room saves copying the array soon after.
        self.vectors = VectorIndex(model, dimensions, capacity=2 * self.size)
        self["embedded"][:] = False

    def put_vectors(self, seqs: Sequence[int], stored: Mapping[int, bytes]) -> None:
        """Give these records their stored vectors. The others among them have none."""
        assert self.vectors is not None
        self["embedded"][self.rows_of(seqs)] = False
        rows = self.rows_of(stored)
        self.vectors.put(rows.tolist(), list(stored.values()))
        self["embedded"][rows] = self["present"][rows]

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

    def _is_any(self, column: str, values: set[int]) -> Mask:
        matches = np.zeros(self.size, np.bool_)
        for value in values:
            matches |= self[column] == value
        return matches

    def _assign_rows(self, seqs: list[int]) -> Rows:
        rows = self.rows_of(seqs)
        new = np.flatnonzero(rows == NO_ROW)
        rows[new] = np.arange(self.size, self.size + len(new))
        self.size += len(new)
        self._columns = {name: with_room(old, self.size) for name, old in self._columns.items()}
        self._row_of_seq = with_room(self._row_of_seq, max(seqs) + 1)
        self._row_of_seq[seqs] = rows
        self["seq"][rows] = seqs
        return rows

    def _describe(self, rows: Rows, records: Sequence[Keywords]) -> None:
        codes = self._codes
        for column in ("kind", "project", "agent", "session", "type"):
            names = (getattr(record, column) for record in records)
            self[column][rows] = [codes.setdefault(name, len(codes)) for name in names]
        self["state"][rows] = [record.state for record in records]
        self["time"][rows] = [record.time for record in records]
        self["captured"][rows] = [record.kind == CAPTURED_KIND for record in records]
        for row, record in zip(rows.tolist(), records, strict=True):
            if record.kind == CAPTURED_KIND and record.type == _TURN_TYPE and record.session:
                self._append_turn(row, codes[record.session])

    def _append_turn(self, row: int, session: int) -> None:
        columns = self._columns
        if columns["turn"][row]:
            return
        columns["turn"][row] = True
        if previous := self._last_turn.get(session):
            columns["previous"][row], columns["next"][previous] = previous, row
        self._last_turn[session] = row

    def _add_terms(self, terms_by_row: Mapping[int, list[str]]) -> None:
        columns = self._columns
        for row, terms in terms_by_row.items():
            columns["length"][row] = len(terms)
            if columns["turn"][row]:
                columns["first_term"][row] = hash(terms[0])
                columns["asks"][row] = QUESTION_MARK in terms
                columns["tells_time"][row] = not english.TIME_WORDS.isdisjoint(terms)
                mentions = sum(map(english.FIRST_PERSON.__contains__, terms))
                columns["first_person"][row] = min(mentions, 100)
            else:
                terms += terms[:_OPENING_TERMS]
        self.postings.add(terms_by_row)
        self.lexicon.add(chain.from_iterable(terms_by_row.values()))
