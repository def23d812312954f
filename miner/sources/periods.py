"""--period: from the distinct dates of a column to the periods that they fall in."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import date

from miner.errors import InputError

# A date's characters. Any time of day is cut off before the distinct values are found.
DATE_LENGTH = 10
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_NAMES: dict[str, Callable[[date], str]] = {
    "day": date.isoformat,
    "week": lambda day: "{:04}-W{:02}".format(*day.isocalendar()),
    "month": lambda day: day.isoformat()[:7],
    "quarter": lambda day: f"{day.year:04}-Q{(day.month + 2) // 3}",
    "year": lambda day: f"{day.year:04}",
    "weekday": lambda day: _WEEKDAYS[day.weekday()],
}
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)|(\d\d)(\d\d))(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)[-/.](\d{4})")
MISSING_DATES = ("", "0000-00-00")


def periods_of(
    values: Collection[str], period: str, column: str
) -> tuple[dict[str, str], list[str]]:
    """Each value's period, which is blank for no date, and the periods in the order of time."""
    days = parse_dates(values, column)
    names = {value: _NAMES[period](day) for value, day in days.items()}
    order = sorted(set(names.values()), key=_WEEKDAYS.index if period == "weekday" else str)
    return dict.fromkeys(values, "") | names, order


def parse_dates(values: Collection[str], column: str) -> dict[str, date]:
    """Return the date of each of `values` that is one.

    Raise InputError unless the valid dates determine whether the day or the month is first.
    """
    values = [value for value in values if _date(value, True) or _date(value, False)]
    day_first = {value: _date(value, True) for value in values}
    month_first = {value: _date(value, False) for value in values}
    fitting = [days for days in (day_first, month_first) if all(days.values())]
    if fitting and fitting[0] == fitting[-1]:
        return {value: day for value, day in fitting[0].items() if day}
    example = min(value for value in values if day_first[value] != month_first[value])
    raise InputError(
        f"{column} has dates such as {example.split()[0]!r}, and does not show whether the day or "
        "the month is first. Make them dates in --query, with strptime for a file, STR_TO_DATE "
        "in MySQL or to_date in PostgreSQL."
    )


def _date(value: str, is_day_first: bool) -> date | None:
    with suppress(ValueError):
        if found := _YEAR_FIRST.match(value):
            return date(*(int(part) for part in found.groups() if part))
        if found := _YEAR_LAST.match(value):
            day, month = found.group(1, 3) if is_day_first else found.group(3, 1)
            return date(int(found[4]), int(month), int(day))
    return None
