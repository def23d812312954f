"""--period: convert UTC timestamps to --time-zone, and skip the rows with an invalid date."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from miner.backends import Engine
from miner.backends.engine import Columns
from miner.backends.sql import Expression, integer
from miner.backends.text import quoted
from miner.errors import LimitError
from miner.model.source_spec import DEFAULT_TIME_ZONE, SourceSpec
from miner.sources.base import SourceRows
from miner.sources.dictionary import exceeds_invalid_row_tolerance
from miner.sources.periods import DATE_LENGTH, MISSING_DATES, parse_dates

INVALID_DATE = "an invalid date"
_MAX_DATE_KEYS = 200_000
_UTC_SUFFIXES = ("Z", "UTC", "+00", "+0000", "+00:00", "-00:00")


def normalize_dates(engine: Engine, rows: SourceRows, options: SourceSpec) -> SourceRows:
    """Return `rows` with a segment that starts with the row's local date, or is blank.

    Python parses only the distinct date keys: the first 10 characters of a value, followed for
    a UTC timestamp by the start of its time interval. See `_build_date_key`.
    """
    project, spelling, segment = rows.query.subquery().columns
    date_key = _build_date_key(engine, segment, options.time_zone)
    keyed_rows = sa.select(project, spelling, date_key.label("date_key")).subquery()
    # A row of a matrix has become several rows, all with one project.
    is_matrix = rows.num_projects is not None
    project_count = sa.func.count(keyed_rows.c.project.distinct(), type_=sa.BigInteger)
    row_count = project_count if is_matrix else sa.func.count(type_=sa.BigInteger)
    grouped = sa.select(keyed_rows.c.date_key, row_count.label("row_count"))
    grouped = grouped.group_by(keyed_rows.c.date_key).limit(_MAX_DATE_KEYS + 1)
    numbered = sa.select(grouped.subquery(), engine.number_rows().label("key_id"))
    key_table = engine.keep("date_keys", numbered)
    keys, row_counts = _fetch_date_keys(engine, key_table)
    if len(keys) > _MAX_DATE_KEYS:
        raise LimitError(
            f"--by {options.by} has over {_MAX_DATE_KEYS:,} different dates, which is the limit. "
            "Choose another column, or keep fewer rows with --where."
        )

    local_dates = _get_local_dates(keys, options)
    invalid_ids = keys.keys() - local_dates.keys()
    if not invalid_ids and options.time_zone == DEFAULT_TIME_ZONE:
        return rows
    if invalid_ids:
        invalid_count = sum(row_counts[key_id] for key_id in invalid_ids)
        example = min(keys[key_id][:DATE_LENGTH] for key_id in invalid_ids)
        is_excessive = exceeds_invalid_row_tolerance(invalid_count, sum(row_counts.values()))
        if is_excessive or not any(local_dates.values()):
            raise LimitError(
                f"--period needs dates such as 2019-03-31, and {options.by} has one that starts "
                f"{example!r}. Rows with {INVALID_DATE}: {invalid_count:,}. Choose another --by, "
                "make it a date in --query, or leave those rows out with --where."
            )
        note = f"Rows with {INVALID_DATE} in {options.by}: {invalid_count:,}, such as {example!r}."
        skipped = {**rows.skipped, INVALID_DATE: invalid_count}
        rows = replace(rows, skipped=skipped, notes=(*rows.notes, note))

    table = _join_local_dates(engine, keyed_rows, key_table, local_dates)
    if is_matrix:
        remaining_count = engine.scalar(sa.select(sa.func.count(table.c.project.distinct())))
        rows = replace(rows, num_projects=remaining_count)
    return replace(rows, query=sa.select(table))


def _build_date_key(engine: Engine, value: Expression, time_zone: str) -> Expression:
    """Return an expression that is equal only for values with the same local date.

    The UTC times at which it can be midnight in `time_zone` split a UTC day into intervals, each
    within one local date. So no engine needs a time zone database of its own.
    """

    def slice_value(start: int, length: int) -> Expression:
        return sa.func.substr(value, integer(start), integer(length), type_=engine.text_type)

    def quote_literal(text: str) -> Expression:
        return sa.literal_column(quoted(text))

    date_text = slice_value(1, DATE_LENGTH)
    if time_zone == DEFAULT_TIME_ZONE:
        return engine.as_text(date_text)
    has_utc_suffix = sa.or_(
        *(
            sa.func.right(value, integer(len(suffix))) == quote_literal(suffix)
            for suffix in _UTC_SUFFIXES
        )
    )
    is_utc_timestamp = sa.and_(
        slice_value(5, 1) == quote_literal("-"),
        slice_value(14, 1) == quote_literal(":"),
        has_utc_suffix,
    )
    intervals = [
        (slice_value(12, 5) >= quote_literal(start), quote_literal(start))
        for start in sorted(list_midnights(ZoneInfo(time_zone)) | {"00:00"}, reverse=True)
    ]
    interval_start = sa.case(*intervals, else_=quote_literal(""))
    suffix = sa.case((is_utc_timestamp, interval_start), else_=quote_literal(""))
    return engine.as_text(sa.func.concat(date_text, suffix, type_=engine.text_type))


def list_midnights(zone: ZoneInfo) -> set[str]:
    """Return the UTC time of local midnight, as HH:MM, for each offset that `zone` has used."""
    start = datetime(1900, 1, 1, tzinfo=UTC)
    samples = (start + timedelta(weeks=week) for week in range(52 * 200))
    offsets = {sample.astimezone(zone).utcoffset() or timedelta() for sample in samples}
    return {f"{start - offset:%H:%M}" for offset in offsets}


def _fetch_date_keys(
    engine: Engine, key_table: sa.TableClause
) -> tuple[dict[int, str], dict[int, int]]:
    """Return each key's text and its row count, by key ID."""
    # MySQL slices bytes, so an invalid date may end in part of a character.
    raw_key = sa.type_coerce(key_table.c.date_key, sa.types.NullType())
    query = sa.select(key_table.c.key_id, raw_key, key_table.c.row_count)
    keys = {}
    row_counts = {}
    for key_id, key, row_count in engine.fetch(query):
        keys[key_id] = key.decode(errors="ignore") if isinstance(key, bytes) else key
        row_counts[key_id] = row_count
    return keys, row_counts


