"""Rows in index order need no search for repeats, and any other order gets one."""

import pytest
import sqlalchemy as sa

from miner.backends import open_engine
from miner.model.spec import EngineSpec
from miner.repositories.layouts.row_snapshot import RowSnapshot


@pytest.mark.parametrize(
    ("rows", "is_known_unique"),
    [
        ([(1, 7), (1, 8), (2, 7)], True),
        ([(1, 7), (2, 7), (1, 8)], True),
        ([(1, 7), (1, 7), (2, 7)], False),
        ([(1, 7), (2, 7), (2, 7)], False),
        ([(1, 7), (2, 8), (1, 7)], False),
        ([(1, None), (1, None), (2, 7)], False),
        ([(2, 8), (1, 8), (1, 7)], False),
    ],
)
def test_count_spellings_in_any_order_counts_distinct_projects(rows, is_known_unique):
    with open_engine(EngineSpec(), None) as engine:
        columns = dict.fromkeys(("project", "spelling"), sa.BigInteger())
        snapshot = RowSnapshot(engine, engine.upload("rows", columns, rows), None)
        assert snapshot.is_known_unique == is_known_unique
        spellings = snapshot.count_spellings()
    expected = []
    for tag in {tag for _, tag in rows}:
        projects = [project for project, other in rows if other == tag]
        expected.append((str(tag or ""), len(projects), len(set(projects))))
    assert sorted(spellings) == sorted(expected)
