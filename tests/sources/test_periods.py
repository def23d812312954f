"""--period: time zones and invalid dates, from every kind of source."""

import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import duckdb
import pandas as pd
import polars as pl
import pytest
from repositories.test_segments import put
from servers.base import sql

import miner

TOKYO = ZoneInfo("Asia/Tokyo")
# One day in Tokyo, and two in UTC.
TOKYO_TIMES = [datetime(2020, 3, 2, hour, tzinfo=TOKYO) for hour in (0, 9, 23)]
UTC_TIMES = [time.astimezone(UTC) for time in TOKYO_TIMES]
TOKYO_DAYS = {"2020-03-02": 3}
UTC_DAYS = {"2020-03-01": 1, "2020-03-02": 2}
NEW_YORK_DAYS = {"2020-03-01": 2, "2020-03-02": 1}
COLUMNS = ["project_id", "tag_name", "at"]


def count_by_day(*args, **options):
    summary = miner.mine(*args, by="at", period="day", **options).summary
    return {segment.name: segment.num_projects for segment in summary.segments}


def create_source(kind, times):
    columns = {"project_id": range(len(times)), "tag_name": ["a"] * len(times), "at": times}
    if kind == "polars":
        return pl.DataFrame(columns)
    if kind == "polars parquet":
        pl.DataFrame(columns).write_parquet("sales.parquet")
        return "sales.parquet"
    frame = pd.DataFrame(columns)
    if kind == "pandas parquet":
        frame.to_parquet("sales.parquet")
        return "sales.parquet"
    if kind == "csv":
        frame.to_csv("sales.csv", index=False)
        return "sales.csv"
    if kind == "sqlite":
        url = f"sqlite:///{Path('source.db').absolute()}"
        frame.astype({"at": str}).to_sql("project_tags", url, index=False)
        return url
    return frame


def get_source_options(kind, times):
    source = create_source(kind, times)
    if kind == "sqlite":
        return {"source": source}
    return {"data": source, "project_column": "project_id", "tag_column": "tag_name"}


SOURCE_KINDS = ["csv", "pandas", "polars", "pandas parquet", "polars parquet", "sqlite"]


@pytest.mark.parametrize("kind", SOURCE_KINDS)
def test_period_uses_the_offset_of_the_value(kind):
    options = get_source_options(kind, TOKYO_TIMES)
    assert count_by_day(**options) == TOKYO_DAYS
    assert count_by_day(**options, time_zone="America/New_York") == TOKYO_DAYS


@pytest.mark.parametrize("kind", SOURCE_KINDS)
def test_period_converts_utc_values_to_the_time_zone(kind):
    options = get_source_options(kind, UTC_TIMES)
    assert count_by_day(**options) == UTC_DAYS
    assert count_by_day(**options, time_zone="America/New_York") == NEW_YORK_DAYS


@pytest.mark.parametrize("minutes", [-210, 345])
def test_parquet_with_a_fixed_offset_names_segments_as_pandas_does(minutes):
    times = [time.astimezone(timezone(timedelta(minutes=minutes))) for time in UTC_TIMES]
    summary = miner.mine(by="at", **get_source_options("pandas parquet", times)).summary
    assert [segment.name for segment in summary.segments] == list(map(str, times))


def test_period_keeps_the_date_of_a_naive_value():
    options = get_source_options("csv", [time.replace(tzinfo=None) for time in TOKYO_TIMES])
    assert count_by_day(**options, time_zone="America/New_York") == TOKYO_DAYS


@pytest.mark.parametrize("zone", ["Europe/London", "America/Sao_Paulo", "Australia/Lord_Howe"])
def test_period_matches_zoneinfo_across_daylight_saving_changes(zone):
    start = datetime(2017, 9, 25, tzinfo=UTC)
    times = [start + timedelta(minutes=15 * index) for index in range(4 * 24 * 40)]
    days = pd.Series([str(time.astimezone(ZoneInfo(zone)).date()) for time in times])
    options = get_source_options("csv", [f"{time:%Y-%m-%dT%H:%M:%SZ}" for time in times])
    assert count_by_day(**options, time_zone=zone) == days.value_counts().to_dict()


