"""An inverted index in numpy arrays: for each term, the rows that hold it and how often."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from agentmemory.search.index.arrays import NO_ROW, Mask, Rows, Scores

# A posting sorts as one integer: a term's hash above, its row below. Keeping hashes in place of
# the terms saves tens of megabytes, since most terms of tool output occur only once.
_ROW_BITS = 24
LAST_ROW = _ROW_MASK = (1 << _ROW_BITS) - 1
# Merging stops here, which bounds both its pause and its working memory.
_LARGEST_SEGMENT = 600_000


def _hashes(terms: Iterable[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, terms), np.int64) & ~_ROW_MASK


class _Segment:
    def __init__(self, sorted_keys: NDArray[np.int64], counts: NDArray[np.uint8]) -> None:
        hashes, rows = sorted_keys & ~_ROW_MASK, sorted_keys & _ROW_MASK
        starts = np.flatnonzero(np.r_[True, hashes[1:] != hashes[:-1]])
        self.hashes = hashes[starts]
        self.bounds = np.r_[starts, len(hashes)].astype(np.int32)
        self.first_row, self.last_row = int(rows.min()), int(rows.max())
        # Counted from the first row, which nearly always takes two bytes.
        narrow = self.last_row - self.first_row < 1 << 16
        self.offsets = (rows - self.first_row).astype(np.uint16 if narrow else np.uint32)
        self.counts = counts
        self.nbytes = self.hashes.nbytes + self.bounds.nbytes + self.offsets.nbytes + counts.nbytes

    def rows(self) -> Rows:
        rows: Rows = np.add(self.offsets, self.first_row, dtype=np.intp)
        return rows

    def keys(self, rows: Rows) -> NDArray[np.int64]:
        return np.asarray(np.repeat(self.hashes, np.diff(self.bounds)) | rows)

    def merged_with(self, newer: "_Segment") -> "_Segment":
        both = (self, newer)
        keys = np.concatenate([segment.keys(segment.rows()) for segment in both])
        counts = np.concatenate([segment.counts for segment in both])
        order = np.argsort(keys, kind="stable")
        order = order[counts[order] > 0]
        return _Segment(keys[order], counts[order])


class Postings:
    """New rows go into a small segment, and segments of like size merge."""

    def __init__(self) -> None:
        self._segments: list[_Segment] = []

    @property
    def nbytes(self) -> int:
        return sum(segment.nbytes for segment in self._segments)

    def add(self, terms_by_row: Mapping[int, Sequence[str]]) -> None:
        hashes = _hashes(chain.from_iterable(terms_by_row.values()))
        if not len(hashes):
            return
        if max(terms_by_row) > LAST_ROW:
            raise OverflowError(f"A search index holds at most {LAST_ROW} rows.")
        rows = np.repeat(list(terms_by_row), [len(terms) for terms in terms_by_row.values()])
        keys, counts = np.unique(hashes | rows, return_counts=True)
        self._append(_Segment(keys, np.minimum(counts, 255).astype(np.uint8)))

    @contextmanager
    def with_added(self, terms_by_row: Mapping[int, Sequence[str]]) -> Iterator[None]:
        """Hold these rows for the length of the block only."""
        lasting, added = self._segments, Postings()
        added.add(terms_by_row)
        self._segments = lasting + added._segments
        try:
            yield
        finally:
            self._segments = lasting

    def remove(self, rows: Sequence[int]) -> None:
        """Zero the rows' counts. The next merge leaves them out."""
        if not rows:
            return
        for segment in self._segments:
            first, last = segment.first_row, segment.last_row
            if inside := [row - first for row in rows if first <= row <= last]:
                segment.counts[np.isin(segment.offsets, inside)] = 0
        self._segments = [segment for segment in self._segments if segment.counts.any()]

    def renumber(self, new_rows: Rows) -> None:
        """Move each row to its new number, in the same order, and free those sent to NO_ROW."""
        old, self._segments = self._segments[::-1], []
        while old:
            segment = old.pop()
            rows = new_rows[segment.rows()]
            kept = (rows != NO_ROW) & (segment.counts > 0)
            if kept.any():
                self._append(_Segment(segment.keys(rows)[kept], segment.counts[kept]))

    def known(self, terms: Sequence[str]) -> list[str]:
        """Those of the terms that have postings."""
        hashes, found = _hashes(terms), np.zeros(len(terms), np.bool_)
        for segment in self._segments:
            places = segment.hashes.searchsorted(hashes) % len(segment.hashes)
            found |= segment.hashes[places] == hashes
        return [terms[at] for at in np.flatnonzero(found).tolist()]

    def lookup(self, terms: Sequence[str], scope: Mask) -> dict[str, tuple[Rows, Scores]]:
        """Return rows and counts for those of the terms that occur in scope."""
        hashes = _hashes(terms)
        # The two ends of each term's run, which coincide in a segment that lacks the term.
        ends = np.stack([hashes, hashes + 1], axis=1)
        segments = self._segments
        if not segments or not terms:
            return {}
        runs = np.stack([each.bounds[each.hashes.searchsorted(ends)] for each in segments], axis=1)
        lengths = runs[:, :, 1] - runs[:, :, 0]
        spans = [
            (segment, slice(start, end))
            for its_runs in runs.tolist()
            for segment, (start, end) in zip(segments, its_runs, strict=True)
            if start < end
        ]
        if not spans:
            return {}
        # All terms at once, since most runs are too short to be worth a step of their own.
        rows = np.repeat(np.tile([each.first_row for each in segments], len(terms)), lengths.flat)
        rows += np.concatenate([segment.offsets[span] for segment, span in spans])
        counts = np.concatenate([segment.counts[span] for segment, span in spans])
        bounds = np.r_[0, lengths.sum(axis=1).cumsum()]
        if not (kept := scope[rows] & (counts > 0)).all():
            places = np.flatnonzero(kept)
            rows, counts, bounds = rows[places], counts[places], places.searchsorted(bounds)
        weights = counts.astype(np.float32)
        return {
            term: (rows[start:end], weights[start:end])
            for term, (start, end) in zip(terms, pairwise(bounds.tolist()), strict=True)
            if start < end
        }

    def _append(self, segment: _Segment) -> None:
        while self._segments:
            older, newer = len(self._segments[-1].counts), len(segment.counts)
            if older > 4 * newer or older + newer > _LARGEST_SEGMENT:
                break
            segment = self._segments.pop().merged_with(segment)
        self._segments.append(segment)
