"""MemKraft's debug sessions and incidents. Both are investigations here."""

import re
from datetime import datetime

from agentmemory.transfer.foreign.memkraft.document import Document, items, label, when
from agentmemory.transfer.foreign.memkraft.pages import whole_page
from agentmemory.transfer.foreign.peer_store import Items, PeerStore, as_list
from agentmemory.work.investigations.records import Evidence, Hypothesis, Investigation

_PLACEHOLDER = re.compile(r"^\((?:Hypotheses will be|Evidence will be|Pending)[^)\n]*\)$", re.M)
_HYPOTHESIS = re.compile(r"^### (H\d+): ", re.MULTILINE)
_DETAIL = re.compile(
    r"^[-*+] (?:\*\*(Status|Rejected reason|Created):\*\*|(Initial evidence):)", re.MULTILINE
)
_ADVICE = re.compile(r"^> ⚠️ \*\*\d+ hypotheses rejected.*$", re.MULTILINE)
_VERDICT = re.compile(r"(REJECTED|CONFIRMED)(?: \((.*)\))?")
_EVIDENCE = re.compile(
    r"^[-*+] (?:\*\*|⏳ )([\d :-]+)\*\* \| \[(\w*)\] \S+ (supports|contradicts|neutral): ", re.M
)
_CLAIM = re.compile(r"(?:\[(testing|rejected|confirmed)(?: @ ([^\]]*))?\] )?(.*)", re.DOTALL)


def debug_session(store: PeerStore, page: Document) -> Items:
    sections = page.sections("Observation", "Hypotheses", "Evidence Log", "Conclusion", "Timeline")
    sections = {name: _PLACEHOLDER.sub("", text).strip() for name, text in sections.items()}
    symptom = sections["Observation"] or label(sections[""], "Description")
    if not symptom:
        yield from whole_page("bug", page)
        return
    started = when(label(sections[""], "Started")) or page.time()
    lead, *parts = _HYPOTHESIS.split(_ADVICE.sub("", sections["Hypotheses"]))
    hypotheses, evidence = [], _remarks([lead], started)
    for number, block in zip(parts[::2], parts[1::2], strict=True):
        hypothesis, first_evidence = _hypothesis(number, block, started)
        hypotheses.append(hypothesis)
        evidence += _remarks([first_evidence], hypothesis.created_at, number)
    lead, *parts = _EVIDENCE.split(sections["Evidence Log"])
    evidence += _remarks([lead], started)
    for time, number, result, text in zip(*(parts[n::4] for n in range(4)), strict=True):
        fields = {"text": text.strip(), "result": result, "hypothesis_id": number or None}
        evidence.append(Evidence(**fields, created_at=when(time) or started))
    conclusion = sections["Conclusion"]
    resolution = conclusion.rpartition("**Resolution:**")[2].strip()
    is_over = page.status == "conclude"
    ended = when(label(conclusion, "Resolved"))
    times = [
        *(started, ended),
        *(each.decided_at or each.created_at for each in hypotheses),
        *(each.created_at for each in evidence),
    ]
    last = max(filter(None, times))
    yield Investigation(
        id=store.id("dbg", page.name),
        symptom=symptom,
        status="resolved" if is_over else "open",
        hypotheses=hypotheses,
        evidence=evidence,
        resolution=resolution or None,
        created_at=started,
        updated_at=last,
        ended_at=last if is_over else None,
    )


def incident(store: PeerStore, page: Document) -> Items:
    sections = page.sections("Symptoms", "Evidence", "Hypotheses", "Resolution", "Related")
    if not page.title:
        return
    detected = page.time("detected_at")
    hypotheses = []
    for number, line in enumerate(items(sections["Hypotheses"]), 1):
        status, decided, text = _CLAIM.findall(line)[0]
        fields = {"id": f"H{number}", "text": text, "status": status or "testing"}
        hypotheses.append(Hypothesis(**fields, created_at=detected, decided_at=when(decided)))
    severity, is_over = page.fields.get("severity"), page.status == "resolved"
    related = [f"Related {each}" for each in items(sections["Related"])]
    yield Investigation(
        id=store.id("dbg", page.name),
        symptom="\n".join([page.title, *items(sections["Symptoms"])]),
        status="resolved" if is_over else "open",
        tags=[
            "incident",
            *([f"severity:{severity}"] if severity else []),
            *as_list(page.fields.get("affected")),
            *page.tags,
        ],
        hypotheses=hypotheses,
        evidence=_remarks([sections[""], *items(sections["Evidence"]), *related], detected),
        resolution=sections["Resolution"] or None,
        created_at=detected,
        updated_at=page.time("recorded_at", "detected_at"),
        ended_at=page.time("resolved_at", "recorded_at") if is_over else None,
    )


def _hypothesis(number: str, block: str, started: datetime) -> tuple[Hypothesis, str]:
    """The hypothesis, and any evidence that was given with it."""
    text, *parts = _DETAIL.split(block)
    details = {
        bold or plain: value.strip()
        for bold, plain, value in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    }
    verdict = _VERDICT.search(details.get("Status", ""))
    created, _, remark = details.get("Created", "").partition("\n")
    hypothesis = Hypothesis.model_validate(
        {
            "id": number,
            "text": text.strip(),
            "status": verdict[1].lower() if verdict else "testing",
            "reason": details.get("Rejected reason"),
            "created_at": when(created) or started,
            "decided_at": verdict and when(verdict[2]),
        }
    )
    return hypothesis, f"{details.get('Initial evidence', '')}\n{remark}"


def _remarks(texts: list[str], time: datetime, hypothesis: str | None = None) -> list[Evidence]:
    return [
        Evidence(text=text.strip(), result="neutral", hypothesis_id=hypothesis, created_at=time)
        for text in texts
        if text.strip()
    ]
