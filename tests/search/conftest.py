import pytest

from tests.support.needs import need


@pytest.fixture
def hybrid(make_api):
    """With the real default model."""
    api = make_api(AGENTMEMORY_EMBEDDINGS="local")
    api.get("/health")
    api.run_jobs()
    health = api.get("/health")["search"]
    need(health["mode"] == "hybrid", health.get("lastError"))
    return api
