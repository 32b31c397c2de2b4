"""Clearing deleted words out of the keyword index."""

import sqlite3
from contextlib import closing, contextmanager
from itertools import count
from types import SimpleNamespace

import pytest

from agentmemory.store.record import short_hash
from agentmemory.store.sqlite.database import Database
from agentmemory.store.sqlite.indexes import keywords
from agentmemory.store.sqlite.migrations import migrate
from agentmemory.store.sqlite.scrub import merge_keywords

pytestmark = pytest.mark.sqlite_only

SEQS = count(1)


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path / "agentmemory.db")) as database:
        migrate(database)
        yield database


def words(count):
    return " ".join(short_hash(str(number)) for number in range(count))


def add(database, terms):
    with database.writing() as connection:
        keywords.add(connection, seq := next(SEQS), terms)
        return seq


def remove(database, rowid):
    with database.writing() as connection:
        keywords.remove(connection, rowid)


def holds(database, text):
    return any(text in block for (block,) in database.rows("SELECT block FROM term_index_data"))


@pytest.mark.parametrize("writes_between_steps", [0, 1, 2, 3])
def test_other_writes_do_not_end_a_merge_early(database, writes_between_steps):
    # The word sorts last, so only the end of the merge reaches it.
    with database.writing() as connection:
        add(database, words(60_000))
        doomed = add(database, "zzwombat")
        connection.execute("INSERT INTO term_index (term_index) VALUES ('optimize')")
    remove(database, doomed)
    assert holds(database, b"wombat")

    @contextmanager
    def writing():
        with database.writing() as connection:
            yield connection
        for _ in range(writes_between_steps):
            add(database, "meanwhile")

    merge_keywords(SimpleNamespace(writing=writing))
    assert not holds(database, b"wombat")


def test_the_index_outlasts_a_thousand_forgets(database):
    """With SQLite 3.40 each merge adds two levels to it, and past 2,000 it reads as damaged."""
    kept = add(database, f"quokka {words(600)}")
    for _ in range(1100):
        remove(database, add(database, "wombat"))
        merge_keywords(database)
    assert database.rows("SELECT rowid FROM term_index('quokka')") == [(kept,)]
    assert not holds(database, b"wombat")


def test_a_read_that_a_rewrite_interrupts_is_made_again(database, monkeypatch):
    """SQLite's error is staged: the real race is lost once in thousands of tries."""
    outdated = sqlite3.OperationalError("vtable constructor failed: keywords")
    outdated.sqlite_errorcode = sqlite3.SQLITE_SCHEMA
    errors = [outdated]

    class Interrupted(sqlite3.Connection):
        def execute(self, *arguments):
            if errors:
                raise errors.pop()
            return super().execute(*arguments)

    monkeypatch.setattr(database, "_readers", [sqlite3.connect(database.path, factory=Interrupted)])
    assert database.rows("SELECT count(*) FROM keywords") == [(0,)]
    assert not errors
    with pytest.raises(sqlite3.OperationalError, match="no such table"):
        database.rows("SELECT * FROM nowhere")
