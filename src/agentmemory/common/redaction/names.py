"""Whether a name, such as `DB_PASSWORD` or `clientSecret`, says that its value is a secret."""

from functools import lru_cache
from typing import Literal, NamedTuple

from agentmemory.common.redaction.masks import compiled

# Every telling name holds one of these.
HINTS = ("key", "secret", "token", "pass", "pw", "psw", "psk", "cred", "auth")
LONGEST_NAME = 80

# password: any text may be one.       secret: a token or key, which is seldom a plain word.
# qualified: either, followed by a word that may change the subject, as in PASSWORD_REPLICA.
# vague: a word with many meanings, such as "key" or "auth".
Kind = Literal["password", "secret", "qualified", "vague"]

WORDS = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+"
_PASSWORD = (
    r"[a-z]*(?:passw(?:or)?[dt]|passphrase|passcode|pwd|pswd?)s?|psk|masterauth"
    r"|(?:db|pg|sql|mysql|redis|root|admin|user|bind|smtp|mail|ftp|ssh|ldap|proxy|store|key|new"
    r"|require|my|auth|app|login|wifi|vnc|sudo|mqtt)?(?:pass|pw)"
)
_SECRET_KEYS = (
    r"(?:api|access|secret|private|priv|signing|encryption|master|license|auth|account|shared"
    r"|preshared|app|admin|subscription|hmac|jwt|role|deploy|webhook|unseal|recovery)"
)
# The word before, where it gives the telling word another meaning.
_OTHER_MEANING = {
    "pass": r"first|second|third|last|next|final|single|multi|one|two|render|shadow|by|low|high"
    r"|all|should|must|will|did|can|tests?|checks?|is|no|num|on|forward|backward|ask",
    "token": r"page|next|continuation|cancel|cancellation|eos|bos|pad|unk|sep|cls|mask|design"
    r"|sync|max|min|num|per|start|end|stop|first|last|prev|idempotency",
    "key": r"cache|pub|public|publishable|host|primary|foreign|sort|row|object|idempotency"
    r"|partition|storage|query|routing|translation|s3|gpg|site",
    "password": r"show|hide|forgot|has|is|use|require|requires|allow|update",
    "secret": r"existing|pull|is|has",
}
# Last words that leave the subject as it is: DB_PASSWORD_PROD, SECRET_KEY_BASE.
_QUALIFIER = (
    r"\d+|v|b|value|data|base|hex|raw|plain|plaintext|text|string|str|old|new|confirm|confirmation"
    r"|prod|production|dev|development|staging|stage|test|live|local|default|admin|root|db"
)
# Last words that say something about a secret without holding one: TOKEN_URL, passwordField.
_ABOUT_A_SECRET = (
    r"(?:url|uri|endpoint|host|domain|path|file|dir|name|ref|arn|type|kind|id|uid|hash|hasher|sha"
    r"|digest|fingerprint|checksum|count|len|length|limit|budget|size|field|label|prefix|pattern"
    r"|regex|method|mode|model|provider|error|message|expiry|timeout|at|in|ttl|used|usage|env|var"
    r"|module|service|server|proxy|controller|commit|class|version|image|tag|encoder|algorithm"
    r"|policy|format|stdin|address|audience|issuer|scope|branch|backend|store|helper|plugin)s?"
)


class Name(NamedTuple):
    kind: Kind
    words: tuple[str, ...]
    # In capitals, as settings are and variables seldom are.
    shouted: bool


def read_name(text: str) -> Name | None:
    """None unless the name is a telling one."""
    return _read_name(text[-LONGEST_NAME:])


@lru_cache(maxsize=4096)
def _read_name(text: str) -> Name | None:
    if not any(map(text.lower().__contains__, HINTS)):
        return None
    words = words_of(text)
    telling = list(words)
    while len(telling) > 1 and compiled(_QUALIFIER).fullmatch(telling[-1]):
        telling.pop()
    kind = _kind_of(*["", "", *telling][-2:])
    if kind is None and not compiled(_ABOUT_A_SECRET).fullmatch(telling[-1]):
        # Only the last part counts: `password.encoder` and `auth.ts` hold no secret.
        own = words_of(compiled(r"[./:]").split(text)[-1])
        kinds = set(map(_kind_of, ["", *own], own[:-1]))
        if kinds & {"password", "secret"} and "pass" not in own:
            kind = "qualified"
        elif kinds - {None}:
            kind = "vague"
    return Name(kind, words, text.isupper()) if kind else None


def words_of(text: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in compiled(WORDS).findall(text))


def _kind_of(before: str, word: str) -> Kind | None:
    other = _OTHER_MEANING.get(word.removesuffix("s") if word != "pass" else word)
    if other and compiled(other).fullmatch(before):
        return None
    if compiled(_PASSWORD).fullmatch(word) or (before, word) == ("pass", "phrase"):
        return "password"
    if word.endswith(("secret", "token")) or compiled(_SECRET_KEYS + "keys?$").search(word):
        return "secret"
    if word in ("key", "keys") and compiled(_SECRET_KEYS).fullmatch(before):
        return "secret"
    vague = r"keys?|secrets|tokens|o?auth|creds?|credentials?"
    return "vague" if compiled(vague).fullmatch(word) else None
