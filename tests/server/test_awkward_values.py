"""Every field of every operation gets awkward values, in a request that otherwise gets through.

Each request is found by trying the ids of stored records, so a new operation needs no entry here.
"""

import re
import warnings
from collections import defaultdict
from contextlib import nullcontext, suppress

from agentmemory.common.errors import AgentMemoryError, NotFoundError
from agentmemory.compat.node.switched_off import SWITCHED_OFF
from agentmemory.core.operations import OPERATIONS
from agentmemory.core.schemas import input_schema
from agentmemory.store.query import Query
from agentmemory.store.record import KINDS, Record
from tests.support.every_kind import store_every_kind
from tests.support.everything import write_as_node_does, write_everywhere
from tests.support.transcripts import write_history

DEEP = "[" * 2000 + "]" * 2000
AWKWARD = [
    *("", " ", "x", "\x00", "\ud800", "'\";--", "../..", "*", "x" * 2000),
    *("9999-12-31", "1000-01-01T00:00:00+23:00", f'["a", {DEEP}]', f'{{"a": {DEEP}}}'),
    *('["\\ud800"]', '{"a": "\\ud800"}'),
    *(0, -1, 0.5, 2**63, 1e308, True, [], [None], [[]], ["x"], [{}], {}, {"x": {}}),
]
NAMES_A_RECORD = re.compile(r"ids?|(?!agentId).*[a-z]Ids?")
PLAIN = {"integer": 1, "number": 1, "boolean": True, "object": {"x": "x"}}
# Fields for which `x` leads nowhere.
KNOWN = {"uri": "agentmemory://status", "sha": "78abcdef0", "target": "y"}


class UndoError(Exception):
    pass


def store_records(api, user_home):
    """Return pairs of ids, one or more for each kind. Whatever has a name is named `x`."""
    records = api.workspace.store.records
    for name in ("x", "y"):
        write_as_node_does(api, name, write_everywhere(api, name, name, project=name), project=name)
    passed = {"output": "3 passed", "exit_code": 0}
    for session in "abc":
        api.run_command("pytest", passed, session=session, project="x")
        api.post("/session/end", sessionId=session)
    api.run_jobs()
    lines = [line["id"] for line in api.get("/playbook", project="x")["lines"]]
    api.post("/slot", label="x", content="x")
    api.post("/facts", subject="x", predicate="x", object="x")
    api.post("/prompts", name="x")
    api.post("/categories", name="x")
    api.post("/events", text="x", decision="x")
    [candidate] = api.get("/decisions/candidates")["candidates"]
    api.post("/snapshots", name="x")
    api.post("/prompts/eval", name="x", results=[{"scenario": "x", "success": True}])
    for investigation in records.find(KINDS["investigation"]):
        api.post("/debug/hypothesis", investigationId=investigation.id, text="x")
    first, second, *_ = (each.id for each in records.find(KINDS["action"], Query(order="stored")))
    api.post("/actions/edges", sourceActionId=first, targetActionId=second, type="requires")
    api.post("/leases/acquire", actionId=second, agentId="x")
    for agent in ("claude-code", "antigravity"):
        write_history(user_home, agent)
    ids = defaultdict(list, token=[api.post("/tokens")["id"]], leased=[second], lines=lines)
    ids["candidate"] = [candidate["id"]]
    ids["sentinels"] = [each["id"] for each in api.get("/sentinels")["sentinels"]]
    for record in (*records.find(Record, Query(order="stored")), *reversed(store_every_kind(api))):
        ids[record.kind].append(record.id)
    with api.workspace.system_call("test").write() as transaction:
        for dream in records.find(KINDS["dream"]):
            transaction.put(dream.changed(undone_at=None))
    return [(found * 2)[:2] for found in ids.values() if found]


def attempt(api, operation, fields):
    """Return what it raised, if anything. A write is undone, so each finds the same records."""
    undone = api.workspace.store.write("sweep", "test") if operation.effect != "read" else None
    try:
        with suppress(UndoError), undone or nullcontext():
            operation.run(api.workspace, fields).json()
            raise UndoError
    except Exception as error:
        return error
    return None


def plain_value(schema):
    schema = schema.get("anyOf", [schema])[0]
    if "items" in schema:
        return [plain_value(schema["items"])]
    if "required" in schema:
        return {name: plain_value(schema["properties"][name]) for name in schema["required"]}
    if schema.get("format") == "date-time":
        return "2026-03-02T09:00:00Z"
    return schema.get("enum", [PLAIN.get(schema.get("type"), "x")])[0]


def candidates(schema, ids):
    """Requests with the required fields, then one more, then all, for each pair of ids."""
    plain = {name: KNOWN.get(name, plain_value(of)) for name, of in schema["properties"].items()}
    required = schema.get("required", [])
    for names in (required, *([*required, name] for name in plain if name not in required), plain):
        fields = {name: plain[name] for name in names}
        yield fields
        linked = list(filter(NAMES_A_RECORD.fullmatch, names))
        for pair in ids if linked else ():
            yield fields | {
                name: pair if isinstance(plain[name], list) else pair[place % 2]
                for place, name in enumerate(linked)
            }


def furthest_request(api, operation, schema, ids):
    """One that succeeds, else one that is refused for another reason than a missing record."""
    refused = None
    for fields in candidates(schema, ids):
        error = attempt(api, operation, fields)
        if error is None:
            return fields
        is_plain = len(fields) == len(schema.get("required", []))
        if refused is None and is_plain and not isinstance(error, NotFoundError):
            refused = fields
    return refused


def test_no_value_in_any_field_of_any_operation_causes_a_5xx(make_api, user_home, monkeypatch):
    api = make_api(TEAM_ID="t", USER_ID="u")
    (folder := user_home / "a" / "b").mkdir(parents=True)
    monkeypatch.chdir(folder)  # Some values are relative paths.
    ids, failures, unreached = store_records(api, user_home), [], []
    for operation in (each for each in OPERATIONS.values() if each.name not in SWITCHED_OFF):
        schema = input_schema(operation.input)
        request = furthest_request(api, operation, schema, ids)
        if request is None:
            unreached.append(operation.name)
            request = next(candidates(schema, ids))
        for name in schema["properties"].keys() - {"agentId"}:
            of_other_kinds = [pair[0] for pair in ids] if NAMES_A_RECORD.fullmatch(name) else []
            for value in (*AWKWARD, *of_other_kinds):
                error = attempt(api, operation, request | {name: value})
                if error and not (isinstance(error, AgentMemoryError) and error.status < 500):
                    failures.append(f"{operation.name} {name}={value!r:.30}: {error!r:.200}")
    assert not failures, "\n".join(failures)
    advice = f"These stop at a missing record; have store_records add one: {unreached}"
    assert len(unreached) <= 3, advice
    if unreached:
        warnings.warn(advice, stacklevel=1)
