"""Vectors: one bit a dimension in memory for narrowing the field, and one byte for scoring."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from agentmemory.search.index.arrays import Mask, Rows, Scores, best, best_positive, with_room

# For each row wanted, this many are compared in full. Sign bits choose them from the rest.
_COMPARED_IN_FULL = 4
# Where whole vectors come from the database, more are chosen by their signs and fewer are read.
_WEIGHED, _READ = 6, 2
_CENTRE_SAMPLE = 200
# Pulls the centre of a small scope towards zero, where a mean would erase the records themselves.
_CENTRE_DOUBT = 30


def pack(vector: Scores) -> bytes:
    """The stored form: signed bytes, scaled to use their range. Only the direction matters."""
    return bytes(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8))


class VectorSource(Protocol):
    def read(self, model: str, seqs: Sequence[int]) -> dict[int, bytes]: ...


@dataclass(frozen=True, slots=True)
class StoredVectors:
    """One model's vectors in the store, and how many an index may keep whole."""

    source: VectorSource
    model: str
    dimensions: int
    most_kept: int

    @property
    def least_bytes(self) -> int:
        """What a row takes in memory when its whole vector is not kept."""
        return self.dimensions // 8 + 12

    def read(self, seqs: Sequence[int]) -> dict[int, bytes]:
        return self.source.read(self.model, seqs)


