import pytest

from tests.support.api import bearer

SECRET = "made-up-sécret"


def test_only_the_probes_and_the_viewers_shell_are_open(make_api):
    api = make_api(AGENTMEMORY_SECRET="made-up")
    del api.http.headers["Authorization"]
    answered = set()
    for rule in api.app.url_map.iter_rules():
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            for headers in ({}, bearer("wrong"), {"Authorization": "made-up"}):
                response = api.http.request(
                    method, rule.rule + "?token=made-up" * (not rule.websocket), headers=headers
                )
                if response.status_code != 401:
                    answered.add(rule.rule)
    assert "/agentmemory/livez" in answered
    probes = {"/agentmemory/livez", "/agentmemory/readyz"}
    assert answered <= {*probes, "/viewer", "/agentmemory/viewer", "/"}
    assert api.get("/health", expect=401)["error"] == "unauthorized"
    api.get("/health", headers=bearer("made-up"))


def test_a_secret_may_hold_any_character(start_server):
    server = start_server(AGENTMEMORY_SECRET=SECRET)
    server.get("/health", expect=200)
    server.get("/health", headers=bearer("made-up-sècret"), expect=401)


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:9999", 200),
        ("127.0.0.1", 200),
        ("[::1]:3111", 200),
        ("Memory.Example:443", 200),
        ("me-notes.hf.space", 200),
        ("other.example", 403),
        ("localhost.other.example", 403),
    ],
)
def test_host_must_be_loopback_or_configured(make_api, host, status):
    api = make_api(AGENTMEMORY_ALLOWED_HOSTS="memory.example", SPACE_HOST="me-notes.hf.space")
    assert api.http.get("/agentmemory/livez", headers={"Host": host}).status_code == status


@pytest.mark.parametrize("origin", ["https://other.example", "null", "http://localhost:8080"])
def test_a_foreign_page_can_neither_read_nor_write(api, origin):
    headers = {"Origin": origin, "Content-Type": "text/plain"}
    api.get("/memories", headers=headers, expect=403)
    api.post("/remember", content="planted", headers=headers, expect=403)
    assert api.get("/memories", headers={"Origin": "http://localhost:3111"})["total"] == 0


def test_a_listed_origin_gets_cors_headers(make_api):
    api = make_api(AGENTMEMORY_ALLOWED_ORIGINS="https://app.example/", AGENTMEMORY_SECRET="s")
    del api.http.headers["Authorization"]
    headers = {"Origin": "https://app.example", "Access-Control-Request-Headers": "authorization"}
    preflight = api.http.options("/agentmemory/search", headers=headers)
    assert preflight.status_code == 200
    assert preflight.headers["Access-Control-Allow-Origin"] == "https://app.example"
