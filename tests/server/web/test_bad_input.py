import pytest
import schemathesis
from hypothesis import given, settings
from schemathesis.checks import not_a_server_error

from agentmemory import Client
from agentmemory.common.errors import TooLargeError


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
        as_text = '["a", ' + "[" * depth + "]" * depth + "]"
        reply = api.post("/remember", content="x", concepts=as_text, expect=400)
        assert reply["error"].startswith("concepts: its JSON is nested")
    assert "tags" in api.post("/lessons", content="x", tags=["t"] * 1001, expect=400)["error"]


def test_a_body_past_the_limit_gets_413_whether_or_not_it_declares_its_size(start_server):
    server = start_server(AGENTMEMORY_MAX_BODY_MB=1)
    body = b'{"content": "x"}' + b" " * 2**20
    assert post(server, body)[0] == post(server, iter([body]))[0] == 413
    with pytest.raises(TooLargeError, match="AGENTMEMORY_MAX_BODY_MB"):
        Client(server.url).remember("x" * 2**24)
    assert server.get("/memories")["total"] == 0


def test_schemathesis_finds_no_5xx(api):
    schema = schemathesis.openapi.from_wsgi("/agentmemory/openapi.json", api.app)
    # These answer 503 on purpose.
    for result in schema.exclude(path_regex="/mesh/|/vision-").get_all_operations():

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
