"""Embeddings, each stored with the model that made it."""

import json
from collections.abc import Mapping, Sequence

from agentmemory.store.sqlite.database import Database


class VectorTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, model: str, seqs: Sequence[int]) -> dict[int, bytes]:
        rows = self._database.rows(
            "SELECT v.seq, v.vector FROM json_each(?) wanted"
            " CROSS JOIN vectors v ON v.seq = wanted.value AND v.model = ?",
            (json.dumps(list(seqs)), model),
        )
        return dict(rows)

    def models(self) -> list[str]:
        return [model for (model,) in self._database.rows("SELECT DISTINCT model FROM vectors")]

    def holds_any_from(self, vendor: str) -> bool:
        sql = "SELECT 1 FROM vectors WHERE model GLOB ? LIMIT 1"
        return bool(self._database.rows(sql, (f"{vendor}/*",)))

    def write(self, model: str, vectors: Mapping[int, bytes]) -> None:
        """Store vectors in place of any from another model."""
        with self._database.writing() as connection:
            connection.executemany("DELETE FROM vectors WHERE seq = ?", [(seq,) for seq in vectors])
            connection.executemany(
                "INSERT INTO vectors (seq, model, vector) VALUES (?, ?, ?)",
                [(seq, model, vector) for seq, vector in vectors.items()],
            )
