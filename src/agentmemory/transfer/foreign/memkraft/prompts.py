"""MemKraft's prompt ledger: a prompt is a live note, and each round of evaluation a decision."""

import re

from agentmemory.transfer.foreign.memkraft.document import Document, items, label, when
from agentmemory.transfer.foreign.peer_store import Items, PeerStore, as_list
from agentmemory.work.prompts.records import Prompt, PromptRound, Result, Scenario

_ROUND = re.compile(r"\[prompt-eval\] (.+) iteration (\d+) \((\d+)/(\d+) passed")
_UNCLEAR = "Open unclear points from this iteration:"
_FILLER = re.compile(
    r"^(?:Follow-up on previous iteration: |Regular empirical iteration ).*$", re.MULTILINE
)


def prompt_of(
    store: PeerStore, name: str, metadata: str, requirements: str, page: Document
) -> Prompt:
    def given(field: str) -> str | None:
        value = label(metadata, field)
        return None if value in ("(unspecified)", "(none)") else value

    musts = [f"Must: {each.removeprefix('[critical] ')}" for each in items(requirements)]
    registered = when(given("registered_at")) or page.time()
    return Prompt(
        id=store.id("prm", name),
        name=name,
        description="\n".join(filter(None, [given("description"), *musts])) or None,
        path=(given("path") or "").strip("`") or None,
        owner=given("owner"),
        tags=as_list(given("tags")),
        created_at=registered,
        updated_at=registered,
    )


def is_round(page: Document) -> bool:
    return bool(_ROUND.match(page.title))


def prompt_round(store: PeerStore, page: Document) -> Items:
    """It kept totals, and no scenario's own result. So a round has one result, for them all."""
    name, iteration, passed, total = _ROUND.findall(page.title)[0]
    sections = page.sections("What", "Why", "How", "Outcome", "Linked Incidents")
    reason, _, unclear = sections["Why"].partition(_UNCLEAR)
    how, _, patch = sections["How"].partition("- applied_patch:")
    details = dict(re.findall(r"^- (\w+): (.*)$", how, re.MULTILINE))
    metrics = {key: float(value) for key, value in re.findall(r"(\w+)=(\d+(?:\.\d+)?)", how)}
    scenarios = details.get("scenarios", "(none)").replace("(none)", "") or "the scenarios"
    failed, duration = int(total) - int(passed), metrics.get("total_duration_ms")
    result = Result(
        scenario=(f"{failed} of {scenarios}" if failed and int(passed) else scenarios)[:200],
        success=not failed,
        accuracy=metrics.get("avg_accuracy"),
        tool_uses=metrics.get("avg_tool_uses"),
        duration_ms=duration / int(total) if duration and int(total) else None,
        unclear_points=items(re.sub(r"(?m)^ +- ", "- ", unclear)),
    )
    changes = [
        _FILLER.sub("", reason).strip(),
        re.sub(r"(?m)^ {1,4}", "", patch).strip(),
        f"Models: {details['models']}" if "models" in details else "",
    ]
    time, prompt_id = page.time("decided_at"), store.id("prm", name)
    if not any(each.id == prompt_id for each in store.records):
        yield Prompt(id=prompt_id, name=name, created_at=time, updated_at=time)
    yield PromptRound(
        id=store.id("rnd", page.name),
        prompt_id=prompt_id,
        prompt_name=name,
        iteration=int(iteration),
        changes="\n".join(filter(None, changes)) or None,
        scenarios=[] if int(total) else [Scenario(name=each) for each in as_list(scenarios)],
        results=[result] if int(total) else [],
        created_at=time,
    )
