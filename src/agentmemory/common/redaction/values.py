"""Whether the value under a telling name is a secret, or code, a message or a placeholder."""

from typing import Literal

from agentmemory.common.redaction.masks import compiled
from agentmemory.common.redaction.names import WORDS, Name, read_name, words_of

# Where a value stands, from the surest to the least sure.
# literal: in quotes, or in a format that has no variables.   setting: alone after its name.
# code: where a variable could stand.                         prose: in a sentence.
Place = Literal["literal", "setting", "code", "prose"]

_PLACEHOLDER = (
    r".*\[REDACTED.*|\$[A-Z_]+\d?|\$[a-z_][A-Za-z_.:]*|\$\d|%[\w.]+%|%\(?\w*\)?[a-z]|[$#]?\{.*\}.*"
    r"|\$[({].*|\{[{%].*|<[^=]*>|\[[A-Za-z _-]*\]|\([A-Za-z _-]*\)|[\W_xX]*|.*(?:\.\.\.|…|\*\*\*).*"
    r"|[A-Z]+\d?(?:_[A-Z]+\d?)+|(?i:(?:your|insert|replace)[_ -].*|.*[_-]here"
    r"|.*[_-]your[_-].*|.*[_.-]x{3,})|.*\$\{.*"
)
# Types, states and algorithms: what schemas, forms and logs say in a secret's place.
_DESCRIPTION = (
    r"(?i)true|false|yes|null|none|nil|undefined|empty|unset|unknown|never|always|auto|default"
    r"|string|str|text|bytes?|bytea|blob|(?:n?var)?char(?:\(\d+\))?|character|u?int\d*|integer|number"
    r"|bool|boolean|object|array|void|any|email|hidden|masked|redacted|filtered|sensitive|required"
    r"|optional|enabled|disabled|missing|invalid|valid|expired|incorrect|wrong|correct|mismatch"
    r"|changed|updated|reset|failed|error|denied|weak|strong|hashed|hash|encrypted|plain|plaintext"
    r"|value|input|field|flag|options?|argument|parameter|prompt|inherit|include|read|write|bearer"
    r"|basic|password|(?:new|current)-password|passwort|pwd|passwd|passphrase|credentials?"
    r"|username|secret|token|pass|fail|skip|self|await"
    r"|[bs]crypt|argon2\w*|pbkdf2\w*|(?:scram-)?sha-?\d+|md5|base64|utf-?8|[her]s\d{3}|aes-?\d+\S*"
)
_VERSION = r"(?:[\^~v]|[<>=]=? ?|npm:\S+@|workspace:)?\d+(?:\.(?:\d+|[x*])){1,3}(?:[-+_ (].*)?"
_LOCATION = (
    r"(?:~|\.{1,2})?(?:/[a-z0-9_.-]+)+/?|[\w@./-]+\.[a-z]{1,4}(?::\d+)*:?|\w{2,12}://.*|arn:.*"
    r"|(?:required|nullable|sometimes)\|.*|\d{4}-\d\d-\d\d.*|sha\d+[:-].*|(?:workspace|catalog|link|file):.*"
)
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_VARIABLE = r"[@:&*!$]{0,2}[A-Za-z_]\w*+(?:(?:[?!]?\.|->|::)[A-Za-z_]\w*+)*+[!?]?"
_TYPE_ENDING = r"(?:Str|String|Types?|Field|Input|Schema|Config|Bytes|Text|Value|Error|Hash)$"
_GRAMMAR = (
    r"(?i)\b(?:is|are|be|was|must|should|can|cannot|not|no|the|an?|to|of|for|at|in|or|and|too|with"
    r"|your?|has|does|required|invalid|enter|pass\w*)\b"
)
_ENGLISH_ENDING = (
    r"(?:[ts]ions?|ments?|ed|ing|ly|[ai]ble|it(?:y|ies)|ive|ous|ness|[ae]nces?|ifiers?|ators?"
    r"|ize|ials?|ical|ent|ates?|ures?|name|space|less)$"
)


def is_secret(name: Name, value: str, place: Place) -> bool:
    # Most values fail the first test, so they are spared the others.
    return (
        len(value) >= 4
        and _could_be_secret(name, value, place)
        and not (is_stand_in(value) or _is_public(name, value))
    )


def _could_be_secret(name: Name, value: str, place: Place) -> bool:
    if place == "prose" and value.isalpha() and value[1:].islower():
        return False
    if " " in value:
        return name.kind == "password" and place == "literal" and not is_message(value)
    if name.kind == "vague":
        return _is_credential(name, value)
    if place != "literal" and _is_code(name, value, place):
        return False
    if name.kind == "qualified":
        is_odd = len(value) >= 8 and (is_scrambled(value) or _has_inner_sign(value))
        return is_odd or (name.shouted and _is_coined(value))
    if name.kind == "password":
        return place in ("literal", "setting") or _is_unlike_a_word(value, place)
    if place == "prose":
        return len(value) >= 16 and is_scrambled(value)
    if place == "literal" and name.shouted:
        return len(value) >= 6
    if len(value) >= 8 and (_mixes_letters_and_digits(value) or is_scrambled(value)):
        return True
    return place != "code" and (len(value) >= 20 or _is_coined(value))