def test_parquet_instants_ignore_the_machine_time_zone():
    values = ", ".join(f"({n}, 'a', TIMESTAMPTZ '{time}')" for n, time in enumerate(TOKYO_TIMES))
    duckdb.sql(f'FROM (VALUES {values}) t(project_id, tag_name, "at")').to_parquet("sales.parquet")
    command = [sys.executable, "-m", "miner", "mine", "sales.parquet", "--by", "at"]
    process = subprocess.run(
        [*command, "--period", "day"],
        env=os.environ | {"TZ": "Asia/Tokyo"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "Segments  2: 2020-03-01, 2020-03-02\n" in process.stdout


def create_instant_table(url, monkeypatch):
    """Store UTC_TIMES, and return a URL whose sessions are in Tokyo's time zone."""
    if url.startswith("postgres"):
        column_type = "timestamptz"
        set_utc = "SET TIME ZONE 'UTC'"
        monkeypatch.setenv("PGTZ", "Asia/Tokyo")
        tokyo_url = url
    else:
        column_type = "TIMESTAMP(3) NULL"
        set_utc = "SET time_zone = '+00:00'"
        separator = "&" if "?" in url else "?"
        tokyo_url = f"{url}{separator}init_command=SET+time_zone%3D'%2B09:00'"
    rows = ", ".join(f"({n}, 'a', '{time:%Y-%m-%d %H:%M}')" for n, time in enumerate(UTC_TIMES))
    sql(
        url,
        set_utc,
        f"CREATE TABLE project_tags (project_id INT, tag_name VARCHAR(9), at {column_type})",
        f"INSERT INTO project_tags VALUES {rows}",
    )
    return tokyo_url


@pytest.mark.parametrize("engine", [None, "duckdb"])
def test_server_instants_ignore_the_session_time_zone(server_db, monkeypatch, engine):
    options = {"source": create_instant_table(server_db, monkeypatch), "engine": engine}
    assert count_by_day(**options) == UTC_DAYS
    assert count_by_day(**options, time_zone="Asia/Tokyo") == TOKYO_DAYS


def test_time_zone_is_recorded_for_later_reads(tmp_path):
    db = f"sqlite:///{tmp_path}/store.db"
    put_options = get_source_options("csv", UTC_TIMES)
    with Path("sales.csv").open("a") as file:
        file.write(f"0,b,{UTC_TIMES[0]}\n")
    miner.mine(**put_options, db=db, by="at", period="day", time_zone="Asia/Tokyo", min_count=2)
    explanation = miner.explain("a", "b", db, segments=True)
    assert [(rule.segment, rule.num_projects) for rule in explanation.segments] == [
        ("2020-03-02", 3)
    ]
    assert miner.explain("a", "b", db).forward.num_projects == 3


@pytest.mark.parametrize("zone", ["Tokyo", "localtime", "../UTC", "asia/tokyo"])
def test_unknown_time_zone_is_refused(zone):
    with pytest.raises(miner.InputError, match="such as Europe/Paris"):
        count_by_day(**get_source_options("csv", UTC_TIMES), time_zone=zone)


@pytest.mark.slow
def test_spark_periods_match_the_other_engines(server_db, monkeypatch):
    pytest.importorskip("pyspark")
    options = {"source": create_instant_table(server_db, monkeypatch), "engine": "spark"}
    assert count_by_day(**options, time_zone="America/New_York") == NEW_YORK_DAYS


def test_invalid_dates_are_skipped_and_counted(site):
    invalid_dates = ["n/a", "2020-03-00", "infinity", "не указано", "31/31/2020"]
    rows = [(1, "a", "2020-03-02"), (1, "b", "2020-03-02"), (2, "a", "2020-03-03"), (3, "a", None)]
    rows += [(project, "b", date) for project, date in enumerate(invalid_dates, 2)]
    options = put(site, rows, COLUMNS)
    summary = miner.mine(db=site.db, by="at", period="month", min_count=2, **options).summary
    assert summary.skipped == {"an invalid date": 5}
    assert [(s.name, s.num_projects) for s in summary.segments] == [("2020-03", 2), (None, 1)]
    assert summary.num_projects == 3
    assert any("such as '2020-03-00'" in note for note in summary.notes)
    # A later read of the source skips the same rows.
    assert miner.explain("a", "b", site.db).forward.counts == (1, 3, 1, 3)


def test_invalid_dates_reduce_the_projects_of_a_matrix():
    Path("m.csv").write_text("id,a,b,at\n1,1,1,2020-03-02\n2,0,0,2020-03-02\n3,1,1,n/a\n")
    summary = miner.mine("m.csv", layout="matrix", by="at", period="day").summary
    assert (summary.num_projects, summary.skipped) == (2, {"an invalid date": 1})


@pytest.mark.parametrize(
    ("valid_count", "invalid_count", "is_refused"),
    [(1, 10, False), (1, 11, True), (1089, 11, False), (1088, 11, True), (0, 1, True)],
)
def test_invalid_date_tolerance(valid_count, invalid_count, is_refused):
    options = get_source_options("csv", ["2020-03-02"] * valid_count + ["tbd"] * invalid_count)
    if not is_refused:
        assert count_by_day(**options) == {"2020-03-02": valid_count}
        return
    with pytest.raises(miner.InputError, match="one that starts 'tbd'"):
        count_by_day(**options)
