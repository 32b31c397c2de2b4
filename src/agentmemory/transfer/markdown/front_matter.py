"""The YAML block at the top of a Markdown file."""

import re
from collections.abc import Mapping
from typing import Any

import yaml

from agentmemory.common.errors import InvalidInputError

_BLOCK = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """Return the fields and the body. Values stay text, so that `no` and `1.10` survive."""
    block = _BLOCK.match(text)
    if block is None:
        return {}, text
    try:
        fields = yaml.load(block[1], yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" near line {mark.line + 2}" if mark else ""
        raise InvalidInputError(
            f"the front matter is not valid YAML{place}. Put values that hold : or # in quotes."
        ) from None
    if not isinstance(fields, dict):
        raise InvalidInputError("the front matter must be lines of `name: value`.")
    return fields, text[block.end() :]


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Escapes keep a value on one line, where it cannot pass for the end of the block.
        style = None if data.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def with_front_matter(fields: Mapping[str, object], body: str) -> str:
    given = {name: value for name, value in fields.items() if value not in (None, [])}
    block = yaml.dump(given, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)
    return f"---\n{block}---\n\n{body}\n"
