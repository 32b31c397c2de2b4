"""Hits and their stories as lines for a terminal. What someone said stands in quotation marks."""

from collections.abc import Sequence
from typing import Any

from agentmemory.core.budget import as_data, quoted

_LONGEST = 400


def hit_lines(hit: dict[str, Any]) -> str:
    title, passage = " ".join(hit["title"].split()), hit["passage"]
    lines = [passage] if passage.startswith(title.rstrip("…")) else [title, passage]
    label = hit["type"] if hit["kind"] == "observation" else hit["kind"]
    facts = [hit["timestamp"][:10], label, hit["obsId"]]
    if author := hit.get("author"):
        facts.append(f"by {author}")
    if repeats := hit.get("repeats"):
        facts.append(f"{repeats} more like it")
    if stale := hit.get("stale"):
        facts.append(f"possibly stale since {stale['since'][:10]}")
    lines.append(", ".join(facts))
    if reached := hit.get("reached"):
        lines.append(f"Reached through {quoted(reached['via'], _LONGEST)}, hop {reached['hop']}")
    lines += story_lines(hit.get("story", {}))
    if explain := hit.get("explain"):
        shares = [f"{name} {share:.0%}" for name, share in explain["signals"].items()]
        shares += [f"{name} ×{factor}" for name, factor in explain.get("factors", {}).items()]
        lines.append(f"score {hit['score']:.2f}: {', '.join(shares)}")
    return "\n  ".join(lines)


def story_lines(story: dict[str, Any]) -> list[str]:
    def said(name: str) -> list[str]:
        texts = story.get(name, [])
        return [quoted(text, _LONGEST) for text in ([texts] if isinstance(texts, str) else texts)]

    since = story.get("editedSince")
    if isinstance(since, dict):
        since = f"{_some(since['files'], since.get('moreFiles'))}, last on {since['last']}"
    topics = {
        "Asked before": _some(said("askedBefore")),
        "Asked": _some(said("asked")),
        "Then": _some(said("then")),
        "Last asked": _some(said("lastAsked")),
        "Edited": _some(story.get("edited", ()), story.get("moreEdited")),
        "Committed": _some(said("commits"), story.get("moreCommits")),
        "Next commit": _some(said("nextCommit")),
        "Last check": story.get("check"),
        "The agent said": _some(said("agentSaid")),
        "Edited since": since,
    }
    return [f"{name}: {' '.join(as_data(text).split())}" for name, text in topics.items() if text]


def _some(names: Sequence[str], more: int | None = None) -> str:
    return ", ".join(names) + (f" and {more} more" if more else "")
