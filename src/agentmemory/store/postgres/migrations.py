"""Named, forward-only changes to a tenant's schema. A released migration is never edited.

Servers of the release before keep running during an upgrade, so a migration may only add.
"""

from agentmemory.common.errors import StorageError
from agentmemory.store.postgres.pool import Connection

# `@.` stands for the tenant's schema, here and in every statement.
_FIRST_SCHEMA = """
CREATE TABLE @.records (
    seq bigint PRIMARY KEY, rank double precision NOT NULL, time bigint NOT NULL,
    expires_at bigint, state bigint NOT NULL,
    kind text COLLATE "C" NOT NULL, id text COLLATE "C" NOT NULL,
    scope text NOT NULL, key text NOT NULL,
    project text COLLATE "C" NOT NULL, agent_id text COLLATE "C" NOT NULL,
    session_id text COLLATE "C", type text COLLATE "C", status text COLLATE "C",
    tags text[] COLLATE "C" NOT NULL, value text NOT NULL);
CREATE UNIQUE INDEX records_by_id ON @.records (id, kind);
CREATE INDEX records_by_time ON @.records (kind, time, seq) INCLUDE (state, agent_id);
CREATE INDEX records_by_project ON @.records (project, kind, time, seq)
    INCLUDE (state, agent_id, status, type, rank);
CREATE INDEX records_by_session ON @.records (session_id, kind, time, seq)
    WHERE session_id IS NOT NULL;
CREATE INDEX records_by_expiry ON @.records (expires_at) WHERE expires_at IS NOT NULL;

-- A tag can be longer than an index allows, so this holds its hash.
CREATE TABLE @.tags (hash bigint, seq bigint, PRIMARY KEY (hash, seq));
CREATE TABLE @.erasures (seq bigint PRIMARY KEY, forgotten_at bigint NOT NULL);

CREATE TABLE @.keywords (
    seq bigint PRIMARY KEY, time bigint NOT NULL, place text NOT NULL, terms text NOT NULL);
-- Each term is indexed with its place, so a project's search never reads another's entries.
CREATE FUNCTION @.placed(terms text, place text) RETURNS tsvector
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE COST 1000 AS $$
    SELECT array_to_tsvector(ARRAY(
        SELECT left(term, 100) || place FROM string_to_table(left(terms, 100000), ' ') term)) $$;
-- A writer empties the pending list while it holds the tenant's lock, so the list is short.
CREATE INDEX keywords_by_term ON @.keywords USING gin (@.placed(terms, place))
    WITH (gin_pending_list_limit = 256);

CREATE TABLE @.vectors (
    seq bigint PRIMARY KEY, model text COLLATE "C" NOT NULL, project text COLLATE "C" NOT NULL,
    signs bit varying NOT NULL, vector bytea NOT NULL);
CREATE INDEX vectors_by_project ON @.vectors (model, project, seq) INCLUDE (signs);

CREATE TABLE @.history (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, replaced_at bigint NOT NULL,
    kind text COLLATE "C" NOT NULL, id text COLLATE "C" NOT NULL,
    replaced_by text NOT NULL, value text NOT NULL);
CREATE INDEX history_by_record ON @.history (id, kind);
CREATE INDEX history_by_time ON @.history (replaced_at);
CREATE TABLE @.tombstones (
    kind text COLLATE "C", id text COLLATE "C", deleted_at bigint NOT NULL,
    PRIMARY KEY (id, kind));
CREATE TABLE @.audit_log (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, time bigint NOT NULL,
    agent_id text NOT NULL, operation text NOT NULL, ids text NOT NULL);
CREATE TABLE @.meta (key text COLLATE "C" PRIMARY KEY, value text NOT NULL);

CREATE TABLE @.jobs (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text COLLATE "C" NOT NULL, key text NOT NULL, run_at bigint NOT NULL,
    owner text, leased_until timestamptz, attempts bigint NOT NULL DEFAULT 0,
    requests bigint NOT NULL DEFAULT 1, failed boolean NOT NULL DEFAULT false, last_error text);
CREATE UNIQUE INDEX jobs_by_name ON @.jobs (name, hashtextextended(key, 0));
CREATE INDEX jobs_by_time ON @.jobs (run_at, id);
CREATE INDEX jobs_by_lease ON @.jobs (leased_until) WHERE leased_until IS NOT NULL;

CREATE TABLE @.changes (
    position bigint PRIMARY KEY, mark bigint NOT NULL, last_seq bigint NOT NULL,
    last_frame bigint NOT NULL, news text NOT NULL);
INSERT INTO @.changes VALUES
    (0, (random() * 1e15)::bigint, 0, (extract(epoch FROM now()) * 1e6)::bigint, '[[], []]');

-- The planner's statistics would keep samples of text that is forgotten later.
ALTER TABLE @.records ALTER value SET STATISTICS 0, ALTER tags SET STATISTICS 0;
ALTER TABLE @.keywords ALTER terms SET STATISTICS 0;
ALTER INDEX @.keywords_by_term ALTER COLUMN 1 SET STATISTICS 0;
ALTER TABLE @.history ALTER value SET STATISTICS 0;
"""

MIGRATIONS = {
    "0001_first_schema": _FIRST_SCHEMA,
    "0002_authors": "ALTER TABLE @.audit_log ADD COLUMN author text",
}


def migrate(connection: Connection, schema: str, place: str) -> None:
    """Apply what is missing. The caller has a transaction open, and the lock for setting up."""

    def script(sql: str) -> None:
        connection.execute(sql.replace("@.", f'"{schema}".'), prepare=False)

    if connection.execute("SELECT to_regnamespace($1)", (f'"{schema}"',)).fetchall() == [(None,)]:
        script(f'CREATE SCHEMA "{schema}"')
        script("CREATE TABLE @.migrations (name text PRIMARY KEY, at timestamptz DEFAULT now())")
    applied = {name for (name,) in connection.execute(f'SELECT name FROM "{schema}".migrations')}
    if unknown := applied - MIGRATIONS.keys():
        raise StorageError(
            f"{place} was written by a newer release (migration {max(unknown)}). "
            "Upgrade agentmemory-python to open it."
        )
    for name, statements in MIGRATIONS.items():
        if name not in applied:
            script(f"{statements}; INSERT INTO @.migrations VALUES ('{name}')")
