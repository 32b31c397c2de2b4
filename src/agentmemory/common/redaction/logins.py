"""Secrets known by what surrounds them: an address, an HTTP header, SQL or a command's flag."""

import re
from collections.abc import Iterator

from agentmemory.common.redaction.masks import Span, compiled
from agentmemory.common.redaction.values import is_encoded_login, is_scrambled, is_stand_in

_NOT_SPACE = r"""[^\s"'`\\]"""
# A password may hold an @ itself, so it runs to the last one before the path.
_UP_TO_HOST = rf"""({_NOT_SPACE}{{1,256}}?)@(?![^\s"'`\\,?@]{{0,128}}+(?<!/)@)"""
_SQL_TEXT = r"""(?:'([^'\n]{1,256})'|"([^"\n]{1,256})")"""
_ARGUMENT = rf"""(?:{_SQL_TEXT}|(?!-)({_NOT_SPACE}+))"""
_GAP = r"(?:[ \t=]|\\\r?\n)++"

# A hint, and a pattern for the text in lower case. The last group that matches is masked.
_PATTERNS = (
    (
        "://",
        r"""://[^\s:/"'`\\\[]{0,128}+:(?!\d{1,5}[/?#,)\]]|[$]?\{|//|\w+/@)""" + _UP_TO_HOST,
    ),
    ("://", r"://(?=[a-z]{0,40}\d)(\w{20,256}+)(?::x-oauth-basic|:)?@"),
    ("://", r"sig(?<=[?&-]sig)(?:nature)?=([\w%+/-]{20,}=*)"),
    ("hooks.slack.com/", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/-]{20,})"),
    ("/webhook", r"/(?:api/webhooks/(?=\d)|webhookb2/)([\w@/-]{20,})"),
    ("telegram.org/bot", r"telegram\.org/bot([\w:-]{20,})"),
    ("@tcp(", r"""(?<![\w.-])[\w.-]{1,64}+:([^\s"'`]{1,128}?)@tcp\("""),
    ("jdbc:", r"jdbc:oracle:\w{1,8}:\w{1,64}/" + _UP_TO_HOST),
    ("bearer", r"bearer[ \t]{1,8}(?=[a-z._~+/-]{0,40}\d|[a-z._~+-]{20})([\w.~+/|-]{8,}=*)"),
    (
        "identified ",
        rf"identified (?:with \S{{1,40}} )?(?:by|as) (?:password )?(?:{_SQL_TEXT}|(\w*\d\w*+);)",
    ),
    ("password", r"password(?: for \S{1,80} ?= ?(?:password\()?|\(|\s{1,40}[ne]?)'(\S{4,256}?)'"),
    ("password", r"machine\s++\S{1,200}+\s++login\s++\S{1,200}+\s++password\s++(\S+)"),
    (" pass:", rf" -pass(?:in|out|word)? pass:({_NOT_SPACE}+)"),
    (
        "chpasswd",
        rf"""echo ["']?\w{{1,32}}:({_NOT_SPACE}{{1,128}}+)["']? ?\| ?(?:sudo )?chpasswd""",
    ),
    (
        "--password-stdin",
        rf"""echo (?:-n )?["']?({_NOT_SPACE}{{1,256}}+)["']? ?\|[^\n|]{{1,160}}--password-stdin""",
    ),
    ("={", r""";(?:pwd|password)=\{([^}\n]{4,128}+)\}"""),
    ("auth", r"""auth ?[=(] ?\(?["'][^"'\n]{1,128}+["'], ?["']([^"'\s]{4,256}+)["']\)"""),
    ("htpasswd", rf"htpasswd -\w{{0,4}}b\w{{0,4}} (?:\S{{1,200}}+ ){{1,2}}+{_ARGUMENT}"),
    ("-asplaintext", rf"securestring (?:-string |-asplaintext |-force ){{0,3}}{_SQL_TEXT}"),
    # A line of a cookie jar, as curl and wget write it.
    ("e\t/", r"e\t/\S{0,200}+\t(?:true|false)\t\d++\t\S{1,128}+\t(\S{8,})"),
)
# A hint, the programs that it stands for, and how they take a password.
_PROGRAMS: dict[str, tuple[str, str]] = {
    "curl": (
        r"curl(?:\.exe)?",
        rf"""(?:-[a-zA-Z]{{0,4}}[uU]|--(?:proxy-)?user)(?:{_GAP})?["']?"""
        rf"""(?:[^\s:"']{{0,64}}:({_NOT_SPACE}+)|([\w-]{{16,}}):)""",
    ),
    "mysql": (r"mysql\w{0,8}", "-p" + _ARGUMENT),
    "mariadb": (r"mariadb(?:-\w{1,8})?", "-p" + _ARGUMENT),
    "mongo": (r"mongo(?:sh|dump|restore|export|import)?", f"-p{_GAP}{_ARGUMENT}"),
    "sshpass": (r"sshpass(?= -p)", f"(?<=sshpass )-p ?{_ARGUMENT}"),
    "login": (r" login", f"-p{_GAP}{_ARGUMENT}"),
    "-cli": (r"(?:redis|valkey)-cli", f"(?:-a|AUTH){_GAP}{_ARGUMENT}"),
    "sqlcmd": (r"sqlcmd", f"-P(?:{_GAP})?{_ARGUMENT}"),
    "sqlplus": (r"sqlplus", rf"\w{{1,64}}/({_NOT_SPACE}{{1,128}}?)@"),
    "ldap": (r"ldap(?:search|add|modify|delete|whoami|passwd)", f"-w{_GAP}{_ARGUMENT}"),
    "secret set": (r"secret set", f"(?:--body|-b|--value){_GAP}{_ARGUMENT}"),
}
# The rest of one command: quotes and continued lines do not end it.
_COMMAND = r"""(?:%s)(?=\s)(?:\\\r?\n|"[^"\n]*+"|'[^'\n]*+'|[^\n|;&])*+"""

