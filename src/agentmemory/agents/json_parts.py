"""Takes parts out of JSON whose shape no agent promises to keep. A part of another type is empty.

Standard library only: hooks and transcript readers share this module.
"""

import json
from typing import Any

Json = dict[str, Any]


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def text_of(content: object) -> str:
    """The text of a string, a `{text}` part or a list of either; images and thoughts have none."""
    parts = content if isinstance(content, list) else [content]
    return "\n".join(filter(None, map(_text_of_part, parts)))


def object_in(text: str | bytes) -> Json:
    """The JSON object that the text spells, or an empty one."""
    try:
        return mapping(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def _text_of_part(part: object) -> str:
    if isinstance(part, dict):
        return "" if part.get("thought") else string(part.get("text"))
    return string(part)
