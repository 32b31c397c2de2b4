import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from agentmemory.common.errors import StorageError
from agentmemory.store.sqlite import migrations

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
