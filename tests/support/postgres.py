"""A real PostgreSQL with pgvector, in a temporary folder and on a free loopback port."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import psycopg

from tests.support.needs import need

PASSWORD = "made-up-pg-Xq81kPw"
# By data folder, for the test that is running.
DATABASE_OF = {}
# Read before any test changes the environment.
_NAMED_FOLDER = os.environ.get("AGENTMEMORY_TEST_POSTGRES")


@cache
def programs():
    """The folder of PostgreSQL's programs, if it has pgvector."""
    if not (pg_config := shutil.which("pg_config", path=_NAMED_FOLDER)):
        return None
    paths = subprocess.check_output([pg_config, "--bindir", "--sharedir"], text=True)
    folder, shared = map(Path, paths.splitlines())
    is_whole = (
        shutil.which("initdb", path=folder) and (shared / "extension/vector.control").exists()
    )
    return folder if is_whole else None


class Postgres:
    def __init__(self, options=("fsync=off", "shared_buffers=64MB")):
        need(programs(), "AGENTMEMORY_TEST_POSTGRES names no folder of PostgreSQL with pgvector")
        self.folder = Path(tempfile.mkdtemp(prefix="agentmemory-postgres-"))
        # It refuses to run as root.
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)
        (self.folder / "password").write_text(PASSWORD)
        self._run("initdb", "-U", "postgres", "--pwfile=password", "-A", "password", "-E", "UTF8",
                  "--locale=C", "--no-sync")  # fmt: skip
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        ours = (f"port={self.port}", "listen_addresses='127.0.0.1'", "unix_socket_directories=''")
        with (self.folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write("\n".join((*ours, *options, "")))
        self.start()

    def _run(self, program, *arguments, check=True):
        command = [programs() / program, "-D", "data", *arguments]
        result = subprocess.run(
            command, cwd=self.folder, user=self._user, capture_output=True, text=True, timeout=180
        )
        assert result.returncode == 0 or not check, result.stdout + result.stderr

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log", "log")

    def crash(self):
        """End it with no checkpoint, so that it has to recover from its log."""
        self._run("pg_ctl", "stop", "--mode", "immediate", check=False)

    def url(self, name="postgres", user="postgres", password=PASSWORD):
        return f"postgresql://{user}:{password}@127.0.0.1:{self.port}/{name}"

    def new_database(self, options=""):
        name = f"test_{secrets.token_hex(6)}"
        execute(self.url(), f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def drop(self, url):
        execute(self.url(), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def close(self):
        self.crash()
        shutil.rmtree(self.folder)


def execute(url, sql):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


def tables_holding(url, marker):
    ours = "SELECT schemaname, tablename FROM pg_tables WHERE schemaname LIKE 'agentmemory%'"
    with psycopg.connect(url) as connection:
        return [
            f"{schema}.{table}"
            for schema, table in connection.execute(ours).fetchall()
            if connection.execute(
                f'SELECT 1 FROM "{schema}".{table} t WHERE strpos(t::text, %s) > 0', (marker,)
            ).rowcount
        ]


@contextmanager
def databases(server):
    """Give a function that has one new database for each data folder."""

    def url_of(home):
        if home not in DATABASE_OF:
            DATABASE_OF[home] = server.new_database()
        return DATABASE_OF[home]

    try:
        yield url_of
    finally:
        while DATABASE_OF:
            server.drop(DATABASE_OF.popitem()[1])
