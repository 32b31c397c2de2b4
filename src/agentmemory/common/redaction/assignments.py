"""Secrets known by the name they are given to, told apart from code that only handles them."""

import re
from functools import lru_cache

from agentmemory.common.redaction.masks import SECRET, compiled

HINTS = ("key", "secret", "token", "pass", "pwd", "credential", "auth")

_LONGEST_NAME = 64
_NAME = (
    r"(?P<word>(?i:key|secret|token|pass(?:word|wd|phrase)|(?<![a-z])pass|pwd|credential|auth))"
    r"(?P<suffix>[sS]?(?:[_\-A-Z0-9][\w-]{0,40}+)?)"
)
_BARE = r"""[^\s"'`\\,;(){}\[\]<>]"""
_VALUE = (
    r"""(?:\\?["']\]?|\*\*)?(?::[ \t]?[\w\[\]|. ]{1,24}(?= = ["']))?"""  # A type annotation.
    r"(?P<sign>[ \t]{0,20}(?::=|=>|=(?![=~])|:(?!:)(?:\*\*)?)[ \t]{0,20}|>|, ?| is | )"
    r"""(?:\[?\\?(?P<quote>["'`])(?![\s,)])(?P<quoted>(?:(?!\\?(?P=quote)).)++)"""
    # The start is enough to judge by, and reading on for every name would be quadratic.
    rf"|(?!\w{{2,10}}://)(?P<bare>{_BARE}{{1,100}}+))"
)
# Names that say something about a secret without holding one: TOKEN_URL, passwordField.
_HARMLESS_SUFFIX = (
    r"(?i)(?:url|uri|endpoint|host|path|file|dir|name|type|kind|ids?|hash|hasher|count|len|length"
    r"|limit|budget|size|field|label|header|prefix|pattern|regex|method|mode|model|provider|error"
    r"|message|expiry|timeout|[_-]at|[_-]in|ttl|used|env|var|ors?|ored|ority|izer|module|service"
    r"|controller|commit|class|words?|board)$"
)
_SECRET_KEY = r"(?i)(?:api|access|private|signing|encryption|master)[ _-]?$"
_PLAIN_KEY = r"(?i)(?:cache|pub|public|host|primary|foreign|sort|row|object|idempotency)[_-]?$"
_PLACEHOLDER = (
    r"\[REDACTED\w*\]|[$%#]\{?[\w.]*\}?%?|\$\([^=]*|\$?\{\{?[^=]*|<[^=]*>|[*x.…]+"
    r"|(?i:true|false|null|none|nil|string|password|required|optional)|[A-Z]+(?:_[A-Z]+)+"
)
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_FILE_PATH = r"(?:~|\.{1,2})?(?:/[a-z0-9_.-]+)+|[\w./-]+\.[a-z]{1,4}(?::\d+)*:?"
# A variable or attribute made of words: `self.api_key`, `settings.OAUTH2_TOKEN`, `userToken`.
_CODE_NAME = (
    r"[@:&*!]?(?:(?:[A-Z]?[a-z]{2,15}+(?![a-z])|[A-Z]{2,15}+(?![A-Z]))(?:\d{1,3}+(?![a-z]))?"
    r"|[_.?]|->)++|[\w.]+(?:[a-z]Key|[a-z]Token|Types?)"
)
_CALLED = r"[\w.$@?!>*&-]+(?:::[\w.]+)*"

Name = re.Match[str]


def mask(text: str, found: set[str]) -> str:
    """`found` holds the hints that are in the text."""
    kept, copied = [], 0
    for start in _name_starts(text, found.intersection(HINTS)):
        name = compiled(_NAME).match(text, start) if start >= copied else None
        if name and not _is_harmless(name) and (span := _secret_after(name)):
            kept += [text[copied : span[0]], SECRET]
            copied = span[1]
    return "".join(kept) + text[copied:]


def is_secret_name(key: str) -> bool:
    return _name_ending(key[-_LONGEST_NAME:]) is not None


def holds_secret(key: str, value: str | int) -> bool:
    """Judge a member of a JSON object."""
    name = _name_ending(key[-_LONGEST_NAME:])
    if name is None or isinstance(value, int):
        is_pin = name is not None and name[0].lower() == "password" and not isinstance(value, bool)
        return is_pin and len(str(value)) >= 4
    return _is_secret(name, value, literal=True)


@lru_cache(maxsize=1024)
def _name_ending(key: str) -> Name | None:
    """The same few keys come with every event."""
    if not any(map(key.lower().__contains__, HINTS)):
        return None
    name = compiled(_NAME + "$").search(key)
    return None if name is None or _is_harmless(name) else name


