from contextlib import closing

import pytest

from tests.support.embedding_server import FakeEmbeddings


@pytest.fixture
def gemini():
    with closing(FakeEmbeddings()) as fake:
        yield fake


@pytest.fixture
def in_the_shell(gemini, tmp_path):
    # A folder with no model in it, so that choosing the local one downloads nothing.
    no_model = {"AGENTMEMORY_EMBEDDING_MODEL": tmp_path, "AGENTMEMORY_EMBEDDINGS": "auto"}
    return gemini.as_gemini | no_model


def sends(api, gemini):
    gemini.texts.clear()
    api.get("/health")
    api.remember(f"car repairs of {len(gemini.requests)}")
    api.run_jobs()
    return any("car repairs" in text for text in gemini.texts)


def test_a_key_that_only_lies_in_the_shell_sends_nothing(
    make_api, gemini, in_the_shell, monkeypatch
):
    monkeypatch.setenv("container", "a developer's")
    api = make_api(**in_the_shell)
    assert not sends(api, gemini)
    assert gemini.requests == []
    assert "AGENTMEMORY_EMBEDDINGS=gemini" in api.get("/health")["outbound"]["note"]


def test_the_start_says_how_to_switch(start_server, in_the_shell):
    server = start_server(**in_the_shell)
    assert "AGENTMEMORY_EMBEDDINGS=gemini" in server.log.read_text()


@pytest.mark.parametrize("reason", [".env", "Space", "container", "vectors"])
def test_a_key_that_was_meant_for_this_server_is_used(
    make_api, gemini, data_home, monkeypatch, reason
):
    settings = gemini.as_gemini | {"AGENTMEMORY_EMBEDDINGS": "auto"}
    if reason == ".env":
        data_home.mkdir(exist_ok=True)
        (data_home / ".env").write_text(f"GOOGLE_API_KEY={settings.pop('GEMINI_API_KEY')}")
    elif reason == "Space":
        settings["SPACE_HOST"] = "me-memory.hf.space"
    elif reason == "container":
        monkeypatch.setenv("container", "oci")
        settings |= {"AGENTMEMORY_HOST": "0.0.0.0", "AGENTMEMORY_SECRET": "made-up-secret"}
    else:
        with closing(make_api(**gemini.as_gemini)) as earlier:
            assert sends(earlier, gemini)
    assert sends(make_api(**settings), gemini)


def test_health_names_each_host_that_gets_anything(make_api):
    """No job runs here, so nothing is sent."""
    api = make_api(
        AGENTMEMORY_EMBEDDINGS="gemini",
        GEMINI_API_KEY="made-up-key",
        ANTHROPIC_API_KEY="made-up-key",
        GRAPH_EXTRACTION_ENABLED="true",
        AGENTMEMORY_DATASET_REPO="me/memory",
        HF_TOKEN="made-up-token",
    )
    destinations = api.get("/health")["outbound"]["destinations"]
    assert [(each["host"], each["purpose"]) for each in destinations] == [
        ("generativelanguage.googleapis.com", "search"),
        ("api.anthropic.com", "the LLM"),
        ("huggingface.co", "backups"),
    ]
    assert destinations[1]["what"] == "saved memories"


def test_a_local_server_or_an_unused_key_gets_nothing_off_the_machine(make_api, gemini):
    api = make_api(**gemini.as_openai, ANTHROPIC_API_KEY="made-up-key")
    assert api.get("/health")["outbound"] == {"destinations": []}
