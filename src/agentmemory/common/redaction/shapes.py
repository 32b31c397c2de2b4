"""Secrets known by their own shape, or by the command or address around them."""

import re

from agentmemory.common.redaction.masks import SECRET, compiled

# Inside JSON text a key may follow an escaped line break, whose last character is a letter.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_ARGUMENT = r"""["']?(?![$-])([^\s"']+)"""

# Lower-case hints, and a pattern whose first group is masked.
_SHAPES: dict[tuple[str, ...], str] = {
    # Without the look-ahead, code that merely names the header would lose all that follows.
    ("private key",): r"(?s)(-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?=.{0,160}?(?:[A-Za-z0-9+/]{40}|\n-----END)).*?(?:-----END [A-Z ]{0,40}-----|\Z))",
    # The look-ahead spares hyphenated words, such as a CSS class or a branch name.
    ("sk-", "pk-", "rk-", "ak-", "xai-"): _START + r"((?:[spra]k|xai)-"
    r"(?=[\w-]{0,40}?(?:[A-Za-z0-9]{16}|\d[A-Za-z]+\d|[a-z][A-Z]+\d))[\w-]{16,})",
    ("k_live_", "k_test_", "whsec_"): _START + r"((?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,})",
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"): _START + r"(gh[pousr]_[A-Za-z0-9]{16,})",
    ("github_pat_", "dop_v1_", "glpat-"): r"((?:github_pat_|dop_v1_|glpat-)[\w-]{16,})",
    ("xox", "xapp-"): _START + r"((?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,})",
    ("akia", "asia"): _START + r"(AKIA[A-Z0-9]{16,}|ASIA[A-Z0-9]{16}\b)",
    ("aiza", "ya29.", "pypi-ag"): _START + r"((?:AIza|ya29\.|pypi-Ag)[\w-]{20,})",
    ("npm_", "hf_", "gsk_"): _START + r"((?:npm|hf|gsk)_[A-Za-z0-9]{20,})",
    ("amt_",): _START + r"(amt_[0-9a-f]{32,})",
    ("sg.",): _START + r"(SG\.[\w-]{20,64}+\.[\w-]{20,})",
    ("eyj",): r"(?:(?<![\w-])|(?<=\\[nrt]))(eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*)",
    ("bearer",): r"(?i)bearer[ \t]{1,8}(?=[a-z._~+/-]{0,40}\d|[a-z._~+-]{20})([\w.~+/-]{8,}=*)",
    ("authorization",): r"""(?i)authorization[\\"' ]{0,3}[:=][\\"' ]{0,4}"""
    r"(?:(?:basic|token) |(?=[\w+/-]{20})(?=[a-z_+/-]{0,40}\d))([\w+/-]{8,}=*)",
    ("cookie:",): r"(?i)cookie: ([\w-]{1,64}=(?!\[REDACTED)[^\s\"'\\]{8}[^\r\n\"'\\]*)",
    ("://",): r"""://(?:[^\s:/@"']{0,128}+:(?![$<{#*]|\d+[?#])|(?=[A-Za-z]{0,40}\d)(?=\w{20}))"""
    r"""([^\s/"']{1,256})@""",
    ("sig=", "signature="): r"(?i)[?&](?:sig|x-(?:amz|goog)-signature)=([\w%+/-]{20,}=*)",
    (".com/services/", "/api/webhooks/", "telegram.org/bot"): r"(?:hooks\.slack\.com/services/"
    r"|discord(?:app)?\.com/api/webhooks/|telegram\.org/bot)([\w:/-]{20,})",
    ("curl ",): r"""curl [^\n]{0,200}?(?:-u|--user) ["']?[^\s:"']{1,64}:(?!\$)([^\s"']+)""",
    ("mysql",): r"\bmysql(?:dump|admin)? [^\n|;&]{0,200}?(?<= )-p" + _ARGUMENT,
    ("sshpass ", " login ", "redis-cli "): r"(?:sshpass -p ?|(?:docker|podman|az) login "
    r"[^\n|;&]{0,200}?(?<= )-p |redis-cli [^\n|;&]{0,200}?(?<= )-a )" + _ARGUMENT,
    ("value:",): r"name: [A-Z_]{0,60}(?:PASSWORD|SECRET|TOKEN|API_KEY)\s{1,80}value: " + _ARGUMENT,
}

HINTS = tuple(hint for hints in _SHAPES for hint in hints)


def mask(text: str, found: set[str]) -> str:
    """`found` holds the hints that are in the text."""
    for hints, pattern in _SHAPES.items():
        if not found.isdisjoint(hints):
            text = compiled(pattern).sub(_mask_group, text)
    return text


def _mask_group(match: re.Match[str]) -> str:
    text = match.string
    return text[match.start() : match.start(1)] + SECRET + text[match.end(1) : match.end()]