def _get_local_dates(keys: Mapping[int, str], options: SourceSpec) -> dict[int, date | None]:
    """Return the date of each valid key, by key ID. A missing date is None."""
    dates = parse_dates({key[:DATE_LENGTH] for key in keys.values()}, str(options.by))
    local_dates: dict[int, date | None] = {}
    for key_id, key in keys.items():
        date_text = key[:DATE_LENGTH]
        utc_time = key[DATE_LENGTH:]
        if date_text in MISSING_DATES:
            local_dates[key_id] = None
        elif date_text in dates and utc_time:
            local_dates[key_id] = _convert_date(dates[date_text], utc_time, options.time_zone)
        elif date_text in dates:
            local_dates[key_id] = dates[date_text]
    return local_dates


def _convert_date(utc_date: date, utc_time: str, time_zone: str) -> date:
    instant = datetime.combine(utc_date, time.fromisoformat(utc_time), UTC)
    try:
        return instant.astimezone(ZoneInfo(time_zone)).date()
    except OverflowError:  # 0001-01-01 and 9999-12-31 are common sentinel values
        return utc_date


def _join_local_dates(
    engine: Engine,
    keyed_rows: sa.Subquery,
    key_table: sa.TableClause,
    local_dates: Mapping[int, date | None],
) -> sa.TableClause:
    """Materialize (project, spelling, segment) for the rows whose key is in `local_dates`."""
    date_rows = ((key_id, day.isoformat() if day else "") for key_id, day in local_dates.items())
    columns: Columns = {"key_id": sa.BigInteger(), "segment": sa.Text()}
    date_table = engine.upload("local_dates", columns, date_rows, ["key_id"])
    mapping = sa.select(key_table.c.date_key, date_table.c.segment).join_from(
        key_table, date_table, key_table.c.key_id == date_table.c.key_id
    )
    mapping_table = engine.keep("date_mapping", mapping, ["date_key"])
    query = sa.select(keyed_rows.c.project, keyed_rows.c.spelling, mapping_table.c.segment)
    query = query.join_from(
        keyed_rows, mapping_table, keyed_rows.c.date_key == mapping_table.c.date_key
    )
    return engine.keep("dated_rows", query)
