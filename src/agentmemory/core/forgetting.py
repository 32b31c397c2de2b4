"""Removing records for good, with everything that was derived from them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from agentmemory.core.extension_points import after_forget
from agentmemory.core.jobs import job
from agentmemory.core.scrubbing import request_scrub, scrub_if_quick
from agentmemory.core.workspace import Call
from agentmemory.store.query import ALL_STATES, Query, source_tag
from agentmemory.store.reader import Reader
from agentmemory.store.record import Record
from agentmemory.store.slices import slices

# How many records are looked at together, and how many one request or one run of the job erases.
_PLANNED_TOGETHER = 500
ERASED_IN_ONE_GO = 5000
_OBSERVATION = "observation"


@dataclass(slots=True)
class Erasure:
    named: list[Record]
    # Derived records that go with them.
    derived: list[Record] = field(default_factory=list)
    # Derived records that stay, as they will be without the forgotten sources.
    trimmed: list[Record] = field(default_factory=list)


@dataclass(slots=True)
class Survey:
    """What forgetting any number of records reaches, counted by kind."""

    named: Counter[str] = field(default_factory=Counter)
    derived: Counter[str] = field(default_factory=Counter)
    trimmed: Counter[str] = field(default_factory=Counter)
    # Hiding these is not enough, since other records quote them or depend on them.
    urgent: list[int] = field(default_factory=list)
    trimmed_seqs: list[int] = field(default_factory=list)


def erase(call: Call, named: Iterable[Record]) -> Erasure:
    """Delete a few records with their versions and derivatives, in one transaction, and have
    their bytes cleared. For many, `Transaction.hide` them and call `erase_hidden`."""
    with call.write() as transaction:
        erasure = Erasure(list({(each.kind, each.id): each for each in named}.values()))
        if not erasure.named:
            return erasure
        for record in erasure.named:
            transaction.delete(record)
        cascade = _Cascade(call)
        erasure.derived = list(cascade.follow([each.id for each in erasure.named]))
        erasure.trimmed = list(cascade.trimmed.values())
        for record in erasure.derived:
            transaction.delete(record)
        gone = [*erasure.named, *erasure.derived]
        gone_ids = frozenset(each.id for each in gone)
        for record in erasure.trimmed:
            _trim(call, record, gone_ids)
        for clear in after_forget:
            clear(call.seeing_all(), gone)
        request_scrub(call)
    scrub_if_quick(call)
    return erasure


def survey(call: Call, seqs: Sequence[int], spared: Collection[str] = ()) -> Survey:
    """Work out what forgetting these records takes with it. Changes nothing, and reads only the
    other records that it reaches."""
    records, found = call.workspace.store.records, Survey()
    cascade = _Cascade(call, going=set(seqs), spared=spared)
    for start in range(0, len(seqs), _PLANNED_TOGETHER):
        part = Query(seqs=seqs[start : start + _PLANNED_TOGETHER], states=ALL_STATES)
        keys = records.keys(Record, part)
        found.named.update(key.kind for key in keys)
        found.derived.update(each.kind for each in cascade.follow([key.id for key in keys]))
        found.urgent += [
            key.seq for key in keys if key.kind != _OBSERVATION or key.id in cascade.cited
        ]
    found.trimmed.update(each.kind for each in cascade.trimmed.values())
    found.trimmed_seqs = list(cascade.trimmed)
    return found


def erase_hidden(call: Call, seqs: Iterable[int]) -> None:
    """Erase those of these records that are still hidden, a slice to a transaction."""
    for part in slices(seqs):
        erase_hidden_together(call, part)


def erase_hidden_together(call: Call, seqs: Sequence[int]) -> None:
    # What hid them waited for the disk, so after a power cut the job does this again.
    with call.write(durable=False):
        hidden = call.workspace.store.hidden
        erase(
            call, _with_evidence(hidden, hidden.find(Record, Query(seqs=seqs, states=ALL_STATES)))
        )


def trim_of_hidden(call: Call, seqs: Iterable[int]) -> None:
    """Take what came from hidden records out of these. Thousands may quote one memory, too many
    for the transaction that erases it."""
    store = call.workspace.store
    for part in slices(seqs):
        with call.write(durable=False):
            for record in store.records.find(Record, Query(seqs=part, states=ALL_STATES)):
                sources = Query(ids=record.entry().sources, states=ALL_STATES)
                forgotten = frozenset(key.id for key in store.hidden.keys(Record, sources))
                if forgotten and (rest := record.without_sources(forgotten)):
                    _trim(call, rest, forgotten)


@job(attempts=100)
def finish_forgetting(call: Call, key: str) -> timedelta | None:
    """Erase what is hidden: the rest of a large forget, or of one that was killed."""
    hidden = call.workspace.store.hidden
    seqs = hidden.waiting(ERASED_IN_ONE_GO)
    erase_hidden(call, seqs)
    if hidden.waiting(1) not in ([], seqs[:1]):
        return timedelta(0)  # Other jobs that are due go first.
    scrub_if_quick(call)
    return None


class _Cascade:
    """Finds what was derived from forgotten records, and from that in turn."""

    def __init__(self, call: Call, going: set[int] | None = None, spared: Collection[str] = ()):
        # Every agent's derived records count: the text must go wherever it was copied.
        self._records = call.workspace.store.records
        self._going = going or set()
        self._spared = spared
        # By seq, those that stay, as they will be.
        self.trimmed: dict[int, Record] = {}
        # Ids whose erasure is enough to remove or trim every record that it reached.
        self.cited: set[str] = set()

    def follow(self, ids: Sequence[str]) -> Iterator[Record]:
        """Yield the records that go with these."""
        while forgotten := frozenset(ids):
            ids = []
            dependants = Query(tags=list(map(source_tag, forgotten)), states=ALL_STATES)
            seqs = [seq for seq in self._records.seqs(Record, dependants) if seq not in self._going]
            reached = self._records.numbered(Record, Query(seqs=seqs, states=ALL_STATES))
            for seq, stored in reached.items():
                record = self.trimmed.get(seq, stored)
                if record.id in self._spared or not (cited := _sources(record) & forgotten):
                    continue
                # A summary goes with any one of its sources, but a slot loses a line for each.
                one = frozenset([min(cited)])
                self.cited |= one | (cited & _sources(record.without_sources(one)))
                if rest := self.trimmed.pop(seq, record).without_sources(forgotten):
                    self.trimmed[seq] = rest
                else:
                    self._going.add(seq)
                    ids.append(record.id)
                    yield record


def _with_evidence(hidden: Reader, records: list[Record]) -> list[Record]:
    """Add hidden records, so that each goes with an observation that it was derived from.

    A derived record that reaches `after_forget` alone counts as one the user does not want back.
    """
    cited = Query(ids=[each for record in records for each in _sources(record)], states=ALL_STATES)
    waiting = {key.id for key in hidden.keys(Record, cited) if key.kind == _OBSERVATION}
    evidence = {record.id for record in records if record.kind == _OBSERVATION}
    added = set()
    for sources in map(_sources, records):
        if sources.isdisjoint(evidence) and sources & waiting:
            added.add(min(sources & waiting))
            evidence |= added
    derived = Query(tags=list(map(source_tag, evidence)), states=ALL_STATES)
    sources_added = Query(ids=list(added), states=ALL_STATES)
    return [*records, *hidden.find(Record, sources_added), *hidden.find(Record, derived)]


def _sources(record: Record | None) -> set[str]:
    return set(record.entry().sources) if record else set()


def _trim(call: Call, record: Record, forgotten: frozenset[str]) -> None:
    """An earlier version stays if it can say which of its parts came from those sources."""
    with call.write() as transaction:
        versions = call.workspace.store.records.versions(record)
        transaction.put(record)
        transaction.drop_versions(record)
        for version in versions:
            if rest := version.record.without_sources(forgotten):
                transaction.add_version(rest, version.replaced_at, version.replaced_by)
