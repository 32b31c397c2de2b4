import json
from pathlib import Path

import click

from agentmemory.cli.common import project_option, section
from agentmemory.cli.remote import Output, Remark, Remote, remote_command


def _cases(_context: object, _argument: object, file: Path | None) -> list[object] | None:
    if file is None:
        return None
    data = file.read_bytes()
    try:
        text = data.decode(json.detect_encoding(data)).strip()
        if text.startswith("["):
            return list(json.loads(text))
        return [json.loads(line) for line in text.replace("\r", "\n").split("\n") if line.strip()]
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"{file} is neither JSON nor JSON Lines: {error}.") from None


@section("More")
@click.command("benchmark")
@click.argument(
    "cases",
    required=False,
    metavar="[FILE]",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    callback=_cases,
)
@click.option("--sample", default=50, show_default=True, help="How many memories, with no FILE.")
@project_option
@remote_command
def command(remote: Remote, **fields: object) -> Output:
    """Measure how well search finds your own memories.

    FILE holds a case on each line, as {"query": "...", "expect": "..."}. `expect` is the right
    record's id, or a piece of its text.
    """
    reply = remote.call("POST /benchmark", **fields)
    yield f"Cases: {reply['cases']}"
    for depth, share in reply["recall"].items():
        yield f"Found in the first {depth}: {share:.1%}"
    yield f"Mean reciprocal rank: {reply['mrr']:.3f}"
    yield f"Median search: {reply['medianMs']} ms"
    for case in reply["misses"]:
        yield f"Missed: {case['query']} [{case['expect']}]"
    if reply["sampled"]:
        yield Remark("Each query was three of a memory's own words, an easy test. Try a FILE.")
