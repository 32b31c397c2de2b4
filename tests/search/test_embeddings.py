import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from agentmemory.providers import local
from agentmemory.search import embeddings
from agentmemory.search.embeddings import Embeddings
from agentmemory.search.live_index import LiveIndex
from agentmemory.search.rank.bm25 import KeywordScores
from tests.support.embedding_server import FakeEmbeddings
from tests.support.needs import eventually, need
from tests.support.search import found


@pytest.fixture
def provider():
    with closing(FakeEmbeddings()) as fake:
        yield fake


def started(make_api, settings, **more):
    api = make_api(**settings, **more)
    api.get("/health")  # With no server to start them, services begin on first use.
    return api


def search_health(api):
    return api.get("/health")["search"]


@pytest.mark.parametrize("wire", ["as_gemini", "as_openai"])
def test_a_provider_finds_by_meaning_and_keeps_the_floor(make_api, provider, wire):
    api = started(make_api, getattr(provider, wire))
    for text in ("car repairs", "doctor visits", "invoice totals"):
        api.remember(text)
    assert search_health(api)["mode"] == "keyword"
    if not api.workspace.store.is_shared:  # There the worker queues the job, not the write.
        assert api.get("/health")["jobs"]["pending"] > 0
    assert found(api, "automobile") == []
    api.run_jobs()
    health = search_health(api)
    assert (health["mode"], health["embedded"]) == ("hybrid", 3)
    assert found(api, "automobile") == ["car repairs"]
    assert found(api, "physician") == ["doctor visits"]
    assert found(api, "tulip planting depth") == []


@pytest.mark.parametrize(
    ("model", "text", "task"),
    [
        ("gemini-embedding-2", "task: search result | query: car", None),
        ("gemini-embedding-001", "car", "RETRIEVAL_QUERY"),
    ],
)
def test_gemini_is_told_the_task_as_its_model_expects(make_api, provider, model, text, task):
    api = started(make_api, provider.as_gemini, AGENTMEMORY_EMBEDDING_MODEL=model)
    api.run_jobs()
    api.search("car")
    path, headers, body = provider.requests[-1]
    assert path.endswith(f"/models/{model}:batchEmbedContents")
    assert headers["x-goog-api-key"] == "made-up-key"
    assert (provider.texts[-1], body["requests"][0].get("taskType")) == (text, task)
    assert search_health(api)["model"] == f"gemini/{model}@768"


def test_a_changed_model_embeds_again_while_keywords_answer(make_api, provider):
    api = started(make_api, provider.as_gemini)
    api.remember("car repairs")
    api.run_jobs()
    api.close()
    api = started(make_api, provider.as_openai)
    assert found(api, "repairs") == ["car repairs"]
    api.run_jobs()
    assert found(api, "automobile") == ["car repairs"]
    vectors = api.workspace.store.vectors
    assert vectors.models() == ["openai/text-embedding-3-small@384"]
    assert [*map(len, vectors.read(vectors.models()[0], range(100)).values())] == [384]


def test_a_restart_embeds_nothing_twice(make_api, provider):
    api = started(make_api, provider.as_openai)
    api.remember("car repairs")
    api.run_jobs()
    api.close()
    api = started(make_api, provider.as_openai)
    api.run_jobs()
    assert found(api, "automobile") == ["car repairs"]
    assert provider.texts.count("car repairs") == 1


@pytest.mark.parametrize("wire", ["as_gemini", "as_openai"])
@pytest.mark.parametrize(
    ("fault", "value", "reason"),
    [("status", 404, "404"), ("status", 429, "429"), ("status", 400, "400"), ("garbled", True, "")],
)
def test_a_failing_provider_is_reported_and_retried(make_api, provider, wire, fault, value, reason):
    api = started(make_api, getattr(provider, wire))
    api.run_jobs()
    working = getattr(provider, fault)
    setattr(provider, fault, value)
    api.remember("car repairs")
    api.run_jobs()
    (check,) = api.tool("memory_diagnose", categories="search")["checks"]
    assert check["status"] == "warn"
    assert reason in check["message"]
    setattr(provider, fault, working)
    assert found(api, "repairs") == ["car repairs"]
    api.advance(minutes=1)
    api.run_jobs()
    assert found(api, "automobile") == ["car repairs"]
    assert api.get("/health")["problems"] == []


def test_a_failed_query_falls_back_and_spares_the_provider(make_api, provider, monkeypatch):
    monkeypatch.setattr(embeddings, "_REST_SECONDS", 3600)
    api = started(make_api, provider.as_openai)
    api.remember("car repairs")
    api.run_jobs()
    provider.status, asked = 429, len(provider.requests)
    assert found(api, "car") == found(api, "repairs") == ["car repairs"]
    assert len(provider.requests) == asked + 1
    assert search_health(api)["mode"] == "keyword"


def test_one_refused_text_holds_up_no_other(make_api, provider):
    provider.refused_word = "unwelcome"
    api = started(make_api, provider.as_openai)
    for text in ("car repairs", "an unwelcome text", "doctor visits"):
        api.remember(text)
    api.run_jobs()
    assert search_health(api)["embedded"] == 2
    assert "refused 1" in api.get("/health")["problems"][0]["message"]


def test_saves_are_embedded_before_captured_work(make_api, provider):
    api = started(make_api, provider.as_openai)
    api.remember("car repairs")
    for number in range(40):
        api.run_command(f"make step{number}")
    api.run_jobs()
    assert "car repairs" in next(b["input"] for _, _, b in provider.requests if len(b["input"]) > 6)


