"""What redaction misses, what it masks wrongly, and how long it takes.

python -m benchmarks.redaction cases [--detect-secrets]
python -m benchmarks.redaction sessions FOLDER... [--show] [--detect-secrets]
python -m benchmarks.redaction growth

`--detect-secrets` adds that scanner's figures, and needs `pip install detect-secrets`.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from agentmemory.agents.discovery import files_under, reader_for
from agentmemory.agents.transcripts.lines import TranscriptFile
from agentmemory.common.json_values import as_text
from agentmemory.common.redaction import SECRET, redact, redact_json
from agentmemory.common.redaction.scan import find_spans
from benchmarks.harness import machine, print_table
from benchmarks.redaction_cases import Case, cases, shows

# Repetitive text makes careless patterns quadratic.
UNITS = (
    *("plain words ", "PASSWORD=$", "a_key=", "token is ", "token,", "mysql ", "Cookie: a="),
    *("\x1b[", "<private>", "eyJaaaaaaaaaa.", "sk-", "://a:", "curl ", "bearer ", "auth=a."),
    *("-----BEGIN PRIVATE KEY-----", "--token ", 'token="', "password=a(", "password:\n"),
    *("kind: Secret\n", '"kind":"Secret",', "name: password\n", "|password", "a,password\n"),
    *("<password>", "\\n password", '", "-token ', "insert into a (password) values ("),
)
SMALL, LARGE = 20_000, 200_000


def ours(given: Any) -> Any:
    return redact_json({"tool_output": given})["tool_output"]


def scanner(given: Any) -> Any:
    """The text with whatever detect-secrets reports in it masked, under its default settings."""
    from detect_secrets.core.scan import scan_file
    from detect_secrets.settings import default_settings

    text = given if isinstance(given, str) else json.dumps(given, indent=2)
    with tempfile.TemporaryDirectory() as folder, default_settings() as settings:
        # It would otherwise ask each vendor whether a key is live.
        settings.disable_filters(
            "detect_secrets.filters.common.is_ignored_due_to_verification_policies"
        )
        path = Path(folder, "output")
        path.write_text(text, encoding="utf-8")
        found = {each.secret_value for each in scan_file(str(path))}
    for secret in found:
        text = text.replace(secret, SECRET)
    return text if found else given


def measure_cases(with_scanner: bool) -> None:
    tools: dict[str, Callable[[Any], Any]] = {"agentmemory": ours}
    if with_scanner:
        tools |= {"detect-secrets": scanner, "Both": lambda given: scanner(ours(given))}
    rows = []
    for file in ("secrets", "held_out_secrets", "ordinary", "held_out_ordinary"):
        found = list(cases(f"{file}.txt"))
        wrong = [sum(is_wrong(case, tool) for case in found) for tool in tools.values()]
        formats = len({case.name.rpartition(", ")[0] for case in found})
        rows.append((file, formats, len(found), *(f"{n} ({n / len(found):.1%})" for n in wrong)))
    print_table(("Set", "Formats", "Cases", *(f"Wrong: {name}" for name in tools)), rows)


def is_wrong(case: Case, tool: Callable[[Any], Any]) -> bool:
    return shows(case.secret, tool(case.given)) if case.secret else tool(case.given) != case.given


def events_in(folder: Path) -> Iterator[dict[str, Any]]:
    for path in files_under(folder):
        if reader := reader_for(path):
            yield from (event["data"] for event in reader.read(TranscriptFile(path)))


def measure_sessions(folders: list[Path], show: bool, with_scanner: bool) -> None:
    """Only a reader can say which masks are wrong, so `--show` prints each masked value once."""
    rows = []
    for folder in folders:
        events = list(events_in(folder))
        start = time.process_time()
        changed = [event for event in events if redact_json(event) != event]
        middle = time.process_time()
        size = sum(len(json.dumps(json.loads(json.dumps(event)))) for event in events)
        baseline = time.process_time() - middle
        values = {
            text[span.start : span.end]: text[max(0, span.start - 40) : span.end]
            for text in map(as_text, changed)
            for span in find_spans(text)
        }
        if show:
            print("\n".join(f"{folder.name}: {context[:120]!r}" for context in values.values()))
        row = [folder.name, len(events), f"{size / 1e6:.1f}", len(changed), len(values)]
        row += [
            f"{(middle - start) / len(events) * 1e6:.0f}",
            f"{(middle - start) / baseline:.1f}×",
        ]
        if with_scanner:
            sample = [as_text(event) for event in events[::20]]
            row.append(f"{sum(scanner(text) != text for text in sample)} of {len(sample)}")
        rows.append(row)
    headings = ["Sessions", "Events", "MB", "Events changed", "Distinct values", "µs an event"]
    headings += ["Against JSON out, in and out", *["detect-secrets flags"] * with_scanner]
    print_table(headings, rows)


def seconds(unit: str, size: int) -> float:
    text = unit * (size // len(unit))
    timings = []
    for _ in range(3):
        start = time.process_time()
        redact(text)
        timings.append(time.process_time() - start)
    return min(timings)


def measure_growth() -> None:
    rows = [(unit, seconds(unit, SMALL), seconds(unit, LARGE)) for unit in UNITS]
    print_table(
        ("Repeated text", "200 KB, ms", "Against 20 KB (linear is 10×)"),
        [
            (f"`{unit!r}`", f"{large * 1000:.0f}", f"{large / small:.1f}×")
            for unit, small, large in rows
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "measure", choices=("cases", "sessions", "growth"), nargs="?", default="cases"
    )
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--show", action="store_true")
    parser.add_argument("--detect-secrets", action="store_true")
    options = parser.parse_args()
    if options.measure == "cases":
        measure_cases(options.detect_secrets)
    elif options.measure == "sessions":
        measure_sessions(options.folders, options.show, options.detect_secrets)
    else:
        measure_growth()
    print(f"\n{machine()}")


if __name__ == "__main__":
    main()
