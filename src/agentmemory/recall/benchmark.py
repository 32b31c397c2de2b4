"""Measures how well search finds what this store holds. It changes nothing."""

import random
import re
import statistics
import time

from pydantic import Field

from agentmemory.common.errors import NotFoundError
from agentmemory.core.inputs import Name, ProjectInput, QueryText
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory
from agentmemory.search.service import Hit, find
from agentmemory.search.text.english import STOP_WORDS
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import Model

_MOST_CASES = 500
_DEPTHS = (1, 3, 5, 10)
_WORDS_ASKED = 3
# Chinese and Japanese have no spaces, so a few characters count as a word.
_WORD = re.compile(r"[ぁ-ヿ一-鿿]{2,3}|[^\Wぁ-ヿ一-鿿]{2,40}")


class Case(Model):
    query: QueryText
    expect: Name = Field(description="The right record's id, or a piece of its text.")

    def is_answered_by(self, hit: Hit) -> bool:
        text = f"{hit.document.title}\n{hit.document.text}"
        return hit.record.id == self.expect or self.expect.casefold() in text.casefold()


class BenchmarkInput(ProjectInput):
    cases: list[Case] | None = Field(
        None,
        min_length=1,
        max_length=_MOST_CASES,
        description="Default: three words from each of a sample of memories.",
    )
    sample: int = Field(50, ge=1, le=_MOST_CASES, description="How many memories, without cases.")


@operation("POST /benchmark", effect="read")
def benchmark(call: Call, request: BenchmarkInput) -> Body:
    """Run questions through search, and report how often and how high the right record comes."""
    scope = Query(project=request.project, states=SEARCHABLE)
    cases = request.cases or _sampled_cases(call, scope, request.sample)
    if not cases:
        raise NotFoundError("There are no memories to ask about. Save some, or give cases.")
    ranks, times = [], []
    for case in cases:
        start = time.perf_counter()
        hits = find(call, case.query, scope, limit=_DEPTHS[-1])
        times.append(1000 * (time.perf_counter() - start))
        ranks.append(next((n for n, hit in enumerate(hits, 1) if case.is_answered_by(hit)), 0))
    return ok(
        cases=len(cases),
        sampled=request.cases is None,
        recall={str(k): round(sum(0 < r <= k for r in ranks) / len(ranks), 3) for k in _DEPTHS},
        mrr=round(sum(1 / rank for rank in ranks if rank) / len(ranks), 3),
        medianMs=round(statistics.median(times), 1),
        misses=[case for case, rank in zip(cases, ranks, strict=True) if not rank],
    )


def _sampled_cases(call: Call, scope: Query, size: int) -> list[Case]:
    """The same store gives the same cases, so that two settings can be compared."""
    chance = random.Random(0)
    seqs = sorted(call.records.seqs(Memory, scope))
    drawn = Query(seqs=chance.sample(seqs, min(size, len(seqs))), states=SEARCHABLE, order="stored")
    cases = []
    for memory in call.records.find(Memory, drawn):
        words = sorted(set(_WORD.findall(memory.content[:2000].casefold())) - STOP_WORDS)
        if words:
            asked = chance.sample(words, min(_WORDS_ASKED, len(words)))
            cases.append(Case(query=" ".join(asked), expect=memory.id))
    return cases