def test_a_save_with_no_vector_yet_can_still_come_first(make_api, provider):
    api = started(make_api, provider.as_openai)
    api.remember("car paint")
    api.run_jobs()
    api.remember("car engine")
    assert found(api, "car engine") == ["car engine", "car paint"]


def test_a_record_forgotten_while_it_is_embedded_leaves_no_vector(make_api, provider):
    api = started(make_api, provider.as_openai)
    api.run_jobs()
    memory = api.remember("car repairs")
    provider.meanwhile = lambda texts: api.post("/forget", memoryId=memory["id"])
    api.run_jobs()
    assert "car repairs" in provider.texts
    assert api.workspace.store.vectors.models() == []


def test_no_secret_reaches_the_provider(make_api, provider):
    api = started(make_api, provider.as_openai)
    api.run_command("export API_TOKEN=fake0123456789abcdef")
    api.run_jobs()
    api.search("why does API_TOKEN=fake0123456789abcdef fail")
    sent = [text for text in provider.texts if "API_TOKEN" in text]
    assert len(sent) >= 2
    assert "fake0123456789abcdef" not in str(sent)


@pytest.mark.parametrize(("name", "remedy"), [("gemini", "GEMINI_API_KEY"), ("openai", "OPENAI_")])
def test_a_provider_with_no_key_names_the_setting(make_api, name, remedy):
    api = started(make_api, {"AGENTMEMORY_EMBEDDINGS": name})
    api.run_jobs()
    assert remedy in search_health(api)["lastError"]


def test_offline_the_server_runs_on_keywords_and_says_so(start_server, tmp_path):
    server = start_server(AGENTMEMORY_EMBEDDINGS="auto", HF_HUB_OFFLINE=1, HF_HOME=tmp_path)
    server.remember("we chose jose for JWT")
    assert "MiniLM" in eventually(lambda: search_health(server).get("lastError"))
    assert search_health(server)["mode"] == "keyword"
    assert found(server, "jose") == ["we chose jose for JWT"]
    assert "MiniLM" in eventually(lambda: "failed" in (log := server.log.read_text()) and log)


def test_gemini_gets_a_deadline_that_it_accepts_and_is_not_swapped_for_vertex(
    make_api, provider, monkeypatch
):
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    api = started(make_api, provider.as_gemini)
    api.run_jobs()
    api.search("car")
    path, headers, _ = provider.requests[-1]
    assert provider.texts[-1].endswith("query: car")
    assert path.endswith(":batchEmbedContents")
    assert headers["X-Server-Timeout"] == "10"


@pytest.mark.parametrize(
    ("wire", "variable", "value"),
    [
        ("as_openai", "OPENAI_BASE_URL", "http://localhost:port/v1"),
        ("as_gemini", "GEMINI_API_KEY", "made up…"),
    ],
)
def test_a_bad_address_or_key_is_named(make_api, provider, wire, variable, value):
    api = started(make_api, getattr(provider, wire) | {variable: value})
    api.run_jobs()
    assert variable in search_health(api)["lastError"]


def test_without_onnxruntime_search_settles_for_keywords(make_api, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    local.load_local_model.cache_clear()
    api = started(make_api, {"AGENTMEMORY_EMBEDDINGS": "auto"})
    api.remember("car repairs")
    api.run_jobs()
    health = api.get("/health")
    assert (health["status"], health["jobs"]["retrying"]) == ("healthy", 0)
    assert "onnxruntime" in health["problems"][0]["message"]
    assert found(api, "repairs") == ["car repairs"]


@pytest.mark.parametrize("kind", [Embeddings, LiveIndex])
def test_building_a_service_never_waits_for_a_writer(make_api, provider, kind):
    workspace = make_api(**provider.as_openai).workspace
    with ThreadPoolExecutor() as pool, workspace.store.write("test", "test"):
        assert isinstance(pool.submit(workspace.service, kind).result(30), kind)


def test_words_are_scored_while_the_local_model_embeds_the_question(make_api, monkeypatch):
    api = started(make_api, {"AGENTMEMORY_EMBEDDINGS": "local"})
    api.remember("The automobile needs fuel")
    api.run_jobs()
    need(api.get("/health")["search"]["mode"] == "hybrid", "the embedding model is not available")
    both_at_work = threading.Barrier(2, timeout=20)

    def meeting(method):
        def wait_for_the_other(*arguments):
            both_at_work.wait()
            return method(*arguments)

        return wait_for_the_other

    monkeypatch.setattr(KeywordScores, "rough_scores", meeting(KeywordScores.rough_scores))
    monkeypatch.setattr(Embeddings, "query_vector", meeting(Embeddings.query_vector))
    assert found(api, "petrol for a car") == ["The automobile needs fuel"]


def test_a_slow_remote_model_keeps_no_other_search_waiting(make_api, provider, monkeypatch):
    api = started(make_api, provider.as_openai)
    api.remember("automobile fuel")
    api.run_jobs()
    asked, other_is_done, embed = threading.Event(), threading.Event(), Embeddings.query_vector

    def slow_for_cars(embeddings, text):
        if text == "car":
            asked.set()
            assert other_is_done.wait(20)
        return embed(embeddings, text)

    monkeypatch.setattr(Embeddings, "query_vector", slow_for_cars)
    with ThreadPoolExecutor(1) as beside:
        slow = beside.submit(found, api, "car")
        assert asked.wait(20)
        assert found(api, "fuel") == ["automobile fuel"]
        other_is_done.set()
        assert slow.result() == ["automobile fuel"]
