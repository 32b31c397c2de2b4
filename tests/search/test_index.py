from collections import Counter
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentmemory.search.index.arrays import best_positive
from agentmemory.search.index.lexicon import Lexicon
from agentmemory.search.index.postings import Postings
from agentmemory.search.index.vectors import StoredVectors, VectorIndex, pack
from agentmemory.search.text.analyzer import Analyzer
from agentmemory.search.text.passages import PASSAGE_LENGTH, best_passage

TERMS = list("abcde")
analyzer = Analyzer()


@given(st.lists(st.dictionaries(st.integers(1, 12), st.lists(st.sampled_from(TERMS)))))
def test_postings_agree_with_a_plain_count_after_any_edits(batches):
    postings, truth = Postings(), {}
    for batch in batches:
        postings.remove(list(batch))
        postings.add(batch)
        truth |= batch
    scope = np.arange(13) % 4 != 0
    found = postings.lookup(TERMS, scope)
    counted = {
        (term, row): count
        for term, (rows, counts) in found.items()
        for row, count in zip(rows, counts, strict=True)
    }
    assert counted == Counter((term, row) for row in truth if scope[row] for term in truth[row])


@pytest.mark.parametrize("most_kept", [7, 12_000])
def test_sign_bits_keep_the_nearest_vectors_of_a_large_scope(most_kept):
    chance = np.random.default_rng(0)
    vectors = chance.normal(size=(12_000, 100)).astype(np.float32)
    query = chance.normal(size=100).astype(np.float32)
    near = np.arange(7, 12_000, 1200)
    vectors[near] += 0.8 * query
    packed = dict(enumerate(map(pack, vectors)))
    source = SimpleNamespace(read=lambda model, seqs: {seq: packed[seq] for seq in seqs})
    index = VectorIndex(StoredVectors(source, "test", 100, most_kept))
    index.put(np.arange(12_000), packed)
    everything, sixth = np.ones(12_000, bool), np.arange(12_000) % 6 == 1
    wide, narrow = index.nearest(query / np.linalg.norm(query), [(everything, 50), (sixth, 10)])
    assert set(wide) > set(narrow) == set(near)


@given(st.lists(st.integers(0, 9), min_size=1, max_size=40), st.integers(1, 60), st.integers(1, 99))
def test_the_sampled_cut_never_loses_a_best_row(pattern, repeats, count):
    scores = np.array(pattern * repeats)
    ordered = sorted(np.flatnonzero(scores), key=lambda row: (-scores[row], -row))
    assert sorted(best_positive(scores, count)) == sorted(ordered[:count])


def test_the_passage_with_the_rarest_words_wins():
    filler = "Nothing of note happened in this part of the log. " * 12
    text = f"{filler}The test ran. {filler}The test hit a deadlock. {filler}"
    passage = best_passage(text, {"test": 0.5, "deadlock": 5}, analyzer)
    assert "The test hit a deadlock." in passage
    assert passage[0] == passage[-1] == "…"


@given(st.text("ab .\n数", max_size=700), st.integers(1, 9))
def test_a_passage_is_short_and_never_empty(text, repeats):
    passage = best_passage(text * repeats, {"a": 1, "数": 2}, analyzer)
    assert len(passage) <= PASSAGE_LENGTH + 2
    assert bool(passage) == bool(text.strip())


@pytest.mark.parametrize("batch", [1, 1000], ids=["word by word", "in bulk"])
def test_the_lexicon_finds_longer_forms_however_it_was_filled(batch):
    words = ["".join(letters) for letters in product("tham", repeat=5)][::-1]
    lexicon = Lexicon()
    for start in range(0, len(words), batch):
        lexicon.add([*words[start : start + batch], "math2"])
    assert lexicon.longer_forms("math") == ["matha", "mathh", "mathm", "matht"]
