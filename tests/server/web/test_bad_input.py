import pytest
import schemathesis
from hypothesis import given, settings
from schemathesis.checks import not_a_server_error

from agentmemory import Client
from agentmemory.common.errors import AgentMemoryError, TooLargeError
from agentmemory.core.operations import OPERATIONS
from agentmemory.core.schemas import input_schema


def post(api, body, path="/remember"):
    response = api.http.post(f"/agentmemory{path}", content=body)
    return response.status_code, response.json()


def test_a_refusal_names_the_field_and_stores_nothing(api):
    assert api.post("/remember", concepts=["a"], expect=400) == {
        "success": False,
        "error": "content is required: add it to the request.",
        "code": "invalid_input",
    }
    assert "ttlDays" in api.post("/remember", content="x", ttlDays="soon", expect=400)["error"]
    assert "limit" in api.get("/memories", limit="many", expect=400)["error"]
    for body in (b"{", b"[1]", b"null", b"\xff\xfe\xfd", b'{"content": "x", "ttlDays": NaN}'):
        assert post(api, body)[0] == 400
    assert api.get("/nowhere", expect=404)["code"] == "not_found"
    assert api.get("/remember", expect=405)["code"] == "method_not_allowed"
    assert api.get("/audit")["entries"] == []


def test_nesting_and_batches_are_limited(api):
    for depth in (100, 100_000):
        status, reply = post(api, b'{"content": "x", "a": ' + b"[" * depth + b"]" * depth + b"}")
        assert (status, "nested" in reply["error"]) == (400, True)
    assert "tags" in api.post("/lessons", content="x", tags=["t"] * 1001, expect=400)["error"]


def test_a_body_past_the_limit_gets_413_whether_or_not_it_declares_its_size(start_server):
    server = start_server(AGENTMEMORY_MAX_BODY_MB=1)
    body = b'{"content": "x"}' + b" " * 2**20
    assert post(server, body)[0] == post(server, iter([body]))[0] == 413
    with pytest.raises(TooLargeError, match="AGENTMEMORY_MAX_BODY_MB"):
        Client(server.url).remember("x" * 2**24)
    assert server.get("/memories")["total"] == 0


AWKWARD = [
    *(
        "",
        " ",
        "x",
        "\x00",
        "\ud800",
        "'\";--",
        "../..",
        "*",
        "x" * 2000,
        "9999-12-31",
        "1000-01-01T00:00:00+23:00",
    ),
    *(0, -1, 0.5, 2**63, 1e308, True, [], [None], [[]], ["x"], [{}], {}, {"x": {}}),
]


def test_no_value_in_any_field_of_any_operation_causes_a_5xx(api):
    memory, failures = api.remember("x"), []
    api.run_command("x", "x", session="x", project="x")
    for operation in OPERATIONS.values():
        schema = input_schema(operation.input)
        required = {
            name: schema["properties"][name].get("enum", ["x"])[0]
            for name in schema.get("required", [])
        }
        required |= {name: memory["id"] for name in required if name in ("id", "memoryId")}
        for name in schema["properties"].keys() - {"agentId"}:
            for value in AWKWARD:
                try:
                    operation.run(api.workspace, required | {name: value}).json()
                except Exception as error:
                    if not isinstance(error, AgentMemoryError) or error.status >= 500:
                        failures.append(f"{operation.name} {name}={value!r:.30}: {error!r:.200}")
    assert not failures, "\n".join(failures)


def test_schemathesis_finds_no_5xx(api):
    schema = schemathesis.openapi.from_wsgi("/agentmemory/openapi.json", api.app)
    for result in schema.get_all_operations():

        @settings(max_examples=10)
        @given(result.ok().as_strategy())
        def check(case):
            case.call_and_validate(checks=[not_a_server_error])

        check()


@pytest.mark.parametrize(
    "text",
    ['{"command":"echo \\ud83d"}', '{"a":"\\ud83d', '{"a":' * 600 + "1" + "}" * 600],
    ids=["half an emoji", "cut", "deep"],
)
def test_broken_json_sent_as_text_is_still_captured(api, text):
    assert api.observe({"tool_name": "Bash", "tool_input": text, "tool_output": text})[
        "observationId"
    ]
