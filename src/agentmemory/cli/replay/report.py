"""What a replay found, as data and as text."""

import textwrap
from typing import Any

from agentmemory.capture.records import Observation, Session
from agentmemory.cli.common import counted, say, say_table
from agentmemory.cli.worth import what_followed
from agentmemory.common.clock import to_iso
from agentmemory.common.text import listed, one_line
from agentmemory.core.workspace import Call
from agentmemory.recall.hook.injections import Injection
from agentmemory.recall.hook.worth import KINDS, worth_of
from agentmemory.store.query import ALL_STATES, Query

_LONGEST_EXAMPLE_LINES = 12
_LONGEST_LINE = 240


def findings(call: Call, examples: int) -> dict[str, Any]:
    """The examples are the latest of each kind, whether or not they were right."""
    records = call.records
    failures = Query(types=["error"], states=ALL_STATES)
    return {
        "sessions": records.count(Session),
        "projects": sorted(group.name for group in records.groups(Session, "project")),
        "failures": records.count(Observation, failures),
        **worth_of(call, Query()),
        "examples": [
            _example(call, kind, injection)
            for kind, (moments, _, _) in KINDS.items()
            if kind != "subagent"
            for injection in records.find(Injection, Query(types=moments, limit=examples))
        ],
    }


def _example(call: Call, kind: str, injection: Injection) -> dict[str, Any]:
    answered = call.records.get(Observation, injection.observation_id or "")
    return {
        "kind": kind,
        "project": injection.project,
        "at": to_iso(injection.created_at),
        "inAnswerTo": answered and one_line(answered.user_prompt or answered.title, 160),
        "text": injection.text or "",
        "followed": injection.followed,
    }


def show(report: dict[str, Any]) -> None:
    sessions, projects = counted(report["sessions"], "session"), listed(report["projects"], 5)
    events, failures = counted(report["events"], "event"), counted(report["failures"], "failure")
    say(f"Replayed {sessions} in {projects}: {events}, {failures}.")
    if not report["count"]:
        say("Memory would have said nothing. It needs an earlier session in the same project.")
        return
    each = round(report["tokens"] / report["sessions"])
    times = counted(report["count"], "time")
    say(f"Memory would have spoken {times}, for {each:,} tokens a session.\n")
    rows = [
        (row["title"], f"{row['count']:,}", f"{row['tokens']:,}", what_followed(row))
        for row in report["kinds"]
    ]
    say_table(("What", "Times", "Tokens", "What the agent went on to do, untold"), rows)
    for example in report["examples"]:
        _show_example(example)
    say("\nThis shows what would have been said, not whether the agent would have done better.")
    say("It ran on transcripts alone, without saved memories or the embedding model.")


def _show_example(example: dict[str, Any]) -> None:
    _, title, meaning = KINDS[example["kind"]]
    say(f"\n{title}, in {example['project']} on {example['at'][:10]}")
    if example["inAnswerTo"]:
        say(f"  In answer to: {example['inAnswerTo']}")
    # The first and last lines are the wrapper.
    lines = [one_line(line, _LONGEST_LINE) for line in example["text"].splitlines()[1:-1] if line]
    say(textwrap.indent("\n".join(lines[:_LONGEST_EXAMPLE_LINES]), "  | "))
    if rest := lines[_LONGEST_EXAMPLE_LINES:]:
        say(f"  | ({counted(len(rest), 'more line')})")
    if example["followed"] is not None:
        say(f"  Afterwards, {meaning}: {'yes' if example['followed'] else 'no'}")
