"""--by on a TIMESTAMP in the hour that repeats when daylight saving time ends."""

import pytest
from servers import mariadb, mysql
from servers.base import sql

import miner

UTC_TEXT = "CONCAT(CAST(column AT TIME ZONE '+00:00' AS DATETIME), 'Z')"


def count_projects_by_day(url, **options):
    result = miner.mine(source=url, by="3", period="day", min_count=1, **options)
    return {segment.label: segment.num_projects for segment in result.summary.segments}


@pytest.mark.slow
@pytest.mark.parametrize("kind", [mysql, mariadb], ids=["mysql", "mariadb"])
def test_period_is_correct_or_refused(kind, monkeypatch):
    monkeypatch.setenv("TZ", "EST5EDT,M3.2.0,M11.1.0")
    with kind.private() as server, server.database() as url:
        sql(url, "CREATE TABLE t (project_id INT, tag_name CHAR(1), at TIMESTAMP NULL)")
        # Both are 01:30 on the server. Midnight in Denver is between them, at 06:00 UTC.
        rows = "(1, 'a', '2024-11-03 05:30'), (2, 'a', '2024-11-03 06:30')"
        sql(url, "SET time_zone = '+00:00'", f"INSERT INTO t VALUES {rows}")
        for time_zone in ("UTC", "America/New_York"):
            assert count_projects_by_day(url, table="t", time_zone=time_zone) == {"2024-11-03": 2}

        options = {"table": "t"}
        if kind is mysql:
            with pytest.raises(miner.InputError, match="hour that repeats"):
                miner.mine(source=url, table="t", by="at")
            with pytest.raises(miner.InputError) as refusal:
                count_projects_by_day(url, table="t", time_zone="America/Denver")
            assert UTC_TEXT in str(refusal.value)
            utc_text = UTC_TEXT.replace("column", "t.at")
            options = {"query": f"SELECT project_id, tag_name, {utc_text} AS utc FROM t"}
        counts = count_projects_by_day(url, time_zone="America/Denver", **options)
        assert counts == {"2024-11-02": 1, "2024-11-03": 1}
