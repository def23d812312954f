"""Blank lines cannot make the work unbounded."""

import gzip
from pathlib import Path

import pytest

import miner
from miner.sources.files import text

TABLE = b"project,tag\n1,a\n1,b\n2,a\n2,b\n"


@pytest.mark.parametrize(
    ("rows", "blank_line"), [(TABLE, b"\n"), (TABLE, b" ,\r\n"), (b'["a", "b"]\n', b"\n")]
)
def test_blank_lines_over_limit_are_refused(monkeypatch, rows, blank_line):
    monkeypatch.setattr(text, "MAX_BLANK_LINES", 5_000)
    Path("tags.gz").write_bytes(gzip.compress(rows + blank_line * 6_000 + rows))
    with pytest.raises(miner.LimitError, match=r"tags.gz, line 5,?0\d\d: .* blank lines"):
        miner.mine("tags.gz")


def test_double_spaced_file_is_not_limited(monkeypatch):
    monkeypatch.setattr(text, "MAX_BLANK_LINES", 100)
    Path("tags.csv").write_text("a,b\n\n" * 500)
    assert miner.mine("tags.csv", layout="baskets").summary.num_projects == 500


def test_blank_lines_that_duckdb_cannot_read_are_refused():
    """The rows fill the head, so DuckDB's reader is the first to reach the blank lines."""
    Path("tags.csv").write_bytes(TABLE + b"3,c\n" * 2_000 + b"\n" * 2**26)
    with pytest.raises(miner.LimitError, match="blank lines"):
        miner.mine("tags.csv", threads=2)
