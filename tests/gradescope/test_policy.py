"""Due dates as people type them, and the late penalty."""

from datetime import datetime, timedelta, timezone

import pytest

from grader.rubric.policy import Late, read_time

DUE = datetime(2027, 2, 14, 4, 59, tzinfo=timezone.utc)


@pytest.mark.parametrize(
    "text",
    [
        "2027-02-14T04:59:00Z",
        "2027-02-13T23:59:00.000000-05:00",
        "2027-02-14 04:59:00.000000000 Z",
        "2027-02-13 23:59 -0500",
        "2027-02-13 23:59 −05:00",
        "2027-02-14 07:59 UTC+3",
        "2027-02-14 10:29 GMT+5:30",
        " 2027/2/13  23:59  America/New_York ",
        "2027-02-13 11:59pm ET",
        "Feb 13, 2027 8:59 PM PST",
        "Saturday, February 13th, 2027 at 11:59 p.m. Eastern Time",
        "14 February 2027 05:59 (CET)",
        "14.02.2027 05:59 Europe/Zurich",
        "2/13/2027 23:59 est",
        "2/13/27 23:59 EST",
        "13-Feb-2027 16:59 AoE",
    ],
)
def test_spellings_of_one_moment(text):
    assert read_time(text) == DUE


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/2027 23:59 UTC", "could be 02 January 2027 or 01 February 2027"),
        ("27-02-13 23:59 UTC", "could be"),
        ("2027-02-13 23:59", "has no time zone"),
        ("2027-02-13", "has no time zone"),
        ("Feb 13 23:59 UTC", "lacks the year"),
        ("2027-02-13 23:59 IST", "does not name one time zone"),
        ("2027-02-13 23:59 Mars/Olympus", "does not name one time zone"),
        ("2027-07-13 23:59 PST", "clocks in America/Los_Angeles show PDT"),
        ("Sat Feb 13 23:59:00 PST 2027", "time zone before its end"),
        ("2027-02-30 23:59 UTC", "not a date"),
        ("2027-02-13 midnight UTC", "not a date"),
        ("", "not a date"),
        ("9" * 30, "not a date"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_time(text)


def test_a_date_alone_is_the_end_of_its_day_in_the_zone_given():
    zone = read_time("2027-02-13 23:59 America/New_York").tzinfo
    assert read_time("2027-02-13 ET") == DUE + timedelta(seconds=59)
    assert read_time("2027-07-01", zone).isoformat() == "2027-07-01T23:59:59-04:00"
    assert read_time("2027-02-14 04:59 UTC", zone) == DUE


@pytest.mark.parametrize(
    ("late", "minutes", "fraction"),
    [
        (Late(10), -60, None),
        (Late(10), 0.9, None),
        (Late(10), 1, 0.1),
        (Late(10), 24 * 60, 0.1),
        (Late(10), 24 * 60 + 1, 0.2),
        (Late(10), 30 * 24 * 60, 1),
        (Late(10, grace_minutes=15), 15, None),
        (Late(10, grace_minutes=15), 16, 0.1),
        (Late(10, grace_minutes=15), 24 * 60 + 15, 0.1),
        (Late(5, per="hour", max_percent=30), 121, 0.15),
        (Late(5, per="hour", max_percent=30), 999, 0.3),
        (Late(25, per="once"), 9999, 0.25),
    ],
)
def test_the_penalty(late, minutes, fraction):
    penalty = late.penalty(DUE + timedelta(minutes=minutes), DUE)
    assert (penalty and penalty[0]) == fraction


def test_lateness_is_time_that_passed_even_when_clocks_change():
    due, submitted = read_time("2027-03-13 23:59 ET"), read_time("2027-03-15 00:30 ET")
    assert Late(10).penalty(submitted, due) == (
        0.1,
        "Submitted 23 hours 31 minutes late: 10% is taken off the score.",
    )


def test_a_cap_below_the_rate_is_an_error():
    with pytest.raises(ValueError, match="max_percent"):
        Late(20, max_percent=10)