def is_stand_in(value: str) -> bool:
    """Whether it only stands for a secret, as `$TOKEN`, `<password>` and `required` do."""
    start = value[:200]
    return bool(
        compiled(_PLACEHOLDER).fullmatch(start)
        or compiled(_DESCRIPTION).fullmatch(start.removesuffix("."))
    )


def is_scrambled(value: str) -> bool:
    """Random text changes between capitals, small letters and digits far more often than words."""
    if compiled(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{16,}").fullmatch(value):
        return True
    pieces = compiled(WORDS).findall(value[:200])
    runs = compiled(r"[A-Za-z0-9]+").findall(value[:200])
    return len(pieces) - len(runs) >= 3 and sum(map(len, pieces)) < 3 * len(pieces)


def is_message(value: str) -> bool:
    """Tell "This field is required." and "Too short" from a passphrase."""
    is_sentence = value[0].isupper() and value[1:].islower() and not compiled(r"\d").search(value)
    return is_sentence or compiled(_GRAMMAR).search(value) is not None


def is_encoded_login(value: str) -> bool:
    """Whether it is `user:password` in base 64."""
    if len(value) % 4 or value.islower():
        return False
    import binascii  # Seldom needed, and slow to load for the hook.

    try:
        decoded = binascii.a2b_base64(value, strict_mode=True)
    except ValueError:
        return False
    return compiled(rb"[\w.@$-]+:[ -~]+").fullmatch(decoded) is not None


def _is_public(name: Name, value: str) -> bool:
    """A version, a place, or the name said again, as in `ACCESS_TOKEN = "access_token"`."""
    if name.words[-1] in ("pwd", "oldpwd") and compiled(r"[/~]|.:").match(value):
        return True
    if len(value) > 200:
        return False
    if compiled(_VERSION).fullmatch(value) or compiled(_LOCATION).fullmatch(value):
        return True
    return value.isascii() and set(words_of(value)) <= set(name.words)


def _is_credential(name: Name, value: str) -> bool:
    """Under a vague name only a long random value counts. Most keys belong to maps and tables."""
    if len(value) < 16 or not compiled(r"[\w+/=:.~-]+").fullmatch(value):
        return is_encoded_login(value)
    if compiled(_UUID).search(value) or value.count("-") > 4 or not is_scrambled(value):
        return is_encoded_login(value)
    # In one case only it is most likely a hash, as cache keys are.
    has_both_cases = not (value.islower() or value.isupper())
    is_unbroken = compiled(r"[A-Za-z0-9]{12}").search(value) is not None
    return is_unbroken and (has_both_cases or name.shouted or name.words[-1] not in ("key", "keys"))


def _is_code(name: Name, value: str, place: Place) -> bool:
    """A variable, an attribute or a type. One word and a number, as in `hunter2`, is none."""
    if not compiled(_VARIABLE).fullmatch(value) or (is_scrambled(value) and "." not in value):
        return False
    if compiled(r"\.|->|::|^[@:&*$_]").search(value):
        return not is_scrambled(max(value.split("."), key=len))
    words = words_of(value)
    if len(words) == 1:
        return place != "setting" and read_name(value) is not None
    if words[-1].isdigit() and (name.kind == "password" or len(words) == 2):
        return False
    if any(word.isdigit() and len(word) > 3 and word != "25519" for word in words):
        return False
    if place != "setting" or name.kind != "password" or compiled(_TYPE_ENDING).search(value):
        return True
    return value[0].islower() and read_name(value) is not None


def _is_unlike_a_word(value: str, place: Place) -> bool:
    if len(value) < 6:
        return False
    is_mixed = _mixes_letters_and_digits(value)
    if place == "prose":
        return (is_mixed and "-" not in value) or is_scrambled(value)
    return is_mixed or _has_inner_sign(value) or is_scrambled(value) or _is_coined(value)


def _has_inner_sign(value: str) -> bool:
    return compiled(r"[A-Za-z](?:[!#$%^&*]+|@(?![\w-]+\.))\w").search(value) is not None


def _is_coined(value: str) -> bool:
    """Words run together, as people make up passwords: long, and with no common ending."""
    is_long_word = len(value) >= 9 and value.isascii() and value.isalpha() and value.islower()
    return is_long_word and not compiled(_ENGLISH_ENDING).search(value)


def _mixes_letters_and_digits(value: str) -> bool:
    return bool(compiled(r"\d").search(value) and compiled(r"[A-Za-z]").search(value))
