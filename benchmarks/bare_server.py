"""The baseline for `/observe`: one Flask route with one insert.

It runs on agentmemory's own HTTP server, or with `--flask-run` on the one that comes with Flask.
Each of these adds to the one before it some work that no way of storing an event can save:
`--redact` its text, `--prepare` its description and terms, and `--index` those terms.
"""

import json
import logging
import os
import socket
import sqlite3
import sys
import threading
from contextlib import nullcontext
from pathlib import Path

from flask import Flask, request

from agentmemory.capture.ingest.prepare import ObserveInput, prepare
from agentmemory.common.clock import system_clock
from agentmemory.common.json_values import well_formed
from agentmemory.common.redaction import redact_json
from agentmemory.common.tool_calls.exclusions import DEFAULT_EXCLUDED_PATHS
from agentmemory.core.inputs import parse
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.server.serve import run_werkzeug


def create_app() -> Flask:
    app, lock = Flask(__name__), threading.Lock()
    path = Path(os.environ["AGENTMEMORY_HOME"]) / "bare.db"
    database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")
    database.execute("CREATE TABLE IF NOT EXISTS events (id INTEGER PRIMARY KEY, value TEXT)")

    database.execute("CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(terms, content = '')")
    indexes = "--index" in sys.argv
    prepares = indexes or "--prepare" in sys.argv
    redacts = prepares or "--redact" in sys.argv
    analyze = shared_analyzer("english").index_terms

    @app.get("/agentmemory/livez")
    def livez() -> dict[str, str]:
        return {"status": "ok"}

    @app.post("/agentmemory/observe")
    def observe() -> tuple[dict[str, object], int]:
        value, terms = json.dumps(request.get_json()), None
        if redacts:
            event = parse(ObserveInput, redact_json(well_formed(request.get_json())))
        if prepares:
            terms = prepare(event, [DEFAULT_EXCLUDED_PATHS], analyze, system_clock()).terms
        with lock:
            if indexes:
                database.execute("BEGIN")
            row = database.execute("INSERT INTO events (value) VALUES (?)", (value,)).lastrowid
            if indexes:
                database.execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", (row, terms))
                database.execute("COMMIT")
        return {"observationId": row}, 201

    return app


def start() -> nullcontext:
    return nullcontext((create_app(), lambda: None))


def main() -> None:
    port = int(os.environ["III_REST_PORT"])
    if "--flask-run" in sys.argv:
        logging.getLogger("werkzeug").setLevel(logging.WARNING)
        create_app().run("127.0.0.1", port)
        return
    listener = socket.create_server(("127.0.0.1", port))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if sys.platform == "win32":
        run_werkzeug(start, listener)
    else:
        from agentmemory.server.web.gunicorn_server import run_gunicorn

        run_gunicorn(start, listener)


if __name__ == "__main__":
    main()
