import shutil
from contextlib import closing

import pytest

from agentmemory.providers.local import MULTILINGUAL_MODEL
from agentmemory.search import live_index
from agentmemory.search.reindex import KeywordUpgrade
from agentmemory.search.service import find
from agentmemory.search.text import analyzer
from agentmemory.search.text.languages import language_of
from tests.promises.record import RELEASED
from tests.support.embedding_server import FakeEmbeddings
from tests.support.needs import need
from tests.support.search import found
from tests.support.server import run_cli

NOTES = {
    "очередь": "Задачи теряются в очереди",
    "Verbindung": "Die Verbindungen werden nicht geschlossen",
    "canción": "Las canciones se guardan en el disco",
    "cheval": "Les chevaux sont dans une table à part",
    "retry": "The worker retries twice",
    "连接池": "数据库连接池已经耗尽",
}


def with_model(make_api, **settings):
    api = make_api(AGENTMEMORY_EMBEDDINGS="local", **settings)
    api.get("/health")
    for note in NOTES.values():
        api.remember(note)
    api.run_jobs()
    health = api.get("/health")["search"]
    need(health["mode"] == "hybrid", health.get("lastError"))
    return api


@pytest.mark.parametrize("warm", [True, False], ids=["in memory", "while warming"])
def test_each_text_is_stemmed_by_its_own_language(api, monkeypatch, warm):
    if not warm:
        monkeypatch.setattr(live_index, "_MOST_LOADED_BY_A_SEARCH", 0)
    for note in NOTES.values():
        api.remember(note)
    assert {query: found(api, query) for query in NOTES} == {q: [n] for q, n in NOTES.items()}


@pytest.mark.parametrize(
    "text",
    ["ls -la", "del x; y = 1", "du -sh . && cd ..", "fix the café's menu", "import os, sys", "o"],
)
def test_code_and_english_are_not_taken_for_another_language(text):
    assert language_of(text) in (None, "english")


def test_the_english_model_is_not_asked_about_other_languages(make_api):
    api = with_model(make_api)
    call = api.workspace.system_call("test")
    for query in ("как приготовить борщ", "今天晚饭吃什么", "wie pflanzt man die Tulpen"):
        assert found(api, query) == find(call, query, strict=True) == [], query
    assert found(api, "очередь") == [NOTES["очередь"]]


def test_the_multilingual_model_finds_a_note_in_another_language(make_api):
    api = with_model(make_api, AGENTMEMORY_EMBEDDING_MODEL=MULTILINGUAL_MODEL)
    assert found(api, "tasks get lost while they wait")[0] == NOTES["очередь"]
    assert found(api, "где хранятся песни")[0] == NOTES["canción"]
    for number in range(10):
        api.remember(f"Заметка номер {number}")
    assert api.get("/health")["problems"] == []


def test_health_suggests_that_model_once_people_write_in_other_languages(make_api):
    api = with_model(make_api)
    for number in range(12):
        api.run_command(f"cat ru{number}.po", "Файл не найден, попробуйте ещё раз")
    assert api.get("/health")["problems"] == []
    for number in range(6):
        api.observe({"prompt": f"Почини тест номер {number}"}, hook="prompt_submit")
    (problem,) = api.get("/health")["problems"]
    assert MULTILINGUAL_MODEL in problem["remedy"]


def test_a_released_store_is_reindexed_once_by_itself(make_api, data_home):
    shutil.unpack_archive(RELEASED / "0.1.0" / "data-folder.zip", data_home)
    api = make_api()
    assert api.workspace.store.meta("keyword_language") is None
    api.workspace.service(KeywordUpgrade).start()
    api.run_jobs()
    assert api.workspace.store.meta("keyword_language") == f"english:{analyzer.VERSION}"
    pending = api.get("/health")["jobs"]["pending"]
    api.workspace.service(KeywordUpgrade).start()
    assert api.get("/health")["jobs"]["pending"] == pending


def test_new_rules_make_the_keywords_again_and_keep_the_vectors(make_api, monkeypatch):
    with closing(FakeEmbeddings()) as provider:
        api = make_api(**provider.as_openai)
        api.get("/health")
        with monkeypatch.context() as earlier:
            earlier.setattr(api.workspace.store, "analyze", lambda text: ["outdated"])
            api.remember(NOTES["очередь"])
        api.run_jobs()
        assert found(api, "очередь") == []
        api.workspace.service(KeywordUpgrade).start()
        api.run_jobs()
        assert found(api, "очередь") == [NOTES["очередь"]]
        assert provider.texts.count(NOTES["очередь"]) == 1


@pytest.mark.sqlite_only
def test_setup_passes_the_suggestion_on(make_api):
    api = make_api()
    for number in range(10):
        api.remember(f"Заметка номер {number}")
    api.close()
    assert MULTILINGUAL_MODEL in run_cli("setup", "cline", AGENTMEMORY_EMBEDDINGS="local").stdout
