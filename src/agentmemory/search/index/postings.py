"""An inverted index in numpy arrays: for each term, the rows that hold it and how often."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from agentmemory.search.index.arrays import Mask, Rows, Scores

# A posting sorts as one integer: a term's hash above, its row below. Keeping hashes in place of
# the terms saves tens of megabytes, since most terms of tool output occur only once.
_ROW_BITS = 24
_ROW_MASK = (1 << _ROW_BITS) - 1
# Merging stops here, which bounds both its pause and its working memory.
_LARGEST_SEGMENT = 600_000


def _hashes(terms: Iterable[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, terms), np.int64) & ~_ROW_MASK


class _Segment:
    def __init__(self, sorted_keys: NDArray[np.int64], counts: NDArray[np.uint8]) -> None:
        hashes = sorted_keys & ~_ROW_MASK
        starts = np.flatnonzero(np.r_[True, hashes[1:] != hashes[:-1]])
        self.hashes = hashes[starts]
        self.bounds = np.r_[starts, len(hashes)].astype(np.int32)
        self.rows = (sorted_keys & _ROW_MASK).astype(np.int32)
        self.counts = counts
        self.first_row, self.last_row = int(self.rows.min()), int(self.rows.max())

    def merged_with(self, newer: "_Segment") -> "_Segment":
        both = (self, newer)
        keys = np.concatenate([np.repeat(s.hashes, np.diff(s.bounds)) | s.rows for s in both])
        counts = np.concatenate([segment.counts for segment in both])
        order = np.argsort(keys, kind="stable")
        order = order[counts[order] > 0]
        return _Segment(keys[order], counts[order])


class Postings:
    """New rows go into a small segment, and segments of like size merge."""

    def __init__(self) -> None:
        self._segments: list[_Segment] = []

    def add(self, terms_by_row: Mapping[int, Sequence[str]]) -> None:
        hashes = _hashes(chain.from_iterable(terms_by_row.values()))
        if not len(hashes):
            return
        rows = np.repeat(list(terms_by_row), [len(terms) for terms in terms_by_row.values()])
        keys, counts = np.unique(hashes | rows, return_counts=True)
        segment = _Segment(keys, np.minimum(counts, 255).astype(np.uint8))
        while self._segments:
            older, newer = len(self._segments[-1].rows), len(segment.rows)
            if older > 4 * newer or older + newer > _LARGEST_SEGMENT:
                break
            segment = self._segments.pop().merged_with(segment)
        self._segments.append(segment)

    def remove(self, rows: Sequence[int]) -> None:
        """Zero the rows' counts. The next merge leaves them out."""
        for segment in self._segments:
            if inside := [row for row in rows if segment.first_row <= row <= segment.last_row]:
                segment.counts[np.isin(segment.rows, inside)] = 0
        self._segments = [segment for segment in self._segments if segment.counts.any()]

    def lookup(self, terms: Sequence[str], scope: Mask) -> dict[str, tuple[Rows, Scores]]:
        """Return rows and counts for those of the terms that occur in scope."""
        hashes = _hashes(terms)
        # The two ends of each term's run, which coincide in a segment that lacks the term.
        ends = np.stack([hashes, hashes + 1], axis=1)
        pieces: dict[str, list[tuple[_Segment, slice]]] = {}
        for segment in self._segments:
            runs = segment.bounds[segment.hashes.searchsorted(ends)].tolist()
            for term, (start, end) in zip(terms, runs, strict=True):
                if start < end:
                    pieces.setdefault(term, []).append((segment, slice(start, end)))
        found = {}
        for name, spans in pieces.items():
            rows = np.concatenate([segment.rows[span] for segment, span in spans], dtype=np.intp)
            counts = np.concatenate([segment.counts[span] for segment, span in spans])
            kept = scope[rows] & (counts > 0)
            if not kept.all():
                rows, counts = rows[kept], counts[kept]
            if len(rows):
                found[name] = (rows, counts.astype(np.float32))
        return found
