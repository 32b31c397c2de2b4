import json

from websockets.sync.client import connect

from agentmemory.core.operations import OPERATIONS
from agentmemory.core.schemas import input_schema
from tests.support.everything import files_holding

VALUE = "fake0123456789abcdef"
LINE = f"export API_TOKEN={VALUE}"


def test_a_captured_secret_reaches_no_file_log_or_stream(start_server):
    server = start_server(AGENTMEMORY_LOG_LEVEL="debug")
    with connect(server.stream_url) as socket:
        server.run_command(LINE, f"{LINE} <private>diagnosis</private>")
        frames = [socket.recv(30), socket.recv(30)]
    assert [json.loads(frame)["type"] for frame in frames] == [
        "raw_observation",
        "compressed_observation",
    ]
    assert all("[REDACTED_SECRET]" in frame and VALUE not in frame for frame in frames)
    assert VALUE not in server.post("/evolve", memoryId=LINE, newContent="x", expect=404)["error"]
    server.post("/session/end", sessionId="s1")
    server.wait_for_jobs()
    assert files_holding(server.home, "API_TOKEN")
    assert files_holding(server.home, VALUE) == files_holding(server.home, "diagnosis") == []


def test_every_text_field_of_every_write_is_redacted(api):
    accepted = set()
    for operation in OPERATIONS.values():
        if operation.effect != "write" or not operation.routes or "<" in operation.routes[0]:
            continue
        schema = input_schema(operation.input)
        secret = {
            name: LINE if field.get("type") == "string" else [LINE]
            for name, field in schema["properties"].items()
            if field.get("type") == "string" or field.get("items") == {"type": "string"}
            if not {"enum", "format", "pattern"} & field.keys()
        }
        required = {name: secret.get(name, "notes") for name in schema.get("required", [])}
        method, path = operation.routes[0].split()
        for name, value in secret.items():
            response = api.http.request(
                method, f"/agentmemory{path}", json=required | {name: value}
            )
            assert response.status_code < 500, f"{operation.name}.{name}: {response.text}"
            assert VALUE not in response.text, f"{operation.name}.{name}"
            accepted |= {operation.name} if response.is_success else set()
    api.run_jobs()
    assert {"remember", "lesson_save", "slot_create", "action_create"} <= accepted
    assert files_holding(api.home, VALUE) == []


def test_no_route_returns_a_provider_key(make_api):
    keys = (
        "GEMINI_API_KEY",
        "OPENAI_API_KEY",
        "ANTHROPIC_API_KEY",
        "HF_TOKEN",
        "AGENTMEMORY_SECRET",
    )
    api = make_api(**dict.fromkeys(keys, "madeupkey"))
    for rule in api.app.url_map.iter_rules():
        if "GET" in rule.methods and not rule.arguments and not rule.websocket:
            assert "madeupkey" not in api.http.get(rule.rule).text, rule.rule
    assert "madeupkey" not in str(api.tool("memory_diagnose"))


def test_a_transcript_that_the_server_reads_itself_is_redacted(api, user_home):
    line = {"type": "user", "uuid": "u1", "sessionId": "s1", "cwd": "/code/shop"}
    line |= {"timestamp": "2026-03-01T10:00:00Z", "message": {"role": "user", "content": LINE}}
    folder = user_home / ".claude" / "projects" / "shop"
    folder.mkdir(parents=True)
    (folder / "s1.jsonl").write_text(json.dumps(line))
    assert api.post("/replay/import-jsonl")["observations"] == 1
    assert files_holding(api.home, VALUE) == []
