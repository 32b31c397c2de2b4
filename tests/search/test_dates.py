from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentmemory.search.text.dates import named_period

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
        ("in 2021", "2021-01-01", "2021-12-31"),
    ],
)
def test_a_named_period_is_read(query, first, last):
    start, end = named_period(query, WEDNESDAY).spans[-1]
    assert (f"{start:%Y-%m-%d}", f"{end - timedelta(hours=2):%Y-%m-%d}") == (first, last)


@pytest.mark.parametrize("query", ["it may fail", "march on", "port 2024", "31 February 2023"])
def test_other_words_and_impossible_days_name_no_day(query):
    period = named_period(query, WEDNESDAY)
    assert period is None or period.spans[0][0].day == 1


@given(
    st.lists(st.sampled_from(WORDS)),
    st.sampled_from([1000, 2026, 9000]),
)
def test_no_wording_or_clock_breaks_it(words, year):
    period = named_period(" ".join(words), datetime(year, 6, 1, tzinfo=WEDNESDAY.tzinfo))
    assert period is None or all(start <= end for start, end in period.spans)
