"""Words that change the meaning of the notes below them, as "Never" does for "push to main"."""

import re

_NEGATIVE = re.compile(
    r"\b(?:no|not|never|nothing|none|neither|nor|cannot|don['’]?ts?|\w+n['’]t|avoid\w*|refrain|"
    r"stop|forbid\w*|prohibit\w*|disallow\w*|ban(?:ned|s)?|off.limits|out.of.scope|non-goals?|"
    r"deprecated|obsolete|outdated|unsupported|rejected|anti-?patterns?|bad|wrong|incorrect|"
    r"dangerous|unsafe|discouraged|removed|"
    r"mistakes|nie(?:mals)?|nicht|kein\w*|verbot\w*|vermeid\w*|jamais|pas|interdit\w*|[eé]vit\w+|"
    r"nunca|não|pro[h]?ibid\w+|vietat\w+|никогда|нельзя|не|запрещ\w+|избега\w+)\b"
    r"|禁|不要|不得|不能|切勿|避免|ない|금지|하지 ?마|않|[❌🚫⛔✗✘👎]",
    re.IGNORECASE,
)
_CONDITIONAL = re.compile(r"\b(?:when|if|unless|before|after|only)\b", re.IGNORECASE)
_POSITIVE = re.compile(
    r"\b(?:always|do|dos|must|should|prefer\w*|instead|allowed|good|ok(?:ay)?|fine)\b|[✅✓✔👍]",
    re.IGNORECASE,
)
_AHEAD = re.compile(r"\b(?:these|following|follows|below)\b|以下|下记|다음", re.IGNORECASE)
_BACK = re.compile(r"\b(?:above|preceding|foregoing)\b|以上|上記", re.IGNORECASE)
_COLON_AT_END = re.compile(r"[:：][*_]{0,3}\Z")


def is_negative(text: str) -> bool:
    return bool(_NEGATIVE.search(text))


def is_positive(text: str) -> bool:
    return bool(_POSITIVE.search(text)) and not is_negative(text)


def qualifies(text: str) -> bool:
    """Whether it negates what follows, or sets a condition on it."""
    return is_negative(text) or bool(_CONDITIONAL.search(text))


def only_commands(text: str) -> bool:
    """Whether it is "Always", "Do not" or the like, with nothing to say what."""
    found = re.findall(r"[^\W_]+(?:['’]\w+)?", text)
    return bool(found) and all(is_negative(word) or is_positive(word) for word in found)


def ends_in_colon(text: str) -> bool:
    return bool(_COLON_AT_END.search(text))


def points_ahead(text: str) -> bool:
    return ends_in_colon(text) or bool(_AHEAD.search(text))


def points_back(text: str) -> bool:
    return bool(_BACK.search(text))


def without_colon(text: str) -> str:
    return _COLON_AT_END.sub(lambda found: found[0][1:], text)