def _name_starts(text: str, hints: set[str]) -> list[int]:
    """Literal searches are far quicker than one pattern for all the names."""
    lowered = text.replace("İ", "i").lower() if hints else ""  # That letter alone would grow.
    return sorted(match.start() for hint in hints for match in compiled(hint).finditer(lowered))


def _before(name: Name) -> str:
    return name.string[max(0, name.start() - 24) : name.start()]


def _is_harmless(name: Name) -> bool:
    if name["suffix"] and compiled(_HARMLESS_SUFFIX).search(name["suffix"]):
        return True
    if name["word"].lower() != "key" or compiled(_SECRET_KEY).search(_before(name)):
        return False
    ends_a_name = compiled(r"[_-]$" if name["word"].islower() else r"[\w-]$").search(_before(name))
    return not ends_a_name or compiled(_PLAIN_KEY).search(_before(name)) is not None


def _secret_after(name: Name) -> tuple[int, int] | None:
    text = name.string
    value = compiled(_VALUE).match(text, name.end())
    if value is None:
        return None
    group = "quoted" if value["quote"] else "bare"
    (start, end), sign, shouted = value.span(group), value["sign"], name["word"].isupper()
    given, following = value[group], text[end : end + 2]
    if sign == " " and compiled(r"--[a-z-]*$").search(_before(name)):
        secret = _is_secret(name, given, literal=True)
    elif sign == ">":
        secret = following == "</" and _is_secret(name, given, literal=True)
    elif sign.strip() in ("", ",", "is"):
        # Prose, SQL or a call's next argument: it takes more to be sure.
        is_argument = sign[0] != "," or text[name.end()] in "\"'"
        in_quotes = shouted and is_argument and bool(value["quote"])
        likely = in_quotes or (sign[0] != "," and _looks_random(given))
        secret = likely and _is_secret(name, given, literal=in_quotes)
    elif value["quote"]:
        secret = _is_secret(name, given, literal=True)
    elif sign == "=" and shouted and _is_password(name):
        # In a `.env` file a password runs to the next space, whatever signs it holds.
        end = end + len(compiled(r"""[\s"'`\\]""").split(text[end : end + 256], maxsplit=1)[0])
        secret = _is_secret(name, text[start:end], literal=True)
    elif following[:1] in ("(", "[") and compiled(_CALLED).fullmatch(given):
        secret = False
    elif name["word"].lower() == "pass" and sign != "=" and not _before(name).endswith("_"):
        secret = False  # A test runner's "PASS: name".
    else:
        # Settings files leave values unquoted: an upper-case name, or `a.b.password=value`.
        is_setting = shouted or (sign == "=" and _before(name).count(".") > 1)
        ends_line = following[:1] in ("", "\n", "\r") and "." not in given
        literal = (shouted and sign == "=") or (is_setting and ends_line)
        secret = _is_secret(name, given, literal=literal)
    if secret and group == "bare" and (rest := compiled(_BARE + "+").match(text, end)):
        end = rest.end()
    return (start, end) if secret else None


def _is_password(name: Name) -> bool:
    return name["word"].lower().startswith(("pass", "pwd")) and not name["suffix"].islower()


def _looks_random(value: str) -> bool:
    varied = all(compiled(kind).search(value) for kind in ("[a-z]", "[A-Z]", r"\d"))
    return varied and len(value) >= 16 and not compiled(_CODE_NAME).fullmatch(value)


def _is_secret(name: Name, value: str, *, literal: bool) -> bool:
    """Judge a value given to a secret-like name. One that is not `literal` may be code."""
    word = name["word"].lower()
    if compiled(_PLACEHOLDER).fullmatch(value) or (
        word == "pwd" and compiled(r"[/~]|.:").match(value)
    ):
        return False
    if literal and _is_password(name):
        is_message = " " in value and "password" in value.lower()
        return len(value) >= 4 and not is_message
    if " " in value or compiled(_FILE_PATH).fullmatch(value):
        return False
    has_digit = compiled(r"\d").search(value) is not None
    mixed = has_digit and compiled(r"[A-Za-z]").search(value) is not None
    if word == "key" and not compiled(_SECRET_KEY).search(_before(name)):
        # Most keys belong to maps and tables.
        long = mixed and len(value) >= 20 and not compiled(_UUID).fullmatch(value)
        return long and (name["word"].isupper() or _looks_random(value))
    if not literal and compiled(_CODE_NAME).fullmatch(value):
        # One word and a number ("hunter2") reads as a password; longer names read as code.
        simple = value.isalnum() or (_is_password(name) and value[-1].isdigit())
        return has_digit and len(value) >= 6 and simple and word != "auth"
    shortest = 6 if _is_password(name) else 16 if word == "auth" else 8
    return len(value) >= 20 or (mixed and len(value) >= shortest)
