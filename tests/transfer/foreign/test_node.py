import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support.foreign import TIME, memory, node_export, observation, session

SECRET = "made-up-node-secret"


class FakeNode(BaseHTTPRequestHandler):
    """Node's export routes, with a small limit on the size of a reply."""

    def do_GET(self):
        url, node = urlsplit(self.path), self.server
        node.credentials.append(self.headers["Authorization"])
        route = url.path.removeprefix("/agentmemory/")
        if node.secret and self.headers["Authorization"] != f"Bearer {node.secret}":
            status, reply = 401, {"error": "unauthorized"}
        elif route == "export":
            status, reply = 200, self.page(dict(parse_qsl(url.query)))
        elif route in node.lists:
            status, reply = 200, {route: node.lists[route]}
        else:
            status, reply = 503, {"error": "not enabled"}
        body = json.dumps(reply).encode()
        if len(body) > node.limit:
            body = b'{"success": false, "oversized": true, "error": "Response is too large."}'
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    def page(self, query):
        node, start, size = self.server, int(query["offset"]), int(query["maxSessions"])
        ids = list(node.observations)[start : start + size]
        total = len(node.observations)
        reply = {
            "version": "0.9.29",
            "sessions": [session(id=each) for each in ids],
            "observations": {each: node.observations[each] for each in ids},
            "memories": node.memories,
            "pagination": {"offset": start, "total": total, "hasMore": start + size < total},
        }
        if node.pages_collections:
            start, size = int(query.get("collectionOffset", 0)), int(query["collectionLimit"])
            wanted = [] if "collections" in query else node.memories
            reply["memories"] = wanted[start : start + size]
            reply["collectionPagination"] = {"offset": start, "hasMore": start + size < len(wanted)}
        return reply

    def log_message(self, *arguments):
        pass


@pytest.fixture
def node():
    with ThreadingHTTPServer(("127.0.0.1", 0), FakeNode) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.secret, server.credentials = None, []
        server.limit, server.pages_collections = 3000, False
        server.memories = [memory(f"mem_{n}", f"note {n}") for n in range(3)]
        server.observations = {
            f"s{n}": [observation(f"obs_{n}", "ran it", sessionId=f"s{n}")] for n in range(20)
        }
        server.lists = {"relations": [], "commits": [{"sha": "abc1234", "linkedAt": TIME}]}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(("pages_collections", "memories"), [(False, 3), (True, 40)])
def test_every_page_is_fetched(cli, node, pages_collections, memories):
    node.pages_collections = pages_collections
    node.memories = [memory(f"mem_{n}", f"note {n}") for n in range(memories)]

    report = cli.json("import", f"{node.url}/agentmemory/")

    counts = {"sessions": 20, "observations": 20, "memories": memories, "commits": 1}
    assert (report["imported"], report["skipped"]) == (counts, 0)
    assert report["notImported"] == ["slots (the server answered 503: not enabled)"]


def test_a_session_too_large_for_any_page_is_named_and_the_rest_comes(cli, node):
    node.observations["s4"][0]["narrative"] = "x" * 4000

    output = cli("import", node.url, expect=1)

    assert "sessions: 19" in output
    assert "session number 5: Response is too large." in output


def test_a_server_that_can_send_no_page_changes_nothing(api, cli, node):
    node.limit = 500

    assert "Upgrade it to 0.9.31" in cli("import", node.url, expect=1)
    assert api.get("/export")["memories"] == []


def test_its_secret_comes_from_a_file_or_from_where_node_keeps_it(cli, node, user_home):
    node.secret, file = SECRET, user_home / "given"
    assert "wants its secret" in cli("import", node.url, expect=1)
    file.write_text("wrong")
    assert "refused the secret in" in cli("import", node.url, "--secret-file", file, expect=1)

    file.write_text(f"{SECRET}\n")
    assert "sessions: 20" in cli("import", node.url, "--secret-file", file)
    file.rename(user_home / ".agentmemory" / "secret")
    assert "Already here: 44." in cli("import", node.url)


def test_a_server_that_asks_for_no_secret_gets_none(cli, node, monkeypatch):
    monkeypatch.setenv("AGENTMEMORY_SECRET", SECRET)

    cli("import", node.url)

    assert set(node.credentials) == {None}


def test_a_server_is_not_imported_into_itself(cli, node, monkeypatch):
    node.lists["livez"] = []
    monkeypatch.setenv("AGENTMEMORY_URL", node.url.replace("127.0.0.1", "localhost"))

    assert "would write to" in cli("import", node.url, expect=1)


def test_a_server_of_this_project_is_copied_whole(api, cli, start_server, tmp_path):
    other = start_server(tmp_path / "other")
    other.remember("The quokka is global")

    cli("import", other.url)

    assert api.get("/export")["memories"] == other.get("/export")["memories"]


@pytest.mark.parametrize(
    "refusal", [{"error": "unauthorized"}, {"success": False, "error": "Response is 16 MiB"}]
)
def test_a_saved_refusal_is_reported_in_nodes_words(cli, tmp_path, refusal):
    (tmp_path / "node.json").write_text(json.dumps(refusal))

    assert refusal["error"] in cli("import", tmp_path / "node.json", expect=1)


@pytest.mark.parametrize(
    ("collection", "waiting", "passed"),
    [("checkpoints", "pending", "passed"), ("sentinels", "watching", "triggered")],
)
def test_a_gated_action_is_freed_when_its_gate_passes(api, collection, waiting, passed):
    def bring(status):
        edge = {"id": "ae_1", "type": "gated_by", "sourceActionId": "act_1", "targetActionId": "g1"}
        export = node_export(
            actions=[{"id": "act_1", "title": "Ship", "status": "blocked", "createdAt": TIME}],
            actionEdges=[edge],
            **{collection: [{"id": "g1", "name": "Review", "status": status, "createdAt": TIME}]},
        )
        return api.post("/import", exportData=export)

    assert bring(waiting)["closedGates"] == ["g1"]
    assert api.get("/actions/get", actionId="act_1")["blockers"][0]["title"] == "Review"

    bring(passed)
    assert [each["action"]["id"] for each in api.get("/frontier")["frontier"]] == ["act_1"]


def test_a_memory_keeps_its_use_and_an_empty_event_stays_out_of_search(api):
    events = [
        observation("obs_1", "Fix the login", title="prompt_submit"),
        observation("obs_2", "", title="notification"),
    ]
    log = [{"memoryId": "mem_1", "count": 4, "lastAt": "2026-03-01T00:00:00Z"}]

    api.post("/import", exportData=node_export(observations={"s1": events}, accessLogs=log))

    exported = api.get("/export")
    assert exported["memories"][0]["uses"] == 4
    assert exported["observations"]["s1"][0]["title"] == "Fix the login"
    assert api.search("notification") == []
