"""The limits of an import: `python -m benchmarks.bare_import [--store] FOLDER`.

It reads, redacts, describes and analyses the transcripts on every core, and keeps nothing. With
`--store` it also stores the observations, but makes no summary and learns no advice.
"""

import json
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from agentmemory.agents.discovery import files_under
from agentmemory.capture.importing.batches import Batch, Reading, read_batches
from agentmemory.capture.importing.pool import collect_seldom, in_processes, usable_cores
from agentmemory.common.tool_calls.exclusions import DEFAULT_EXCLUDED_PATHS


def count_prepared(reading: Reading) -> Iterator[int]:
    batches = (part for part in read_batches(reading) if isinstance(part, Batch))
    yield sum(bool(each.observation) for batch in batches for each in batch.prepared)


def prepare_only(paths: list[Path]) -> int:
    readings = [Reading(path, DEFAULT_EXCLUDED_PATHS, language="english") for path in paths]
    sizes = [path.stat().st_size for path in paths]
    return sum(count for _, count in in_processes(count_prepared, readings, sizes, usable_cores()))


def store_only(paths: list[Path]) -> int:
    # Imported here, since each reading process imports this module too.
    from agentmemory.capture.importing.run import TranscriptImport
    from agentmemory.cli.connection import LocalConnection
    from agentmemory.server.tenants import Caller, Tenants
    from agentmemory.settings import load_settings

    class WithoutSummaries(TranscriptImport):
        def _summarize(self) -> None:
            pass

    collect_seldom()
    with closing(Tenants(load_settings())) as tenants:
        send, call = LocalConnection(Caller(tenants)).call, tenants.default.system_call("import")
        # Storing alone does not fill a core, so there is a reader for that one too.
        run = WithoutSummaries(send, None, DEFAULT_EXCLUDED_PATHS, call, usable_cores() + 1)
        run.run(paths)
    return run.counts["added"]


if __name__ == "__main__":
    work = store_only if "--store" in sys.argv else prepare_only
    print(json.dumps({"observations": work(files_under(Path(sys.argv[-1])))}))
