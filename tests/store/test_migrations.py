import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from agentmemory.common.errors import StorageError
from agentmemory.store.sqlite import migrations, support

pytestmark = pytest.mark.sqlite_only

NEXT = {"9000_next": ("CREATE TABLE added (x)", "UPDATE kv_store SET value = value")}

# Dies with the migration's first statement done and its transaction open.
KILLED_MIDWAY = """
import os, sys
from pathlib import Path
from agentmemory.store.sqlite import migrations
from agentmemory.store.sqlite.database import Database

database = Database(Path(sys.argv[1]))
with database.exclusive() as connection:
    connection.execute("PRAGMA cache_size = 1")
    connection.create_function("die", 0, lambda: os._exit(9))
steps = ("CREATE TABLE added (x)", "DELETE FROM kv_store", "SELECT die()")
migrations.MIGRATIONS["9000_next"] = steps
migrations.migrate(database)
"""


@pytest.fixture
def older_file(make_api, data_home):
    api = make_api()
    for number in range(3):
        api.run_command(f"echo {number}")
    api.close()
    return data_home / "agentmemory.db"


def count_observations(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(
            "SELECT count(*) FROM kv_store WHERE scope = 'mem:obs:s1'"
        ).fetchone()[0]


def test_an_upgrade_copies_the_file_first_and_keeps_every_row(older_file, make_api, monkeypatch):
    monkeypatch.setattr(migrations, "MIGRATIONS", migrations.MIGRATIONS | NEXT)
    assert len(make_api().get("/observations", sessionId="s1")["observations"]) == 3
    assert count_observations(older_file.with_name("agentmemory.db.before-9000_next")) == 3


def test_a_kill_during_a_migration_loses_nothing(older_file, make_api, monkeypatch):
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY, older_file]).returncode == 9
    monkeypatch.setattr(migrations, "MIGRATIONS", migrations.MIGRATIONS | NEXT)
    assert len(make_api().get("/observations", sessionId="s1")["observations"]) == 3


def test_a_file_from_a_newer_release_is_refused(older_file, make_api, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "MIGRATIONS", migrations.MIGRATIONS | NEXT)
        make_api().close()
    with pytest.raises(StorageError, match="newer release"):
        make_api()


def test_a_step_that_only_adds_a_table_leaves_no_copy_to_keep_forgotten_text(older_file, make_api):
    with closing(sqlite3.connect(older_file)) as connection, connection:
        connection.execute("DROP TABLE erasures")
        connection.execute("DELETE FROM migrations WHERE name = '0002_erasures'")
    assert make_api().post("/forget", sessionId="s1")["matched"]["observation"] == 3
    assert list(older_file.parent.glob("*.before-*")) == []


def test_an_sqlite_that_is_too_old_or_lacks_a_feature_is_named(make_api, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
        patch.setattr(sqlite3, "sqlite_version", "3.26.0")
        with pytest.raises(StorageError, match=r"SQLite 3\.26\.0, and agentmemory needs 3\.30"):
            make_api()
    monkeypatch.setitem(support._PROBES, "FTS5", "CREATE VIRTUAL TABLE probe USING absent(text)")
    with pytest.raises(StorageError, match=r"built without FTS5\. Install Python"):
        make_api()
