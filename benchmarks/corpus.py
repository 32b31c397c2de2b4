"""A large store for the speed benchmark, written in bulk. Its text comes from the public sets."""

import random
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from agentmemory.capture.records import Observation, Session
from agentmemory.capture.summaries.api import refresh_summary
from agentmemory.knowledge.memories.records import Memory
from agentmemory.search.embedder import Embedder
from agentmemory.search.index.vectors import pack
from agentmemory.server.runtime import close_workspace, open_workspace
from agentmemory.settings import load_settings
from agentmemory.store.record import Record
from agentmemory.store.sqlite.packing import VALUE_AND_REST, packed_terms, plain_terms, whole

PROJECT = "shop"
_SESSION_LENGTH = 100
# Of every twenty records one is a memory, four are prompts, and the rest are commands.
_CYCLE, _PROMPTS = 20, 4
_REAL_VECTORS = 500
_TEXT_LENGTH = 600
_SUMMARISED_SESSIONS = 20

# Each makes copy number :n of the first :last records, as from :span milliseconds earlier.
_COPIES = (
    """INSERT INTO catalog SELECT seq + :n * :last, kind, id || :mark,
        scope || iif(kind = 'observation', :mark, ''), key || :mark, project, agent_id,
        session_id || :mark, type, status, rank, state, time - :n * :span, expires_at
        FROM catalog WHERE seq <= :last AND kind IN ('observation', 'memory')""",
    f"""INSERT INTO kv_store SELECT copy.scope, copy.key, json_replace(
        whole({VALUE_AND_REST}), '$.id', copy.id, '$.sessionId', copy.session_id, '$.timestamp',
        strftime('%Y-%m-%dT%H:%M:%fZ', copy.time / 1000.0, 'unixepoch'))
        FROM catalog c CROSS JOIN catalog copy ON copy.seq = c.seq + :n * :last
        CROSS JOIN kv_store kv ON kv.scope = c.scope AND kv.key = c.key WHERE c.seq <= :last""",
    """INSERT INTO terms SELECT c.seq, packed(plain(t.terms) || ' copy' || :n) FROM catalog c
        CROSS JOIN terms t ON t.seq = c.seq - :n * :last WHERE c.seq > :n * :last""",
    """INSERT INTO term_index (rowid, terms) SELECT seq, plain(terms) FROM terms
        WHERE seq > :n * :last""",
    """INSERT INTO tags SELECT tag, c.seq FROM catalog c
        CROSS JOIN tags t ON t.seq = c.seq - :n * :last WHERE c.seq > :n * :last""",
    """INSERT INTO vectors SELECT c.seq, model, vector FROM catalog c
        CROSS JOIN vectors v ON v.seq = c.seq - :n * :last WHERE c.seq > :n * :last""",
)


def multiply(home: Path, times: int) -> None:
    """Give a store older copies of its records. In SQL, since writing them takes ten minutes."""
    with closing(sqlite3.connect(home / "agentmemory.db")) as database:
        database.execute("PRAGMA cache_size = -300000")
        for name, function in (("whole", whole), ("plain", plain_terms), ("packed", packed_terms)):
            database.create_function(name, -1, function)
        last, span = database.execute(
            "SELECT max(seq), max(time) - min(time) FROM catalog"
        ).fetchone()
        for number in range(1, times):
            with database:
                for sql in _COPIES:
                    database.execute(
                        sql, {"n": number, "mark": f"-{number}", "last": last, "span": span}
                    )


class Corpus:
    """Each text joins the start of one public document to the end of another, so all differ."""

    def __init__(self, sources: Sequence[str], size: int, embedder: Embedder) -> None:
        chance = random.Random(1)
        self.model = embedder.model
        words = [source[:_TEXT_LENGTH].split() for source in sources]
        self.texts = []
        for _ in range(size):
            first, second = chance.choice(words), chance.choice(words)
            self.texts.append(" ".join(first[: len(first) // 2 + 1] + second[len(second) // 2 :]))
        # Embedding them all would take half an hour. Blends of real vectors cost a search the same.
        real = embedder.documents(self.texts[:_REAL_VECTORS])
        picks = np.random.default_rng(1).integers(len(real), size=(3, size))
        self.vectors = real[picks[0]] + 0.6 * real[picks[1]] + 0.3 * real[picks[2]]
        self.vectors /= np.linalg.norm(self.vectors, axis=1, keepdims=True)

    def write(self, home: Path, numbers: range) -> None:
        """Add these records, all in one project so that no filter narrows a search."""
        settings = load_settings({"AGENTMEMORY_HOME": str(home), "AGENTMEMORY_EMBEDDINGS": "off"})
        workspace = open_workspace("default", home / "agentmemory.db", settings)
        call = workspace.system_call("seed")
        for start in numbers[::_SESSION_LENGTH]:
            batch = range(start, min(start + _SESSION_LENGTH, numbers.stop))
            with call.write(durable=False) as transaction:
                made = {}
                for number in batch:
                    transaction.put(self._record(number))
                    made[transaction.changes[-1].seq] = pack(self.vectors[number])
                workspace.store.vectors.write(self.model, made)
                session = transaction.put(self._session(batch))
            if numbers.stop - start <= _SUMMARISED_SESSIONS * _SESSION_LENGTH:
                refresh_summary(call, session)
        close_workspace(workspace)

    def _time(self, number: int) -> datetime:
        return datetime.now(UTC) - timedelta(minutes=5 * (len(self.texts) - number + 100))

    def _session(self, numbers: range) -> Session:
        return Session(
            id=f"session-{numbers.start // _SESSION_LENGTH}",
            project=PROJECT,
            started_at=self._time(numbers.start),
            ended_at=self._time(numbers.stop),
            status="completed",
            observation_count=len(numbers) - len(numbers) // _CYCLE,
        )

    def _record(self, number: int) -> Record:
        text, time, place = self.texts[number], self._time(number), number % _CYCLE
        if place == 0:
            return Memory(
                id=f"mem_{number}",
                created_at=time,
                updated_at=time,
                title=text[:80],
                content=text,
                project=PROJECT,
            )
        observation = Observation(
            id=f"obs_{number}",
            session_id=f"session-{number // _SESSION_LENGTH}",
            project=PROJECT,
            timestamp=time,
            title=text[:80],
            narrative=text,
        )
        if place <= _PROMPTS:
            return observation.changed(
                type="conversation", hook_type="prompt_submit", user_prompt=text
            )
        command = f"make step-{number % 500}"
        return observation.changed(
            type="command_run",
            title=f"Ran {command}",
            hook_type="post_tool_use",
            tool_name="Bash",
            tool_input={"command": command},
            tool_output=text,
        )
