"""Embeddings, each stored with the model that made it, and their signs for pgvector to compare."""

from collections.abc import Mapping, Sequence

from agentmemory.store.postgres.database import Database
from agentmemory.store.postgres.pool import numbers
from agentmemory.store.postgres.selection import Sql, record_at
from agentmemory.store.query import Selection

# Of each project's vectors, the newest this many are compared, all of them. An approximate index
# over every project would find mostly the records of other projects.
_MOST_COMPARED = 50_000
_SIGNS = bytes(b"01"[0 < value < 128] for value in range(256))


def _signs(vector: bytes) -> str:
    return vector.translate(_SIGNS).decode()


class VectorTable:
    def __init__(self, database: Database, extension_schema: str) -> None:
        self._database = database
        self._distance = f"{extension_schema}.hamming_distance"

    def read(self, model: str, seqs: Sequence[int]) -> dict[int, bytes]:
        rows = self._database.rows(
            "SELECT seq, vector FROM @.vectors WHERE seq = ANY($1::bigint[]) AND model || '' = $2",
            (numbers(seqs), model),
        )
        return dict(rows)

    def holds_any_from(self, vendor: str) -> bool:
        sql = "SELECT FROM @.vectors WHERE model >= $1 || '/' AND model < $1 || '0'"
        return bool(self._database.rows(f"SELECT EXISTS ({sql})", (vendor,))[0][0])

    def models(self) -> list[str]:
        return [model for (model,) in self._database.rows("SELECT DISTINCT model FROM @.vectors")]

    def write(self, model: str, vectors: Mapping[int, bytes]) -> None:
        with self._database.writing() as transaction:
            self._database.write(
                "INSERT INTO @.vectors SELECT c.seq, $1, c.project, made.signs::varbit, made.vector"
                " FROM unnest($2::bigint[], $3::text[], $4::bytea[]) made(seq, signs, vector),"
                f" {record_at('made.seq')} ON CONFLICT (seq) DO UPDATE SET"
                " model = excluded.model, signs = excluded.signs, vector = excluded.vector",
                (
                    model,
                    numbers(list(vectors)),
                    [*map(_signs, vectors.values())],
                    [*vectors.values()],
                ),
            )
            transaction.stale += vectors

    def nearest(self, selection: Selection, model: str, vector: bytes, limit: int) -> list[int]:
        sql = Sql(selection)
        of_model = f"v.model = {sql.bind(model, 'text')}"
        # Saved records are few, and would be slow to pick out of all the project's vectors.
        only_saved = selection.kinds and "observation" not in selection.kinds
        distance = f"{self._distance}(v.signs, {sql.bind(_signs(vector), 'varbit')})"
        most = sql.bind(limit, "bigint")
        if sql.is_narrow or (only_saved and sql.projects is not None):
            query = (
                f"SELECT c.seq FROM (SELECT c.seq FROM {sql.matches()}) c,"
                f" LATERAL (SELECT * FROM @.vectors WHERE seq = c.seq OFFSET 0) v WHERE {of_model}"
                f" ORDER BY {distance} LIMIT {most}"
            )
        else:
            query = (
                f"SELECT c.seq FROM (SELECT v.seq, {distance} distance"
                f" FROM {_newest(sql, of_model)} ORDER BY 2 OFFSET 0) near, {record_at('near.seq')}"
                f" WHERE {sql.conditions()} ORDER BY near.distance LIMIT {most}"
            )
        return [seq for (seq,) in self._database.rows(query, sql.parameters)]


def _newest(sql: Sql, of_model: str) -> str:
    """The vectors `v` that are compared, to follow FROM."""
    if sql.projects is None:
        newest = f"SELECT * FROM @.vectors ORDER BY seq DESC LIMIT {_MOST_COMPARED}"
        return f"({newest}) v WHERE {of_model}"
    return (
        f"unnest({sql.bind(sql.projects, 'text[]')}) p(project), LATERAL"
        f" (SELECT seq, signs FROM @.vectors v WHERE {of_model} AND v.project = p.project"
        f" ORDER BY v.model DESC, v.project DESC, v.seq DESC LIMIT {_MOST_COMPARED}) v"
    )
