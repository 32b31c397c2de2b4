"""The value that follows a telling name: in settings, code, commands, a table's row or prose."""

import re

from agentmemory.common.redaction.masks import Span, compiled, line_before
from agentmemory.common.redaction.names import Name
from agentmemory.common.redaction.values import Place, is_scrambled, is_secret

_SIGN = (
    r"""(?P<closer>["'`]\]?|\*\*)?"""
    r"""(?:(?::[ \t]?| )[\w\[\]|.& ]{1,24}(?= = ["']))?"""  # A type annotation.
    r"(?:(?P<assigns>[ \t]*+(?::=|\?=|=>|=(?![=~])|:(?!:)-?)(?:\*\*)?[ \t]*+)"
    r"|(?P<cell>[ \t]*+[|│┃](?!\|)[ \t]*+|\t[ \t]*+| [ \t]++)"
    r"|(?P<call>\((?=[\"']))|(?P<comma>, ?)|(?P<verb> (?:is|was|to|is now):? )"
    r"|(?P<space> (?:\\\r?\n[ \t]*+)?))"
)
# A quote that is followed by a space or an operator ends a string: "Password: " + name.
_QUOTED = (
    r"""(?:\[|Some\()?[bruN@]?(?P<quote>["'`])(?![\s,)]|\+\w+[+)]|[;\]}]+(?:\s|$))"""
    r"(?P<text>(?:\\.|(?!(?P=quote)).)++)"
)
# The start is enough to judge by, and reading on for every name would be quadratic.
_WORD = r"""(?:[^\s"'`\\]|\\(?![nrtu"'\s])|(?<=\w)['"](?=\w)){1,%s}+"""
_JUDGED_LENGTH = 100
# Where the next field of a query, a connection string or a compact record starts.
_NEXT_FIELD = r"[;&,][A-Za-z_][\w.-]{0,40}(?:[=:](?!=|$)| \w{1,20}=)|</|\)\]\(|&&|\|\|"
_CALL = r"[@&*!$(\[{]{0,3}[A-Za-z_][\w.?!:>$-]*+(?=[(\[<{])|[(\[{<]"
_LINE_END = r"[ \t]*+(?:\r?\n|\r?\Z|(?<=\s)(?:#|//))"
_CELL_END = r"[ \t]*+(?:\r?\n|\r?\Z|[|│┃])|\t|  "
_PHRASE = r"[a-z]{2,12}(?: [a-z]{2,12}){2,7}(?=\r?\n|\Z)"
_FALLBACK = (
    r"""(?:["']?[)\]]? (?:\|\||\?\?|\?:|or) | *+= "[^"\n]{0,100}+" -> """
    r"""|"\]=>\s{1,40}+string\(\d+\) |"\r?\n ?\d{1,4}\) )""" + _QUOTED
)
_ANNOUNCED = r"(?: [\w@.'-]{1,40}+){1,6}+:\s{1,20}+(\S{8,100}+)(?=[ \t]*+(?:\r?\n|\Z))"
_LINE_START = r"[\s+#/*-]*+(?:(?:export|setx?|setenv|ENV|ARG) (?:-\w+ )?)?"


def value_after(text: str, start: int, end: int, name: Name) -> Span | None:
    """The secret given to the name that stands from `start` to `end`, if it is one."""
    sign = compiled(_SIGN).match(text, end)
    if sign is None or _is_not_a_field(text, start, name, sign):
        return None
    is_flag = text[start] == "-" and not sign["closer"] and sign.lastgroup != "verb"
    if quoted := compiled(_QUOTED).match(text, sign.end()):
        place = "literal" if is_flag else _place_of_quoted(name, sign, quoted)
        return Span(*quoted.span("text")) if is_secret(name, quoted["text"], place) else None
    word = compiled(_WORD % _JUDGED_LENGTH).match(text, sign.end())
    if word is None:
        return None
    value = _value_in(word[0], text[word.end() : word.end() + 22])
    stop = word.start() + len(value)
    if is_flag and sign.lastgroup in ("assigns", "space") and sign[0] != ": ":
        place = "prose" if value.startswith("-") else "literal"
    else:
        place = _place_of_bare(text, start, stop, name, sign)
    if is_secret(name, value, place) and not _is_expression(value, place):
        if len(value) > _JUDGED_LENGTH - 10 and (rest := compiled(_WORD % "").match(text, stop)):
            stop = rest.end()
        return Span(word.start(), stop)
    return _passphrase(text, start, name, sign)


def value_further_on(text: str, end: int, name: Name) -> Span | None:
    """A secret further from its name: a fallback, a changed value, or what a line announces."""
    if name.kind not in ("password", "secret") or name.words == ("pass",):
        return None
    if fallback := compiled(_FALLBACK).match(text, end):
        place: Place = "literal" if name.shouted else "setting"
        return Span(*fallback.span("text")) if is_secret(name, fallback["text"], place) else None
    announced = compiled(_ANNOUNCED).match(text, end)
    if announced and is_secret(name, value := announced[1], "code") and is_scrambled(value):
        is_digest = len(value) in (40, 64) and value.islower()
        is_id = "-" in value or "/" in value or (len(value) < 20 and value.islower())
        return None if is_digest or is_id else Span(*announced.span(1))
    return None


