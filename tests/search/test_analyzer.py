import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentmemory.search.text.analyzer import Analyzer

analyzer = Analyzer()


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        ("we chose jose for JWT", "choosing JOSE"),
        ("added a retry", "add retries"),
        ("数据库连接池已经耗尽", "连接池"),
        ("数据库连接池已经耗尽", "池"),
        ("Redisの接続がタイムアウト", "redis タイムアウト"),
        ("데이터베이스를 삭제", "데이터베이스"),
        ("डेटाबेस बंद है", "डेटाबेस"),
        ("parseInvoiceDate fails", "invoice date"),
        ("parseInvoiceDate fails", "parse_invoice_date"),
        ("parseInvoiceDate fails", "parseinvoicedate"),
        ("HTTPServerError", "http server"),
        ("edited (src/db.py).", "src/db.py"),
        (r"C:\Dev\shop\db.py", "db.py"),
        ("don’t retry", "don't"),
        ("the a-b test", "a-b"),
        ("Đà Nẵng café", "da nang cafe"),
        ("Straße", "strasse"),
        ("ported to C++", "c++"),
        ("Maria's branch", "maria"),
        ("shipped🚀", "🚀"),
        ("sha " + "ab12" * 40, "ab12" * 40),
    ],
)
def test_every_query_term_is_among_the_stored_terms(stored, query):
    terms = analyzer.query_terms(query)
    assert terms
    assert set(terms) <= set(analyzer.index_terms(stored))


def test_stop_words_leave_a_query_unless_nothing_else_is_there():
    assert analyzer.query_terms("what is the port") == ["port"]
    assert analyzer.query_terms("to be") == ["to", "be"]
    assert analyzer.query_terms('"') == []


def test_names_that_differ_in_a_digit_share_no_term():
    assert not set(analyzer.query_terms("zebra42")) & set(analyzer.index_terms("zebra43"))


@pytest.mark.parametrize(("one", "other"), [("internal", "intern"), ("paste", "past")])
def test_unrelated_words_that_begin_alike_share_no_term(one, other):
    assert analyzer.index_terms(one) != analyzer.index_terms(other)


def test_the_language_chooses_the_stemmer():
    german = Analyzer("german")
    assert german.query_terms("Verbindungen") == german.index_terms("Verbindung")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text())
def test_any_text_finds_itself_with_plain_terms(text):
    terms = analyzer.index_terms(text)
    assert all(term.split() == [term] and '"' not in term for term in terms)
    assert set(analyzer.query_terms(text)) <= set(terms)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("why save(path)? ok", ["whi", "save", "path", "?", "ok"]),
        ("a?b ()? c ? d？", ["a", "b", "c", "d", "?"]),
        ("12→run(c++,x=[1.2]);", ["12", "run", "c++", "x", "1.2", "1", "2"]),
    ],
)
def test_punctuation_parts_words_and_only_a_closing_question_mark_is_kept(text, terms):
    assert analyzer.plain_terms(text) == terms
