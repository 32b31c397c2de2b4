"""The folder of MemKraft or MemXCore."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agentmemory.cli.connection import Connection, other_tenant
from agentmemory.cli.importers.exports import send_export
from agentmemory.cli.importing import ImportFormat, ImportReport, ImportRequest, counts_in_words
from agentmemory.cli.scope import repository_project
from agentmemory.common.errors import AgentMemoryError
from agentmemory.common.home import DEFAULT_TENANT

if TYPE_CHECKING:
    from agentmemory.transfer.foreign.peer_store import PeerStore


def _reader(path: Path) -> tuple[str, Path, Callable[[Path, str | None], "PeerStore"]] | None:
    if not path.is_dir():
        return None
    from agentmemory.transfer.foreign.memkraft.folder import memkraft_root, read_memkraft
    from agentmemory.transfer.foreign.memxcore import memxcore_root, read_memxcore
    from agentmemory.transfer.markdown.folder import vault_around

    if vault_around(path):
        return None
    if root := memkraft_root(path):
        return "MemKraft", root, read_memkraft
    if root := memxcore_root(path):
        return "MemXCore", root, read_memxcore
    return None


def _run(request: ImportRequest) -> ImportReport:
    from agentmemory.transfer.foreign.memxcore import memxcore_tenants

    found = _reader(request.path.absolute())
    assert found
    tool, root, read = found
    project = request.project or repository_project(request.connection, root, register=True)
    report = _store(request.connection, tool, read(root, project))
    lines, failures, tenants = list(report.lines), list(report.failures), {}
    folders = memxcore_tenants(root) if tool == "MemXCore" else {}
    taken = [DEFAULT_TENANT, *map(str.lower, folders)]
    for own_name, folder in folders.items():
        name = own_name.lower()
        by_itself = f"`agentmemory import {folder} --tenant NAME` imports it."
        # Whoever names one tenant does not expect a write to another, and two never merge.
        if request.tenant or taken.count(name) > 1:
            lines.append(f"Not imported: the tenant {own_name}. {by_itself}")
            report.data["notImported"].append(f"the tenant {own_name}")
            continue
        try:
            part = _store(other_tenant(request.connection, name), tool, read(folder, project))
        except AgentMemoryError as error:
            failures.append(f"the tenant {name}: {error} {by_itself}")
            continue
        lines += [f"Into the tenant {name}:", *(f"  {line}" for line in part.lines)]
        failures += part.failures
        tenants[name] = part.data
    return ImportReport(lines, {**report.data, "tenants": tenants}, failures)


def _store(connection: Connection, tool: str, store: "PeerStore") -> ImportReport:
    import json

    from agentmemory.cli.common import counted
    from agentmemory.cli.markdown import import_found
    from agentmemory.transfer.format import collection_name

    notes = import_found(connection, store, store.project)
    export: dict[str, list[Any]] = {"memories": []}
    for record in store.records:
        export.setdefault(collection_name(record.namespace), []).append(record.to_json())
    reply = send_export(connection, {"project": store.project}, [json.dumps(export).encode()])
    imported = {"memories": notes.data["created"], **reply["imported"]}
    imported = {name: count for name, count in imported.items() if count}
    # A line that stands twice on a page is one memory, and was not "already here".
    known = notes.data["unchanged"] - (len(store.notes) - len(store.distinct_notes()))
    known += reply["skipped"] - reply["forgotten"]
    forgotten = notes.data["forgotten"] + reply["forgotten"]
    lines = [
        f"Read {counted(store.files, 'file')} of {tool} for {store.project or 'every project'}.",
        f"Imported {counts_in_words(imported) or 'nothing new'}.",
        *([f"Already here: {known:,}."] if known else []),
        *([f"Left out because they were forgotten here: {forgotten:,}."] if forgotten else []),
        *(["Not imported:", *(f"  {each}" for each in store.left)] if store.left else []),
    ]
    data = {**notes.data, "facts": imported.get("facts", 0), "imported": imported}
    return ImportReport(lines, data, [*notes.failures, *reply["problems"]])


FORMAT = ImportFormat(
    "a MemKraft or MemXCore folder", lambda path: bool(_reader(path.absolute())), _run
)