def _is_not_a_field(text: str, start: int, name: Name, sign: re.Match[str]) -> bool:
    if sign[0] == ":":
        # An image's tag, a Maven artifact or grep's line number: `acme/auth:3f9c2ab`.
        return name.kind in ("vague", "qualified") or text[start - 1 : start] in ("/", ":")
    if name.words == ("pass",) and text[start] != "-":
        # A verb, or a test runner's "PASS: name".
        return not sign["assigns"] or (name.shouted and "=" not in sign[0]) or "**" in sign[0]
    # A route in a table, or /etc/passwd.
    is_path = text[start - 1 : start] == "/" and not sign["assigns"] and not name.shouted
    return is_path and compiled(r"\s*+\S*[#/]|\s\S+=").match(text, sign.start()) is not None


def _place_of_quoted(name: Name, sign: re.Match[str], quoted: re.Match[str]) -> Place:
    quote = quoted["quote"]
    if sign["assigns"]:
        return "literal" if quote != "`" else "setting"
    if sign["call"]:
        sets = name.words[0] in ("set", "with") or name.words[-2:-1] in (("set",), ("with",))
        return "setting" if sets else "prose"
    if sign["comma"]:
        # A default, as in getenv("DB_PASSWORD", "..."), or only the next item of a list.
        is_last = quoted.string.startswith((")", " )"), quoted.end() + 1)
        return "setting" if name.shouted and sign["closer"] and is_last else "prose"
    if quote == "`" or sign["closer"]:
        return "code" if sign["cell"] or sign["verb"] else "prose"
    return "literal" if name.shouted or name.kind == "password" else "code"


def _place_of_bare(text: str, start: int, stop: int, name: Name, sign: re.Match[str]) -> Place:
    ends_line = compiled(_LINE_END).match(text, stop) is not None
    if assigns := sign["assigns"]:
        if assigns in ("=", ":-") and not sign["closer"]:
            is_property = text.count(".", start, sign.start()) > 1
            if name.shouted or is_property or text[start - 1 : start] in ("?", "&", ";"):
                return "literal"
            return "code" if text[stop : stop + 1] in (",", ")") else "setting"
        if not ends_line or sign["closer"] not in (None, "**"):
            return "code"
        if not _starts_line(text, start) or text.startswith(("self.", "this."), start):
            is_labelled = name.kind == "password" and "=" not in assigns
            return "setting" if name.shouted or is_labelled else "code"
        is_plain_yaml = ":" in assigns and name.shouted and "." not in text[sign.end() : stop]
        return "literal" if is_plain_yaml else "setting"
    if sign["cell"] and compiled(_CELL_END).match(text, stop):
        return "setting" if name.shouted and ends_line else "code"
    if sign["verb"]:
        return "code" if name.kind == "password" and "to" not in sign[0] else "prose"
    if ends_line and sign[0] in (" ", ",") and _starts_line(text, start):
        return "setting" if name.shouted else "code"
    return "prose"


def _starts_line(text: str, start: int) -> bool:
    return compiled(_LINE_START).fullmatch(line_before(text, start)) is not None


def _value_in(word: str, following: str) -> str:
    """The word without the next field, or the punctuation of what surrounds it."""
    field = compiled(_NEXT_FIELD).search(word + following)
    value = word[: field.start()] if field else word
    while value and value[-1] in ",;.:)]}":
        opener = {")": "(", "]": "[", "}": "{"}.get(value[-1])
        if (opener and value.count(opener) >= value.count(value[-1])) or value.endswith("..."):
            break
        value = value[:-1]
    return value


def _is_expression(value: str, place: Place) -> bool:
    """A call, an index or a list. A password may hold brackets too, but ends otherwise."""
    if value.endswith(("(", "()")) and "." in value:
        return True
    if place == "literal" and value[-1] not in "([{":
        return compiled(r"[a-z_.]+[(\[].*[)\]]").fullmatch(value) is not None
    call = compiled(_CALL).match(value)
    if call is None:
        return place != "setting" and compiled(r"[,(\[<>=]\D").search(value.rstrip("=")) is not None
    is_word = compiled(r"\d[a-z]|^[A-Za-z]{1,2}\d").search(call[0]) is None or not call[0].isalnum()
    return is_word and compiled(r"[)\]>}][\w!@#$%^&*]*[\w@#$%^&*]!?$").search(value) is None


def _passphrase(text: str, start: int, name: Name, sign: re.Match[str]) -> Span | None:
    """Several plain words, as YAML and INI files hold them without quotes."""
    is_field = sign["assigns"] and "**" not in sign[0]
    phrase = compiled(_PHRASE).match(text, sign.end()) if is_field else None
    if phrase and is_secret(name, phrase[0], "literal") and _starts_line(text, start):
        return Span(*phrase.span())
    return None
