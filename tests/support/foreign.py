"""What the Node server, its bridge and the Python port leave on disk."""

import json
import sqlite3
from contextlib import closing

TIME = "2025-11-03T10:00:00.000Z"


def memory(record_id, content, **fields):
    return {
        "id": record_id,
        "createdAt": TIME,
        "updatedAt": TIME,
        "type": "fact",
        "title": content[:80],
        "content": content,
        "concepts": [],
        "files": [],
        "sessionIds": [],
        "strength": 7,
        "version": 1,
        "isLatest": True,
        **fields,
    }


def session(**fields):
    base = {"id": "s1", "project": "shop", "cwd": "/code/shop", "startedAt": TIME}
    return {**base, "status": "completed", "observationCount": 1, **fields}


def observation(record_id, narrative, **fields):
    base = {"id": record_id, "sessionId": "s1", "timestamp": TIME, "type": "command_run"}
    return {**base, "title": "Bash", "facts": [], "narrative": narrative, "importance": 5, **fields}


def node_export(**collections):
    summary = {"sessionId": "s1", "project": "shop", "createdAt": TIME, "title": "Checkout"}
    return {
        "version": "0.9.29",
        "exportedAt": TIME,
        "sessions": [session()],
        "observations": {"s1": [observation("obs_1", "ran the quokka migration")]},
        "memories": [memory("mem_1", "Đà Nẵng 部署 uses jose", project="shop")],
        "summaries": [{**summary, "narrative": "Fixed checkout.", "observationCount": 1}],
        **collections,
    }


def write_port_database(path, rows, messages=("Saved a memory",)):
    """`rows` are (scope, key, value); a value that is text is stored as it is."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(
            """PRAGMA journal_mode = WAL;
            CREATE TABLE kv_store (
                scope TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL,
                PRIMARY KEY (scope, key));
            CREATE TABLE audit_log (
                id INTEGER PRIMARY KEY AUTOINCREMENT,
                ts INTEGER NOT NULL, agent_id TEXT NOT NULL, message TEXT NOT NULL);"""
        )
        connection.executemany(
            "INSERT INTO kv_store VALUES (?, ?, ?)",
            [(s, k, v if isinstance(v, str) else json.dumps(v)) for s, k, v in rows],
        )
        connection.executemany(
            "INSERT INTO audit_log (ts, agent_id, message) VALUES (1762164000000, 'system', ?)",
            [(message,) for message in messages],
        )
    return path


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