_HEADER = r"""["'\]]{0,2}(?:[ \t]*+(?::|=>?|(?<=["']),)[ \t]*+\[?|[ \t]++(?=["']))["'`]?"""
_AUTHORIZATION = (
    rf"authorization{_HEADER}(?:(?P<scheme>[a-z][\w-]{{1,24}}) ++)?"
    r"""(?:(?P<parameters>\w{1,32}=["\w][^\r\n]{0,1000})|(?P<credential>[\w.~+/:|-]{6,}+=*+))"""
)
_KNOWN_SCHEMES = ("basic", "token", "apikey", "api-key", "key", "bot", "negotiate", "ntlm", "ssws")
_WORDS = r"[A-Za-z][a-z]*+(?:[._/:-]++[A-Za-z]*+|[A-Z][a-z]{2,}+)*+"
_PROOF = r'(?:response|signature|mac|sig|token|key)="?([\w%+/=.~-]{8,})'
_COOKIE_FLAG = r""" (?:-b|--cookie)[ =]["']?"""
_COOKIES = r"""((?:[^;\r\n"'`\\=]{1,128}+(?:=(?:"[^\s";]*+"|[^;\r\n"'`\\]*+))?;?)++)"""
_COOKIE = r'([\w.%-]++)="?([^\s;"]*+)[^;]*+;? ?|[^;]*+; ?'
_COOKIE_ATTRIBUTE = r"(?i)path|domain|expires|max-age|samesite|priority"

FLAG_HINTS = ("curl", "mysql", "mariadb", "mongo", "login", "-cli", "sqlcmd", "ldap")
HINTS = (*(hint for hint, _ in _PATTERNS), *_PROGRAMS, "authorization", "cookie")


def spans(text: str, lowered: str, found: set[str]) -> Iterator[Span]:
    """`found` holds the hints that are in the text."""
    for hint, pattern in _PATTERNS:
        if hint in found:
            yield from _secrets(compiled(pattern).finditer(lowered), text)
    for hint in found.intersection(_PROGRAMS):
        program, flag = _PROGRAMS[hint]
        for command in compiled(_COMMAND % program).finditer(lowered):
            yield from _secrets(compiled(rf"\s{flag}").finditer(text, *command.span()), text)
    if "authorization" in found:
        yield from _authorization(text, lowered)
    if "cookie" in found:
        yield from _cookies(text, compiled(rf"cookies?{_HEADER}{_COOKIES}").finditer(lowered))
    if "curl" in found:
        yield from _cookies(text, compiled(_COOKIE_FLAG + _COOKIES).finditer(lowered))


def _secrets(matches: Iterator[re.Match[str]], text: str) -> Iterator[Span]:
    for match in matches:
        start, end = match.span(match.lastindex or 0)
        if not is_stand_in(text[start:end]):
            yield Span(start, end)


def _authorization(text: str, lowered: str) -> Iterator[Span]:
    for header in compiled(_AUTHORIZATION).finditer(lowered):
        if header["parameters"]:
            yield from _secrets(
                compiled(_PROOF).finditer(lowered, *header.span("parameters")), text
            )
            continue
        value = text[slice(*header.span("credential"))]
        is_known = header["scheme"] in _KNOWN_SCHEMES
        is_likely = (is_known or len(value) >= 20) and not compiled(_WORDS).fullmatch(value)
        if (is_likely and not is_stand_in(value)) or is_scrambled(value) or is_encoded_login(value):
            yield Span(*header.span("credential"))


def _cookies(text: str, headers: Iterator[re.Match[str]]) -> Iterator[Span]:
    """A short value is a preference, such as `theme=dark`."""
    for header in headers:
        position, end = header.span(1)
        while cookie := compiled(_COOKIE).match(text, position, end):
            position = cookie.end()
            name, value = cookie.groups("")
            is_attribute = compiled(_COOKIE_ATTRIBUTE).fullmatch(name)
            if len(value) >= 8 and not (is_attribute or is_stand_in(value)):
                yield Span(*cookie.span(2))
