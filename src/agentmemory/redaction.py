"""Masks secrets and `<private>` spans. Standard library only: the hook uses it before spooling.

Each rule first looks for a plain substring, so ordinary text costs little. No pattern rescans
what it has passed, so the time is linear in the input. Redacting twice changes nothing more.
"""

import re
from functools import cache, lru_cache
from typing import Any

PRIVATE = "[REDACTED]"
SECRET = "[REDACTED_SECRET]"

# Patterns compile on first use, which keeps the hook's start-up short.
_compiled = cache(re.compile)

# Inside JSON text a key may follow an escaped line break, whose last character is a letter.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"

# (lower-case hints, pattern). Group 1 is what gets masked.
_KEY_SHAPES: tuple[tuple[tuple[str, ...], str], ...] = (
    (
        ("private key",),
        r"(?s)(-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r".*?(?:-----END [A-Z ]{0,40}-----|\Z))",
    ),
    (
        ("sk-", "pk-", "rk-", "ak-"),
        # The look-ahead spares hyphenated words, such as a CSS class or a branch name.
        _START + r"([spra]k-(?=[\w-]{0,40}?(?:[A-Za-z0-9]{16}|\d[A-Za-z]+\d|[a-z][A-Z]+\d))"
        r"[\w-]{16,})",
    ),
    (
        ("k_live_", "k_test_", "whsec_"),
        _START + r"((?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,})",
    ),
    (("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), _START + r"(gh[pousr]_[A-Za-z0-9]{16,})"),
    (("github_pat_", "dop_v1_", "glpat-"), r"((?:github_pat_|dop_v1_|glpat-)[\w-]{16,})"),
    (("xox", "xapp-"), _START + r"((?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,})"),
    (("akia", "asia"), _START + r"(AKIA[A-Z0-9]{16,}|ASIA[A-Z0-9]{16}\b)"),
    (("aiza", "ya29.", "pypi-ag"), _START + r"((?:AIza|ya29\.|pypi-Ag)[\w-]{20,})"),
    (("npm_", "hf_", "gsk_"), _START + r"((?:npm|hf|gsk)_[A-Za-z0-9]{20,})"),
    (("amt_",), _START + r"(amt_[0-9a-f]{32,})"),
    (("eyj",), r"(?:(?<![\w-])|(?<=\\[nrt]))(eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*)"),
    (("hooks.slack.com",), r"hooks\.slack\.com/services/([\w/]{20,})"),
    (
        ("bearer",),
        r"(?i)bearer[ \t]{1,8}(?=[a-z._~+/-]{0,40}\d|[a-z._~+/-]{20})([\w.~+/-]{8,}=*)",
    ),
    (
        ("authorization",),
        r"""(?i)authorization[\\"' ]{0,3}[:=][\\"' ]{0,4}(?:basic|token) ([\w+/-]{8,}=*)""",
    ),
    (("://",), r"""://[^\s:/@"']{0,128}+:(?![$<{#*])([^\s/"']{1,256})@"""),
    (("curl ",), r"""curl [^\n]{0,200}?(?:-u|--user) ["']?[^\s:"']{1,64}:(?!\$)([^\s"']+)"""),
)

_LONGEST_NAME = 64
_NAME_HINTS = ("key", "secret", "token", "pass", "pwd", "credential", "auth")
# How a secret's name can begin, with the hint that must be present for it.
_NAME_OPENINGS = {
    **dict.fromkeys(("api", "access", "private", "signing", "encryption", "master"), "key"),
    **{word: word for word in ("secret", "token", "pass", "credential", "auth")},
    "_pass": "pass",
    "_pwd": "pwd",
}
_SECRET_NAME = (
    r"(?P<word>(?i:(?:api|access|private|signing|encryption|master)[ _-]?key|secret|token"
    r"|pass(?:word|wd|phrase)|_pass|_pwd|credential|auth))"
    r"(?P<suffix>[sS]?(?:[_\-A-Z0-9][\w-]{0,40}+)?)"
)
_VALUE = (
    r"""(?:\\?["']\]?)?(?P<sign>[ \t]{0,20}(?::=|=>|=(?![=~])|:(?!:))[ \t]{0,20}| )"""
    r"""(?:\\?(?P<quote>["'`])(?![\s,)])(?P<quoted>(?:(?!\\?(?P=quote)).)++)"""
    r"""|(?!\w{2,10}://)(?P<bare>[^\s"'`\\,;(){}\[\]<>]++))"""
)
# Names that say something about a secret without holding one: TOKEN_URL, passwordField.
_HARMLESS_SUFFIX = (
    r"(?i)(?:url|uri|endpoint|host|path|file|dir|name|type|kind|ids?|hash|count|len|length|limit"
    r"|budget|size|field|label|header|prefix|pattern|regex|method|mode|provider|error|message"
    r"|expiry|[_-]at|[_-]in|ttl|used|env|var|ors?|ored|ority|izer|module|service|controller)$"
)
_PLACEHOLDER = (
    r"\[REDACTED\w*\]|[$%#]\{?[\w.]*\}?%?|\$\([^=]*|\{\{?[^=]*\}|<[^=]*>|[*x.…]+"
    r"|(?i:true|false|null|none|nil|string|password|required|optional)|[A-Z]+(?:_[A-Z]+)*_(?:KEY|TOKEN|CREDENTIALS)"
)
_FILE_PATH = r"(?:~|\.{1,2})?(?:/[a-z0-9_.-]+)+|[\w./-]+\.[a-z]{1,4}(?::\d+)*:?"
# A variable or attribute made of words: `self.api_key`, `settings.OAUTH2_TOKEN`, `userToken`.
_CODE_NAME = (
    r"[@:&*!]?(?:(?:[A-Z]?[a-z]{2,15}+(?![a-z])|[A-Z]{2,15}+(?![A-Z]))(?:\d{1,3}+(?![a-z]))?"
    r"|[_.?]|->)++"
)

_HINTS = ("<private>", *_NAME_HINTS, *(hint for hints, _ in _KEY_SHAPES for hint in hints))


def redact(text: str) -> str:
    lowered = text.lower()
    found = set(filter(lowered.__contains__, _HINTS))
    if not found:
        return text
    if "<private>" in found:
        text = _mask_private_spans(text)
    for hints, pattern in _KEY_SHAPES:
        if not found.isdisjoint(hints):
            text = _compiled(pattern).sub(_mask_group, text)
    return _mask_assignments(text, found.intersection(_NAME_HINTS))


def redact_json(value: Any) -> Any:
    """Redact every string in a JSON value, keys included, and values under a secret's name."""
    if isinstance(value, str):
        return redact(value) if len(value) > 8 else value
    if isinstance(value, list):
        return [redact_json(item) for item in value]
    if isinstance(value, dict):
        return {redact_json(key): _redact_member(key, item) for key, item in value.items()}
    return value


def may_hold_secret(text: str) -> bool:
    """A quick test on serialised JSON: False means `redact_json` would change nothing."""
    return any(map(text.lower().__contains__, _HINTS))


def _redact_member(key: str, value: Any) -> Any:
    if isinstance(value, str):
        name = _secret_name(key[-_LONGEST_NAME:])
        if name and _is_secret(name, value, literal=True):
            return SECRET
    return redact_json(value)


@lru_cache(maxsize=1024)
def _secret_name(key: str) -> re.Match[str] | None:
    """The same few keys come with every event."""
    if not any(map(key.lower().__contains__, _NAME_HINTS)):
        return None
    name = _compiled(_SECRET_NAME + "$").search(key)
    return None if name is None or _is_harmless(name) else name


def _mask_group(match: re.Match[str]) -> str:
    text = match.string
    return text[match.start() : match.start(1)] + SECRET + text[match.end(1) : match.end()]


def _mask_private_spans(text: str) -> str:
    """Spans may nest. One never closed runs to the end, as hooks cut long text anywhere."""
    kept, depth, position = [], 0, 0
    for tag in _compiled(r"(?i)<(/?)private>").finditer(text):
        if not tag[1]:
            if depth == 0:
                kept += [text[position : tag.start()], PRIVATE]
            depth += 1
        elif depth:
            depth -= 1
            position = tag.end()
    return "".join(kept) + ("" if depth else text[position:])


def _mask_assignments(text: str, hints: set[str]) -> str:
    kept, copied = [], 0
    for start in _name_starts(text, hints):
        name = _compiled(_SECRET_NAME).match(text, start) if start >= copied else None
        if name is None or _is_harmless(name):
            continue
        value = _compiled(_VALUE).match(text, name.end())
        if value and _assigns_secret(name, value):
            group = "quoted" if value["quote"] else "bare"
            kept += [text[copied : value.start(group)], SECRET]
            copied = value.end(group)
    return "".join(kept) + text[copied:]


def _name_starts(text: str, hints: set[str]) -> list[int]:
    """Where a secret's name may begin. Literal searches are far quicker than one pattern."""
    if not hints:
        return []
    lowered = text.replace("İ", "i").lower()  # That letter alone grows when it is lowered.
    words = (word for word in _NAME_OPENINGS if _NAME_OPENINGS[word] in hints)
    return sorted(match.start() for word in words for match in _compiled(word).finditer(lowered))


def _is_harmless(name: re.Match[str]) -> bool:
    return _compiled(_HARMLESS_SUFFIX).search(name["suffix"]) is not None


def _assigns_secret(name: re.Match[str], value: re.Match[str]) -> bool:
    text, is_flag = name.string, value["sign"] == " "
    before = text[max(0, name.start() - 24) : name.start()]
    if is_flag and not _compiled(r"--[a-z-]*$").search(before):
        return False  # Only a command-line flag takes its value after a space.
    if value["quote"]:
        return _is_secret(name, value["quoted"], literal=True)
    is_call = text[value.end() : value.end() + 1] in ("(", "[")
    if is_call and _compiled(r"[\w.$@?!>*&-]+(?:::[\w.]+)*").fullmatch(value["bare"]):
        return False
    is_shell_variable = value["sign"] == "=" and name["word"].isupper()
    return _is_secret(name, value["bare"], literal=is_shell_variable or is_flag)


def _is_secret(name: re.Match[str], value: str, *, literal: bool) -> bool:
    """Judge a value given to a secret-like name. One that is not `literal` may be code."""
    if _compiled(_PLACEHOLDER).fullmatch(value):
        return False
    word = name["word"].lower()
    is_password = ("pass" in word or "pwd" in word) and not name["suffix"].islower()
    if literal and is_password:
        return len(value) >= 4
    if " " in value or _compiled(_FILE_PATH).fullmatch(value):
        return False
    has_digit = _compiled(r"\d").search(value) is not None
    if not literal and _compiled(_CODE_NAME).fullmatch(value):
        # One word and a number ("hunter2") reads as a password; longer names read as code.
        return has_digit and len(value) >= 6 and value.isalnum() and word != "auth"
    mixed = has_digit and _compiled(r"[A-Za-z]").search(value) is not None
    return len(value) >= 20 or (mixed and len(value) >= (6 if is_password else 8))
