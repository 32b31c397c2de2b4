"""What an adapter makes of a hook's payload or of a transcript, in a form easy to compare."""

from agentmemory.agents.discovery import reader_for
from agentmemory.agents.transcripts.lines import TranscriptFile
from tests.support.transcripts import write_lines


def from_hook(host, name, **payload):
    """Every event that the hook sends for this payload, the caught-up ones first."""
    return [*host.catch_up(name, payload), *filter(None, [host.readers[name](payload)])]


def from_transcript(folder, lines):
    path = write_lines(folder / "transcript.jsonl", lines)
    return list(reader_for(path).read(TranscriptFile(path)))


def told(events):
    """Each event's words, or the command or name of its call with the result."""
    return [_told(event["data"] if isinstance(event, dict) else event.data) for event in events]


def _told(data):
    if "tool_name" not in data:
        return next(data[k] for k in ("prompt", "message", "last_message", "summary") if k in data)
    given = data["tool_input"] if isinstance(data["tool_input"], dict) else {}
    return given.get("command", data["tool_name"]), data.get("tool_output", data.get("error"))


def ended(output, exit_code=0):
    return {"output": output, "exit_code": exit_code}
