"""Changes one setting in `.env`, keeping its other lines and comments."""

import re
from pathlib import Path

from agentmemory.agents.setup import made
from agentmemory.common.errors import InvalidInputError
from agentmemory.common.files import read_text, write_atomically


def set_variable(path: Path, name: str, value: str | None) -> None:
    """Write `name=value` where the setting stood, or at the end. None removes it."""
    lines = read_text(path).removesuffix("\n").split("\n") if path.exists() else []
    assigns = re.compile(rf"\s*(?:export\s+)?{re.escape(name)}\s*=").match
    position = next((number for number, line in enumerate(lines) if assigns(line)), len(lines))
    kept = [line for line in lines if not assigns(line)]
    if value is not None:
        kept.insert(position, f"{name}={_quoted(name, value)}")
    if lines and not kept and not path.is_symlink():
        made.delete_file(path)
    elif kept != lines:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, "".join(f"{line}\n" for line in kept))


def _quoted(name: str, value: str) -> str:
    if re.fullmatch(r"[\w./:,@+=-]*", value):
        return value
    for quote in "'\"":
        if quote not in value and value.isprintable():
            return f"{quote}{value}{quote}"
    raise InvalidInputError(f"{name} must be one line, with at most one kind of quotation mark.")
