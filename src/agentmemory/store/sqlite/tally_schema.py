"""Migration 0003: counts of the catalog's lines, which triggers keep. It must never change."""

from typing import NamedTuple

# A period is 2**22 milliseconds, some 70 minutes. A shift rounds down before 1970 too.
PERIOD_BITS = 22
_IS_FILE = "t.tag > 'file:' AND t.tag < 'file;'"


class Tally(NamedTuple):
    table: str
    # Each column of its key, with its value for the catalog's line {c}.
    key: dict[str, str]
    by_file: bool = False

    @property
    def columns(self) -> str:
        return ", ".join(self.key)

    def values(self, line: str) -> str:
        return ", ".join(self.key.values()).format(c=line)

    def counted(self) -> str:
        """A query for what the table should hold."""
        source = f"tags t CROSS JOIN catalog c USING (seq) WHERE {_IS_FILE}"
        source = source if self.by_file else "catalog c"
        return f"SELECT {self.values('c')}, count(*) FROM {source} GROUP BY {self.values('c')}"

    def add(self, rows: str) -> str:
        """A statement that adds rows of a key and a number."""
        return (
            f"INSERT INTO {self.table} {rows}"
            f" ON CONFLICT ({self.columns}) DO UPDATE SET number = number + excluded.number"
        )


_KIND, _PROJECT = {"kind": "{c}.kind"}, {"project": "{c}.project"}
_SEEN = {"agent_id": "{c}.agent_id", "state": "{c}.state"}
_TYPE = {"type": "coalesce({c}.type, '')"}
_PERIOD = {"period": f"{{c}}.time >> {PERIOD_BITS}"}
_FILES = Tally("file_tallies", _PROJECT | {"tag": "t.tag"} | _KIND | _SEEN, by_file=True)
TALLIES = (
    Tally("tallies", _KIND | _PROJECT | _SEEN | _TYPE),
    Tally("period_tallies", _KIND | _PERIOD | _PROJECT | _SEEN | _TYPE),
    _FILES,
)


def _table(tally: Tally) -> tuple[str, ...]:
    same_key = " AND ".join(f"{column} = new.{column}" for column in tally.key)
    whole_numbers = ("state", "period")
    typed = ", ".join(f"{c} {'INTEGER' if c in whole_numbers else 'TEXT'}" for c in tally.key)
    return (
        f"CREATE TABLE {tally.table} ({typed}, number INTEGER NOT NULL,"
        f" PRIMARY KEY ({tally.columns})) WITHOUT ROWID",
        f"INSERT INTO {tally.table} {tally.counted()}",
        # The name of a forgotten project or file must not stay behind.
        f"CREATE TRIGGER {tally.table}_emptied AFTER UPDATE ON {tally.table} WHEN new.number = 0"
        f" BEGIN DELETE FROM {tally.table} WHERE {same_key}; END",
    )


def _line_counts(line: str, number: int) -> str:
    own_files = f"FROM tags t INDEXED BY tags_by_record WHERE t.seq = {line}.seq AND {_IS_FILE}"
    return "".join(
        tally.add(
            f"SELECT {tally.values(line)}, {number} {own_files if tally.by_file else 'WHERE 1'}"
        )
        + "; "
        for tally in TALLIES
    )


def _tag_trigger(event: str, tag: str, number: int) -> str:
    values = _FILES.values("c").replace("t.tag", f"{tag}.tag")
    rows = f"SELECT {values}, {number} FROM catalog c WHERE c.seq = {tag}.seq"
    return (
        f"CREATE TRIGGER tag_{event.lower()} AFTER {event} ON tags"
        f" WHEN {_IS_FILE.replace('t.tag', f'{tag}.tag')} BEGIN {_FILES.add(rows)}; END"
    )


STATEMENTS = (
    *(statement for tally in TALLIES for statement in _table(tally)),
    f"CREATE TRIGGER line_insert AFTER INSERT ON catalog BEGIN {_line_counts('new', 1)} END",
    f"CREATE TRIGGER line_delete AFTER DELETE ON catalog BEGIN {_line_counts('old', -1)} END",
    "CREATE TRIGGER line_update AFTER UPDATE OF project, agent_id, state, type, time ON catalog"
    f" BEGIN {_line_counts('new', 1)} {_line_counts('old', -1)} END",
    _tag_trigger("INSERT", "new", 1),
    _tag_trigger("DELETE", "old", -1),
)
