"""Puts a choice of files into lines, each with what speaks for it."""

from collections.abc import Iterable, Mapping

from agentmemory.advice.task.choice import Choice
from agentmemory.capture.records import Summary
from agentmemory.core.budget import as_code, quoted
from agentmemory.core.workspace import Call

_TITLE, _PATH = 90, 200
_MOST_NAMES = 3


def lines_of(call: Call, choice: Choice, summaries: Mapping[str, Summary]) -> list[str]:
    """`summaries` are by session id."""
    lines = [
        _line("Named in the prompt", choice.located),
        *(
            _line(f"{_codes(names[:_MOST_NAMES])} last seen defined in", [file])
            for file, names in choice.defining.items()
        ),
        _line("Tests of, or changed with, files in the prompt", choice.companions),
    ]
    for task, files in choice.sessions:
        if summary := summaries.get(task.session_id):
            title = quoted(summary.title, _TITLE)
            session = f"{title} ({task.ended_at:%Y-%m-%d}{call.byline(summary)}) [{summary.id}]"
            lines.append(_line(f"A similar session, {session}, changed", files))
    lines += [
        _line("Words of the prompt are in the name or past edits of", choice.matching),
        _line("Only a guess, from what recent sessions worked on", choice.guesses),
    ]
    return list(filter(None, lines))


def _line(reason: str, files: list[str]) -> str:
    return f"- {reason}: {_codes(files)}" if files else ""


def _codes(texts: Iterable[str]) -> str:
    return ", ".join(as_code(text, _PATH) for text in texts)
