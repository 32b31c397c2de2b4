"""Records that no server holds in memory are found through PostgreSQL's own indexes."""

import threading
from contextlib import closing

import pytest

from agentmemory.search import live_index, older
from agentmemory.search.embeddings import Embeddings
from agentmemory.store.reader import Reader
from tests.support.embedding_server import FakeEmbeddings


@pytest.mark.parametrize("is_loaded", [True, False], ids=["past its horizon", "not loaded"])
def test_old_records_are_found_by_words_and_by_meaning(add_api, monkeypatch, is_loaded):
    with closing(FakeEmbeddings()) as model:
        api = add_api(**model.as_openai, AGENTMEMORY_INDEX_MB=0.01)
        wanted = api.remember("automobile fuel", project="shop")["id"]
        api.remember("automobile paint", project="blog")
        for number in range(120):
            api.advance(minutes=1)
            api.remember(f"note{number} about topic{number}", project="shop")
        api.workspace.service(Embeddings)
        api.run_jobs()
        if not is_loaded:
            monkeypatch.setattr(live_index.LiveIndex, "_most_loaded", lambda *_: -1)
        for query in ("fuel", "car"):
            assert [hit["id"] for hit in api.search(query, project="shop")] == [wanted], query
        assert api.get("/health")["search"]["records"] < 100


def test_words_are_looked_up_while_the_question_is_embedded(add_api, monkeypatch):
    both_at_work, met = threading.Barrier(2, timeout=20), set()

    def meeting(method):
        def wait_for_the_other(*arguments):
            if method not in met:
                met.add(method)
                both_at_work.wait()
            return method(*arguments)

        return wait_for_the_other

    with closing(FakeEmbeddings()) as model:
        api = add_api(**model.as_openai)
        wanted = api.remember("automobile fuel", project="shop")["id"]
        api.workspace.service(Embeddings)
        api.run_jobs()
        monkeypatch.setattr(live_index.LiveIndex, "_most_loaded", lambda *_: -1)
        monkeypatch.setattr(Reader, "likely", meeting(Reader.likely))
        monkeypatch.setattr(Embeddings, "query_vector", meeting(Embeddings.query_vector))
        assert [hit["id"] for hit in api.search("fuel", project="shop")] == [wanted]
        assert len(met) == 2


def test_a_mass_of_captured_work_crowds_out_no_saved_record(add_api, monkeypatch):
    monkeypatch.setattr(older, "_CANDIDATES", 8)
    monkeypatch.setattr(live_index.LiveIndex, "_most_loaded", lambda *_: -1)
    api = add_api()
    saved = {api.remember(f"deploy rule{number}", project="shop")["id"] for number in range(6)}
    assert {hit["id"] for hit in api.search("deploy", project="shop")} == saved
    for number in range(20):
        api.run_command(f"make deploy-{number}", f"deploy of part{number} went well")
    hits = [hit["id"] for hit in api.search("deploy", project="shop")]
    assert (len(saved.intersection(hits)), len(hits)) == (2, 10)
