"""Finds dates, sums of money, percentages and quantities. A bare number is none of them."""

import re
from datetime import date

from agentmemory.knowledge.entities.records import Figure

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
_YEAR = r"(?:1[89]|2[01])\d\d"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_NUMBER = r"\d{1,15}(?:,\d{3}){0,5}(?:\.\d{1,6})?"
_EASTERN_SCALE = "[십백천만억조十百千万萬亿億兆]{1,2}"
_AMOUNT = (
    rf"(?:{_NUMBER}{_EASTERN_SCALE} ?){{0,3}}{_NUMBER}"
    rf"(?: ?{_EASTERN_SCALE}| (?:thousand|million|billion|trillion)|(?:[kKMBT]|bn)(?![A-Za-z]))?"
)
_FIGURE = re.compile(
    r"(?<![A-Za-z\d.,#$-])(?:"
    rf"(?P<date>{_YEAR}-\d\d-\d\d|{_MONTH}\.? (?:{_DAY},? )?{_YEAR}|{_DAY} {_MONTH},? {_YEAR}"
    rf"|{_YEAR}[년年](?: ?\d\d?[월月](?: ?\d\d?[일日号])?)?|\d\d?[월月] ?\d\d?[일日号]"
    rf"|Q[1-4] {_YEAR}|{_MONTH} {_DAY}|(?:(?<=\b[Ii]n )|(?<=\b[Ss]ince )){_YEAR}(?= ?[,.]|$))"
    rf"|(?P<money>(?:US\$|[$€£¥₩₹]|(?:USD|EUR|GBP|JPY|KRW|CNY) ?){_AMOUNT}"
    rf"|{_AMOUNT} ?(?:dollars|euros|yen|yuan|USD|EUR|GBP|JPY|KRW|CNY|원|달러|美元|欧元|元|円|ドル))"
    rf"|(?P<percent>[-+]?{_NUMBER} ?(?:[%％]|percent|per cent|퍼센트|パーセント))"
    rf"|(?P<quantity>{_AMOUNT} ?(?:users|customers|employees|people|engineers|members|subscribers"
    r"|downloads|requests|orders|servers|units|stores|countries|[KMGT]i?B|ms|seconds|minutes|hours"
    r"|days|weeks|months|years|kg|km|명|개월|개|건|시간|名|人|个|個|件|台|家|社|小时|時間))"
    r")(?![A-Za-z\d])"
)


def figures_in(text: str) -> list[Figure]:
    figures = []
    for match in _FIGURE.finditer(text):
        kind = str(match.lastgroup)
        try:
            day = _iso_date(match[0]) if kind == "date" else None
        except ValueError:
            continue  # Such as 2026-13-45, which is some other number.
        figures.append(Figure(type=kind, text=match[0], date=day))
    return figures


def _iso_date(text: str) -> str | None:
    """As much of year, month and day as it gives. None without a year."""
    numbers = [int(each) for each in re.findall(r"(?<![Q\d])\d+", text)]
    year = next((each for each in numbers if each > 999), None)
    if year is None or text.startswith("Q"):
        return None
    numbers.remove(year)
    if month := re.search(_MONTH, text):
        numbers.insert(0, _MONTHS.index(month[0][:3].lower()) + 1)
    whole = date(year, *[*numbers, 1, 1][:2]).isoformat()
    return whole[: 4 + 3 * len(numbers)]
