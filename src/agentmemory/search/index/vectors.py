"""Vectors in memory: one byte a dimension for scoring, and one bit for narrowing the field."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agentmemory.search.index.arrays import Mask, Rows, Scores, best, best_positive, with_room

# For each row wanted, this many are compared in full. Sign bits choose them from the rest.
_COMPARED_IN_FULL = 4
_CENTRE_SAMPLE = 200
# Pulls the centre of a small scope towards zero, where a mean would erase the records themselves.
_CENTRE_DOUBT = 30


def pack(vector: Scores) -> bytes:
    """The stored form: signed bytes, scaled to use their range. Only the direction matters."""
    return bytes(np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8))


class VectorIndex:
    def __init__(self, model: str, dimensions: int, capacity: int = 0) -> None:
        self.model = model
        self._values = np.zeros((capacity, dimensions), np.int8)
        self._scales = np.zeros(capacity, np.float32)
        # One array for each 64 dimensions: popcount is fastest along contiguous memory.
        self._signs = [np.zeros(capacity, np.uint64) for _ in range(-(-dimensions // 64))]

    def put(self, rows: Sequence[int], packed: Sequence[bytes]) -> None:
        if not rows:
            return
        size = max(rows) + 1
        self._values, self._scales = with_room(self._values, size), with_room(self._scales, size)
        self._signs = [with_room(word, size) for word in self._signs]
        values = np.frombuffer(b"".join(packed), np.int8).reshape(len(rows), -1)
        places = np.array(rows)
        self._values[places] = values
        self._scales[places] = 1 / np.linalg.norm(values.astype(np.float32), axis=1)
        for word, signs in zip(self._signs, self._sign_words(values > 0).T, strict=True):
            word[places] = signs

    def nearest(self, query: Scores, parts: Sequence[tuple[Mask, int]]) -> list[Rows]:
        """For each set of rows, that many of them that are nearest to the query."""
        agreement, found = None, []
        for part, count in parts:
            if np.count_nonzero(part) <= _COMPARED_IN_FULL * count:
                rows = np.flatnonzero(part)
            else:
                if agreement is None:
                    agreement = self._signs_in_common(query, len(part))
                rows = best_positive(agreement * part, _COMPARED_IN_FULL * count)
            cosines = self._values[rows].astype(np.float32) @ query * self._scales[rows]
            found.append(best(rows, cosines, count))
        return found

    def compare(self, query: Scores, rows: Rows, scope: Rows) -> tuple[Scores, Scores]:
        """Return the rows' cosines with the query: plain, and seen from the scope's centre.

        What all records of a project have in common says nothing about which one is meant.
        """
        sample = scope[:: -(-len(scope) // _CENTRE_SAMPLE)]
        centre = self._scales[sample] @ self._values[sample].astype(np.float32)
        centre *= len(scope) / (len(scope) + _CENTRE_DOUBT) / len(sample)
        values, scales = self._values[rows].astype(np.float32), self._scales[rows]
        cosines, to_centre = values @ query * scales, values @ centre * scales
        square, query_to_centre = centre @ centre, query @ centre
        lengths = (1 - 2 * to_centre + square) * (1 - 2 * query_to_centre + square)
        centred = (cosines - to_centre - query_to_centre + square) / np.sqrt(lengths.clip(1e-9))
        return cosines, centred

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

    def _sign_words(self, bits: Mask) -> NDArray[np.uint64]:
        padded = np.zeros((len(bits), 64 * len(self._signs)), np.bool_)
        padded[:, : bits.shape[1]] = bits
        return np.packbits(padded, axis=1).view(np.uint64)
