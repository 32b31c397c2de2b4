"""Secrets known by their own shape: a vendor's prefix, a JWT or a private key."""

from collections.abc import Iterator

from agentmemory.common.redaction.masks import Span, compiled

# No key below is shorter, so only words of this length are looked at.
SHORTEST_KEY = 19
# Nearly all long words are names in code, which have none of this.
UNLIKE_A_NAME = r"[\dA-Z_-](?:(?<=\d)|(?<=[A-Z])[A-Z]|[A-Z]?[a-z]{15})"

# Prefixes that nothing but a key has, when 16 or more letters and digits follow.
_PREFIXES = (
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "sk_live_", "sk_test_", "sk_prod_", "rk_live_"),
    *("rk_test_", "whsec_", "npm_", "hf_", "api_org_", "gsk_", "r8_", "pplx-", "shpat_", "shpca_"),
    *("shppa_", "shpss_", "lin_api_", "ntn_", "sbp_", "rubygems_", "pul-", "pnu_", "sntryu_"),
    *("dp.pt.", "dp.ct.", "CLOJARS_", "bkua_", "nfp_", "rnd_", "tvly-", "sgp_", "sqp_", "squ_"),
)
# The same, for keys that also hold hyphens and underscores.
_LOOSE_PREFIXES = (
    *("github_pat_", "glpat-", "glptt-", "gldt-", "glrt-", "glcbt-", "gloas-", "glagent-", "glsa_"),
    *("glc_eyJ", "dop_v1_", "doo_v1_", "dor_v1_", "AIza", "ya29.", "GOCSPX-", "pypi-Ag", "hvs."),
    *("hvb.", "dckr_pat_", "pscale_pw_", "pscale_tkn_", "pscale_oauth_", "sb_secret_", "figd_"),
    *("sntrys_", "ops_eyJ", "AGE-SECRET-KEY-1", "ATATT3", "PMAK-", "NRAK-", "HRKU-", "xkeysib-"),
    *("sq0atp-", "sq0csp-", "tskey-", "lsv2_pt_", "lsv2_sk_", "nvapi-", "pcsk_", "AKCp", "fo1_"),
)
_OTHER_SHAPES = (
    # The look-ahead spares hyphenated words, such as a CSS class or a branch name.
    r"(?:[spra]k|xai)-(?=[\w-]{0,40}?(?:[A-Za-z0-9]{16}|\d[A-Za-z]+\d|[a-z][A-Z]+\d))[\w-]{16,}",
    r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{14,}",
    r"AKIA[A-Z0-9]{16,}|ASIA[A-Z0-9]{16}\b",
    r"(?:amt_|dapi|key-|SK)[0-9a-f]{32,}|[0-9a-f]{32}-us\d\d?\b",
    r"SG\.[\w-]{20,64}+\.[\w-]{20,}|dp\.st\.[\w.-]{40,}|\w{14}\.atlasv1\.[\w-]{40,}",
    r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
    r"AA[\w-]{33}(?<=\d:.{35})",  # A Telegram bot's.
    r"[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,38}\b(?<![a-z_]{12})",  # A Discord bot's.
    r"[\w.-]{3}\dQ~[\w~.-]{31,34}",  # An Entra application's.
)
_KEY = (
    # Inside JSON text a key may follow an escape, whose last character is a letter.
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrtbf])|(?<=\\u[0-9a-f]{4}))(?:"
    + f"(?:{'|'.join(_PREFIXES)})".replace(".", r"\.")
    + r"(?=[a-z]{0,40}[A-Z0-9]|[a-z]{30})[A-Za-z0-9]{16,}|"
    + f"(?:{'|'.join(_LOOSE_PREFIXES)})".replace(".", r"\.")
    + r"(?![a-z_-]{16})[\w-]{16,}(?:[.=][\w-]{8,})*=*|"
    + "|".join(_OTHER_SHAPES)
    + ")"
)
# Without the look-ahead, code that merely names the header would lose all that follows.
_PRIVATE_KEY = (
    r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?=.{0,160}?(?:[A-Za-z0-9+/]{40}|\n-----END)).*?(?:-----END [A-Z ]{0,40}-----|\Z)"
    r"|(?P<end>-----END [A-Z ]{0,30}PRIVATE KEY)"
)
_KEY_LINE = r"[^\n]{0,12}?([A-Za-z0-9+/]{4,76}={0,2})\r?\n"


def keys_in(text: str, start: int, end: int) -> list[Span]:
    """The keys in one long word, with any padding after it."""
    return [Span(*key.span()) for key in compiled(_KEY).finditer(text, start, end + 2)]


def private_keys(text: str) -> Iterator[Span]:
    for key in compiled(_PRIVATE_KEY).finditer(text):
        if not key["end"]:
            yield Span(*key.span())
        else:
            yield from _lines_above(text, key.start())


def _lines_above(text: str, position: int) -> Iterator[Span]:
    """The rest of a key whose start was cut off, as by `tail` or a diff."""
    end = text.rfind("\n", max(0, position - 16), position) + 1
    is_last = True
    while end:
        start = text.rfind("\n", max(0, end - 100), end - 1) + 1
        line = compiled(_KEY_LINE).fullmatch(text, start, end)
        if line is None or (len(line[1]) < 40 and not is_last):
            return
        yield Span(*line.span(1))
        end, is_last = start, False
