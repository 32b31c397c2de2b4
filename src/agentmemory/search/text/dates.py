"""Finds the days that a query names, in English or as ISO dates."""

import re
from calendar import monthrange
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBERS = ("a", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
# "In March" may mean any March; older ones than this are unlikely to be in the store.
_YEARS_BACK = 10

_MONTH = (
    "(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_NUMBERS)})"
_UNIT = "(?P<unit>day|week|month|year)s?"
_PART = "summer|winter|spring|autumn|fall|start|beginning|end|half|quarter|rest"
_ALSO_WORDS = ("may", "march", "mar", "dec", "oct", "sep")
_ORDINAL = re.compile(r"\d(?:st|nd|rd|th) of|[a-z] \d+(?:st|nd|rd|th)")
# What follows a date, but neither a verb such as "may" nor a number that counts something.
_AFTER_A_DATE = re.compile(
    r"\s*(?:$|[,.;:?!)])| (?:i|we|you|he|she|they|it|the|a|an|our|my|in|on|at|to|for|about|with"
    r"|and|or|that|what|when|why|which|who|how|did|was|were)\b"
)

# The first day, and the day after the last.
Days = tuple[date, date]


@dataclass(frozen=True, slots=True)
class Period:
    spans: list[tuple[datetime, datetime]]
    # The query without the words that named the period.
    rest: str


def named_period(query: str, now: datetime) -> Period | None:
    """Days begin at midnight in the server's time zone, which is its user's."""
    text, today = query.lower(), now.astimezone().date()
    for pattern, read in _FORMS:
        for match in pattern.finditer(text):
            if _reads_as_a_date(match, query):
                # Nothing is stored from the future, so "in 2048" is about something else.
                days = [span for span in read(match, today) if span[0] <= today]
                spans = [(_midnight(first), _midnight(end)) for first, end in days]
                return Period(spans, text[: match.start()] + text[match.end() :]) if days else None
    return None


def _reads_as_a_date(match: re.Match[str], query: str) -> bool:
    """Not "this may deadlock", "step 2 may fail", "in 2000 ms" or "dec 10 times"."""
    parts = match.groupdict()
    month = parts.get("month")
    if month is None:
        is_plain = parts.get("year") is None
    elif parts.get("year"):
        is_plain = True
    else:
        is_capital = bool(re.search(rf"\s{month.title()}\b", query))
        is_plain = is_capital or month not in _ALSO_WORDS or bool(_ORDINAL.search(match[0]))
    return is_plain or bool(_AFTER_A_DATE.match(match.string, match.end()))


def _midnight(day: date) -> datetime:
    # Windows cannot convert local times from before 1970.
    return datetime.combine(max(day, date(1970, 1, 3)), time()).astimezone()


def _span(first: date, days: int) -> list[Days]:
    return [(first, first + timedelta(days))]


def _calendar(match: re.Match[str], today: date) -> list[Days]:
    parts = match.groupdict()
    name, day = parts["month"], int(parts.get("day") or 0)
    month = int(name) if name.isdigit() else _MONTHS.index(name[:3]) + 1
    year = parts.get("year")
    spans = []
    for each in [int(year)] if year else range(today.year - _YEARS_BACK, today.year + 1):
        length = monthrange(each, month)[1]
        if day <= length:
            spans += _span(date(each, month, day or 1), 1 if day else length)
    return spans


def _year(match: re.Match[str], today: date) -> list[Days]:
    year = int(match["year"])
    return [(date(year, 1, 1), date(year + 1, 1, 1))]


def _near_day(match: re.Match[str], today: date) -> list[Days]:
    back = {"day before yesterday": 2, "yesterday": 1, "last night": 1}.get(match[0], 0)
    return _span(today - timedelta(back), 1)


def _this_or_last(match: re.Match[str], today: date) -> list[Days]:
    def start(day: date) -> date:
        if match["unit"] == "week":
            return day - timedelta(day.weekday())
        return day.replace(day=1, month=day.month if match["unit"] == "month" else 1)

    if match["which"] == "this":
        return [(start(today), today + timedelta(1))]
    return [(start(start(today) - timedelta(1)), start(today))]


def _days_counted(match: re.Match[str]) -> int:
    word = match.groupdict().get("count", "one")
    count = int(word) if word.isdigit() else max(_NUMBERS.index(word), 1)
    return count * _UNIT_DAYS[match["unit"]]


def _ago(match: re.Match[str], today: date) -> list[Days]:
    slack = _UNIT_DAYS[match["unit"]] // 2
    return _span(today - timedelta(_days_counted(match) + slack), 2 * slack + 1)


def _past(match: re.Match[str], today: date) -> list[Days]:
    return _span(today - timedelta(_days_counted(match)), _days_counted(match) + 1)


def _weekday(match: re.Match[str], today: date) -> list[Days]:
    is_weekend = match["name"] == "weekend"
    weekday = _WEEKDAYS.index("saturday" if is_weekend else match["name"])
    return _span(today - timedelta((today.weekday() - weekday) % 7 or 7), 2 if is_weekend else 1)


_Reader = Callable[[re.Match[str], date], list[Days]]
_READERS: dict[str, _Reader] = {
    rf"{_YEAR}-(?P<month>0[1-9]|1[0-2])(?:-(?P<day>\d\d))?": _calendar,
    rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?": _calendar,
    rf"{_MONTH}\.? {_DAY}(?:,? ?{_YEAR})?": _calendar,
    rf"{_MONTH},? (?:of )?{_YEAR}": _calendar,
    rf"(?:in|during|of|last|this|early|late|mid)[ -]{_MONTH}": _calendar,
    "day before yesterday|yesterday|last night|today|tonight|this (?:morning|afternoon|evening)": (
        _near_day
    ),
    rf"{_COUNT} {_UNIT} ago": _ago,
    rf"(?:past|last) {_COUNT} {_UNIT}": _past,
    rf"(?:past|the last) {_UNIT}(?! of)": _past,
    "(?P<which>this|last) (?P<unit>week|month|year)": _this_or_last,
    rf"(?:last|on) (?P<name>weekend|{'|'.join(_WEEKDAYS)})": _weekday,
    rf"(?:in|during|early|late|(?:{_PART})(?: of)?) {_YEAR}": _year,
}
# Inside a name, as in `date.today()` or `2024-01-05-users.sql`, a date is only a part of it.
_FORMS = [
    (re.compile(rf"(?<![\w/@=])(?<!\w[.:-])(?:{form})(?![\w(]|[./:-]\w)"), read)
    for form, read in _READERS.items()
]
