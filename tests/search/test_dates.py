from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentmemory.common.clock import from_millis, to_iso, to_millis
from agentmemory.common.errors import InvalidInputError
from agentmemory.core.inputs import ContextInput, parse
from agentmemory.search.text.dates import _READERS, named_period

WEDNESDAY = datetime(2026, 3, 11, 15).astimezone()
WORDS = ["in", "last", "past", "0", "31", "999", "feb", "1900", "2099", "years", "days", "ago"]


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ("what broke yesterday?", "2026-03-10", "2026-03-10"),
        ("this morning", "2026-03-11", "2026-03-11"),
        ("last week", "2026-03-02", "2026-03-08"),
        ("this week", "2026-03-09", "2026-03-11"),
        ("last month", "2026-02-01", "2026-02-28"),
        ("last year", "2025-01-01", "2025-12-31"),
        ("in the last 3 days", "2026-03-08", "2026-03-11"),
        ("over the past week", "2026-03-04", "2026-03-11"),
        ("two days ago", "2026-03-09", "2026-03-09"),
        ("a week ago", "2026-03-01", "2026-03-07"),
        ("on Monday", "2026-03-09", "2026-03-09"),
        ("last weekend", "2026-03-07", "2026-03-08"),
        ("in March", "2026-03-01", "2026-03-31"),
        ("on 3rd of June, 2023", "2023-06-03", "2023-06-03"),
        ("May 8, 2022", "2022-05-08", "2022-05-08"),
        ("the last week of August 2023", "2023-08-01", "2023-08-31"),
        ("2024-02-29", "2024-02-29", "2024-02-29"),
        ("what broke in May?", "2025-05-01", "2025-05-31"),
        ("in may we moved the queue", "2025-05-01", "2025-05-31"),
        ("the summer of 2021", "2021-01-01", "2021-12-31"),
        ("in 2021", "2021-01-01", "2021-12-31"),
    ],
)
def test_a_named_period_is_read(query, first, last):
    start, end = named_period(query, WEDNESDAY).spans[-1]
    assert (f"{start:%Y-%m-%d}", f"{end - timedelta(hours=2):%Y-%m-%d}") == (first, last)


@pytest.mark.parametrize(
    "query",
    [
        "it may fail",
        "this may deadlock",
        "step 2 may fail",
        "the last may be empty",
        "march on",
        "port 2024",
        "size of 2048",
        "a limit of 2000",
        "times out in 2000 ms",
        "date.today() is naive",
        "run 2024-01-05-users.sql",
        "31 February 2023",
    ],
)
def test_other_words_and_impossible_days_name_no_period(query):
    assert named_period(query, WEDNESDAY) is None


@given(
    st.lists(st.sampled_from(WORDS)),
    st.sampled_from([1000, 2026, 9000]),
)
def test_no_wording_or_clock_breaks_it(words, year):
    period = named_period(" ".join(words), datetime(year, 6, 1, tzinfo=WEDNESDAY.tzinfo))
    assert period is None or all(start <= end for start, end in period.spans)


@pytest.mark.parametrize("form", _READERS, ids=range(len(_READERS)))
@settings(max_examples=25)
@given(data=st.data(), now=st.datetimes(datetime(1971, 1, 1), datetime(9000, 1, 1)))  # noqa: DTZ001
def test_whatever_a_form_matches_is_read_as_whole_days_or_as_none(form, data, now):
    query = data.draw(st.from_regex(form, fullmatch=True))
    if period := named_period(f"zebra {query} okapi", now.astimezone()):
        assert all(start <= end and start.hour <= 1 for start, end in period.spans)
        assert period.rest.startswith("zebra ")
        assert period.rest.endswith(" okapi")


@settings(max_examples=200)
@given(
    st.from_regex(r"\A-?[0-9]{1,5}-[01][0-9]-[0-3][0-9](T[0-9:.]{5,12}(Z|[+-][0-2][0-9]:00)?)?\Z")
    | st.datetimes(timezones=st.sampled_from([None, timezone.min, timezone.max])).map(str)
    | st.integers()
    | st.floats()
    | st.text()
)
def test_a_time_in_a_request_is_refused_or_survives_being_stored(given_time):
    try:
        moment = parse(ContextInput, {"asOf": given_time}).as_of
    except InvalidInputError:
        return
    if moment:
        assert from_millis(to_millis(moment)) == datetime.fromisoformat(to_iso(moment)) == moment