class VectorIndex:
    """Whole vectors are most of an index's size, and a search compares a few hundred of them.
    So a row's is kept only until another row needs its slot, and then read again when wanted."""

    def __init__(self, stored: StoredVectors) -> None:
        self.stored = stored
        self._seqs = np.zeros(0, np.int64)
        self._scales = np.zeros(0, np.float32)
        # One array for each 64 dimensions: popcount is fastest along contiguous memory.
        self._signs = [np.zeros(0, np.uint64) for _ in range(-(-stored.dimensions // 64))]
        self._slots = max(stored.most_kept, 1)
        self._kept = np.zeros((0, stored.dimensions), np.int8)
        self._kept_rows = np.zeros(0, np.intp)
        # The last search's sample of rows, and the sum of their vectors.
        self._sample: Rows = np.zeros(0, np.intp)
        self._sum: Scores = np.zeros(0, np.float32)

    @property
    def nbytes(self) -> int:
        kept = self._kept.nbytes + self._kept_rows.nbytes
        return kept + self._seqs.nbytes + self._scales.nbytes + sum(w.nbytes for w in self._signs)

    def put(self, rows: Rows, packed: Mapping[int, bytes]) -> None:
        """Take these vectors, by seq, for these rows."""
        if not packed:
            return
        size, self._sample = int(rows.max()) + 1, self._sample[:0]
        self._seqs, self._scales = with_room(self._seqs, size), with_room(self._scales, size)
        self._signs = [with_room(word, size) for word in self._signs]
        values = np.frombuffer(b"".join(packed.values()), np.int8).reshape(len(rows), -1)
        self._seqs[rows] = list(packed)
        self._scales[rows] = 1 / np.linalg.norm(values.astype(np.float32), axis=1)
        for word, signs in zip(self._signs, self._sign_words(values > 0).T, strict=True):
            word[rows] = signs
        self._keep(rows, values)

    def keep_only(self, rows: Rows) -> None:
        """Free all other rows, and number these from 0."""
        rows, self._sample = rows[rows < len(self._seqs)], self._sample[:0]
        self._seqs, self._scales = self._seqs[rows], self._scales[rows]
        self._signs = [word[rows] for word in self._signs]
        slots = np.flatnonzero(np.isin(self._kept_rows, rows[1:]))
        values, new_rows = self._kept[slots], rows.searchsorted(self._kept_rows[slots])
        self._kept, self._kept_rows = self._kept[:0].copy(), self._kept_rows[:0].copy()
        self._keep(new_rows, values)

    def read_ahead(self, rows: Rows) -> None:
        """Have these rows' whole vectors at hand, while the query's is still being made."""
        self._make_slots(len(self._seqs))
        self._whole(rows[self._kept_rows[rows % self._slots] != rows])

    def nearest(self, query: Scores, parts: Sequence[tuple[Mask, int]]) -> list[Rows]:
        """For each set of rows, that many of them that are nearest to the query."""
        agreement, found = None, []
        for part, count in parts:
            if np.count_nonzero(part) <= _COMPARED_IN_FULL * count:
                rows = np.flatnonzero(part)
            else:
                if agreement is None:
                    agreement = self._signs_in_common(query, len(part))
                if len(self._seqs) <= self._slots:
                    rows = best_positive(agreement * part, _COMPARED_IN_FULL * count)
                else:
                    rows = best_positive(agreement * part, _WEIGHED * count)
                    rows = best(rows, self._weighed_signs(query, rows), _READ * count)
            cosines = self._whole(rows) @ query * self._scales[rows]
            found.append(best(rows, cosines, count))
        return found

    def compare(self, query: Scores, rows: Rows, scope: Rows) -> tuple[Scores, Scores]:
        """Return the rows' cosines with the query: plain, and seen from the scope's centre.

        What all records of a project have in common says nothing about which one is meant.
        """
        sample = scope[:: -(-len(scope) // _CENTRE_SAMPLE)]
        if not np.array_equal(sample, self._sample):
            self._sample, self._sum = sample.copy(), self._scales[sample] @ self._whole(sample)
        centre = self._sum * (len(scope) / (len(scope) + _CENTRE_DOUBT) / len(sample))
        values, scales = self._whole(rows), self._scales[rows]
        cosines, to_centre = values @ query * scales, values @ centre * scales
        square, query_to_centre = centre @ centre, query @ centre
        lengths = (1 - 2 * to_centre + square) * (1 - 2 * query_to_centre + square)
        centred = (cosines - to_centre - query_to_centre + square) / np.sqrt(lengths.clip(1e-9))
        return cosines, centred

    def _whole(self, rows: Rows) -> NDArray[np.float32]:
        self._make_slots(len(self._seqs))
        slots = rows % self._slots
        values = self._kept[slots]
        missing = np.flatnonzero(self._kept_rows[slots] != rows)
        if len(missing):
            seqs = self._seqs[rows[missing]].tolist()
            # One that was forgotten a moment ago is close to nothing.
            read, gone = self.stored.read(seqs), bytes(self.stored.dimensions)
            joined = b"".join(map(read.get, seqs, repeat(gone)))
            values[missing] = np.frombuffer(joined, np.int8).reshape(len(seqs), -1)
            self._keep(rows[missing], values[missing])
        return values.astype(np.float32)

    def _keep(self, rows: Rows, values: NDArray[np.int8]) -> None:
        self._make_slots(len(self._seqs))
        # Of rows that want one slot, numpy does not say whose value an assignment leaves.
        slots, first = np.unique(rows % self._slots, return_index=True)
        self._kept[slots], self._kept_rows[slots] = values[first], rows[first]

    def _make_slots(self, size: int) -> None:
        if len(self._kept) < (size := min(size, self._slots)):
            self._kept = with_room(self._kept, size)
            self._kept_rows = with_room(self._kept_rows, size)

    def _signs_in_common(self, query: Scores, size: int) -> NDArray[np.uint16]:
        # The query's weakest dimensions have signs that are mostly noise.
        telling = np.abs(query) >= np.sort(np.abs(query))[len(query) // 3]
        signs, masks = self._sign_words(np.stack([query > 0, telling]))
        agreement = np.full(size, len(query) + 1, np.uint16)
        size = min(size, len(self._scales))
        differing, counts = np.empty(size, np.uint64), np.empty(size, np.uint8)
        for word, sign, mask in zip(self._signs, signs, masks, strict=True):
            np.bitwise_xor(word[:size], sign, out=differing)
            differing &= mask
            agreement[:size] -= np.bitwise_count(differing, out=counts)
        return agreement

    def _weighed_signs(self, query: Scores, rows: Rows) -> Scores:
        """Closer to the cosine than a count of equal signs, as the query keeps its values."""
        words = np.stack([word[rows] for word in self._signs], axis=1)
        signs = np.unpackbits(words.view(np.uint8), axis=1, count=len(query))
        return signs.astype(np.float32) @ query

    def _sign_words(self, bits: Mask) -> NDArray[np.uint64]:
        padded = np.zeros((len(bits), 64 * len(self._signs)), np.bool_)
        padded[:, : bits.shape[1]] = bits
        return np.packbits(padded, axis=1).view(np.uint64)
