"""Redacts text and parsed JSON, in which a value's key or its neighbours may give it away."""

from functools import lru_cache
from typing import Any

from agentmemory.common.redaction import documents
from agentmemory.common.redaction.masks import SECRET, Span, compiled, masked
from agentmemory.common.redaction.names import Name, read_name
from agentmemory.common.redaction.scan import find_spans
from agentmemory.common.redaction.values import is_secret, is_stand_in

# Nothing shorter holds both a secret and what gives it away.
_SHORTEST = 7
_HEADERS = ("authorization", "proxy-authorization", "cookie", "set-cookie")
# The fields by which a request or a record is found again. A masked one would match nothing.
_IDENTIFIER_FIELD = (
    r"ids?|\w+(?:Ids?|_ids?)|project(?:Root|_root)?|cwd|roots?|aliases|label|name|target|tenant"
    r"|supersedes|supersededBy|requires|agent|assignedTo|createdBy|owner"
)
_IDENTIFIER = r"(?:[A-Za-z]:)?[\w./\\@+~-]{1,1024}"
# Fields that hold another program's JSON, whose ids are not ours.
_FOREIGN_FIELD = r"data|raw|metadata|error|tool_?(?i:input|output|response)"

# A session's folder, branch and tool names come with every event. No secret is kept here.
_found_clean: set[str] = set()
_MOST_CLEAN, _LONGEST_CLEAN = 2000, 200


def redact(text: str) -> str:
    if len(text) > _LONGEST_CLEAN:
        return _redacted(text)
    if text in _found_clean:
        return text
    if (result := _redacted(text)) == text:
        if len(_found_clean) >= _MOST_CLEAN:
            _found_clean.clear()
        _found_clean.add(text)
    return result


def _redacted(text: str) -> str:
    # One rule's match can hide another's, so text that held a secret is read again.
    for _ in range(3):
        before, text = text, masked(text, find_spans(text))
        if text == before:
            break
    return text


def redact_json(value: Any) -> Any:
    """Redact a request, a record or a batch of them: every string, keys included.

    Their own ids and project names stay, if they are plain names.
    """
    return _object(value, is_ours=True) if isinstance(value, dict) else _any(value)


def _any(value: Any, name: Name | None = None) -> Any:
    """`name` is the telling name that the value stands under."""
    if isinstance(value, str):
        if name and is_secret(name, value.strip(), "literal"):
            return SECRET
        return redact(value) if len(value) >= _SHORTEST else value
    if isinstance(value, dict):
        return _object(value, name=name)
    if isinstance(value, list):
        return _list(value, name)
    is_pin = name and name.kind == "password" and name.words[-1] != "pass" and type(value) is int
    return SECRET if is_pin and len(str(value)) >= 4 else value


def _object(
    members: dict[str, Any], *, name: Name | None = None, is_ours: bool = False
) -> dict[str, Any]:
    result = {}
    for key, value in members.items():
        safe_key, role, own_name = _read_key(key) if len(key) < 100 else _read_key.__wrapped__(key)
        if is_ours and role == "identifier" and _is_identifier(value):
            result[safe_key] = value
        elif is_ours and role != "foreign" and _is_batch(value) and own_name is None:
            result[safe_key] = [_object(item, is_ours=True) for item in value]
        elif role == "value":
            result[safe_key] = _setting_value(members, value, name)
        elif key == "object" and isinstance(predicate := members.get("predicate"), str):
            result[safe_key] = _setting_value({"name": predicate}, value, name)
        elif role == "header":
            result[safe_key] = _header(key, value)
        elif key in documents.SECRET_DATA_FIELDS and members.get("kind") == "Secret":
            result[safe_key] = _all_masked(value)
        else:
            result[safe_key] = _any(value, own_name)
    return result


@lru_cache(maxsize=4096)
def _read_key(key: str) -> tuple[str, str | None, Name | None]:
    """The key redacted, its role and its telling name. The same few keys come with every event."""
    roles = {
        "identifier": compiled(_IDENTIFIER_FIELD).fullmatch(key),
        "foreign": compiled(_FOREIGN_FIELD).fullmatch(key),
        "value": compiled(documents.VALUE_FIELD).fullmatch(key),
        "header": key.lower() in _HEADERS,
    }
    return redact(key), next(filter(roles.get, roles), None), read_name(key)


def _is_identifier(value: object) -> bool:
    is_plain = compiled(_IDENTIFIER).fullmatch
    if isinstance(value, list):
        return all(isinstance(each, str) and is_plain(each) for each in value)
    return isinstance(value, str) and is_plain(value) is not None


def _is_batch(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _setting_value(members: dict[str, Any], value: Any, name: Name | None) -> Any:
    """The value of a record such as {"name": "DB_PASSWORD", "value": ...}, judged by the rest."""
    for key, other in members.items():
        if isinstance(other, str) and compiled(documents.NAME_FIELD).fullmatch(key):
            if other.lower() in _HEADERS:
                return _header(other, value)
            name = read_name(other) or name
    is_marked = not members.keys().isdisjoint(("value", "Value")) and any(
        compiled(rf"(?:is_?|type: )?(?:{documents.MARK})").fullmatch(f"{key}: {other}".lower())
        for key, other in members.items()
        if isinstance(other, bool) or key.lower() == "type"
    )
    return _any(value, documents.MARKED if is_marked else name)


def _header(key: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_header(key, item) for item in value]
    return _joined([key, value], ": ")[1] if isinstance(value, str) else _any(value)


def _all_masked(data: Any) -> Any:
    if not isinstance(data, dict):
        return _any(data)
    return {
        redact(key): _any(value) if isinstance(value, str) and is_stand_in(value) else SECRET
        for key, value in data.items()
    }


def _list(items: list[Any], name: Name | None) -> list[Any]:
    if name or len(items) < 2 or not all(isinstance(item, str) for item in items):
        result, flag = [], None
        for item in items:
            result.append(_any(item, name or flag))
            flag = read_name(item) if isinstance(item, str) and item.startswith("--") else None
        return result
    # Strings in a row are the lines of one text, or the words of one command.
    if any(compiled(r"--?[A-Za-z][\w-]*").fullmatch(item) for item in items[:50]):
        flags = (read_name(item) if item.startswith("--") else None for item in ["", *items])
        items = _joined(list(map(_any, items, flags)), " ")
    elif len(items) == 2 and compiled(r"[\w.-]+").fullmatch(items[0]):
        items = _joined(items, ", ")  # A name and its value.
    return _joined(items, "" if items[0].endswith("\n") else "\n")


def _joined(parts: list[str], separator: str) -> list[str]:
    """Redact the parts as one text. Each keeps its place, so a diff's lines still add up."""
    spans = find_spans(separator.join(parts))
    if not spans:
        return parts
    result, start, first = [], 0, 0
    for part in parts:
        end, own = start + len(part), []
        while first < len(spans) and spans[first].start < end:
            span = spans[first]
            if span.end > start:
                own.append(Span(max(span.start - start, 0), min(span.end, end) - start, span.mask))
            if span.end > end:
                break
            first += 1
        result.append(masked(part, own) if part else part)
        start = end + len(separator)
    return result
