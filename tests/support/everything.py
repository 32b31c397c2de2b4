"""Write one marker through every feature, and look for it through every read."""

import json

from agentmemory.compat.node.switched_off import SWITCHED_OFF
from agentmemory.core.operations import OPERATIONS
from agentmemory.core.schemas import input_schema
from tests.support.on_disk import files_holding

# Tests that write everywhere go on to look everywhere.
__all__ = [
    "files_holding",
    "guesses_for",
    "routes_showing",
    "write_as_node_does",
    "write_everywhere",
]


def write_everywhere(api, marker, session, **place):
    """Store the marker in each common kind of record. Return their ids."""
    text = f"note about {marker}"
    prompt = api.observe({"prompt": text}, "prompt_submit", session=session, **place)
    # Long enough to be stored compressed.
    output = f"built {marker}\n" + "step done\n" * 100 + marker
    api.run_command(f"make {marker}", output, session=session, **place)
    api.observe(
        {"tool_name": "Edit", "tool_input": {"file_path": f"{marker}.py"}}, session=session, **place
    )
    api.post(
        "/session/commit",
        sessionId=session,
        sha=session.encode().hex() + "abcdef0",
        message=text,
        **place,
    )
    api.post("/session/end", sessionId=session, **place)
    first = api.remember(f"draft {text} [[{marker}]]", files=[f"{marker}.py"], **place)
    memory = api.post("/evolve", memoryId=first["id"], newContent=text, **place)["memory"]
    ids = {
        "observation": prompt["observationId"],
        "memory": memory["id"],
        "lesson": api.post("/lessons", content=f"lesson {text}", **place)["lesson"]["id"],
        "slot": api.post("/slot", label="notes", content=f"slot {text}", **place)["slot"]["id"],
        "action": api.post("/actions", title=f"action {text}", **place)["action"]["id"],
    }
    api.post("/facts", subject="note", predicate="concerns", object=marker, **place)
    api.post("/debug/start", symptom=f"symptom {text}", **place)
    api.run_jobs()
    return ids


def write_as_node_does(api, marker, ids, **place):
    """Store the marker in each kind that only Node's routes make, beside `write_everywhere`."""
    text = f"note about {marker}"
    api.post("/signals/send", content=text, to="a", **{"from": "a"}, **place)
    api.post("/checkpoints", name=text, **place)
    api.post("/sentinels", name=text, type="custom", **place)
    routine = api.post("/routines", name=text, steps=[{"title": text}], **place)["routine"]
    run = api.post("/routines/run", routineId=routine["id"], initiatedBy=marker)["run"]
    api.post("/sketches", title=text, **place)
    api.post("/facets", targetId=ids["memory"], targetType="memory", dimension="note", value=marker)
    api.post("/graph/build", **place)
    return {"run": run["id"]}


def routes_showing(api, marker, guesses, only_with=None):
    """Call every read route with each set of guessed fields; name those that return the marker."""
    showing = set()
    for operation in OPERATIONS.values():
        fields = input_schema(operation.input)["properties"]
        if (
            operation.effect != "read"
            or not operation.routes
            or operation.name in SWITCHED_OFF
            or (only_with and only_with not in fields)
        ):
            continue
        method, path = operation.routes[0].split()
        for guess in guesses:
            given = {name: value for name, value in guess.items() if name in fields}
            where = {"params": given} if method == "GET" else {"json": given}
            url = "/agentmemory" + path.replace("<id>", str(guess.get("id")))
            response = api.http.request(method, url, **where)
            assert response.status_code < 500, f"{operation.name}: {response.text}"
            if marker in json.dumps(response.json()):
                showing.add(operation.name)
    return showing


def guesses_for(ids, session, **fixed):
    """Ways to ask for what `write_everywhere` stored, none of which spells the marker."""
    common = {"query": "note", "anchor": "note", "subject": "note", "label": "notes", **fixed}
    by_id = [
        {**common, "id": each, "actionId": each, "expandIds": [each], "anchor": each}
        | dict.fromkeys(("memoryId", "targetId", "runId"), each)
        for each in ids.values()
    ]
    return [common, {**common, "sessionId": session}, *by_id]
